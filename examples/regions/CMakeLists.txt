cmake_minimum_required(VERSION 3.16)
project(regions C)

find_package(hodo 0.1 REQUIRED)
add_executable(regions regions.c)
target_link_libraries(regions PRIVATE hodo::hodo)
