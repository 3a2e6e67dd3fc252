/* For MPI programs. */
#ifndef CALI_CALI_MPI_H
#define CALI_CALI_MPI_H

/* Without <mpi.h>, the classes for MPI are left out. */
#if defined(__has_include)
#if __has_include(<mpi.h>)
#include <mpi.h>
#endif
#else
#include <mpi.h>
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Caliper once needed this call before MPI_Init; programs may keep it. */
void cali_mpi_init(void);

#ifdef __cplusplus
}

#include "MpiChannelManager.h"
#endif

#endif
