/* exp, log and their kin, as the kernels call them. */
#ifndef MINITF_VECTOR_MATH_H
#define MINITF_VECTOR_MATH_H
#include <math.h>
static inline float exp_float(float x) { return expf(x); }
static inline float log_float(float x) { return logf(x); }
static inline float tanh_float(float x) { return tanhf(x); }
#endif
