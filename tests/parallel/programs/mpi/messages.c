/* Every way to send and to complete a receive, on two ranks. With an argument, MPI allows threads. */
#include "check.h"

static int out[100] = {7, 8, 9}, in[4][100];
static MPI_Request requests[4];

static void blocking(void) {
    MPI_Status status;
    if (rank == 0) {
        MPI_Send(out, 10, MPI_INT, 1, 5, WORLD);
        MPI_Ssend(out, 0, MPI_INT, 1, 6, WORLD);
    } else {
        MPI_Recv(in[0], 100, MPI_INT, MPI_ANY_SOURCE, 5, WORLD, MPI_STATUS_IGNORE);
        MPI_Probe(0, 6, WORLD, &status);
        MPI_Recv(in[1], 100, MPI_INT, 0, MPI_ANY_TAG, WORLD, &status);
        CHECK(in[0][2] == 9 && status.MPI_TAG == 6);
    }
    MPI_Sendrecv(out, 1 + rank, MPI_INT, right, 0, in[0], 100, MPI_INT, left, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv_replace(in[0], 5, MPI_INT, right, 0, left, 0, WORLD, &status);
}

static void nobody(void) {
    MPI_Message message;
    MPI_Send(out, 10, MPI_INT, MPI_PROC_NULL, 0, WORLD);
    MPI_Recv(in[0], 10, MPI_INT, MPI_PROC_NULL, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Mprobe(MPI_PROC_NULL, 0, WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(in[0], 10, MPI_INT, &message, MPI_STATUS_IGNORE);
    MPI_Irecv(in[0], 10, MPI_INT, MPI_PROC_NULL, 0, WORLD, &requests[0]);
    MPI_Irecv(in[1], 10, MPI_INT, MPI_ANY_SOURCE, 99, WORLD, &requests[1]);
    MPI_Cancel(&requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

/* Doubles with gaps between them. A type is gone when its message arrives, and the next may get its handle. */
static void derived(void) {
    for (int items = 3; items <= 4; items++) {
        MPI_Datatype column;
        MPI_Type_vector(items, 1, 4, MPI_DOUBLE, &column);
        MPI_Type_commit(&column);
        MPI_Irecv(in[0], 2, column, left, 0, WORLD, &requests[0]);
        MPI_Isend(out, 1, column, right, 0, WORLD, &requests[1]);
        MPI_Type_free(&column);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
}

/* Two messages to itself, of so many bytes and of one, with null requests among them. */
static void post(int bytes) {
    requests[0] = requests[2] = MPI_REQUEST_NULL;
    MPI_Irecv(in[0], 400, MPI_BYTE, rank, 1, WORLD, &requests[1]);
    MPI_Irecv(in[1], 400, MPI_BYTE, rank, 2, WORLD, &requests[3]);
    MPI_Send(out, bytes, MPI_BYTE, rank, 1, WORLD);
    MPI_Send(out, 1, MPI_BYTE, rank, 2, WORLD);
}

static void completions(void) {
    MPI_Status statuses[4];
    int index, flag, count, indices[4];
    post(10);
    MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
    MPI_Wait(&requests[3], statuses);
    CHECK(statuses[0].MPI_TAG == 2);
    post(20);
    for (int i = 0; i < 3; i++) MPI_Waitany(4, requests, &index, MPI_STATUS_IGNORE);
    CHECK(index == MPI_UNDEFINED);
    post(30);
    do MPI_Waitsome(4, requests, &count, indices, MPI_STATUSES_IGNORE);
    while (count != MPI_UNDEFINED);
    post(40);
    do MPI_Testall(4, requests, &flag, statuses);
    while (!flag);
    CHECK(statuses[1].MPI_TAG == 1 && statuses[3].MPI_TAG == 2);
    post(50);
    do MPI_Testany(4, requests, &index, &flag, statuses);
    while (!flag || index != MPI_UNDEFINED);
    post(60);
    do MPI_Testsome(4, requests, &count, indices, statuses);
    while (count != MPI_UNDEFINED);

    MPI_Irecv(in[0], 400, MPI_BYTE, rank, 1, WORLD, &requests[0]);
    MPI_Test(&requests[0], &flag, MPI_STATUS_IGNORE);
    CHECK(!flag);
    MPI_Send(out, 70, MPI_BYTE, rank, 1, WORLD);
    while (!flag) MPI_Test(&requests[0], &flag, MPI_STATUS_IGNORE);
}

static void persistent(void) {
    MPI_Recv_init(in[0], 100, MPI_INT, left, 0, WORLD, &requests[0]);
    MPI_Send_init(out, 6, MPI_INT, right, 0, WORLD, &requests[1]);
    for (int i = 0; i < 3; i++) {
        MPI_Startall(2, requests);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    for (int i = 0; i < 2; i++) MPI_Start(&requests[i]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < 2; i++) MPI_Request_free(&requests[i]);
}

static void matched(void) {
    MPI_Message message;
    for (int i = 0; i < 2; i++) MPI_Isend(out, 2 + i, MPI_INT, right, i, WORLD, &requests[i]);
    MPI_Mprobe(left, 0, WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(in[0], 100, MPI_INT, &message, MPI_STATUS_IGNORE);
    for (int flag = 0; !flag;) MPI_Improbe(left, 1, WORLD, &flag, &message, MPI_STATUS_IGNORE);
    MPI_Imrecv(in[0], 100, MPI_INT, &message, &requests[2]);
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
}

/* Only this communicator survives errors, so a question of hodo's about a bad argument would end the job. */
static void refused(void) {
    MPI_Comm lenient;
    MPI_Comm_dup(WORLD, &lenient);
    MPI_Comm_set_errhandler(lenient, MPI_ERRORS_RETURN);
    CHECK(MPI_Send(out, 1, MPI_DATATYPE_NULL, right, 0, lenient) != MPI_SUCCESS);
    CHECK(MPI_Send(out, 1, MPI_INT, 77, 0, lenient) != MPI_SUCCESS);
    MPI_Comm_free(&lenient);
}

#if MPI_VERSION >= 4
static void version_4(void) {
    MPI_Irecv_c(in[0], 100, MPI_INT, left, 0, WORLD, &requests[0]);
    MPI_Send_c(out, 11, MPI_INT, right, 0, WORLD);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    MPI_Count counts[] = {1, 2};
    MPI_Reduce_scatter_c(out, in[0], counts, MPI_INT, MPI_SUM, WORLD);

    MPI_Allreduce_init(out, in[0], 2, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, &requests[0]);
    MPI_Psend_init(out, 2, 5, MPI_INT, right, 0, WORLD, MPI_INFO_NULL, &requests[1]);
    MPI_Precv_init(in[1], 2, 5, MPI_INT, left, 0, WORLD, MPI_INFO_NULL, &requests[2]);
    for (int i = 0; i < 3; i++) MPI_Start(&requests[i]);
    MPI_Pready_range(0, 1, requests[1]);
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < 3; i++) MPI_Request_free(&requests[i]);

    MPI_Isendrecv(out, 3, MPI_INT, right, 0, in[0], 100, MPI_INT, left, 0, WORLD, &requests[0]);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
}
#endif

int main(int count, char **words) {
    int level;
    MPI_Init_thread(&count, &words, count > 1 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &level);
    find_neighbours();
    IN_REGION(blocking);
    IN_REGION(nobody);
    IN_REGION(derived);
    IN_REGION(completions);
    IN_REGION(persistent);
    IN_REGION(matched);
    IN_REGION(refused);
#if MPI_VERSION >= 4
    IN_REGION(version_4);
#endif
    return MPI_Finalize();
}
