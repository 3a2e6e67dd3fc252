! A vibrating string, annotated in Fortran. The command line says what to measure:
!   ./wave runtime-report
program wave
    use caliper_mod
    implicit none

    integer, parameter :: points = 1000
    type(ConfigManager) :: manager
    type(ScopeAnnotation) :: whole
    character(len=512) :: config
    integer(cali_id_t) :: iteration
    real :: height(points), speed(points)
    integer :: step

    manager = ConfigManager_new()
    call get_command_argument(1, config)
    call manager%add(config)
    if (manager%error()) then
        write (*, '(a)') manager%error_msg()
        stop 2
    end if
    call manager%start()
    call cali_set_global_int_byname('points', points)
    whole = ScopeAnnotation_begin('wave')

    call cali_begin_phase('pluck')
    height = 0
    speed = 0
    height(points / 2) = 8
    call cali_end_phase('pluck')

    iteration = cali_make_loop_iteration_attribute('swings')
    call cali_begin_string_byname('loop', 'swings')
    do step = 1, 3
        call cali_begin_int(iteration, step)
        call cali_begin_region('advance')
        speed = speed + 0.5 * (cshift(height, 1) - 2 * height + cshift(height, -1))
        height = height + speed
        call cali_end_region('advance')
        call cali_end(iteration)
    end do
    call cali_end_byname('loop')

    call whole%end()
    write (*, '(a, i0)') 'area: ', nint(sum(height))
    call manager%flush()
    call manager%delete()
end program
