/* What pooling and convolution do with one window of an image, a vector of channels at a time.
 * See simd.h. */

/* The largest value in the window, for the `count` channels at `x`. A NaN wins. */
INLINE vector TYPED(largest)(const Window *window, const real *x, ptrdiff_t count) {
    vector best = TYPED(repeat)(-INFINITY);
    for (ptrdiff_t row = 0; row < window->rows; row++) {
        for (ptrdiff_t column = 0; column < window->columns; column++) {
            vector v = TYPED(load)(x + row * window->row_step + column * window->channels, count);
            best = TYPED(choose)((v > best) | (v != v), v, best);
        }
    }
    return best;
}

INLINE void TYPED(any_max)(const Window *window, const real *x, real *out) {
    for (ptrdiff_t c = 0; c < window->channels; c += LANES) {
        const ptrdiff_t count = window->channels - c;
        TYPED(store)(out + c, TYPED(largest)(window, x + c, count), count);
    }
}

/* Give `g` to the first place that holds the largest value, and 0 to the others. That is added to
 * `dx` if `add`, and else replaces it. With `relu`, only a positive winner gets anything. */
INLINE void TYPED(any_max_gradient)(const Window *window, const real *x, const real *g, real *dx,
                                    int add, int relu) {
    const vector zero = TYPED(repeat)(0);
    for (ptrdiff_t c = 0; c < window->channels; c += LANES) {
        const ptrdiff_t count = window->channels - c;
        const vector best = TYPED(largest)(window, x + c, count);
        vector unclaimed = TYPED(load)(g + c, count);
        if (relu) unclaimed = TYPED(choose)(best > zero, unclaimed, zero);
        for (ptrdiff_t row = 0; row < window->rows; row++) {
            for (ptrdiff_t column = 0; column < window->columns; column++) {
                const ptrdiff_t at = row * window->row_step + column * window->channels + c;
                vector v = TYPED(load)(x + at, count);
                lane_mask wins = (v == best) | (v != v);
                vector share = TYPED(choose)(wins, unclaimed, zero);
                unclaimed = TYPED(choose)(wins, zero, unclaimed);
                if (add) share += TYPED(load)(dx + at, count);
                TYPED(store)(dx + at, share, count);
            }
        }
    }
}

/* Most windows are 2 by 2. With those sizes as constants, the loops over a window vanish. */
INLINE void TYPED(window_max)(const Window *window, const real *x, real *out) {
    const Window usual = {2, 2, window->channels, window->row_step};
    if (window->rows == 2 && window->columns == 2) TYPED(any_max)(&usual, x, out);
    else TYPED(any_max)(window, x, out);
}

INLINE void TYPED(window_max_gradient)(const Window *window, const real *x, const real *g, real *dx,
                                       int add, int relu) {
    const Window usual = {2, 2, window->channels, window->row_step};
    if (window->rows == 2 && window->columns == 2 && !add) {
        TYPED(any_max_gradient)(&usual, x, g, dx, 0, relu);
    } else {
        TYPED(any_max_gradient)(window, x, g, dx, add, relu);
    }
}

INLINE void TYPED(window_mean)(const Window *window, const real *x, real *out) {
    for (ptrdiff_t c = 0; c < window->channels; c += LANES) {
        const ptrdiff_t count = window->channels - c;
        vector total = TYPED(repeat)(0);
        for (ptrdiff_t row = 0; row < window->rows; row++) {
            const real *line = x + row * window->row_step + c;
            vector sum = TYPED(repeat)(0);
            for (ptrdiff_t column = 0; column < window->columns; column++) {
                sum += TYPED(load)(line + column * window->channels, count);
            }
            total += sum;
        }
        TYPED(store)(out + c, total / (real)(window->rows * window->columns), count);
    }
}

/* to += from * scale, for a run so short that a plain loop would spend its time at the ends. */
INLINE void TYPED(add_scaled)(real *to, const real *from, real scale, ptrdiff_t size) {
    for (ptrdiff_t i = 0; i < size; i += LANES) {
        vector sum = TYPED(load)(to + i, size - i) + TYPED(load)(from + i, size - i) * scale;
        TYPED(store)(to + i, sum, size - i);
    }
}
