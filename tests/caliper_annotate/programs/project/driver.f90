program driver
    use caliper_mod
    call cali_begin_region('driver')
    call solve()
    call cali_end_region('driver')
end program
