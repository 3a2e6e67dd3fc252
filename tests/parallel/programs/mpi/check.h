/* What the MPI test programs share. Each checks its own results, so that a hook which changes one fails it. */
#include <hodo.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#if defined(__GNUC__) && !defined(__clang__)
/* GCC takes MPICH's MPI_STATUSES_IGNORE for an array without room. */
#pragma GCC diagnostic ignored "-Wstringop-overflow"
#endif

#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)))
#define IN_REGION(function) (hodo_begin(#function), function(), hodo_end(#function))
#define WORLD MPI_COMM_WORLD

static int rank, size, left, right;

static inline void find_neighbours(void) {
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    left = (rank + size - 1) % size;
    right = (rank + 1) % size;
}
