# The programs behind ctest's tests of the components.
cmake_minimum_required(VERSION 3.18)
project(counters C)

find_package(hodo REQUIRED)
# Never the system's own PAPI.
unset(papi CACHE)
find_library(papi NAMES papi PATHS "${hodo_PREFIX}/lib" NO_DEFAULT_PATH REQUIRED)

foreach(name IN ITEMS components count)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE "${papi}" hodo::hodo)
endforeach()
