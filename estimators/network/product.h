/* The one matrix product that a network needs, forwards and backwards. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Floats in the widest vector. Rows are padded to a multiple of it, so that no loop has a remainder. */
enum { FLOAT_LANES = 16 };

/* out = left · right, all stored by rows. */
typedef struct {
    size_t rows, depth, columns; /* `columns` is a multiple of FLOAT_LANES */
    const float *left;           /* [rows][depth], or if transposed [depth][rows] */
    size_t left_stride;
    const float *right; /* [depth][columns] */
    float *out;         /* [rows][columns] */
    bool transposed;
    bool add; /* to what `out` holds */
} MatrixProduct;

/* Each sum runs in the order of the depth, so a row rounds alike in any batch. */
void product_compute(const MatrixProduct *product);
