/* The Delaunay triangles of points in the unit square, and where a point lies among them. Points on one
 * line have no triangles, and are a chain of segments. */
#pragma once

#include "base/archive.h"
#include "base/fault.h"

enum { NO_TRIANGLE = INT32_MAX };

typedef double Vertex[2];

typedef struct {
    uint32_t corner[3]; /* anticlockwise */
    uint32_t across[3]; /* the triangle opposite each corner, or NO_TRIANGLE */
} Triangle;

typedef struct {
    size_t vertices, triangles, edges, cells;
    Vertex *vertex;
    Triangle *triangle;
    uint32_t (*edge)[2]; /* the hull's; of a chain, all its segments in order */
    uint32_t *start;     /* [cells][cells]: a triangle near each cell of a grid */
} Mesh;

/* A point of the mesh, as shares of up to three vertices. */
typedef struct {
    uint32_t corner[3];
    double share[3];
} Location;

/* Completes a mesh that has its vertices. */
bool mesh_connect(Mesh *mesh, Arena *arena, Fault *fault);
/* The point itself, or else the nearest point of the hull. */
Location mesh_locate(const Mesh *mesh, const Vertex point);
void mesh_archive(Mesh *mesh, Archive *archive);
