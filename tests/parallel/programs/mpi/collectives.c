/* Collectives, one-sided calls and files on three ranks. Arguments that mean nothing on a rank are null there. */
#include "check.h"

#define NONE MPI_DATATYPE_NULL

static int out[30] = {1, 2, 3}, in[30];
static const int counts[] = {1, 2, 3}, places[] = {0, 4, 8}, twos[] = {2, 2, 2};

static void rooted(void) {
    MPI_Bcast(out, 5, MPI_INT, 1, WORLD);
    MPI_Reduce(rank == 2 ? MPI_IN_PLACE : out, in, 4, MPI_INT, MPI_SUM, 2, WORLD);
    if (rank == 0) {
        MPI_Gather(MPI_IN_PLACE, 999, NONE, in, 2, MPI_INT, 0, WORLD);
        MPI_Gatherv(MPI_IN_PLACE, 999, NONE, in, counts, places, MPI_INT, 0, WORLD);
        MPI_Scatter(out, 3, MPI_INT, MPI_IN_PLACE, 999, NONE, 0, WORLD);
        MPI_Scatterv(out, counts, places, MPI_INT, in, 1, MPI_INT, 0, WORLD);
    } else {
        MPI_Gather(out, 2, MPI_INT, NULL, 999, NONE, 0, WORLD);
        MPI_Gatherv(out, counts[rank], MPI_INT, NULL, NULL, NULL, NONE, 0, WORLD);
        MPI_Scatter(NULL, 999, NONE, in, 3, MPI_INT, 0, WORLD);
        MPI_Scatterv(NULL, NULL, NULL, NONE, in, counts[rank], MPI_INT, 0, WORLD);
    }
}

static void among_all(void) {
    const int mine[] = {counts[rank], counts[rank], counts[rank]}, ones[] = {1, 1, 1}, offsets[] = {0, 8, 16};
    const MPI_Datatype kinds[] = {MPI_CHAR, MPI_INT, MPI_DOUBLE}, my_kinds[] = {kinds[rank], kinds[rank], kinds[rank]};
    MPI_Request request;
    MPI_Barrier(WORLD);
    MPI_Allreduce(out, in, 3, MPI_INT, MPI_SUM, WORLD);
    CHECK(in[2] == 9);
    MPI_Allgatherv(MPI_IN_PLACE, 999, NONE, in, counts, places, MPI_INT, WORLD);
    MPI_Alltoall(MPI_IN_PLACE, 999, NONE, in, 2, MPI_INT, WORLD);
    MPI_Alltoallv(out, counts, places, MPI_INT, in, mine, places, MPI_INT, WORLD);
    MPI_Alltoallw(out, ones, offsets, kinds, in, ones, offsets, my_kinds, WORLD);
    MPI_Reduce_scatter(out, in, counts, MPI_INT, MPI_SUM, WORLD);
    MPI_Reduce_scatter_block(out, in, 3, MPI_INT, MPI_SUM, WORLD);
    MPI_Ialltoallv(MPI_IN_PLACE, NULL, NULL, NONE, in, twos, places, MPI_INT, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void neighbours(void) {
    MPI_Comm ring, one_way;
    MPI_Cart_create(WORLD, 1, &size, (int[]){1}, 0, &ring);
    MPI_Neighbor_alltoall(out, 2, MPI_INT, in, 2, MPI_INT, ring);
    MPI_Neighbor_allgather(out, 1, MPI_INT, in, 1, MPI_INT, ring);
    MPI_Dist_graph_create_adjacent(WORLD, 1, &left, counts, 1, &right, counts, MPI_INFO_NULL, 0, &one_way);
    MPI_Neighbor_alltoallv(out, counts + 2, places, MPI_INT, in, counts + 2, places, MPI_INT, one_way);
}

static void one_sided(void) {
    MPI_Win window;
    int *memory;
    MPI_Win_allocate(400, sizeof(int), MPI_INFO_NULL, WORLD, &memory, &window);
    MPI_Win_fence(0, window);
    MPI_Put(out, 3, MPI_INT, right, 0, 3, MPI_INT, window);
    MPI_Put(out, 3, MPI_INT, MPI_PROC_NULL, 0, 3, MPI_INT, window);
    MPI_Get(in, 5, MPI_INT, right, 10, 5, MPI_INT, window);
    MPI_Accumulate(out, 2, MPI_INT, right, 20, 2, MPI_INT, MPI_SUM, window);
    MPI_Get_accumulate(out, 4, MPI_INT, in + 10, 4, MPI_INT, right, 30, 4, MPI_INT, MPI_SUM, window);
    MPI_Fetch_and_op(NULL, in + 20, MPI_INT, right, 40, MPI_NO_OP, window);
    MPI_Win_fence(0, window);
    CHECK(memory[2] == 3);
    MPI_Win_free(&window);
}

static void files(void) {
    MPI_File file;
    MPI_Request request;
    MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_write_at_all(file, 40 * rank, out, 6, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_iwrite_at(file, 40 * rank + 24, out, 4, MPI_INT, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    MPI_Barrier(WORLD);
    MPI_File_open(WORLD, "data", MPI_MODE_RDONLY, MPI_INFO_NULL, &file);
    /* The file ends after half of it. */
    MPI_File_read_at(file, 100, in, 10, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_read_all_begin(file, in, 3, MPI_INT);
    MPI_File_read_all_end(file, in, MPI_STATUS_IGNORE);
    CHECK(in[2] == 3);
    MPI_File_close(&file);
}

int main(void) {
    MPI_Init(NULL, NULL);
    find_neighbours();
    IN_REGION(rooted);
    IN_REGION(among_all);
    IN_REGION(neighbours);
    IN_REGION(one_sided);
    IN_REGION(files);
    return MPI_Finalize();
}
