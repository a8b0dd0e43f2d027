/* The convex hull of points in the unit square. They are snapped to a lattice first, which makes the
 * arithmetic exact, takes no sorting, bounds the number of edges and leaves no degenerate case. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Coordinates run from 0 to LATTICE. A convex polygon there has under 3.6 × LATTICE^(2/3) corners. */
enum { LATTICE = 4096, MAX_EDGES = 1024 };

/* (u, v) is `u × normal_u + v × normal_v - offset` beyond this edge. */
typedef struct {
    double normal_u, normal_v, offset;
} Edge;

/* Writes at most min(count, MAX_EDGES) edges, which leave the two sides of constant u open, and returns
 * their number. Points on a line give two. */
size_t hull_find(const uint16_t *u, const uint16_t *v, size_t count, Edge *edges, double *area);
