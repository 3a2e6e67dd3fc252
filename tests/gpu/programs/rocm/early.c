/* A library that starts the GPU before the constructor of a preloaded one runs. */
#include "workload.h"

__attribute__((constructor)) static void start(void) { hipSetDevice(0); }
