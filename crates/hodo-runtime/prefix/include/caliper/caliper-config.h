/* The release of Caliper whose interface hodo offers. */
#ifndef CALIPER_CONFIG_H
#define CALIPER_CONFIG_H

#define CALIPER_MAJOR_VERSION 2
#define CALIPER_MINOR_VERSION 15
#define CALIPER_PATCH_VERSION 0
#define CALIPER_VERSION "2.15.0"

/* The version of hodo. Caliper itself does not define it. */
#define CALIPER_HODO_VERSION "@VERSION@"

#define CALIPER_HAVE_SAMPLER

/* hodo works with any MPI, so this says whether the compiler has one. */
#if defined(__has_include)
#if HODO_BUILT_WITH_MPI && __has_include(<mpi.h>)
#define CALIPER_HAVE_MPI
#endif
#endif

#endif
