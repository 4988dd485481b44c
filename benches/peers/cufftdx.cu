// cuFFTDx's side of the benchmarks, through its documented interface.
//
// Compiled once per -DSIZE=n -DREAL=float|double; sizes under 64 are thread FFTs, and those
// that are no power of two have only the complex transform in a loop.
// Each variant NAME has a kernel NAME and an array
// NAME_shape = {threads a row, rows a block, shared bytes}, all zero where the variant does not exist.
#include <cufftdx.hpp>
#include <type_traits>

using namespace cufftdx;

#if SIZE < 64

using InThread = decltype(Thread() + Size<SIZE>() + Precision<REAL>() + Type<fft_type::c2c>() +
                          Direction<fft_direction::forward>());

#define JOIN(SIZE_, THREADS, SUFFIX) thread_##SIZE_##_##THREADS##SUFFIX
#define THREAD_VARIANT(SIZE_, THREADS)                                                               \
    extern "C" {                                                                                     \
    __device__ unsigned JOIN(SIZE_, THREADS, _shape)[3] = {1, THREADS, 0};                           \
    __global__ void __launch_bounds__(THREADS)                                                       \
        JOIN(SIZE_, THREADS, )(const void* in, void* out, const void*, unsigned repeats) {           \
        repeat_in_thread(in, out, size_t(blockIdx.x) * THREADS + threadIdx.y, repeats);              \
    }                                                                                                \
    }

__device__ inline void repeat_in_thread(const void* in, void* out, size_t row, unsigned repeats) {
    using Value = InThread::value_type;
    Value registers[InThread::storage_size];
#pragma unroll
    for (unsigned i = 0; i < SIZE; ++i) registers[i] = static_cast<const Value*>(in)[row * SIZE + i];
#pragma unroll 1
    for (unsigned i = 0; i < repeats; ++i) InThread().execute(registers);
#pragma unroll
    for (unsigned i = 0; i < SIZE; ++i) static_cast<Value*>(out)[row * SIZE + i] = registers[i];
}

THREAD_VARIANT(SIZE, 64)
THREAD_VARIANT(SIZE, 128)
THREAD_VARIANT(SIZE, 256)

#else

constexpr bool IS_F32 = std::is_same_v<REAL, float>;
using Base = decltype(Block() + Size<SIZE>() + Precision<REAL>());
template <real_mode Mode> using Natural = RealFFTOptions<complex_layout::natural, Mode>;

using Forward = decltype(Base() + Type<fft_type::c2c>() + Direction<fft_direction::forward>());
using Inverse = decltype(Base() + Type<fft_type::c2c>() + Direction<fft_direction::inverse>());
template <real_mode Mode> using R2C = decltype(Base() + Type<fft_type::r2c>() + Natural<Mode>());
template <real_mode Mode> using C2R = decltype(Base() + Type<fft_type::c2r>() + Natural<Mode>());

// Ept 0 is the library's own choice. Threads is the block size to aim for; 0 takes the suggested rows.
template <class D, unsigned Ept> struct WithEpt { using type = decltype(D() + ElementsPerThread<Ept>() + SM<900>()); };
template <class D> struct WithEpt<D, 0> { using type = decltype(D() + SM<900>()); };

template <class D, unsigned Ept, unsigned Threads> struct Tuned {
    using Described = typename WithEpt<D, Ept>::type;
    static constexpr unsigned row_threads = Ept == 0 ? 1 : SIZE / Ept;
    static constexpr unsigned rows =
        Threads == 0 ? Described::suggested_ffts_per_block : (Threads > row_threads ? Threads / row_threads : 1);
    using type = decltype(Described() + FFTsPerBlock<rows>());
};

template <class FFT> __device__ size_t row() { return size_t(blockIdx.x) * FFT::ffts_per_block + threadIdx.y; }

