# Each target fails in one way. `expect` notes the class, the place and a part of the fix; `@` in a place stands for
# the number of the line that says HERE.
include(ExternalProject)
# gold cannot read Clang's DWARF 5.
add_compile_options(-gdwarf-4)
set(CMAKE_CXX_STANDARD 17)
file(WRITE "${CMAKE_BINARY_DIR}/expected.tsv" "")

function(expect target class place fix)
  file(APPEND "${CMAKE_BINARY_DIR}/expected.tsv" "${target}\t${class}\t${place}\t${fix}\n")
endfunction()

function(fault target source class fix code)
  file(WRITE "${CMAKE_SOURCE_DIR}/src/${source}" "\n${code}\n")
  add_executable(${target} src/${source})
  expect(${target} ${class} src/${source}:@ "${fix}")
endfunction()

fault(header header.c missing-header absent/lib.h "#include <absent/lib.h> // HERE")
fault(decoy decoy.c compile-error Correct [[
#warning "g++: fatal error: Killed signal terminated program cc1plus"
#pragma message "error: No space left on device"
int f(void) { int error_count; char *Killed = "a.c:1:1: error: undefined reference to `x'"; return 0; }
int main(void) { return y; } // HERE]])
target_compile_options(decoy PRIVATE -Wall)
fault(memory_words memory_words.c compile-error Correct "#error \"out of memory\" // HERE")
fault(werror werror.c compile-error -Wno-error=unused-variable "int main(void) {\nint unused; // HERE\n}")
target_compile_options(werror PRIVATE -Wall -Werror)
fault(macro macro.c compile-error Correct "#include <assert.h>\nstruct s { int x; } s;\nint main(void) {\nassert(s); // HERE\n}")
fault(pair pair.cpp template-error "do not meet" [[
#include <bits/stl_pair.h>
struct Cell {};
bool less(std::pair<Cell, Cell> a) {
  return a < a; // HERE
}]])
fault(own_template own_template.cpp template-error "do not meet" [[
template <class T> int size(T value) {
  return value.size(); // HERE
}
int main() { return size(1); }]])
fault(deduction deduction.cpp template-error "do not meet" "template <class T> T both(T, T);\nint main() {\nreturn both(1, 2.0); // HERE\n}")
fault(old_library old_library.cpp cxx-standard cxx_std_17 "#include <optional>\n#include <cstddef>\nint main() {\nstd::optional<int> n; // HERE\n}")
set_target_properties(old_library PROPERTIES CXX_STANDARD 14)
fault(old_language old_language.cpp cxx-standard cxx_std_20 "template <class T> concept Any = true; // HERE")
fault(old_auto old_auto.cpp cxx-standard cxx_std_14 "auto one() { return 1; } // HERE")
set_target_properties(old_auto PROPERTIES CXX_STANDARD 11)
fault(new_standard new_standard.cpp cxx-standard "written for" "void f() throw(int); // HERE")
fault(vtable vtable.cpp undefined-reference "every virtual" "struct Mesh { virtual void f(); Mesh() {} }; // HERE\nint main() { Mesh m; }")
fault(maths maths.c undefined-reference "PRIVATE m" "double sqrt(double);\nint main(int n, char **v) {\nreturn sqrt(n); // HERE\n}")

file(WRITE "${CMAKE_SOURCE_DIR}/src/main.c" "int main(void) { return 0; }\n")
file(WRITE "${CMAKE_SOURCE_DIR}/src/calls.c" "int MPI_Init(void);\nint main(void) {\nreturn MPI_Init(); // HERE\n}\n")
file(WRITE "${CMAKE_SOURCE_DIR}/src/again.c" "int main(void) { return 1; }\n")
foreach(linker bfd gold lld)
  add_executable(undefined_${linker} src/calls.c)
  expect(undefined_${linker} undefined-reference src/calls.c:@ "find_package(MPI")
  add_executable(stripped_${linker} src/calls.c)
  target_compile_options(stripped_${linker} PRIVATE -g0)
  set_target_properties(stripped_${linker} PROPERTIES OUTPUT_NAME renamed_${linker})
  expect(stripped_${linker} undefined-reference src/calls.c MPI_Init)
  add_executable(library_${linker} src/calls.c)
  target_link_libraries(library_${linker} absent)
  expect(library_${linker} missing-library - libabsent.so)
  add_executable(twice_${linker} src/main.c src/again.c)
  expect(twice_${linker} link-error * "`main` once")
  foreach(target undefined stripped library twice)
    target_link_options(${target}_${linker} PRIVATE -fuse-ld=${linker})
  endforeach()
endforeach()

add_executable(moved src/main.c)
target_link_libraries(moved "${CMAKE_SOURCE_DIR}/gone/libmoved.so")
expect(moved missing-library - libmoved.so)

file(WRITE "${CMAKE_SOURCE_DIR}/include/inner.h" "\n#include <absent.h> // HERE\n")
file(WRITE "${CMAKE_SOURCE_DIR}/src/outer.c" "#include \"../include/inner.h\"\n")
add_library(nested_header STATIC src/outer.c)
expect(nested_header missing-header src/../include/inner.h:2 absent.h)

add_executable(option src/main.c)
target_compile_options(option PRIVATE -fno-such-option)
expect(option compile-error src/main.c "Remove that option")

function(flag target option fix)
  add_executable(${target} src/main.c)
  target_compile_options(${target} PRIVATE ${option})
  expect(${target} compile-error src/main.c "${fix}")
endfunction()
flag(processor -march=znver9 "know that processor")
flag(intel_flag -xHost -march=native)
flag(level -Onone "Remove that option")

# The drivers look for a linker in PATH and beside themselves.
find_program(MOLD ld.mold)
if(NOT MOLD)
  add_executable(no_linker src/main.c)
  target_link_options(no_linker PRIVATE -fuse-ld=mold)
  if(CMAKE_GENERATOR STREQUAL Ninja OR CMAKE_C_COMPILER_ID STREQUAL Clang)
    expect(no_linker missing-tool - "linker `mold`")
  else()
    expect(no_linker missing-tool - "-fuse-ld= names")
  endif()
endif()

if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  fault(builtin builtin.c compile-error -msse4.1 "#include <smmintrin.h>\n__m128 f(__m128 x) {\nreturn _mm_ceil_ps(x); // HERE\n}")
  fault(inlined inlined.c compile-error -msse4.1 "#include <smmintrin.h>\n__m128i f(__m128i x) {\nreturn _mm_mullo_epi32(x, x); // HERE\n}")
  add_library(narrow OBJECT src/main.c)
  target_compile_options(narrow PRIVATE -m32)
  file(WRITE "${CMAKE_SOURCE_DIR}/src/far.c" "char a[3L << 30], b[3L << 30];\nint main(void) { return a[0] + b[0]; }\n")
  foreach(linker bfd gold lld)
    add_executable(foreign_${linker} $<TARGET_OBJECTS:narrow> src/calls.c)
    target_compile_definitions(foreign_${linker} PRIVATE main=other MPI_Init=other)
    expect(foreign_${linker} link-error - "another architecture")
    add_executable(far_${linker} src/far.c)
    expect(far_${linker} link-error * -mcmodel=medium)
    target_link_options(foreign_${linker} PRIVATE -fuse-ld=${linker})
    target_link_options(far_${linker} PRIVATE -fuse-ld=${linker})
  endforeach()
endif()

add_custom_target(full_copy COMMAND sh -c "cat CMakeCache.txt > /dev/full" VERBATIM)
expect(full_copy disk-full - "df -h")
# A compiler removes its outputs when it fails, so it gets a link to the device.
add_custom_target(full_link COMMAND ln -sf /dev/full full.d)
add_library(full_object STATIC src/main.c)
add_dependencies(full_object full_link)
target_compile_options(full_object PRIVATE $<IF:$<C_COMPILER_ID:GNU>,-Wp$<COMMA>-MD$<COMMA>full.d,-MJfull.d>)
expect(full_object disk-full src/main.c "df -h")

add_custom_target(tool COMMAND no-such-generator)
expect(tool missing-tool - no-such-generator)
add_custom_target(silent COMMAND sh -c "echo the mesh is not closed; exit 3" VERBATIM)
expect(silent unknown - "does not know")
add_custom_target(noisy COMMAND sh -c "echo 'probe.c:1:1: error: no such thing'; echo Killed; echo error: fine" VERBATIM)
expect(noisy none - "no failure")
add_custom_target(after_noise COMMAND false)
add_dependencies(after_noise noisy)
expect(after_noise unknown - "does not know")

if(CMAKE_Fortran_COMPILER)
  fault(module module.f90 missing-header "module `absent`" "program p\nuse absent ! HERE\nend")
  fault(included included.f90 missing-header absent.inc "program p\ninclude 'absent.inc' ! HERE\nend")
  fault(implicit implicit.F90 compile-error Correct "program p\nimplicit none\nreal :: unused\nx = 1 ! HERE\nend")
  target_compile_options(implicit PRIVATE -Wall)
  file(WRITE "${CMAKE_SOURCE_DIR}/src/alien.mod" "from another compiler\n")
  fault(alien alien.f90 compile-error "another compiler" "program p\nuse alien ! HERE\nend")
  fault(mismatch mismatch.f90 compile-error -fallow-argument-mismatch "program p\ncall s(1)\ncall s(1.0) ! HERE\nend")
  fault(blas blas.f90 undefined-reference "find_package(BLAS" "program p\ncall dgemm() ! HERE\nend")
endif()

file(WRITE "${CMAKE_SOURCE_DIR}/inner/CMakeLists.txt" [[
cmake_minimum_required(VERSION 3.20)
set(CMAKE_C_COMPILER_FORCED ON)
project(inner ${LANGUAGE})
if(NEEDS)
  find_package(Absent REQUIRED) # HERE
endif()
add_library(inner parse.c)
]])
file(WRITE "${CMAKE_SOURCE_DIR}/inner/parse.c" "\nint parse(void) { return absent; } // HERE\n")
function(external name place fix)
  ExternalProject_Add(${name} SOURCE_DIR "${CMAKE_SOURCE_DIR}/inner" INSTALL_COMMAND "" ${ARGN})
  expect(${name} external-dependency ${place} "${fix}")
endfunction()
external(with_make inner/parse.c:@ with_make CMAKE_GENERATOR "Unix Makefiles" CMAKE_ARGS -DLANGUAGE=C)
external(with_ninja inner/parse.c:@ with_ninja CMAKE_GENERATOR Ninja CMAKE_ARGS -DLANGUAGE=C USES_TERMINAL_BUILD ON)
external(unconfigurable * Absent CMAKE_ARGS -DLANGUAGE=NONE -DNEEDS=ON)
external(scripted - "installed copy" CONFIGURE_COMMAND false)
