# find_package(hodo) defines the target hodo::hodo.
get_filename_component(hodo_PREFIX "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
set(hodo_INCLUDE_DIR "${hodo_PREFIX}/include")

if(TARGET hodo::hodo)
  return()
endif()

if(EXISTS "${hodo_PREFIX}/lib/libhodo.so")
  add_library(hodo::hodo SHARED IMPORTED)
  set_target_properties(hodo::hodo PROPERTIES IMPORTED_LOCATION "${hodo_PREFIX}/lib/libhodo.so.1" IMPORTED_SONAME libhodo.so.1)
else()
  add_library(hodo::hodo STATIC IMPORTED)
  set_target_properties(hodo::hodo PROPERTIES
    IMPORTED_LOCATION "${hodo_PREFIX}/lib/libhodo.a" INTERFACE_LINK_LIBRARIES "@SYSTEM_LIBRARIES@")
endif()
set_target_properties(hodo::hodo PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${hodo_INCLUDE_DIR}")