template <class FFT> __device__ void load(const void* buffer, typename FFT::value_type* registers) {
    using T = typename FFT::input_type;
    const T* items = static_cast<const T*>(buffer) + row<FFT>() * FFT::input_length;
#pragma unroll
    for (unsigned i = 0; i < FFT::input_ept; ++i) {
        const unsigned k = threadIdx.x + i * FFT::stride;
        if ((i + 1) * FFT::stride <= FFT::input_length || k < FFT::input_length)
            reinterpret_cast<T*>(registers)[i] = items[k];
    }
}

template <class FFT> __device__ void store(const typename FFT::value_type* registers, void* buffer) {
    using T = typename FFT::output_type;
    T* items = static_cast<T*>(buffer) + row<FFT>() * FFT::output_length;
#pragma unroll
    for (unsigned i = 0; i < FFT::output_ept; ++i) {
        const unsigned k = threadIdx.x + i * FFT::stride;
        if ((i + 1) * FFT::stride <= FFT::output_length || k < FFT::output_length)
            items[k] = reinterpret_cast<const T*>(registers)[i];
    }
}

enum class Work { once, repeat, convolve, round_trip };

template <bool Exists, Work W, class First, class Second, unsigned Ept, unsigned Threads> struct Variant {
    static constexpr unsigned x = 0, y = 0, shared = 0, bound = 1;
    static __device__ void run(const void*, void*, const void*, unsigned) {}
};

template <Work W, class First, class Second, unsigned Ept, unsigned Threads>
struct Variant<true, W, First, Second, Ept, Threads> {
    using A = typename Tuned<First, Ept, Threads>::type;
    using B = decltype(typename WithEpt<Second, A::elements_per_thread>::type() + FFTsPerBlock<A::ffts_per_block>());
    using Value = typename A::value_type;
    static_assert(!A::requires_workspace && !B::requires_workspace, "the benchmark gives it none");
    static constexpr unsigned x = A::block_dim.x, y = A::block_dim.y, bound = A::max_threads_per_block;
    static constexpr unsigned shared =
        A::shared_memory_size > B::shared_memory_size ? A::shared_memory_size : B::shared_memory_size;

    static __device__ void run(const void* in, void* out, const void* filter, unsigned repeats) {
        extern __shared__ __align__(16) unsigned char bytes[];
        Value* scratch = reinterpret_cast<Value*>(bytes);
        Value registers[A::storage_size > B::storage_size ? A::storage_size : B::storage_size];
        load<A>(in, registers);
        if constexpr (W == Work::once) {
            A().execute(registers, scratch);
        } else if constexpr (W == Work::convolve) {
            A().execute(registers, scratch);
#pragma unroll
            for (unsigned i = 0; i < A::elements_per_thread; ++i) {
                const Value h = static_cast<const Value*>(filter)[threadIdx.x + i * A::stride], z = registers[i];
                registers[i] = Value(z.x * h.x - z.y * h.y, z.x * h.y + z.y * h.x);
            }
            B().execute(registers, scratch);
        } else {
#pragma unroll 1
            for (unsigned i = 0; i < repeats; ++i) {
                A().execute(registers, scratch);
                if constexpr (W == Work::round_trip) B().execute(registers, scratch);
            }
        }
        store<B>(registers, out);
    }
};

