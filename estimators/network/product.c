#include "estimators/network/product.h"

#include "base/vector.h"

#include <cblas.h>

void product_by_blas(const MatrixProduct *product)
{
    int rows = product->rows, depth = product->depth, columns = product->columns,
        stride = product->left_stride;
    if (!product->row_by_row) {
        cblas_sgemm(CblasRowMajor, product->transposed ? CblasTrans : CblasNoTrans, CblasNoTrans, rows,
                    columns, depth, 1, product->left, stride, product->right, columns, product->add,
                    product->out, columns);
        return;
    }
    for (size_t row = 0; row < product->rows; row++)
        cblas_sgemv(CblasRowMajor, CblasTrans, depth, columns, 1, product->right, columns,
                    product->left + row * stride, 1, product->add, product->out + row * columns, 1);
}

#ifdef __x86_64__

/* With AVX-512, a kernel that reads its operands where they lie and keeps a block of sums in registers trains
 * twice as fast as an sgemm that repacks them, which OpenBLAS does unless it knows the CPU. */
#define AVX512 __attribute__((target("avx512f")))

enum { MAX_TILE_ROWS = 8, MAX_VECTORS = 4 };

typedef float FloatVector
    __attribute__((vector_size(LANES * sizeof(float)), aligned(sizeof(float)), may_alias));

/* `height` and `vectors` are constants. Past the last row, a block repeats it. */
AVX512 ALWAYS_INLINE void compute_block(const MatrixProduct *product, size_t top, size_t column,
                                        size_t height, size_t vectors)
{
    size_t row_step = product->transposed ? 1 : product->left_stride;
    size_t depth_step = product->transposed ? product->left_stride : 1;
    FloatVector sum[MAX_TILE_ROWS][MAX_VECTORS], *out[MAX_TILE_ROWS];
    const float *left[MAX_TILE_ROWS];
    UNROLLED
    for (size_t i = 0; i < height; i++) {
        size_t row = top + i < product->rows ? top + i : product->rows - 1;
        left[i] = product->left + row * row_step;
        out[i] = (FloatVector *)(product->out + row * product->columns + column);
        UNROLLED
        for (size_t j = 0; j < vectors; j++)
            sum[i][j] = product->add ? out[i][j] : (FloatVector){0};
    }
    for (size_t k = 0; k < product->depth; k++) {
        const FloatVector *right = (const FloatVector *)(product->right + k * product->columns + column);
        UNROLLED
        for (size_t i = 0; i < height; i++) {
            UNROLLED
            for (size_t j = 0; j < vectors; j++)
                sum[i][j] += left[i][k * depth_step] * right[j];
        }
    }
    UNROLLED
    for (size_t i = 0; i < height; i++) {
        UNROLLED
        for (size_t j = 0; j < vectors; j++)
            out[i][j] = sum[i][j];
    }
}

/* Covers as many strips of `vectors` vectors as fit from `column` on, and returns the column after them. */
AVX512 ALWAYS_INLINE size_t compute_strips(const MatrixProduct *product, size_t column, size_t height,
                                           size_t vectors)
{
    for (; column + vectors * LANES <= product->columns; column += vectors * LANES)
        for (size_t top = 0; top < product->rows; top += height)
            compute_block(product, top, column, height, vectors);
    return column;
}

/* Each sum runs in order of k, whatever the rows around it. */
AVX512 static void product_by_avx512(MatrixProduct product)
{
    size_t column = compute_strips(&product, 0, MAX_TILE_ROWS / 2, MAX_VECTORS);
    column = compute_strips(&product, column, MAX_TILE_ROWS, MAX_VECTORS / 2);
    compute_strips(&product, column, MAX_TILE_ROWS, 1);
}

#endif

void product_compute(const MatrixProduct *product)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f")) {
        product_by_avx512(*product);
        return;
    }
#endif
    product_by_blas(product);
}
