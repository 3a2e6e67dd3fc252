/* Four threads of one rank send to themselves at once, so that MPI hands each the requests that others have freed. */
#include <pthread.h>

#include "check.h"

static void *exchange(void *argument) {
    char out[8] = {0}, in[8];
    int tag = *(int *)argument;
    for (int i = 0; i < 2000; i++) {
        MPI_Request requests[2];
        MPI_Irecv(in, 8, MPI_BYTE, 0, tag, WORLD, &requests[0]);
        MPI_Isend(out, tag, MPI_BYTE, 0, tag, WORLD, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    return NULL;
}

int main(void) {
    pthread_t threads[4];
    int level, tags[] = {1, 2, 3, 4};
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
    CHECK(level == MPI_THREAD_MULTIPLE);
    for (int i = 0; i < 4; i++) pthread_create(&threads[i], NULL, exchange, &tags[i]);
    for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
    return MPI_Finalize();
}
