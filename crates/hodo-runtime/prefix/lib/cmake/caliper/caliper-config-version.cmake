# Releases of Caliper have kept this file in both places.
include("${CMAKE_CURRENT_LIST_DIR}/../../../share/cmake/caliper/caliper-config-version.cmake")