#define VARIANT(NAME, EXISTS, WORK, FIRST, SECOND, EPT, THREADS)                                     \
    using NAME##_t = Variant<(EXISTS), Work::WORK, FIRST, SECOND, EPT, THREADS>;                     \
    extern "C" {                                                                                     \
    __device__ unsigned NAME##_shape[3] = {NAME##_t::x, NAME##_t::y, NAME##_t::shared};              \
    __global__ void __launch_bounds__(NAME##_t::bound)                                               \
        NAME(const void* in, void* out, const void* filter, unsigned repeats) {                      \
        NAME##_t::run(in, out, filter, repeats);                                                     \
    }                                                                                                \
    }

// Whether the library has this ept, in a block that fits and with no workspace.
template <class D, unsigned Ept> constexpr bool offers() {
    if constexpr (SIZE % Ept != 0 || SIZE / Ept < 2 || SIZE / Ept > 1024) return false;
    else if constexpr (!is_supported<decltype(D() + ElementsPerThread<Ept>()), 900>::value) return false;
    else return !decltype(D() + ElementsPerThread<Ept>() + SM<900>())::requires_workspace;
}

// Blocks of 64, 128 and 256 threads; a row of more threads than that has a block to itself.
#define SHAPE(NAME, EXISTS, WORK, FIRST, SECOND, EPT, THREADS)                                       \
    VARIANT(NAME##_##EPT##_##THREADS,                                                                \
            EXISTS && (THREADS == 256 || SIZE / EPT <= THREADS) && (offers<FIRST, EPT>()), WORK,     \
            FIRST, SECOND, EPT, THREADS)
#define SHAPES(EPT, ...) EXPAND(__VA_ARGS__, EPT, 64) EXPAND(__VA_ARGS__, EPT, 128) EXPAND(__VA_ARGS__, EPT, 256)
#define EXPAND(...) SHAPE(__VA_ARGS__)

#if SIZE & (SIZE - 1)

#define EPTS(A, B, C, D) SMOOTH(A) SMOOTH(B) SMOOTH(C) SMOOTH(D)
#define SMOOTH(EPT) SHAPES(EPT, repeat, true, repeat, Forward, Forward)
VARIANT(repeat_0_0, true, repeat, Forward, Forward, 0, 0)
EPTS(3, 4, 5, 6) EPTS(7, 8, 9, 10) EPTS(11, 12, 14, 15) EPTS(16, 18, 20, 24) EPTS(25, 27, 32, 36)

#else

#define SWEEP(NAME, EXISTS, ...)                                                                     \
    VARIANT(NAME##_0_0, EXISTS, __VA_ARGS__, 0, 0)                                                   \
    SHAPES(4, NAME, EXISTS && SIZE <= 512, __VA_ARGS__)                                              \
    SHAPES(8, NAME, EXISTS, __VA_ARGS__)                                                             \
    SHAPES(16, NAME, EXISTS, __VA_ARGS__)                                                            \
    SHAPES(32, NAME, EXISTS, __VA_ARGS__)                                                            \
    SHAPES(64, NAME, EXISTS, __VA_ARGS__)

constexpr bool IS_SWEPT = SIZE <= 16384;
VARIANT(c2c_0_0, IS_SWEPT, once, Forward, Forward, 0, 0)
VARIANT(r2c_normal_0_0, IS_SWEPT, once, R2C<real_mode::normal>, R2C<real_mode::normal>, 0, 0)
VARIANT(r2c_folded_0_0, IS_SWEPT, once, R2C<real_mode::folded>, R2C<real_mode::folded>, 0, 0)
VARIANT(c2r_normal_0_0, IS_SWEPT, once, C2R<real_mode::normal>, C2R<real_mode::normal>, 0, 0)
VARIANT(c2r_folded_0_0, IS_SWEPT, once, C2R<real_mode::folded>, C2R<real_mode::folded>, 0, 0)
VARIANT(convolve_0_0, IS_F32, convolve, Forward, Inverse, 0, 0)
SWEEP(repeat, IS_SWEPT, repeat, Forward, Forward)
SWEEP(round_trip_normal, IS_F32 && IS_SWEPT, round_trip, R2C<real_mode::normal>, C2R<real_mode::normal>)
SWEEP(round_trip_folded, IS_F32 && IS_SWEPT, round_trip, R2C<real_mode::folded>, C2R<real_mode::folded>)

// The middle step of a convolution with cuFFT.
extern "C" __global__ void multiply(float4* spectra, const float4* filter) {
    const size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    const float4 z = spectra[i], h = filter[i % (SIZE / 2)];
    spectra[i] = {z.x * h.x - z.y * h.y, z.x * h.y + z.y * h.x, z.z * h.z - z.w * h.w, z.z * h.w + z.w * h.z};
}

#endif
#endif
