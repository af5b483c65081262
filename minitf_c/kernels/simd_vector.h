/* A vector of `real`, and what can be done with one apart from arithmetic. See simd.h. */

#if HAS_VECTORS
typedef real vector __attribute__((vector_size(VECTOR_BYTES)));
typedef real_bits lane_mask __attribute__((vector_size(VECTOR_BYTES))); /* From a comparison. */
#else
typedef real vector;
typedef real_bits lane_mask;
#endif

enum { TYPED(lanes) = LANES };

/* `x` in every lane. */
INLINE vector TYPED(repeat)(real x) { return x - (vector){0}; }

/* Lane by lane, mask ? yes : no. */
INLINE vector TYPED(choose)(lane_mask mask, vector yes, vector no) {
#if HAS_VECTORS
    return (vector)((mask & (lane_mask)yes) | (~mask & (lane_mask)no));
#else
    return mask ? yes : no;
#endif
}

/* Whole vectors are moved as they are. The end of a row needs a move that touches only the first
 * `count` elements, which x86 has an instruction for. Its masks count 4-byte words. */
#define WORDS(count) ((int)((count) * (sizeof(real) / 4)))
#define AVX512_MASK(count) ((__mmask16)((1u << WORDS(count)) - 1))
#define AVX2_MASK(count) \
    _mm256_cmpgt_epi32(_mm256_set1_epi32(WORDS(count)), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7))

/* The first `count` elements at `from`, or as many as fit. Other lanes are 0. */
INLINE vector TYPED(load)(const real *from, ptrdiff_t count) {
    vector v = {0};
    if (count >= LANES) {
        memcpy(&v, from, sizeof v);
        return v;
    }
#if HAS_VECTORS && defined(__AVX512F__)
    v = (vector)_mm512_maskz_loadu_ps(AVX512_MASK(count), from);
#elif HAS_VECTORS && defined(__AVX2__)
    v = (vector)_mm256_maskload_ps((const float *)from, AVX2_MASK(count));
#elif HAS_VECTORS
    UNROLLED for (int lane = 0; lane < LANES - 1; lane++) v[lane] = lane < count ? from[lane] : 0;
#endif
    return v;
}

/* Write the first `count` lanes, or all that there are. */
INLINE void TYPED(store)(real *to, vector v, ptrdiff_t count) {
    if (count >= LANES) {
        memcpy(to, &v, sizeof v);
        return;
    }
#if HAS_VECTORS && defined(__AVX512F__)
    _mm512_mask_storeu_ps(to, AVX512_MASK(count), (__m512)v);
#elif HAS_VECTORS && defined(__AVX2__)
    _mm256_maskstore_ps((float *)to, AVX2_MASK(count), (__m256)v);
#elif HAS_VECTORS
    UNROLLED for (int lane = 0; lane < LANES - 1; lane++) {
        if (lane < count) to[lane] = v[lane];
    }
#endif
}

#if HAS_VECTORS
/* x[first], y[first], x[first + 1], y[first + 1], and so on. */
INLINE vector TYPED(interleave)(vector x, vector y, const int first) {
#ifdef __clang__
    vector mixed = {0};
    UNROLLED for (int i = 0; i < LANES; i++) mixed[i] = (i % 2 ? y : x)[first + i / 2];
    return mixed;
#else
    lane_mask order = {0};
    UNROLLED for (int i = 0; i < LANES; i++) order[i] = i % 2 * LANES + first + i / 2;
    return __builtin_shuffle(x, y, order);
#endif
}
#endif

/* Transpose a square of LANES vectors. A riffle shuffle rotates the bits of each element's position
 * by one, so log2(LANES) of them swap its row with its column. */
INLINE void TYPED(transpose)(vector *square) {
#if HAS_VECTORS
    UNROLLED for (int round = 0; round < __builtin_ctz(LANES); round++) {
        vector shuffled[LANES];
        UNROLLED for (int i = 0; i < LANES / 2; i++) {
            shuffled[2 * i] = TYPED(interleave)(square[i], square[LANES / 2 + i], 0);
            shuffled[2 * i + 1] = TYPED(interleave)(square[i], square[LANES / 2 + i], LANES / 2);
        }
        UNROLLED for (int i = 0; i < LANES; i++) square[i] = shuffled[i];
    }
#endif
}
