subroutine warm(degrees)
  integer :: degrees
  degrees = degrees + 1
end subroutine warm

program forecast
  integer :: degrees
  degrees = 20
  call warm(degrees)
end program forecast
