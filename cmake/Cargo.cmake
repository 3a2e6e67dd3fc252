# Builds the command, which installs itself and all that it carries into `stage`, and lists that in `listing`.
set(stage "${PROJECT_BINARY_DIR}/stage")
set(listing "${PROJECT_BINARY_DIR}/stage.txt")

hodo_manifest_value(oldest_rust Cargo.toml rust-version)
set(advice "hodo needs Rust ${oldest_rust} or later, from https://rustup.rs or your site's modules. \
Put its cargo on PATH, or pass -DCARGO_EXECUTABLE=FILE.")
find_program(CARGO_EXECUTABLE cargo PATHS ENV CARGO_HOME "$ENV{HOME}/.cargo" PATH_SUFFIXES bin DOC "Rust's cargo")
if(NOT CARGO_EXECUTABLE)
  message(FATAL_ERROR "cargo was not found. ${advice}")
endif()
execute_process(COMMAND "${CARGO_EXECUTABLE}" --version WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
  RESULT_VARIABLE status OUTPUT_VARIABLE said ERROR_VARIABLE said)
string(REGEX MATCH "cargo ([0-9.]+)" _ "${said}")
set(cargo_version "${CMAKE_MATCH_1}")
if(NOT status EQUAL 0 OR cargo_version VERSION_LESS oldest_rust)
  set(refused "${CARGO_EXECUTABLE}")
  # The next run looks again.
  unset(CARGO_EXECUTABLE CACHE)
  if(status EQUAL 0 AND cargo_version)
    message(FATAL_ERROR "${refused} is too old: it is version ${cargo_version}. ${advice}")
  endif()
  message(FATAL_ERROR "${refused} does not work as cargo (${status}). ${advice}\n${said}")
endif()

set(HODO_CARGO_TARGET_DIR "" CACHE PATH "A target directory to share with other builds; `clean` leaves it")
set(target_dir "${HODO_CARGO_TARGET_DIR}")
if(NOT target_dir)
  set(target_dir "${PROJECT_BINARY_DIR}/cargo")
  set_property(DIRECTORY APPEND PROPERTY ADDITIONAL_CLEAN_FILES "${target_dir}")
endif()
set_property(DIRECTORY APPEND PROPERTY ADDITIONAL_CLEAN_FILES "${stage}")

set(environment "")
set(profile release)
string(TOLOWER "${CMAKE_BUILD_TYPE}" build_type)
if(build_type STREQUAL "debug")
  set(profile dev)
elseif(build_type STREQUAL "relwithdebinfo")
  list(APPEND environment CARGO_PROFILE_RELEASE_DEBUG=true)
elseif(build_type STREQUAL "minsizerel")
  list(APPEND environment CARGO_PROFILE_RELEASE_OPT_LEVEL=s)
elseif(NOT build_type MATCHES "^(release|none)$")
  message(FATAL_ERROR "CMAKE_BUILD_TYPE is ${CMAKE_BUILD_TYPE}. Choose Debug, Release, RelWithDebInfo or MinSizeRel.")
endif()
if(CUDA_TOOLKIT_ROOT_DIR)
  list(APPEND environment "HODO_CUDA_ROOT=${CUDA_TOOLKIT_ROOT_DIR}")
endif()
if(ROCM_PREFIX)
  list(APPEND environment "HODO_ROCM_ROOT=${ROCM_PREFIX}")
endif()
if(LIBPFM_INSTALL)
  list(APPEND environment "HODO_LIBPFM_INSTALL=${LIBPFM_INSTALL}")
endif()
if(CMAKE_GENERATOR MATCHES "Makefiles")
  # Make shares its job server only with commands that mention this.
  list(APPEND environment "MAKE=$(MAKE)")
endif()
list(JOIN features "," feature_list)
set(cargo_run env ${environment} "${CARGO_EXECUTABLE}" run --locked --package hodo --profile ${profile}
  --target-dir "${target_dir}" --no-default-features "--features=${feature_list}")

# Cargo runs only after a change, so that `sudo make install` neither needs it nor leaves root's files in its folders.
file(GLOB_RECURSE inputs CONFIGURE_DEPENDS crates/* docs/* packaging/*.tcl .cargo/*)
list(APPEND inputs Cargo.toml Cargo.lock README.md LICENSE-APACHE LICENSE-MIT)
# This file changes with the options, and when an input is removed.
set(recipe "${PROJECT_BINARY_DIR}/CMakeFiles/cargo-recipe.txt")
file(GENERATE OUTPUT "${recipe}" CONTENT "${cargo_version}\n${cargo_run}\n${inputs}\n")

add_custom_command(OUTPUT "${listing}"
  COMMAND "${CMAKE_COMMAND}" -E rm -rf "${stage}" "${listing}"
  COMMAND ${cargo_run} -- install --quiet --prefix "${stage}"
  COMMAND "${stage}/bin/hodo" install --list > "${listing}"
  DEPENDS ${inputs} "${recipe}"
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
  COMMENT "Building hodo with cargo"
  USES_TERMINAL VERBATIM)
add_custom_target(hodo ALL DEPENDS "${listing}")
