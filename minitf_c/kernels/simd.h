/* The innermost loops of the dense kernels, written with vectors.
 *
 * A compiler vectorises a plain loop well, but it cannot be told in Cython to keep a block of sums
 * in registers. GCC and clang have a vector type for that, on which + and * work lane by lane. With
 * any other compiler a vector is a single number, and the same code still runs.
 *
 * C has no templates, so the files that hold the code are included once for float and once for
 * double. In them `real` is the element type, and TYPED(f) is f_float or f_double.
 */
#ifndef MINITF_SIMD_H
#define MINITF_SIMD_H

#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif

/* A tile takes two registers for each row, and three for its operands. */
#if defined(__AVX512F__) || defined(__aarch64__)
#define TILE_ROWS 8 /* There are 32 registers. */
#else
#define TILE_ROWS 6 /* There are 16. */
#endif

#ifdef __GNUC__
#define HAS_VECTORS 1
#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")
#else
#define HAS_VECTORS 0
#define INLINE static inline
#define UNROLLED
#endif

#if HAS_VECTORS && defined(__AVX2__)
#include <immintrin.h>
#endif

/* out = a @ b + addend, and then max(out, 0) if `relu`. All steps count elements. */
typedef struct {
    ptrdiff_t rows, columns, depth;
    const void *a; /* Its element (i, p) is a[a_rows[i] + a_columns[p]]. */
    const ptrdiff_t *a_rows, *a_columns;
    const void *b; /* Panels that are two vectors wide. Rows end with a whole vector. */
    ptrdiff_t b_step, panel_step;
    const void *addend; /* May be NULL, or `out` itself. A step of 0 repeats one row. */
    ptrdiff_t addend_step;
    void *out;
    ptrdiff_t out_step;
    int relu;
} Product;

/* The part of a window that lies inside its image. */
typedef struct {
    ptrdiff_t rows, columns, channels, row_step;
} Window;

#define vector TYPED(vector)
#define lane_mask TYPED(lane_mask)
#define LANES ((int)(sizeof(vector) / sizeof(real)))

#define real float
#define real_bits int32_t
#define TYPED(name) name##_float
#include "simd_vector.h"
#include "simd_product.h"
#include "simd_window.h"
#undef real
#undef real_bits
#undef TYPED

#define real double
#define real_bits int64_t
#define TYPED(name) name##_double
#include "simd_vector.h"
#include "simd_product.h"
#include "simd_window.h"
#undef real
#undef real_bits
#undef TYPED

#undef vector
#undef lane_mask
#undef LANES
#endif
