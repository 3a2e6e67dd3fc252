! The same calls through mpif.h, mpi or mpi_f08, on two ranks. The last leaves ierror out.
#ifdef MPI_F08
#define IERROR
#else
#define IERROR , ierror
#endif
program bindings
#if defined(MPI_F08)
  use mpi_f08
#elif defined(MPI_MODULE)
  use mpi
#endif
  implicit none
#ifdef MPIF_H
  include 'mpif.h'
#endif
#ifdef MPI_F08
  type(MPI_Comm) :: reversed
  type(MPI_Request) :: request
#else
  integer :: reversed, request
#endif
  integer :: ierror, rank, gathered(6), values(10), received(20)

  call MPI_Init(ierror)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank IERROR)
  call MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, reversed IERROR)
  values = rank
  gathered = rank
  call MPI_Irecv(received, 20, MPI_INTEGER, MPI_ANY_SOURCE, 0, reversed, request IERROR)
  call MPI_Send(values, 5 + 5 * rank, MPI_INTEGER, rank, 0, reversed IERROR)
  call MPI_Wait(request, MPI_STATUS_IGNORE IERROR)
  call MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, gathered, 3, MPI_INTEGER, MPI_COMM_WORLD IERROR)
  call MPI_Barrier(reversed IERROR)
  if (sum(gathered) /= 3) stop 1
  call MPI_Finalize(ierror)
end program
