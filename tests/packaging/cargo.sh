#!/bin/bash
# Stands in for `cargo --version`, and for `cargo run ... -- ARGUMENTS`.
here=$(dirname "$0")
if [ "$1" = --version ]; then
    echo "cargo $(cat "$here/version")"
    exit
fi
shared=no
if [[ $MAKEFLAGS =~ --jobserver-auth=(fifo:)?([^ ,]+) ]]; then
    [ -p "/proc/$$/fd/${BASH_REMATCH[2]}" ] || [ -p "${BASH_REMATCH[2]}" ] && shared=yes
fi
echo "$* jobserver=$shared cuda=$HODO_CUDA_ROOT rocm=$HODO_ROCM_ROOT libpfm=$HODO_LIBPFM_INSTALL" >>"$here/calls"
while [ "$1" != -- ]; do shift; done
shift
exec "$HODO_UNDER_TEST" "$@"
