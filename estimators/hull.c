#include "estimators/hull.h"

#include <math.h>

typedef struct {
    int u, v;
} Corner;

static int turn(Corner a, Corner b, Corner c)
{
    return (b.u - a.u) * (c.v - a.v) - (b.v - a.v) * (c.u - a.u);
}

/* Andrew's monotone chain over each column's highest point; `height` is that point's v + 1, or 0. */
static size_t upper_chain(const uint16_t *height, Corner *chain)
{
    size_t count = 0;
    for (int u = 0; u <= LATTICE; u++) {
        if (!height[u])
            continue;
        Corner next = {u, height[u] - 1};
        while (count >= 2 && turn(chain[count - 2], chain[count - 1], next) >= 0)
            count--;
        chain[count++] = next;
    }
    return count;
}

size_t hull_find(const uint16_t *u, const uint16_t *v, size_t count, Edge *edges, double *area)
{
    /* The lower side is found as the upper side of the mirror image. */
    uint16_t height[2][LATTICE + 1] = {{0}};
    for (size_t i = 0; i < count; i++) {
        uint16_t up = v[i] + 1, down = LATTICE - v[i] + 1;
        height[0][u[i]] = up > height[0][u[i]] ? up : height[0][u[i]];
        height[1][u[i]] = down > height[1][u[i]] ? down : height[1][u[i]];
    }
    size_t edge_count = 0;
    *area = 0;
    for (int mirrored = 0; mirrored < 2; mirrored++) {
        Corner chain[MAX_EDGES];
        size_t corners = upper_chain(height[mirrored], chain);
        for (size_t i = 1; i < corners; i++) {
            Corner from = chain[i - 1], to = chain[i];
            double length = hypot(to.u - from.u, to.v - from.v);
            Edge edge = {(from.v - to.v) / length, (to.u - from.u) / length, 0};
            edge.offset = (edge.normal_u * from.u + edge.normal_v * from.v) / LATTICE;
            edges[edge_count++] =
                mirrored ? (Edge){edge.normal_u, -edge.normal_v, edge.offset - edge.normal_v} : edge;
            *area += (to.u - from.u) * (from.v + to.v - LATTICE) / (2.0 * LATTICE * LATTICE);
        }
    }
    return edge_count;
}
