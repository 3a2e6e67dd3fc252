# Compiles caliper_mod for programs that are built without CMake. A .mod file serves only the compiler that made it.
if(NOT WITH_FORTRAN)
  return()
endif()

include(CheckLanguage)
check_language(Fortran)
if(NOT CMAKE_Fortran_COMPILER)
  # The next run looks again.
  unset(CMAKE_Fortran_COMPILER CACHE)
  if(HODO_CHOSEN_WITH_FORTRAN)
    message(FATAL_ERROR "WITH_FORTRAN needs a Fortran compiler. Set FC to one, or pass -DWITH_FORTRAN=OFF.")
  endif()
  set(remark_WITH_FORTRAN ": sources only, as there is no Fortran compiler")
  return()
endif()

enable_language(Fortran)
set(remark_WITH_FORTRAN ", with caliper_mod for ${CMAKE_Fortran_COMPILER_ID} ${CMAKE_Fortran_COMPILER_VERSION}")
set(fortran_modules "${PROJECT_BINARY_DIR}/fortran")
add_library(caliper-fortran STATIC crates/hodo-runtime/prefix/include/caliper/fortran/caliper_mod.f90)
set_target_properties(caliper-fortran PROPERTIES
  Fortran_MODULE_DIRECTORY "${fortran_modules}"
  POSITION_INDEPENDENT_CODE ON)
