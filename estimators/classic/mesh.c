#include "estimators/classic/mesh.h"

#include "base/numeric.h"

#include <libqhull_r/libqhull_r.h>
#include <math.h>
#include <stdlib.h>

/* On a grid, either diagonal of a cell would do. Qhull sees the points rounded to this lattice, so that
 * rounding in a change of units does not choose. */
static const double LATTICE = 0x1p-30;
static const double SLIVER = 1e-8;      /* a lower triangle is only that rounding */
static const double ON_A_LINE = 1e-6;   /* an area that rounding in a file can make */
static const double ON_AN_EDGE = 1e-12; /* as a share of a triangle */

/* Positive if a, b and c run anticlockwise. */
static double twice_area(const Vertex a, const Vertex b, const Vertex c)
{
    return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]);
}

static double distance(const Vertex a, const Vertex b)
{
    return sqrt((b[0] - a[0]) * (b[0] - a[0]) + (b[1] - a[1]) * (b[1] - a[1]));
}

/* Where the point falls on the line through a and b: 0 at a, 1 at b. */
static double along(const Vertex a, const Vertex b, const Vertex point)
{
    double dx = b[0] - a[0], dy = b[1] - a[1], squared = dx * dx + dy * dy;
    return squared > 0 ? ((point[0] - a[0]) * dx + (point[1] - a[1]) * dy) / squared : 0;
}

static const double *farthest_from(const Mesh *mesh, const Vertex from)
{
    const double *farthest = from;
    for (size_t v = 0; v < mesh->vertices; v++)
        if (distance(from, mesh->vertex[v]) > distance(from, farthest))
            farthest = mesh->vertex[v];
    return farthest;
}

typedef struct {
    double along;
    uint32_t vertex;
} Projection;

static int compare_projections(const void *a, const void *b)
{
    double first = ((const Projection *)a)->along, second = ((const Projection *)b)->along;
    return (first > second) - (first < second);
}

static bool connect_chain(Mesh *mesh, const Vertex from, const Vertex to, Arena *arena, Fault *fault)
{
    SCRATCH(scratch);
    size_t last = mesh->vertices - 1;
    Projection *projections = ARENA_UNSET(&scratch, Projection, mesh->vertices);
    mesh->edges = last ? last : 1;
    mesh->edge = arena_unset(arena, mesh->edges, sizeof *mesh->edge);
    if (!projections || !mesh->edge)
        return fault_no_memory(fault);
    for (size_t v = 0; v <= last; v++)
        projections[v] = (Projection){along(from, to, mesh->vertex[v]), v};
    qsort(projections, mesh->vertices, sizeof *projections, compare_projections);
    for (size_t e = 0; e < mesh->edges; e++) {
        mesh->edge[e][0] = projections[e].vertex;
        mesh->edge[e][1] = projections[last ? e + 1 : e].vertex;
    }
    return true;
}

/* Reads a facet's corners, and returns whether it is a triangle worth having. */
static bool read_corners(const Mesh *mesh, qhT *qh, const facetT *facet, uint32_t corner[3])
{
    if (facet->upperdelaunay)
        return false;
    for (int i = 0; i < 3; i++) {
        corner[i] = qh_pointid(qh, SETelemt_(facet->vertices, i, vertexT)->point);
        if (corner[i] >= mesh->vertices)
            return false;
    }
    const double *a = mesh->vertex[corner[0]], *b = mesh->vertex[corner[1]], *c = mesh->vertex[corner[2]];
    return fabs(twice_area(a, b, c)) > SLIVER * (distance(a, b) + distance(a, c));
}

static void swap(uint32_t *pair)
{
    uint32_t first = pair[0];
    pair[0] = pair[1];
    pair[1] = first;
}

static void read_triangles(Mesh *mesh, qhT *qh)
{
    facetT *facet;
    FORALLfacets
    {
        uint32_t corner[3];
        facet->visitid = read_corners(mesh, qh, facet, corner) ? mesh->triangles++ : NO_TRIANGLE;
    }
    FORALLfacets
    {
        if (facet->visitid == NO_TRIANGLE)
            continue;
        Triangle *triangle = &mesh->triangle[facet->visitid];
        uint32_t *corner = triangle->corner;
        read_corners(mesh, qh, facet, corner);
        for (int i = 0; i < 3; i++)
            triangle->across[i] = SETelemt_(facet->neighbors, i, facetT)->visitid;
        if (twice_area(mesh->vertex[corner[0]], mesh->vertex[corner[1]], mesh->vertex[corner[2]]) < 0) {
            swap(corner);
            swap(triangle->across);
        }
    }
}

