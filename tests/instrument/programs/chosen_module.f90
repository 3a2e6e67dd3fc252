module heat
  implicit none
  integer, volatile :: steps = 0
contains
  subroutine step()
    steps = steps + 1
  end subroutine
end module

program chosen_module
  use heat
  implicit none
  integer :: i
  do i = 1, 4
    call step()
  end do
end program
