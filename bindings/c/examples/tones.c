// Finds the tone in each channel of interleaved samples. It runs on a card if there is one.
//
//     cc tones.c $(pkg-config --cflags --libs fftk) -lm

#include <complex.h>
#include <fftk.h>
#include <math.h>
#include <stdio.h>

enum { CHANNELS = 3, SAMPLES = 1000, BINS = SAMPLES / 2 + 1 };

int main(void) {
    static float samples[SAMPLES][CHANNELS];
    static float complex spectra[CHANNELS][BINS];
    for (int n = 0; n < SAMPLES; n++)
        for (int channel = 0; channel < CHANNELS; channel++)
            samples[n][channel] = (channel + 1) * cos(2 * acos(-1) * (50 + 110 * channel) * n / SAMPLES);

    fftk_description description = {
        .kind = FFTK_R2C,
        .norm = FFTK_NORM_FORWARD,
        .rank = 1,
        .n = {SAMPLES},
        .input = {.stride = CHANNELS, .distance = 1},
    };
    fftk_plan *plan;
    if (fftk_plan_create(&description, &plan) || fftk_run_host(plan, CHANNELS, samples, spectra)) {
        fprintf(stderr, "error: %s\n", fftk_error());
        return 1;
    }
    fprintf(stderr, "on %s\n", fftk_plan_device(plan));
    fftk_plan_destroy(plan);

    for (int channel = 0; channel < CHANNELS; channel++) {
        int peak = 0;
        for (int k = 0; k < BINS; k++)
            if (cabsf(spectra[channel][k]) > cabsf(spectra[channel][peak])) peak = k;
        printf("channel %d: bin %d, amplitude %.4f\n", channel, peak, 2 * cabsf(spectra[channel][peak]));
    }
    return 0;
}
