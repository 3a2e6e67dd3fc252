# find_package(caliper) defines the target caliper and the variable caliper_INCLUDE_DIR.
get_filename_component(caliper_INSTALL_PREFIX "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
set(caliper_INCLUDE_DIR "${caliper_INSTALL_PREFIX}/include")
set(caliper_LIB_DIR "${caliper_INSTALL_PREFIX}/lib")

# Compiles caliper_mod with the project's Fortran compiler, once for all targets.
function(_caliper_add_fortran_module)
  if(TARGET caliper-fortran OR NOT CMAKE_Fortran_COMPILER_LOADED)
    return()
  endif()
  get_target_property(library caliper IMPORTED_LOCATION)
  get_filename_component(source "${library}/../../include/caliper/fortran/caliper_mod.f90" ABSOLUTE)
  if(NOT EXISTS "${source}")
    return()
  endif()
  set(modules "${CMAKE_CURRENT_BINARY_DIR}/caliper-fortran-modules")
  file(MAKE_DIRECTORY "${modules}")
  add_library(caliper-fortran STATIC EXCLUDE_FROM_ALL "${source}")
  set_target_properties(caliper-fortran PROPERTIES
    Fortran_FORMAT FREE
    Fortran_MODULE_DIRECTORY "${modules}"
    POSITION_INDEPENDENT_CODE ON
    LINK_LIBRARIES ""
    INTERFACE_LINK_LIBRARIES "${library};@SYSTEM_LIBRARIES@"
    INTERFACE_INCLUDE_DIRECTORIES "${modules}")
endfunction()

function(_caliper_link_fortran_module)
  _caliper_add_fortran_module()
  if(TARGET caliper-fortran)
    set_property(TARGET caliper APPEND PROPERTY INTERFACE_LINK_LIBRARIES caliper-fortran)
  endif()
endfunction()

if(TARGET caliper)
  # This directory may be the only one that has Fortran.
  _caliper_add_fortran_module()
  return()
endif()

if(EXISTS "${caliper_LIB_DIR}/libcaliper.so")
  add_library(caliper SHARED IMPORTED)
  set_target_properties(caliper PROPERTIES IMPORTED_LOCATION "${caliper_LIB_DIR}/libcaliper.so.2" IMPORTED_SONAME libcaliper.so.2)
else()
  add_library(caliper STATIC IMPORTED)
  set_target_properties(caliper PROPERTIES
    IMPORTED_LOCATION "${caliper_LIB_DIR}/libcaliper.a" INTERFACE_LINK_LIBRARIES "@SYSTEM_LIBRARIES@")
endif()
set_target_properties(caliper PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${caliper_INCLUDE_DIR}")
if(CMAKE_CXX_COMPILER_LOADED)
  set_target_properties(caliper PROPERTIES INTERFACE_COMPILE_FEATURES cxx_std_11)
endif()

# Older releases of Caliper were split into these.
foreach(_caliper_part IN ITEMS caliper-serial caliper-mpi caliper-tools-util)
  add_library(${_caliper_part} INTERFACE IMPORTED)
  set_target_properties(${_caliper_part} PROPERTIES INTERFACE_LINK_LIBRARIES caliper)
endforeach()
unset(_caliper_part)

if(CMAKE_VERSION VERSION_LESS 3.19)
  _caliper_link_fortran_module()
else()
  # At the end of the directory: the project may yet enable Fortran, and try_compile cannot use an unbuilt library.
  cmake_language(DEFER CALL _caliper_link_fortran_module)
endif()
