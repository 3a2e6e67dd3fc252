! An internal procedure gets its host's variables through a register of its own.
program harmless
  implicit none
  real(8) :: total
  integer :: i
  total = 0
  call t_host(10)
  do i = 1, 10
    if (t_square(cmplx(i, 1, 8)) /= cmplx(i * i - 1, 2 * i, 8)) error stop 1
  end do
  if (nint(total) /= 55) error stop 2
contains
  subroutine t_host(count)
    integer, value :: count
    integer :: step
    do step = 1, count
      call t_add(step)
    end do
  end subroutine

  subroutine t_add(amount)
    integer, intent(in) :: amount
    total = total + amount
  end subroutine

  complex(8) function t_square(z)
    complex(8), value :: z
    t_square = z * z
  end function
end program
