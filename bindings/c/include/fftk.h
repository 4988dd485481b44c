/* FFTs on NVIDIA GPUs. The manual is docs/c.md of fft-kernel. cbindgen writes this file from bindings/c/src. */

#ifndef FFTK_H
#define FFTK_H

#include <stddef.h>
#include <stdint.h>

// The most axes of a transform.
#define FFTK_MAX_RANK 8

// Complex to complex.
#define FFTK_C2C 0

// A real signal to its spectrum, which has n / 2 + 1 bins along the last axis.
#define FFTK_R2C 1

// Such a spectrum to its real signal.
#define FFTK_C2R 2

// A cosine transform, as in SciPy.
#define FFTK_DCT 3

// A sine transform, as in SciPy.
#define FFTK_DST 4

// `float`.
#define FFTK_F32 0

// `double`.
#define FFTK_F64 1

// IEEE 754's half in memory, and `float` in the arithmetic.
#define FFTK_F16 2

// `bfloat16` in memory, and `float` in the arithmetic.
#define FFTK_BF16 3

// No scaling, as in cuFFT and FFTW.
#define FFTK_NORM_NONE 0

// An inverse transform divides by N.
#define FFTK_NORM_BACKWARD 1

// Both directions divide by the root of N.
#define FFTK_NORM_ORTHO 2

// A forward transform divides by N.
#define FFTK_NORM_FORWARD 3

// The bytes of a communicator's name.
#define FFTK_ID_BYTES 128

// One rank's end of the connections between several.
typedef struct fftk_communicator fftk_communicator;

// One rank's part of a transform.
typedef struct fftk_distributed_plan fftk_distributed_plan;

// A transform that has been compiled for one device. Any threads and streams may run it at once.
typedef struct fftk_plan fftk_plan;

// `FFTK_OK`, or the cause of a failure, whose message `fftk_error` gives.
typedef int32_t fftk_status;

// Where a buffer has its items, as in `cufftPlanMany`. Item (x, y, z) of array b is at
// `b * distance + ((x * embed[1] + y) * embed[2] + z) * stride`. Each zero stands for what leaves no gaps.
typedef struct fftk_layout {
    // The lengths of an array with its padding.
    int64_t embed[FFTK_MAX_RANK];
    // The items between neighbours along the last axis.
    int64_t stride;
    // The items between the starts of neighbouring arrays.
    int64_t distance;
} fftk_layout;

// A transform. Start from all zeros, which are the defaults, and set `rank` and `n`.
typedef struct fftk_description {
    // `FFTK_C2C`, `FFTK_R2C`, `FFTK_C2R`, `FFTK_DCT` or `FFTK_DST`.
    int32_t kind;
    // For `FFTK_DCT` and `FFTK_DST`: from 1 to 4.
    int32_t cosine_type;
    // Nonzero for the inverse of `FFTK_C2C`, `FFTK_DCT` or `FFTK_DST`.
    int32_t inverse;
    // `FFTK_F32`, `FFTK_F64`, `FFTK_F16` or `FFTK_BF16`.
    int32_t precision;
    // One of the `FFTK_NORM_` constants.
    int32_t norm;
    // Nonzero if the output takes the input's place. A real signal's rows are then padded to the bytes of their bins.
    int32_t in_place;
    // The number of axes.
    int32_t rank;
    // The signal's lengths, slowest first.
    int64_t n[FFTK_MAX_RANK];
    // The arrays of every run, or zero if each run may have another number.
    int64_t batch;
    // Where the input's items lie.
    struct fftk_layout input;
    // Where the output's items lie.
    struct fftk_layout output;
    // `"cuda:1"`, `"cpu"` and so on. For null it is the thread's current card, or else the best device.
    const char *device;
} fftk_description;

// How a transform's arrays are cut into a box for each rank. All zeros stand for slabs.
typedef struct fftk_distribution {
    // Nonzero to cut a volume's first two axes, and not its first alone.
    int32_t pencils;
    // For pencils: the parts along those two, or zeros for a grid that is as square as can be.
    int32_t grid[2];
    // Nonzero to cut the spectrum along the axes after the first, which saves half of the exchanges.
    int32_t transposed;
} fftk_distribution;

// The items that a rank owns, which its buffer holds in C order. An axis that the array lacks has a start of 0 and a length of 1.
typedef struct fftk_box {
    // The first along each axis.
    int64_t start[3];
    // How many along each axis, which may be none.
    int64_t length[3];
} fftk_box;

// The call has succeeded.
#define FFTK_OK 0

// An argument or a field is wrong.
#define FFTK_INVALID 1

// There is no driver, or no such card.
#define FFTK_NO_DEVICE 2

// The memory or the stream is not the plan's device's.
#define FFTK_WRONG_DEVICE 3

// The device has too little memory.
#define FFTK_OUT_OF_MEMORY 4

// The card or the driver cannot do it.
#define FFTK_UNSUPPORTED 5

// The driver has reported something else.
#define FFTK_DRIVER 6

// The library has met a bug of its own.
#define FFTK_INTERNAL 7

