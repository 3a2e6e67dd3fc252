#!/bin/sh
# Builds the doubles against a release's headers, and lays them out like a driver and a toolkit.
# Usage: build.sh MAJOR INCLUDE DIRECTORY [FLAG...]
set -eu
major=$1 include=$2 directory=$3 sources=$(dirname "$0")
shift 3
case $major in
11) runtime=libcudart.so.11.0 cupti=libcupti.so.11.8 ;;
*) runtime=libcudart.so.$major cupti=libcupti.so.$major ;;
esac

# library DIRECTORY FILE SOURCE [FLAG...]
library() {
    place=$directory/$1 file=$2 source=$3
    shift 3
    mkdir -p "$place"
    cc -shared -fPIC -pthread -Wall -Wextra -Werror -Wno-unused-parameter -isystem "$include" \
        "$sources/$source" -o "$place/$file" "-Wl,-soname,$file,-rpath,$directory/driver" "-L$directory/driver" "$@"
    ln -sf "$file" "$place/${file%%.*}.so"
}

library driver libcuda.so.1 driver.c -ldl "$@"
library toolkit/lib64 "$runtime" runtime.c -lcuda "$@"
library toolkit/extras/CUPTI/lib64 "$cupti" cupti.c -lcuda "$@"
