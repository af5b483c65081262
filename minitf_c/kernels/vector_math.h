/* exp, log, tanh, sigmoid and erf for float32, in a form that a compiler can vectorise.
 *
 * The C library's versions are calls with branches, so a loop over them handles one number at a
 * time. These are plain arithmetic. Each splits off a power of two, which a float keeps in its
 * exponent bits, and sums a short Taylor series for the small rest.
 *
 * With or without fused multiply-add, exp and log are within 1.5 units in the last place of the
 * true value, and tanh, sigmoid and erf within 3. NaN, infinities and denormals need no special
 * care from the caller.
 */
#ifndef MINITF_VECTOR_MATH_H
#define MINITF_VECTOR_MATH_H

#include <math.h>
#include <stdint.h>
#include <string.h>

/* A call that is left in a loop keeps it from being vectorised. */
#ifdef __GNUC__
#define MATH_FUNCTION static inline __attribute__((always_inline))
#else
#define MATH_FUNCTION static __forceinline
#endif

/* ln 2 in two parts. The first is so short that its product with an exponent is exact. */
#define LN2_HEAD 0.693359375f
#define LN2_TAIL -2.12194440e-4f

MATH_FUNCTION uint32_t bits_of(float x) {
    uint32_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

MATH_FUNCTION float float_of(uint32_t bits) {
    float x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

MATH_FUNCTION float two_to_the(int32_t n) { return float_of((uint32_t)(n + 127) << 23); }

/* Write e^x as 2^n * (1 + rest), where |rest| < 0.42. Return the rest. */
MATH_FUNCTION float split_exp(float x, int32_t *n) {
    const float rounder = 12582912.0f; /* 1.5 * 2^23: a sum this large has no fraction bits. */
    float rounded = x * 1.44269504f + rounder;
    float whole = rounded - rounder;
    *n = (int32_t)(bits_of(rounded) - bits_of(rounder));

    /* The terms are summed in pairs, which do not have to wait for each other. */
    float r = (x - whole * LN2_HEAD) - whole * LN2_TAIL;
    float r2 = r * r;
    float low = 1.0f / 2 + r * (1.0f / 6);
    float middle = 1.0f / 24 + r * (1.0f / 120);
    float high = 1.0f / 720 + r * (1.0f / 5040);
    return r + r2 * (low + r2 * (middle + r2 * high));
}

MATH_FUNCTION float exp_float(float x) {
    /* Beyond these bounds the answer is infinity or 0. NaN fails both tests and stays. */
    x = x > 89.0f ? 89.0f : x;
    x = x < -105.0f ? -105.0f : x;
    int32_t n;
    float rest = split_exp(x, &n);
    /* In two halves, since 2^n itself may be out of range when the answer is not. */
    int32_t half = n >> 1;
    return (1.0f + rest) * two_to_the(half) * two_to_the(n - half);
}

MATH_FUNCTION float log_float(float x) {
    /* Write x as 2^n * (1 + f), with 1 + f between sqrt(1/2) and sqrt(2). */
    int is_denormal = x < 1.17549435e-38f;
    uint32_t bits = bits_of(x * (is_denormal ? 8388608.0f : 1.0f));
    int32_t exponent = (int32_t)(bits - bits_of(0.70710678f)) >> 23;
    float f = float_of(bits - ((uint32_t)exponent << 23)) - 1.0f;
    float n = (float)exponent - (is_denormal ? 23.0f : 0.0f);

    /* log(1 + f) = 2s + 2s^3/3 + 2s^5/5 + ..., where s = f / (2 + f) and so 2s = f - s*f. */
    float s = f / (2.0f + f);
    float s2 = s * s;
    float series = s2 * ((2.0f / 3 + s2 * (2.0f / 5)) + s2 * s2 * (2.0f / 7 + s2 * (2.0f / 9)));
    float y = n * LN2_HEAD + (f - (s * (f - series) - n * LN2_TAIL));

    y = x < INFINITY ? y : x;
    y = x == 0.0f ? -INFINITY : y;
    return x < 0.0f ? NAN : y;
}

MATH_FUNCTION float tanh_float(float x) {
    /* tanh x = m / (m + 2) with m = e^2x - 1. Since m never holds that 1, a tiny x stays exact. */
    float size = fabsf(x);
    size = size > 10.0f ? 10.0f : size;
    int32_t n;
    float rest = split_exp(size + size, &n);
    float scale = two_to_the(n);
    float m = scale * rest + (scale - 1.0f);
    return copysignf(m / (m + 2.0f), x);
}

MATH_FUNCTION float sigmoid_float(float x) {
    float decay = exp_float(-fabsf(x)); /* Cannot overflow. */
    return (x < 0.0f ? decay : 1.0f) / (1.0f + decay);
}

/* The coefficients are minimax fits: to erf(x) / x - 1 below 1, and to log(1 - erf x) up to 4. */
MATH_FUNCTION float erf_float(float x) {
    float size = fabsf(x), square = x * x;
    float t = (size > 4.0f ? 4.0f : size) - 1.0f;
    float low = 7.88911930e-05f;
    low = low * square - 8.02084105e-04f;
    low = low * square + 5.18953521e-03f;
    low = low * square - 2.68544443e-02f;
    low = low * square + 1.12836003e-01f;
    low = low * square - 3.76126260e-01f;
    low = low * square + 1.28379166e-01f;
    float tail = 1.66681013e-04f;
    tail = tail * t - 1.76051550e-03f;
    tail = tail * t + 9.81068239e-03f;
    tail = tail * t - 4.14586440e-02f;
    tail = tail * t - 8.43127549e-01f;
    tail = tail * t - 2.63896608e+00f;
    tail = tail * t - 1.84960556e+00f;
    return copysignf(size < 1.0f ? size + size * low : 1.0f - exp_float(tail), x);
}

#endif
