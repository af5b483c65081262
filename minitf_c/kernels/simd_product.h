/* The matrix product behind matmul and convolution. See simd.h.
 *
 * A core can do more multiply-adds than loads, so each loaded number must be used many times. The
 * output is made one tile at a time: a few rows by two vectors, all held in registers. One step
 * along the depth loads 2 vectors of b and 8 numbers of a, and does 16 vector multiply-adds.
 *
 * The numbers of `a` are fetched one by one, so they may lie anywhere: two tables of offsets
 * describe a matrix, its transpose and the patches of an image alike. `b` is read in vectors, so it
 * is usually packed first into panels, each as wide as a tile.
 */

/* One tile at (row, column). `height` and `vectors` are constants, so their loops vanish. */
INLINE void TYPED(tile)(const Product *product, const real *b, ptrdiff_t row, ptrdiff_t column,
                        const int height, const int vectors) {
    const real *a[TILE_ROWS];
    vector sums[TILE_ROWS][2];
    UNROLLED for (int i = 0; i < height; i++) {
        a[i] = (const real *)product->a + product->a_rows[row + i];
        sums[i][0] = sums[i][1] = TYPED(repeat)(0);
    }

    const ptrdiff_t *offset = product->a_columns, *end = offset + product->depth;
    for (; offset != end; offset++, b += product->b_step) {
        vector from_b[2];
        UNROLLED for (int j = 0; j < vectors; j++) from_b[j] = TYPED(load)(b + j * LANES, LANES);
        UNROLLED for (int i = 0; i < height; i++) {
            UNROLLED for (int j = 0; j < vectors; j++) sums[i][j] += a[i][*offset] * from_b[j];
        }
    }

    const ptrdiff_t width = product->columns - column;
    if (product->addend) {
        const ptrdiff_t step = product->addend_step;
        const real *addend = (const real *)product->addend + row * step + column;
        UNROLLED for (int j = 0; j < vectors; j++) {
            UNROLLED for (int i = 0; i < height; i++) {
                sums[i][j] += TYPED(load)(addend + i * step + j * LANES, width - j * LANES);
            }
        }
    }
    if (product->relu) {
        const vector zero = TYPED(repeat)(0);
        UNROLLED for (int j = 0; j < vectors; j++) {
            UNROLLED for (int i = 0; i < height; i++) {
                sums[i][j] = TYPED(choose)(sums[i][j] < zero, zero, sums[i][j]);
            }
        }
    }
    const ptrdiff_t step = product->out_step;
    real *out = (real *)product->out + row * step + column;
    UNROLLED for (int j = 0; j < vectors; j++) {
        UNROLLED for (int i = 0; i < height; i++) {
            TYPED(store)(out + i * step + j * LANES, sums[i][j], width - j * LANES);
        }
    }
}

/* A row of tiles. Its part of `a` stays in the nearest cache while the panels of `b` pass by. */
INLINE void TYPED(strip)(const Product *product, ptrdiff_t row, const int height) {
    const real *b = product->b;
    ptrdiff_t column = 0;
    for (; column + LANES < product->columns; column += 2 * LANES, b += product->panel_step) {
        TYPED(tile)(product, b, row, column, height, 2);
    }
    if (column < product->columns) TYPED(tile)(product, b, row, column, height, 1);
}

static inline void TYPED(multiply)(const Product *product) {
    ptrdiff_t row = 0;
    const ptrdiff_t rows = product->rows;
    for (; row + TILE_ROWS <= rows; row += TILE_ROWS) TYPED(strip)(product, row, TILE_ROWS);
    for (; row + 4 <= rows; row += 4) TYPED(strip)(product, row, 4);
    for (; row + 2 <= rows; row += 2) TYPED(strip)(product, row, 2);
    if (row < rows) TYPED(strip)(product, row, 1);
}

/* Where the vector that starts at (0, column) goes among panels of `depth` rows. */
INLINE real *TYPED(in_panels)(real *panels, ptrdiff_t depth, size_t column) {
    const size_t within = column % (2 * LANES);
    return panels + (column - within) * depth + within;
}

/* Pack the matrix whose element (p, j) is b[p * step + j]. */
static inline void TYPED(pack)(const real *b, ptrdiff_t step, ptrdiff_t depth, ptrdiff_t columns,
                               real *panels) {
    for (ptrdiff_t p = 0; p < depth; p++) {
        for (ptrdiff_t j = 0; j < columns; j += LANES) {
            real *to = TYPED(in_panels)(panels, depth, j) + p * 2 * LANES;
            TYPED(store)(to, TYPED(load)(b + p * step + j, columns - j), LANES);
        }
    }
}

/* Pack the matrix whose element (p, j) is b[j * step + p], one square at a time. */
static inline void TYPED(pack_transposed)(const real *b, ptrdiff_t step, ptrdiff_t depth,
                                          ptrdiff_t columns, real *panels) {
    for (ptrdiff_t j = 0; j < columns; j += LANES) {
        real *to = TYPED(in_panels)(panels, depth, j);
        for (ptrdiff_t p = 0; p < depth; p += LANES) {
            vector square[LANES];
            UNROLLED for (int i = 0; i < LANES; i++) {
                square[i] = TYPED(repeat)(0);
                if (j + i < columns) square[i] = TYPED(load)(b + (j + i) * step + p, depth - p);
            }
            TYPED(transpose)(square);
            UNROLLED for (int i = 0; i < LANES; i++) {
                if (p + i < depth) TYPED(store)(to + (p + i) * 2 * LANES, square[i], LANES);
            }
        }
    }
}

/* The sum of x[i] * y[i]. Four sums run side by side, so that no addition waits for the last. */
static inline real TYPED(dot)(const real *x, const real *y, ptrdiff_t size) {
    vector sums[4] = {0};
    ptrdiff_t i = 0;
    for (; i + 4 * LANES <= size; i += 4 * LANES) {
        UNROLLED for (int j = 0; j < 4; j++) {
            const ptrdiff_t at = i + j * LANES;
            sums[j] += TYPED(load)(x + at, LANES) * TYPED(load)(y + at, LANES);
        }
    }
    vector sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    for (; i < size; i += LANES) sum += TYPED(load)(x + i, size - i) * TYPED(load)(y + i, size - i);

    real lanes[LANES], total = 0;
    TYPED(store)(lanes, sum, LANES);
    for (int lane = 0; lane < LANES; lane++) total += lanes[lane];
    return total;
}
