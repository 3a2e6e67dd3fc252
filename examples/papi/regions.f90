! PAPI's high-level interface. PAPI_EVENTS chooses the events, and the counts go to papi_hl_output/.
program regions
  implicit none
  include 'f90papi.h'
  real(8), allocatable :: field(:)
  real(8) :: total
  integer :: status

  call PAPIF_hl_region_begin("fill", status)
  if (status /= PAPI_OK) call PAPIF_perror("fill")
  allocate(field(4000000))
  call random_number(field)
  call PAPIF_hl_region_end("fill", status)

  call PAPIF_hl_region_begin("sum", status)
  total = sum(field)
  call PAPIF_hl_region_end("sum", status)
  print *, "mean", total / size(field)
end program
