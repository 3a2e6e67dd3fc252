! A loop of three threads, without annotations.
program team
  implicit none
  integer :: i, total
  total = 0
  !$omp parallel num_threads(3)
  !$omp do schedule(dynamic) reduction(+:total)
  do i = 1, 100
    total = total + i
  end do
  !$omp critical
  total = total + 1000
  !$omp end critical
  !$omp end parallel
  print '(i0)', total
end program
