# The `package` target: a tarball with one top directory, which works wherever it is unpacked.
set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_CHECKSUM SHA256)
set(CPACK_PACKAGE_FILE_NAME "hodo-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
if(NOT BUILD_SHARED_LIBS)
  string(APPEND CPACK_PACKAGE_FILE_NAME -static)
endif()
if(profile STREQUAL "dev")
  string(APPEND CPACK_PACKAGE_FILE_NAME -debug)
endif()
# Out of CMake's sight, so that there is no `package_source`: it would pack cargo's folders, and git has `archive`.
set(CPACK_SOURCE_OUTPUT_CONFIG_FILE "${PROJECT_BINARY_DIR}/CMakeFiles/CPackSourceConfig.cmake")
include(CPack)