// Another rank has failed, has gone, or has not answered in time.
#define FFTK_PEER 8

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Writes the `FFTK_ID_BYTES` of a new communicator's name. One rank makes it, and hands it to the others, as by `MPI_Bcast`.
//
// # Safety
// `id` has room for them.
fftk_status fftk_communicator_id(uint8_t *id);

// Joins the communicator of this name, on the thread's current card. `seconds` is the longest that any call waits for the other
// ranks, or 0 for ten minutes.
//
// # Safety
// `id` has `FFTK_ID_BYTES`.
fftk_status fftk_communicator_join(const uint8_t *id,
                                   int32_t rank,
                                   int32_t ranks,
                                   double seconds,
                                   struct fftk_communicator **communicator);

// Joins the processes of `torchrun`, `mpirun` or `srun`, which all have `NCCL_COMM_ID` set to a host and a free port.
fftk_status fftk_communicator_launched(double seconds, struct fftk_communicator **communicator);

// Makes one with the ranks of the caller's `ncclComm_t`, which is of the thread's current card and stays the caller's.
//
// # Safety
// No other thread is using `nccl`.
fftk_status fftk_communicator_from_nccl(void *nccl, double seconds, struct fftk_communicator **communicator);

// Makes a communicator for each of `count` devices, such as `"cuda:0"` or `"cpu"`. A thread of its own must use each.
//
// # Safety
// `devices` has so many strings, and `communicators` room for as many.
fftk_status fftk_communicators_in_process(const char *const *devices,
                                          int32_t count,
                                          double seconds,
                                          struct fftk_communicator **communicators);

// Frees a communicator, once its plans have been destroyed too. It does nothing for null.
//
// # Safety
// No call uses it afterwards.
void fftk_communicator_destroy(struct fftk_communicator *communicator);

// Plans this rank's part of a transform of two or three axes. `distribution` may be null for slabs. If one rank fails, or has
// another description, all fail.
fftk_status fftk_distributed_create(const struct fftk_communicator *communicator,
                                    const struct fftk_description *description,
                                    const struct fftk_distribution *distribution,
                                    struct fftk_distributed_plan **plan);

// Gives this rank's boxes of the input and of the output. Either pointer may be null.
fftk_status fftk_distributed_boxes(const struct fftk_distributed_plan *plan,
                                   struct fftk_box *input,
                                   struct fftk_box *output);

// Transforms boxes in the device's memory, after the stream's earlier work, and returns once all ranks have. After a failure on
// any rank, every rank's call fails.
//
// # Safety
// The buffers have the items of their boxes.
fftk_status fftk_distributed_run(const struct fftk_distributed_plan *plan,
                                 const void *input,
                                 void *output,
                                 void *stream);

// As `fftk_distributed_run`, for boxes in the host's memory.
//
// # Safety
// The buffers have the items of their boxes.
fftk_status fftk_distributed_run_host(const struct fftk_distributed_plan *plan, const void *input, void *output);

// Frees a plan. It does nothing for null.
//
// # Safety
// No call uses it afterwards.
void fftk_distributed_destroy(struct fftk_distributed_plan *plan);

// Makes a plan, or sets `*plan` to null and fails.
//
// # Safety
// The description's `device` is null or a string.
fftk_status fftk_plan_create(const struct fftk_description *description, struct fftk_plan **plan);

// Waits for the plan's card, and frees the plan. It does nothing for null.
//
// # Safety
// No call and no CUDA graph uses the plan afterwards.
void fftk_plan_destroy(struct fftk_plan *plan);

// The name of the plan's device, such as `cuda:0 (NVIDIA H100 80GB HBM3)` or `cpu`. It lives as long as the plan.
const char *fftk_plan_device(const struct fftk_plan *plan);

// Queues a transform of `batch` arrays in the device's memory on a `cudaStream_t`, which may be null for the default stream.
// The input is never changed, unless the plan is in place, where `output` is `input`.
//
// # Safety
// The buffers have all items that the layouts reach.
fftk_status fftk_run(const struct fftk_plan *plan,
                     int64_t batch,
                     const void *input,
                     void *output,
                     void *stream);

// Transforms `batch` arrays in the host's memory, which go to the plan's device and back. It returns when they have.
//
// # Safety
// The buffers have all items that the layouts reach.
fftk_status fftk_run_host(const struct fftk_plan *plan, int64_t batch, const void *input, void *output);

// Gives the device memory that a run of `batch` arrays needs beside its buffers, which is often none.
fftk_status fftk_workspace_bytes(const struct fftk_plan *plan, int64_t batch, size_t *bytes);

// As `fftk_run`, which takes its workspace from a pool in the stream's order, but in the caller's own.
//
// # Safety
// The buffers have all items that the layouts reach. Nothing else uses the workspace until the run is done.
fftk_status fftk_run_with_workspace(const struct fftk_plan *plan,
                                    int64_t batch,
                                    const void *input,
                                    void *output,
                                    void *stream,
                                    void *workspace,
                                    size_t workspace_bytes);

// The message of this thread's last failure, in UTF-8. It is valid until the thread's next.
const char *fftk_error(void);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* FFTK_H */
