// One plan on two streams of the caller's, one of them in a CUDA graph. It needs a card and nvcc.
//
//     nvcc streams.cu $(pkg-config --cflags --libs fftk)

#include <fftk.h>

#include <cmath>
#include <complex>
#include <cstdio>
#include <cstdlib>
#include <vector>

// A large prime, whose transform needs a workspace.
constexpr int LEN = 100003;
using Complex = std::complex<float>;

static void check(fftk_status status) {
    if (status == FFTK_OK) return;
    fprintf(stderr, "error: %s\n", fftk_error());
    exit(1);
}

// Row r has an impulse at item r, whose spectrum is a tone.
__global__ void place_impulses(float2 *rows) {
    rows[threadIdx.x * (LEN + 1)].x = 1;
}

static double error(const float2 *spectra, int batch) {
    std::vector<Complex> bins(size_t(batch) * LEN);
    cudaMemcpy(bins.data(), spectra, bins.size() * sizeof(Complex), cudaMemcpyDeviceToHost);
    double sum = 0;
    for (size_t at = 0; at < bins.size(); at++)
        sum += std::norm(std::complex<double>(bins[at]) - std::polar(1.0, -2 * M_PI * (at / LEN * (at % LEN)) / LEN));
    return std::sqrt(sum / bins.size());
}

int main() {
    fftk_description description = {};
    description.rank = 1;
    description.n[0] = LEN;
    fftk_plan *plan;
    check(fftk_plan_create(&description, &plan));

    const int batches[2] = {40, 7};
    float2 *rows[2], *spectra[2];
    cudaStream_t streams[2];
    for (int own = 0; own < 2; own++) {
        size_t bytes = size_t(batches[own]) * LEN * sizeof(float2);
        cudaStreamCreateWithFlags(&streams[own], cudaStreamNonBlocking);
        cudaMalloc(&rows[own], bytes);
        cudaMalloc(&spectra[own], bytes);
        cudaMemsetAsync(rows[own], 0, bytes, streams[own]);
        place_impulses<<<1, batches[own], 0, streams[own]>>>(rows[own]);
    }

    cudaGraph_t graph;
    cudaGraphExec_t replay;
    cudaStreamBeginCapture(streams[1], cudaStreamCaptureModeGlobal);
    check(fftk_run(plan, batches[1], rows[1], spectra[1], streams[1]));
    cudaStreamEndCapture(streams[1], &graph);
    cudaGraphInstantiate(&replay, graph);

    check(fftk_run(plan, batches[0], rows[0], spectra[0], streams[0]));
    cudaGraphLaunch(replay, streams[1]);
    cudaDeviceSynchronize();

    double errors[2] = {error(spectra[0], batches[0]), error(spectra[1], batches[1])};
    printf("relative errors %.1e and %.1e on %s\n", errors[0], errors[1], fftk_plan_device(plan));
    bool refuses_the_host = fftk_run(plan, 1, errors, spectra[0], nullptr) == FFTK_WRONG_DEVICE;
    cudaGraphExecDestroy(replay);
    fftk_plan_destroy(plan);
    return errors[0] < 5e-7 && errors[1] < 5e-7 && refuses_the_host && cudaGetLastError() == cudaSuccess ? 0 : 1;
}
