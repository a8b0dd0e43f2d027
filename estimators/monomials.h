/* The monomials of some inputs up to a degree, without the constant. They are listed by degree, so those
 * of a lower degree are a prefix, and each takes one multiplication. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Past the inputs themselves, which come first, a monomial is an earlier one times an input. */
typedef struct {
    uint16_t parent, factor;
} Monomial;

/* C(inputs + degree, degree) - 1. */
static inline size_t monomials_count(size_t inputs, size_t degree)
{
    size_t with_constant = 1;
    for (size_t d = 1; d <= degree; d++)
        with_constant = with_constant * (inputs + d) / d;
    return with_constant - 1;
}

/* The highest degree from 1 to `wanted` that has at most `max` monomials; 1 if none has. */
static inline size_t monomials_highest_degree(size_t inputs, size_t wanted, size_t max)
{
    size_t degree = 1;
    while (degree < wanted && monomials_count(inputs, degree + 1) <= max)
        degree++;
    return degree;
}

/* Lists them, and returns their count. A monomial is multiplied only by inputs from its own last factor
 * on, so that none is listed twice. */
static inline size_t monomials_list(size_t inputs, size_t degree, Monomial *products)
{
    size_t count = monomials_count(inputs, degree), listed = 0;
    for (; listed < inputs; listed++)
        products[listed] = (Monomial){.factor = listed};
    for (size_t parent = 0; listed < count; parent++)
        for (size_t input = products[parent].factor; input < inputs; input++)
            products[listed++] = (Monomial){parent, input};
    return count;
}
