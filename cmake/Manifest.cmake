# Cargo's manifests are the one source of the version, the oldest Rust and the components.

# Sets `result` to the string, or the list of strings, of the first `key` in a manifest.
function(hodo_manifest_value result manifest key)
  set(manifest "${CMAKE_CURRENT_SOURCE_DIR}/${manifest}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${manifest}")
  file(READ "${manifest}" text)
  if(NOT text MATCHES "\n${key} = (\"[^\"]*\"|\\[[^]]*\\])")
    message(FATAL_ERROR "${manifest} has no `${key}`.")
  endif()
  string(REGEX MATCHALL "\"[^\"]*\"" strings "${CMAKE_MATCH_1}")
  string(REPLACE "\"" "" strings "${strings}")
  set(${result} "${strings}" PARENT_SCOPE)
endfunction()
