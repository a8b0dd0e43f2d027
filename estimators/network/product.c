/* A network's matrices are so small that sgemm spends half its time repacking them. This reads them where
 * they lie, and keeps a tile of sums in registers. */
#include "estimators/network/product.h"

#include "base/vector.h"

typedef VECTOR_OF(float, FLOAT_LANES / 2) NarrowVector;
typedef VECTOR_OF(float, FLOAT_LANES) WideVector;

/* Defines a function that covers as many strips of tiles as fit from `column` on, and returns the column
 * after them. A tile is HEIGHT rows of VECTORS vectors; past the last row, it repeats that. */
// NOLINTBEGIN(bugprone-macro-parentheses): a type or an attribute takes none
#define DEFINE_STRIPS(name, TARGET, Vector, HEIGHT, VECTORS)                                                 \
    TARGET static size_t name(MatrixProduct p, size_t column)                                                \
    {                                                                                                        \
        const size_t width = (VECTORS) * (sizeof(Vector) / (sizeof(float)));                                 \
        size_t row_step = p.transposed ? 1 : p.left_stride, depth_step = p.transposed ? p.left_stride : 1;   \
        for (; column + width <= p.columns; column += width) {                                               \
            for (size_t top = 0; top < p.rows; top += (HEIGHT)) {                                            \
                Vector sum[HEIGHT][VECTORS];                                                                 \
                size_t row[HEIGHT];                                                                          \
                EACH_VECTOR (i, HEIGHT, j, VECTORS) {                                                        \
                    row[i] = top + i < p.rows ? top + i : p.rows - 1;                                        \
                    sum[i][j] = p.add ? ((Vector *)(p.out + row[i] * p.columns + column))[j] : (Vector){0};  \
                }                                                                                            \
                const float *left = p.left, *right = p.right + column;                                       \
                for (size_t k = 0; k < p.depth; k++, left += depth_step, right += p.columns)                 \
                    EACH_VECTOR (i, HEIGHT, j, VECTORS)                                                      \
                        sum[i][j] += left[row[i] * row_step] * ((const Vector *)right)[j];                   \
                EACH_VECTOR (i, HEIGHT, j, VECTORS)                                                          \
                    ((Vector *)(p.out + row[i] * p.columns + column))[j] = sum[i][j];                        \
            }                                                                                                \
        }                                                                                                    \
        return column;                                                                                       \
    }
// NOLINTEND(bugprone-macro-parentheses)

/* Its sums take twelve of AVX2's sixteen registers. */
DEFINE_STRIPS(narrow_strips, VECTOR_CLONES, NarrowVector, 6, 2)

#ifdef __x86_64__
#define AVX512 __attribute__((target("avx512f")))
DEFINE_STRIPS(fourfold_strips, AVX512, WideVector, 4, 4)
DEFINE_STRIPS(double_strips, AVX512, WideVector, 8, 2)
#endif

void product_compute(const MatrixProduct *product)
{
    size_t column = 0;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f"))
        column = double_strips(*product, fourfold_strips(*product, 0));
#endif
    narrow_strips(*product, column);
}
