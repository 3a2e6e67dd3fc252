# Quick tests of the staged files, through programs that build against them as a user's would. None runs cargo.
include(CheckLanguage)
set(work "${PROJECT_BINARY_DIR}/tests")
set_property(DIRECTORY APPEND PROPERTY ADDITIONAL_CLEAN_FILES "${work}")

# Builds the project in `source` into work/NAME, for the tests that need NAME.
function(hodo_test_project name source)
  add_test(NAME build.${name} COMMAND "${CMAKE_CTEST_COMMAND}" --build-and-test "${PROJECT_SOURCE_DIR}/${source}" "${work}/${name}"
    --build-generator "${CMAKE_GENERATOR}" --build-makeprogram "${CMAKE_MAKE_PROGRAM}"
    --build-options --no-warn-unused-cli "-DCMAKE_PREFIX_PATH=${stage}" "-DCMAKE_C_COMPILER=${CMAKE_C_COMPILER}" ${ARGN})
  set_tests_properties(build.${name} PROPERTIES FIXTURES_SETUP ${name} TIMEOUT 600)
endfunction()

# Runs the command in the folder of `project`. It must print a match of `expected`. Its label is its name's first part.
function(hodo_test name project expected)
  add_test(NAME ${name} COMMAND ${ARGN} WORKING_DIRECTORY "${work}/${project}")
  string(REGEX MATCH "^[^.]+" label ${name})
  set_tests_properties(${name} PROPERTIES
    FIXTURES_REQUIRED ${project} PASS_REGULAR_EXPRESSION "${expected}" LABELS ${label} TIMEOUT 300)
endfunction()

hodo_test_project(regions examples/regions -DCMAKE_C_FLAGS=-g)
set(hodo_run "${stage}/bin/hodo" run)
hodo_test(run.regions regions " 10 [^\n]* sieve" ${hodo_run} --no-sample -o regions.hodo ./regions)

# An option must show in what the command does, whether it is on or off.
function(hodo_test_option name option if_on if_off)
  set(expected "${if_off}")
  if(${option})
    set(expected "${if_on}")
  endif()
  hodo_test(run.${name} regions "${expected}" ${hodo_run} -o ${name}.hodo ${ARGN})
endfunction()

hodo_test_option(samples WITH_SAMPLER "% [^\n]*  sieve  regions" "without a sampler" --rate 1000 ./regions)
hodo_test_option(counters WITH_PAPI "[0-9]  page-faults|cannot count" "without counters" --no-sample --counters page-faults ./regions)
hodo_test_option(mpi WITH_MPI " 10 [^\n]* sieve" "built without" --no-sample --with mpi ./regions)
hodo_test_option(openmp WITH_OMPT " 10 [^\n]* sieve" "built without" --no-sample --with openmp ./regions)
hodo_test_option(adiak WITH_ADIAK " 10 [^\n]* sieve" "built without" --no-sample --with adiak ./regions)
hodo_test_option(cuda WITH_CUPTI " 10 [^\n]* sieve" "built without" --no-sample --with cuda ./regions)
hodo_test_option(nvtx WITH_NVTX " 10 [^\n]* sieve" "built without" --no-sample --with nvtx ./regions)
hodo_test_option(rocm WITH_ROCTRACER " 10 [^\n]* sieve" "built without" --no-sample --with rocm ./regions)
if(WITH_ROCTX AND WITH_GOTCHA)
  set(receives_roctx ON)
endif()
hodo_test_option(roctx receives_roctx " 10 [^\n]* sieve" "built without" --no-sample --with roctx ./regions)
hodo_test_option(itt WITH_VTUNE " 10 [^\n]* sieve" "built without" --no-sample --with itt ./regions)
if(WITH_GOTCHA)
  # With static libraries, the preloaded copy of the runtime must leave the function to the program's own.
  hodo_test(run.once regions " 1 [^\n]*  main\n[^\n]* 1 [^\n]*    main\n" ${hodo_run} --no-sample -o once.hodo --instrument ^main$ ./regions)
endif()
if(WITH_SAMPLER)
  hodo_test_option(callpaths WITH_LIBUNWIND "stacks, [1-9][0-9.]*% whole" "without call paths" ./regions)
  hodo_test_option(lines WITH_LIBDW " sieve  regions[.]c:[0-9]+" " sieve  regions\n" ./regions)
  hodo_test_option(perf WITH_LIBPFM " sieve  regions|cannot sample with" "without sampling through" --sampler perf ./regions)
endif()

check_language(CXX)
if(CMAKE_CXX_COMPILER)
  set(fortran NOTFOUND)
  if(TARGET caliper-fortran)
    set(fortran "${CMAKE_Fortran_COMPILER}")
  endif()
  hodo_test_project(caliper examples/caliper "-DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}" "-DCMAKE_Fortran_COMPILER=${fortran}")
  set(recipe "runtime-report(region.count)")
  hodo_test(caliper.c caliper "diffuse [^\n]* 4 *\n" env "CALI_CONFIG=${recipe}" ./heat)
  hodo_test(caliper.cxx caliper "electrons [^\n]* 3 *\n" ./particles "${recipe}")
  if(fortran)
    hodo_test(caliper.fortran caliper "advance [^\n]* 3 *\n" ./wave "${recipe}")
  endif()
else()
  set(remark_BUILD_TESTING ": none of Caliper's interface, as there is no C++ compiler")
endif()

# ctest shows no reason for a skip, so the tests collect theirs for the end.
set(skips "${PROJECT_BINARY_DIR}/skipped-tests.txt")
file(WRITE "${PROJECT_BINARY_DIR}/CTestCustom.cmake" "
  set(CTEST_CUSTOM_PRE_TEST [==[cp /dev/null \"${skips}\"]==])
  set(CTEST_CUSTOM_POST_TEST [==[cat \"${skips}\"]==])\n")

if(components)
  hodo_test_project(counters tests/packaging/counters)
  add_test(NAME counters.components COMMAND "${work}/counters/components" ${components})
  set_tests_properties(counters.components PROPERTIES FIXTURES_REQUIRED counters LABELS counters TIMEOUT 300)
endif()
foreach(name IN LISTS components)
  add_test(NAME component.${name} COMMAND "${work}/counters/count" ${name} "${skips}")
  set_tests_properties(component.${name} PROPERTIES FIXTURES_REQUIRED counters LABELS ${name} SKIP_RETURN_CODE 77 TIMEOUT 300)
endforeach()