static bool triangulate(Mesh *mesh, Arena *arena, Fault *fault)
{
    SCRATCH(scratch);
    qhT *qh = ARENA_NEW(&scratch, qhT, 1);
    double *rounded = ARENA_UNSET(&scratch, double, 2 * mesh->vertices);
    char complaints[256];
    FILE *log = scratch.failed ? NULL : fmemopen(complaints, sizeof complaints, "w");
    if (!log)
        return fault_no_memory(fault);
    for (size_t i = 0; i < 2 * mesh->vertices; i++)
        rounded[i] = round(mesh->vertex[i / 2][i % 2] / LATTICE) * LATTICE;
    qh_zero(qh, log);
    char options[] = "qhull d Qbb Qc Qz Q12 Qt";
    if (qh_new_qhull(qh, 2, (int)mesh->vertices, rounded, False, options, NULL, log) == 0) {
        mesh->triangle = ARENA_UNSET(arena, Triangle, qh->num_facets);
        if (mesh->triangle)
            read_triangles(mesh, qh);
    }
    int unfreed_blocks, unfreed_bytes;
    qh_freeqhull(qh, !qh_ALL);
    qh_memfreeshort(qh, &unfreed_blocks, &unfreed_bytes);
    fclose(log);
    if (arena->failed)
        return fault_no_memory(fault);
    return mesh->triangles > 0 ||
           fault_set(fault, FAULT_UNUSABLE,
                     "These points cannot be joined into triangles. Use the method gp.");
}

static size_t cell_of(const Mesh *mesh, const Vertex point)
{
    double cells = (double)mesh->cells;
    return (size_t)clamp(point[1] * cells, 0, cells - 1) * mesh->cells +
           (size_t)clamp(point[0] * cells, 0, cells - 1);
}

/* Walks towards the point, across the edge that it lies farthest beyond. Returns whether `*at` holds it;
 * if not, the walk met the hull. */
static bool walk(const Mesh *mesh, const Vertex point, uint32_t *at, Location *location)
{
    for (size_t steps = 0; steps < mesh->triangles; steps++) {
        const Triangle *triangle = &mesh->triangle[*at];
        const double *a = mesh->vertex[triangle->corner[0]], *b = mesh->vertex[triangle->corner[1]],
                     *c = mesh->vertex[triangle->corner[2]];
        double area[] = {twice_area(point, b, c), twice_area(point, c, a), twice_area(point, a, b)};
        double whole = area[0] + area[1] + area[2];
        int min = area[1] < area[0];
        min = area[2] < area[min] ? 2 : min;
        if (area[min] >= -ON_AN_EDGE * whole) {
            for (int i = 0; i < 3; i++) {
                location->corner[i] = triangle->corner[i];
                location->share[i] = area[i] / whole;
            }
            return true;
        }
        if (triangle->across[min] == NO_TRIANGLE)
            return false;
        *at = triangle->across[min];
    }
    return false;
}

static bool index_triangles(Mesh *mesh, Arena *arena, Fault *fault)
{
    for (size_t side = 0; side < 3 * mesh->triangles; side++)
        mesh->edges += mesh->triangle[side / 3].across[side % 3] == NO_TRIANGLE;
    mesh->cells = (size_t)sqrt((double)mesh->triangles) + 1;
    mesh->edge = arena_unset(arena, mesh->edges, sizeof *mesh->edge);
    mesh->start = ARENA_UNSET(arena, uint32_t, mesh->cells * mesh->cells);
    if (arena->failed)
        return fault_no_memory(fault);
    for (size_t side = 0, edge = 0; side < 3 * mesh->triangles; side++) {
        const Triangle *triangle = &mesh->triangle[side / 3];
        if (triangle->across[side % 3] == NO_TRIANGLE) {
            mesh->edge[edge][0] = triangle->corner[(side + 1) % 3];
            mesh->edge[edge++][1] = triangle->corner[(side + 2) % 3];
        }
    }
    uint32_t at = 0;
    for (size_t y = 0; y < mesh->cells; y++) {
        for (size_t step = 0; step < mesh->cells; step++) { /* to and fro, so that each walk is short */
            size_t x = y % 2 ? mesh->cells - 1 - step : step;
            Vertex centre = {((double)x + 0.5) / (double)mesh->cells,
                             ((double)y + 0.5) / (double)mesh->cells};
            walk(mesh, centre, &at, &(Location){0});
            mesh->start[y * mesh->cells + x] = at;
        }
    }
    return true;
}

