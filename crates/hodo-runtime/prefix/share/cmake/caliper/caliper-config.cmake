# find_package(caliper) defines the target caliper and the variable caliper_INCLUDE_DIR.
get_filename_component(caliper_INSTALL_PREFIX "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
set(caliper_INCLUDE_DIR "${caliper_INSTALL_PREFIX}/include")
set(caliper_LIB_DIR "${caliper_INSTALL_PREFIX}/lib")

if(NOT TARGET caliper)
  add_library(caliper SHARED IMPORTED)
  set_target_properties(caliper PROPERTIES
    IMPORTED_LOCATION "${caliper_LIB_DIR}/libcaliper.so.2"
    IMPORTED_SONAME libcaliper.so.2
    INTERFACE_INCLUDE_DIRECTORIES "${caliper_INCLUDE_DIR}")
  if(CMAKE_CXX_COMPILER_LOADED)
    set_target_properties(caliper PROPERTIES INTERFACE_COMPILE_FEATURES cxx_std_11)
  endif()

  # Older releases of Caliper were split into these.
  foreach(caliper_part IN ITEMS caliper-serial caliper-mpi caliper-tools-util)
    add_library(${caliper_part} INTERFACE IMPORTED)
    set_target_properties(${caliper_part} PROPERTIES INTERFACE_LINK_LIBRARIES caliper)
  endforeach()
  unset(caliper_part)
endif()

# Compiles caliper_mod with the project's Fortran compiler, once for all targets that link caliper.
function(caliper_add_fortran_module)
  if(NOT CMAKE_Fortran_COMPILER_LOADED)
    return()
  endif()
  if(NOT TARGET caliper-fortran)
    get_target_property(library caliper IMPORTED_LOCATION)
    set(modules "${CMAKE_CURRENT_BINARY_DIR}/caliper-fortran-modules")
    file(MAKE_DIRECTORY "${modules}")
    get_filename_component(source "${library}/../../include/caliper/fortran/caliper_mod.f90" ABSOLUTE)
    add_library(caliper-fortran STATIC EXCLUDE_FROM_ALL "${source}")
    set_target_properties(caliper-fortran PROPERTIES
      Fortran_FORMAT FREE
      Fortran_MODULE_DIRECTORY "${modules}"
      POSITION_INDEPENDENT_CODE ON
      LINK_LIBRARIES ""
      INTERFACE_LINK_LIBRARIES "${library}"
      INTERFACE_INCLUDE_DIRECTORIES "${modules}")
  endif()
  set_target_properties(caliper PROPERTIES INTERFACE_LINK_LIBRARIES caliper-fortran)
endfunction()

if(CMAKE_Fortran_COMPILER_LOADED)
  caliper_add_fortran_module()
elseif(NOT CMAKE_VERSION VERSION_LESS 3.19)
  # The project may yet enable Fortran.
  cmake_language(DEFER CALL caliper_add_fortran_module)
endif()
