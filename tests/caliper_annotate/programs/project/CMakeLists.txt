# Enables Fortran only after finding the package, finds it twice, and uses the names of older releases.
cmake_minimum_required(VERSION 3.19)
project(layers C)
find_package(caliper 2.8 REQUIRED)
enable_language(Fortran)

include(CheckSymbolExists)
set(CMAKE_REQUIRED_LIBRARIES caliper)
check_symbol_exists(cali_begin_phase caliper/cali.h HAVE_PHASES)

add_subdirectory(solver)
add_executable(driver driver.f90)
target_link_libraries(driver PRIVATE solver caliper-serial)

check_symbol_exists(cali_begin_comm_region caliper/cali.h HAVE_COMM_REGIONS)
if(NOT HAVE_PHASES OR NOT HAVE_COMM_REGIONS OR NOT EXISTS "${caliper_INCLUDE_DIR}/caliper/cali.h")
  message(FATAL_ERROR "the package cannot be probed")
endif()

add_executable(heat ../../../../examples/caliper/heat.c)
target_link_libraries(heat PRIVATE caliper-tools-util)
