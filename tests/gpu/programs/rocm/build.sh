#!/bin/sh
# Builds the doubles against the real headers. DIRECTORY/full gets all of them, DIRECTORY/wheel all but
# rocprofiler-sdk, and DIRECTORY/bare neither tracer. DIRECTORY/root is a HODO_SYSROOT with their GPUs.
# Usage: build.sh INCLUDE DIRECTORY [FLAG...]
set -eu
include=$1 directory=$2 sources=$(dirname "$0")
shift 2
flags=$*

# library COMPILER FILE "DIRECTORY..." SOURCE-OR-FLAG...
library() {
    compiler=$1 file=$2 places=$3
    shift 3
    # shellcheck disable=SC2086
    (cd "$sources" && $compiler -shared -fPIC -pthread -Wall -Wextra -Werror -isystem "$include" $flags \
        -L "$directory/full" -o "$directory/full/$file" "-Wl,-soname,$file,--no-as-needed" "$@")
    for place in $places; do ln -sf "../full/$file" "$directory/$place/$file"; done
}

mkdir -p "$directory/full" "$directory/wheel" "$directory/bare"
library cc librocprofiler-register.so.0 "wheel bare" register.c -ldl
library cc libhsa-runtime64.so.1 "wheel bare" hsa.c -l:librocprofiler-register.so.0
library "c++ -std=c++17" libamdhip64.so.6 "wheel bare" hip.cpp -l:libhsa-runtime64.so.1
library "c++ -std=c++17" libroctracer64.so.4 wheel roctracer.cpp -l:libhsa-runtime64.so.1 -ldl
library "c++ -std=c++17" librocprofiler-sdk.so "" sdk.cpp counting.cpp -l:libhsa-runtime64.so.1 -ldl

# Node 1 is a GPU that a container hides.
nodes=$directory/root/sys/class/kfd/kfd/topology/nodes product=$directory/root/sys/class/drm/renderD129/device
mkdir -p "$directory/root/dev" "$nodes/0" "$nodes/1" "$nodes/2" "$nodes/3" "$product"
: >"$directory/root/dev/kfd"
chmod a+rw "$directory/root/dev/kfd"
printf 'cpu_cores_count 64\nsimd_count 0\n' >"$nodes/0/properties"
for node in 2 3; do
    printf 'simd_count 440\ngfx_target_version 90010\ndrm_render_minor %d\n' $((127 + node)) >"$nodes/$node/properties"
done
echo 'AMD Double' >"$product/product_name"
