module heat
contains
  subroutine step(cells)
    real :: cells(1000)
    integer :: cell
    !$omp parallel do
    do cell = 1, 1000
      cells(cell) = cells(cell) / 2
    end do
  end subroutine
end module

subroutine show(cells)
  real :: cells(1000)
  print *, sum(cells)
end subroutine

program cooling
  use heat
  real :: cells(1000) = 1
  call step(cells)
  call show(cells)
end program
