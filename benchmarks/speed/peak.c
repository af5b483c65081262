/* Print the GFLOP/s of one core that does nothing but float32 multiply-adds. */
#include <stdio.h>
#include <time.h>

#if defined(__AVX512F__)
#define BYTES 64
#elif defined(__AVX__)
#define BYTES 32
#else
#define BYTES 16
#endif
#define CHAINS 12 /* Enough independent sums to hide the latency of each. */
#define ROUNDS 200000000L

typedef float vector __attribute__((vector_size(BYTES)));

int main(int count, char **arguments) {
    vector sums[CHAINS], factor = {0}, total = {0};
    struct timespec start, end;
    factor += 0.5f * count;
    for (int i = 0; i < CHAINS; i++) sums[i] = factor + (float)i;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (long round = 0; round < ROUNDS; round++)
        for (int i = 0; i < CHAINS; i++) sums[i] = sums[i] * factor + factor;
    clock_gettime(CLOCK_MONOTONIC, &end);
    for (int i = 0; i < CHAINS; i++) total += sums[i];
    double nanoseconds = (end.tv_sec - start.tv_sec) * 1e9 + (end.tv_nsec - start.tv_nsec);
    printf("%f %f\n", 2.0 * ROUNDS * CHAINS * (BYTES / 4) / nanoseconds, total[0]);
    return 0;
}
