# Installs the staged files of each enabled part.
if(CMAKE_VERSION VERSION_GREATER_EQUAL 3.21)
  # CMake would install nothing, and call that a success.
  list(JOIN parts ", " names)
  list(JOIN parts "|" pattern)
  install(CODE "if(NOT \"\${CMAKE_INSTALL_COMPONENT}\" MATCHES \"^(${pattern}|)$\")
      message(FATAL_ERROR \"This build has no component \${CMAKE_INSTALL_COMPONENT}. It has: ${names}.\")
    endif()" ALL_COMPONENTS)
endif()

foreach(part IN LISTS parts)
  install(CODE "set(part ${part})
    set(stage [==[${stage}]==])
    set(listing [==[${listing}]==])
    set(strip [==[${CMAKE_STRIP}]==])
    include([==[${CMAKE_CURRENT_LIST_DIR}/InstallPart.cmake]==])" COMPONENT ${part})
endforeach()

if(TARGET caliper-fortran)
  install(TARGETS caliper-fortran ARCHIVE DESTINATION lib COMPONENT fortran)
  install(FILES "${fortran_modules}/caliper_mod.mod" DESTINATION include/caliper/fortran COMPONENT fortran)
endif()
