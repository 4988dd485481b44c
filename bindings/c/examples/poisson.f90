! Solves Poisson's equation on a periodic rectangle. It runs on a card if there is one.
!
!     gfortran "$(pkg-config --variable=includedir fftk)/fftk.f90" poisson.f90 $(pkg-config --libs fftk)
program poisson
    use fftk
    implicit none
    integer, parameter :: nx = 96, ny = 50
    real(c_double), parameter :: two_pi = 2 * acos(-1.0_c_double)
    real(c_double) :: exact(nx, ny), source(nx, ny), solution(nx, ny)
    complex(c_double_complex) :: bins(nx / 2 + 1, ny)
    type(fftk_description) :: description
    type(c_ptr) :: forward, inverse
    integer :: i, j

    do concurrent (i = 1:nx, j = 1:ny)
        exact(i, j) = sin(3 * two_pi * i / nx) * cos(4 * two_pi * j / ny)
    end do
    source = -(3**2 + 4**2) * exact

    description = fftk_description(kind=FFTK_R2C, precision=FFTK_F64, norm=FFTK_NORM_BACKWARD, rank=2)
    description%n(1:2) = [ny, nx]
    call check(fftk_plan_create(description, forward))
    description%kind = FFTK_C2R
    call check(fftk_plan_create(description, inverse))

    call check(fftk_run_host(forward, 1_c_int64_t, source, bins))
    do concurrent (i = 0:nx / 2, j = 0:ny - 1)
        bins(i + 1, j + 1) = -bins(i + 1, j + 1) / max(1, i**2 + min(j, ny - j)**2)
    end do
    call check(fftk_run_host(inverse, 1_c_int64_t, bins, solution))

    print "(a, es8.1, 2a)", "relative error", norm2(solution - exact) / norm2(exact), " on ", fftk_plan_device(forward)
    call fftk_plan_destroy(forward)
    call fftk_plan_destroy(inverse)
    if (.not. norm2(solution - exact) < 1e-14 * norm2(exact)) error stop "the solution is wrong"

contains

    subroutine check(status)
        integer(c_int32_t), intent(in) :: status
        if (status /= FFTK_OK) error stop fftk_error()
    end subroutine
end program
