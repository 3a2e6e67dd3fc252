! Allocates 8,000,000 bytes, and writes and reads them, without annotations.
program arrays
  implicit none
  real(8), allocatable :: field(:)
  allocate (field(1000000))
  field = 1
  open (10, file='field', access='stream', status='new')
  write (10) field
  field = 0
  read (10, pos=1) field
  close (10)
  if (nint(sum(field)) /= 1000000) error stop 1
  deallocate (field)
end program
