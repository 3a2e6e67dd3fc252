/* A test double for a library with MPI 5's standard interface, of which this process is rank 2 of 4. It has one
 * communicator beside the world, with the ranks reversed. With -DFOREIGN it has an interface of its own, and with
 * -DPROGRAM it is a program that uses it. */
#include <stdint.h>
#include <string.h>

typedef struct {
    int source, tag, error, internal[5];
} Status;
typedef struct Opaque *Handle;

#define WORLD ((Handle)0x101)
#define REVERSED ((Handle)0x123456789000)
#define INT ((Handle)0x209)
#define BYTE ((Handle)0x247)
#define PROC_NULL (-3)

#ifdef PROGRAM
int MPI_Init(int *, char ***), MPI_Finalize(void), MPI_Send(const void *, int, Handle, int, int, Handle);
int MPI_Recv(void *, int, Handle, int, int, Handle, Status *);

int main(void) {
    int data[10] = {0};
    return MPI_Init(0, 0) || MPI_Send(data, 10, INT, 0, 0, REVERSED) || MPI_Send(data, 1, INT, PROC_NULL, 0, WORLD) ||
           MPI_Recv(data, 10, INT, 1, 0, WORLD, 0) || MPI_Finalize();
}
#else
static int initialized, finalized;

#define SET(place, value) (*(place) = (value), 0)
#define BOTH(name, ...) int MPI_##name(__VA_ARGS__) __attribute__((alias("PMPI_" #name))); int PMPI_##name(__VA_ARGS__)
#pragma GCC diagnostic ignored "-Wunused-parameter"

BOTH(Init, int *count, char ***words) { return SET(&initialized, 1); }
BOTH(Finalize, void) { return SET(&finalized, 1); }
BOTH(Send, const void *data, int count, Handle type, int to, int tag, Handle communicator) { return 0; }
BOTH(Recv, void *data, int count, Handle type, int from, int tag, Handle communicator, Status *status) {
    return status ? SET(status, ((Status){from, tag, 0, {-1, -1, -1, -1, 12}})) : 0;
}

int PMPI_Initialized(int *flag) { return SET(flag, initialized); }
int PMPI_Finalized(int *flag) { return SET(flag, finalized); }
int PMPI_Get_library_version(char *text, int *length) { return SET(length, strlen(memcpy(text, "Double 1.0", 11))); }
int PMPI_Query_thread(int *level) { return SET(level, 1024); }
int PMPI_Comm_rank(Handle communicator, int *rank) { return SET(rank, communicator == WORLD ? 2 : 1); }
int PMPI_Comm_size(Handle communicator, int *size) { return SET(size, 4); }
int PMPI_Comm_test_inter(Handle communicator, int *flag) { return SET(flag, 0); }
int PMPI_Comm_group(Handle communicator, Handle *group) { return SET(group, communicator); }
int PMPI_Group_translate_ranks(Handle from, int count, const int *rank, Handle to, int *result) {
    return from == REVERSED && to == WORLD ? SET(result, 3 - *rank) : 1;
}
int PMPI_Type_size_x(Handle type, int64_t *size) { return type == INT ? SET(size, 4) : 1; }
int PMPI_Test_cancelled(const Status *status, int *flag) { return SET(flag, 0); }
int PMPI_Get_elements_x(const Status *status, Handle type, int64_t *count) {
    return type == BYTE ? SET(count, status->internal[4]) : 1;
}
#ifndef FOREIGN
int PMPI_Abi_get_version(int *major, int *minor) { return SET(major, 1) + SET(minor, 0); }
#endif
#endif