bool mesh_connect(Mesh *mesh, Arena *arena, Fault *fault)
{
    const double *from = farthest_from(mesh, mesh->vertex[0]), *to = farthest_from(mesh, from);
    for (size_t v = 0; v < mesh->vertices; v++)
        if (fabs(twice_area(from, to, mesh->vertex[v])) > ON_A_LINE)
            return triangulate(mesh, arena, fault) && index_triangles(mesh, arena, fault);
    return connect_chain(mesh, from, to, arena, fault);
}

/* The nearest point of `count` edges. */
static Location nearest_on(const Mesh *mesh, size_t first, size_t count, const Vertex point)
{
    Location nearest = {0};
    double min = INFINITY;
    for (size_t e = first; e < first + count; e++) {
        const double *a = mesh->vertex[mesh->edge[e][0]], *b = mesh->vertex[mesh->edge[e][1]];
        double share = clamp(along(a, b, point), 0, 1);
        double dx = a[0] + share * (b[0] - a[0]) - point[0], dy = a[1] + share * (b[1] - a[1]) - point[1];
        if (dx * dx + dy * dy < min) {
            min = dx * dx + dy * dy;
            nearest = (Location){{mesh->edge[e][0], mesh->edge[e][1]}, {1 - share, share}};
        }
    }
    return nearest;
}

Location mesh_locate(const Mesh *mesh, const Vertex point)
{
    if (mesh->triangles > 0) {
        Location location;
        uint32_t at = mesh->start[cell_of(mesh, point)];
        return walk(mesh, point, &at, &location) ? location : nearest_on(mesh, 0, mesh->edges, point);
    }
    const double *from = mesh->vertex[mesh->edge[0][0]], *to = mesh->vertex[mesh->edge[mesh->edges - 1][1]];
    double wanted = along(from, to, point);
    size_t low = 0;
    for (size_t high = mesh->edges; high - low > 1;) {
        size_t middle = (low + high) / 2;
        *(along(from, to, mesh->vertex[mesh->edge[middle][0]]) <= wanted ? &low : &high) = middle;
    }
    return nearest_on(mesh, low, 1, point);
}

void mesh_archive(Mesh *mesh, Archive *archive)
{
    archive_count(archive, &mesh->vertices, 1, NO_TRIANGLE);
    archive_count(archive, &mesh->triangles, 0, 2 * mesh->vertices);
    archive_count(archive, &mesh->edges, 1, 6 * mesh->vertices);
    archive_count(archive, &mesh->cells, mesh->triangles > 0, mesh->triangles + (mesh->triangles > 0));
    size_t cells = mesh->cells * mesh->cells;
    ARCHIVE_ARRAY(archive, mesh->vertex, mesh->vertices);
    ARCHIVE_ARRAY(archive, mesh->triangle, mesh->triangles);
    ARCHIVE_ARRAY(archive, mesh->edge, mesh->edges);
    ARCHIVE_ARRAY(archive, mesh->start, cells);
    for (size_t side = 0; side < 3 * mesh->triangles && !archive->failed; side++) {
        uint32_t corner = mesh->triangle[side / 3].corner[side % 3],
                 across = mesh->triangle[side / 3].across[side % 3];
        archive_require(archive,
                        corner < mesh->vertices && (across < mesh->triangles || across == NO_TRIANGLE));
    }
    for (size_t end = 0; end < 2 * mesh->edges && !archive->failed; end++)
        archive_require(archive, mesh->edge[end / 2][end % 2] < mesh->vertices);
    for (size_t cell = 0; cell < cells && !archive->failed; cell++)
        archive_require(archive, mesh->start[cell] < mesh->triangles);
}
