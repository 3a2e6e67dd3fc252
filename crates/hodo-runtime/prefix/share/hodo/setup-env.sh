# Source this file from a POSIX shell to put this installation of hodo first on the search paths.
hodo_prefix=@QUOTED_PREFIX@
export PATH="$hodo_prefix/bin${PATH:+:$PATH}"
export CPATH="$hodo_prefix/include${CPATH:+:$CPATH}"
export LIBRARY_PATH="$hodo_prefix/lib${LIBRARY_PATH:+:$LIBRARY_PATH}"
export LD_LIBRARY_PATH="$hodo_prefix/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
export PKG_CONFIG_PATH="$hodo_prefix/lib/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}"
export CMAKE_PREFIX_PATH="$hodo_prefix${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}"
# Makefiles written for PAPI look for it here.
export PAPI_DIR="$hodo_prefix" PAPI_ROOT="$hodo_prefix"
unset hodo_prefix
