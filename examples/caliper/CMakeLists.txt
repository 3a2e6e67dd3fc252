# Programs annotated for Caliper. They build against hodo or against Caliper itself:
#   cmake -S examples/caliper -B build -Dcaliper_DIR=PREFIX/share/cmake/caliper
cmake_minimum_required(VERSION 3.14)
project(caliper_examples LANGUAGES C CXX)

include(CheckLanguage)
check_language(Fortran)
if(CMAKE_Fortran_COMPILER)
  enable_language(Fortran)
endif()

find_package(caliper REQUIRED)

add_executable(heat heat.c)
target_link_libraries(heat PRIVATE caliper)

add_executable(particles particles.cpp)
target_link_libraries(particles PRIVATE caliper)

if(CMAKE_Fortran_COMPILER)
  add_executable(wave wave.f90)
  target_link_libraries(wave PRIVATE caliper)
endif()
