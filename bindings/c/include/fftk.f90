! The Fortran form of fftk.h, which describes each name. Compile this file with your program.
!
! Lengths are in C's order, so an array x(nx, ny) has n = [ny, nx].
module fftk
    use, intrinsic :: iso_c_binding
    implicit none
    private :: text

    integer, parameter :: FFTK_MAX_RANK = 8, FFTK_ID_BYTES = 128
    integer(c_int32_t), parameter :: FFTK_C2C = 0, FFTK_R2C = 1, FFTK_C2R = 2, FFTK_DCT = 3, FFTK_DST = 4
    integer(c_int32_t), parameter :: FFTK_F32 = 0, FFTK_F64 = 1, FFTK_F16 = 2, FFTK_BF16 = 3
    integer(c_int32_t), parameter :: FFTK_NORM_NONE = 0, FFTK_NORM_BACKWARD = 1, FFTK_NORM_ORTHO = 2, FFTK_NORM_FORWARD = 3
    integer(c_int32_t), parameter :: FFTK_OK = 0, FFTK_INVALID = 1, FFTK_NO_DEVICE = 2, FFTK_WRONG_DEVICE = 3
    integer(c_int32_t), parameter :: FFTK_OUT_OF_MEMORY = 4, FFTK_UNSUPPORTED = 5, FFTK_DRIVER = 6, FFTK_INTERNAL = 7
    integer(c_int32_t), parameter :: FFTK_PEER = 8

    type, bind(c) :: fftk_layout
        integer(c_int64_t) :: embed(FFTK_MAX_RANK) = 0, stride = 0, distance = 0
    end type

    type, bind(c) :: fftk_description
        integer(c_int32_t) :: kind = 0, cosine_type = 0, inverse = 0, precision = 0, norm = 0, in_place = 0, rank = 0
        integer(c_int64_t) :: n(FFTK_MAX_RANK) = 0, batch = 0
        type(fftk_layout) :: input = fftk_layout(), output = fftk_layout()
        type(c_ptr) :: device = c_null_ptr
    end type

    type, bind(c) :: fftk_distribution
        integer(c_int32_t) :: pencils = 0, grid(2) = 0, transposed = 0
    end type

    type, bind(c) :: fftk_box
        integer(c_int64_t) :: start(3), length(3)
    end type

    interface
        integer(c_int32_t) function fftk_plan_create(description, plan) bind(c)
            import
            type(fftk_description), intent(in) :: description
            type(c_ptr), intent(out) :: plan
        end function

        subroutine fftk_plan_destroy(plan) bind(c)
            import
            type(c_ptr), value :: plan
        end subroutine

        integer(c_int32_t) function fftk_run(plan, batch, input, output, stream) bind(c)
            import
            type(c_ptr), value :: plan, input, output, stream
            integer(c_int64_t), value :: batch
        end function

        integer(c_int32_t) function fftk_run_host(plan, batch, input, output) bind(c)
            import
            type(c_ptr), value :: plan
            integer(c_int64_t), value :: batch
            type(*) :: input(*), output(*)
        end function

        integer(c_int32_t) function fftk_workspace_bytes(plan, batch, bytes) bind(c)
            import
            type(c_ptr), value :: plan
            integer(c_int64_t), value :: batch
            integer(c_size_t), intent(out) :: bytes
        end function

        integer(c_int32_t) function fftk_run_with_workspace(plan, batch, input, output, stream, workspace, bytes) bind(c)
            import
            type(c_ptr), value :: plan, input, output, stream, workspace
            integer(c_int64_t), value :: batch
            integer(c_size_t), value :: bytes
        end function

        integer(c_int32_t) function fftk_communicator_id(id) bind(c)
            import
            integer(c_int8_t), intent(out) :: id(FFTK_ID_BYTES)
        end function

        integer(c_int32_t) function fftk_communicator_join(id, rank, ranks, seconds, communicator) bind(c)
            import
            integer(c_int8_t), intent(in) :: id(FFTK_ID_BYTES)
            integer(c_int32_t), value :: rank, ranks
            real(c_double), value :: seconds
            type(c_ptr), intent(out) :: communicator
        end function

        integer(c_int32_t) function fftk_communicator_launched(seconds, communicator) bind(c)
            import
            real(c_double), value :: seconds
            type(c_ptr), intent(out) :: communicator
        end function

        integer(c_int32_t) function fftk_communicator_from_nccl(nccl, seconds, communicator) bind(c)
            import
            type(c_ptr), value :: nccl
            real(c_double), value :: seconds
            type(c_ptr), intent(out) :: communicator
        end function

        integer(c_int32_t) function fftk_communicators_in_process(devices, count, seconds, communicators) bind(c)
            import
            type(c_ptr), intent(in) :: devices(*)
            integer(c_int32_t), value :: count
            real(c_double), value :: seconds
            type(c_ptr), intent(out) :: communicators(*)
        end function

        subroutine fftk_communicator_destroy(communicator) bind(c)
            import
            type(c_ptr), value :: communicator
        end subroutine

        integer(c_int32_t) function fftk_distributed_create(communicator, description, distribution, plan) bind(c)
            import
            type(c_ptr), value :: communicator
            type(fftk_description), intent(in) :: description
            type(fftk_distribution), intent(in) :: distribution
            type(c_ptr), intent(out) :: plan
        end function

        integer(c_int32_t) function fftk_distributed_boxes(plan, input, output) bind(c)
            import
            type(c_ptr), value :: plan
            type(fftk_box), intent(out) :: input, output
        end function

        integer(c_int32_t) function fftk_distributed_run(plan, input, output, stream) bind(c)
            import
            type(c_ptr), value :: plan, input, output, stream
        end function

        integer(c_int32_t) function fftk_distributed_run_host(plan, input, output) bind(c)
            import
            type(c_ptr), value :: plan
            type(*) :: input(*), output(*)
        end function

        subroutine fftk_distributed_destroy(plan) bind(c)
            import
            type(c_ptr), value :: plan
        end subroutine
    end interface

contains

    function fftk_error()
        character(:), allocatable :: fftk_error
        interface
            type(c_ptr) function c_error() bind(c, name="fftk_error")
                import
            end function
        end interface
        fftk_error = text(c_error())
    end function

    function fftk_plan_device(plan)
        type(c_ptr), intent(in) :: plan
        character(:), allocatable :: fftk_plan_device
        interface
            type(c_ptr) function c_plan_device(plan) bind(c, name="fftk_plan_device")
                import
                type(c_ptr), value :: plan
            end function
        end interface
        fftk_plan_device = text(c_plan_device(plan))
    end function

    function text(string)
        type(c_ptr), intent(in) :: string
        character(:), allocatable :: text
        character(kind=c_char), pointer :: letters(:)
        interface
            integer(c_size_t) function strlen(string) bind(c)
                import
                type(c_ptr), value :: string
            end function
        end interface
        call c_f_pointer(string, letters, [strlen(string)])
        text = transfer(letters, repeat(" ", size(letters)))
    end function
end module
