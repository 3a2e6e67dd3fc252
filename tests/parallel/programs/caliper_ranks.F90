! Rank R visits `work` R + 1 times, in the binding that BINDING chooses. An argument is a config to flush last.
program ranks
    use caliper_mod
#if BINDING == 2008
    use mpi_f08
#elif BINDING == 90
    use mpi
#endif
    implicit none
#if BINDING == 77
    include 'mpif.h'
#endif
    type(ConfigManager) :: manager
    character(len=80) :: config
    integer :: rank, visit, status

    call MPI_Init(status)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, status)
    call get_command_argument(1, config)
    manager = ConfigManager_new()
    call manager%add(config)
    call manager%start()
    do visit = 0, rank
        call cali_begin_region('work')
        call cali_end_region('work')
    end do
    call MPI_Finalize(status)
    call manager%flush()
end program
