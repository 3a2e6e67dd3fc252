subroutine solve()
    use caliper_mod, only: cali_begin_region, cali_end_region
    call cali_begin_region('solve')
    call cali_end_region('solve')
end subroutine
