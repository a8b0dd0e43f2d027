/* Linear interpolation on Delaunay triangles in scaled axes: what most tools do today. Where y is an amount
 * for each unit of an input (see Samples), the whole amount is interpolated. Outside the hull it starts from
 * the hull's nearest point, and follows the data's mean slope along the `linear_input`, or else stays level.
 */
#include "estimators/classic/mesh.h"
#include "estimators/classic/sites.h"
#include "estimators/least_squares.h"

#include <math.h>

enum { MAX_POINTS = 200000 }; /* Qhull cannot be cancelled, and takes about a second for these */

static const double MIN_PER = 1e-9; /* keeps y finite where the `per_input` is 0 */

typedef struct {
    Mesh mesh;
    /* [vertex]. What varies linearly is y × per, where `per` is the `per_input`, or 1. */
    double *y, *per;
    double slope[2]; /* of y outside the hull */
} Delaunay;

static bool delaunay_check(const Samples *samples, const Params *params, Fault *fault)
{
    (void)params;
    if (samples->points.inputs > 2)
        return fault_in_member(fault, "/inputs",
                               "The method delaunay takes one or two inputs, not %zu. Name two, or use gp.",
                               samples->points.inputs);
    return samples->groups <= MAX_POINTS ||
           fault_set(
               fault, FAULT_UNUSABLE,
               "The method delaunay takes at most %d distinct points, not %zu. Use gp or rf, which also "
               "average out the noise in so many.",
               MAX_POINTS, samples->groups);
}

static Cost delaunay_cost(size_t rows, size_t groups, size_t inputs, const Params *params)
{
    (void)params;
    Cost cost = sites_cost(rows, groups, inputs, 1);
    double vertices = (double)(rows > MAX_POINTS ? groups : rows);
    return (Cost){cost.bytes + 1000 * vertices, cost.seconds + 6e-6 * vertices};
}

static bool delaunay_fit(void *state, const Fit *fit, Fault *fault)
{
    Delaunay *delaunay = state;
    const Samples *samples = fit->samples;
    const Points *points = &samples->points;
    SCRATCH(scratch);
    DataSites sites;
    SiteMembership membership;
    if (!sites_gather(&sites, &membership, samples, MAX_POINTS, &scratch, &scratch, fault) ||
        !context_proceed(fit->context, fault))
        return false;
    Mesh *mesh = &delaunay->mesh;
    mesh->vertices = sites.tree.count;
    mesh->vertex = ARENA_NEW(fit->arena, Vertex, sites.tree.count);
    delaunay->y = ARENA_UNSET(fit->arena, double, sites.tree.count);
    delaunay->per = ARENA_NEW(fit->arena, double, sites.tree.count);
    if (fit->arena->failed)
        return fault_no_memory(fault);

    const double *per = samples->per_input != NO_INPUT ? points->x[samples->per_input] : NULL;
    for (size_t site = 0; site < sites.tree.count; site++) {
        for (size_t input = 0; input < points->inputs; input++)
            mesh->vertex[site][input] = sites.tree.x[input][site];
        delaunay->y[site] = sites.y[site];
    }
    for (size_t row = 0; row < points->rows; row++) {
        size_t site = membership.site_of[row];
        delaunay->per[site] += (per ? fmax(per[row], MIN_PER) : 1) / sites.repeats[site];
    }
    if (samples->linear_input != NO_INPUT)
        delaunay->slope[samples->linear_input] =
            least_squares_line(sites.tree.x[samples->linear_input], sites.y, sites.tree.count).slope;
    if (!mesh_connect(mesh, fit->arena, fault))
        return false;
    notes_number(fit->notes, "triangles", (double)mesh->triangles);
    context_advance(fit->context, 1);
    return true;
}

static double interpolate(const Delaunay *delaunay, const Vertex point)
{
    Location location = mesh_locate(&delaunay->mesh, point);
    double amount = 0, per = 0;
    Vertex beyond = {point[0], point[1]};
    for (size_t i = 0; i < COUNT_OF(location.corner); i++) {
        size_t vertex = location.corner[i];
        amount += location.share[i] * delaunay->per[vertex] * delaunay->y[vertex];
        per += location.share[i] * delaunay->per[vertex];
        beyond[0] -= location.share[i] * delaunay->mesh.vertex[vertex][0];
        beyond[1] -= location.share[i] * delaunay->mesh.vertex[vertex][1];
    }
    return amount / per + delaunay->slope[0] * beyond[0] + delaunay->slope[1] * beyond[1];
}

static bool delaunay_predict(const void *state, const Points *at, double *mean, double *margin,
                             Arena *scratch)
{
    (void)margin, (void)scratch;
    double point[MAX_INPUTS] = {0}; /* with one input, the second stays 0 */
    for (size_t row = 0; row < at->rows; row++) {
        sites_point_of(at, row, point);
        mean[row] = interpolate(state, point);
    }
    return true;
}

static void delaunay_archive(void *state, size_t inputs, Archive *archive)
{
    (void)inputs;
    Delaunay *delaunay = state;
    mesh_archive(&delaunay->mesh, archive);
    ARCHIVE_ARRAY(archive, delaunay->y, delaunay->mesh.vertices);
    ARCHIVE_ARRAY(archive, delaunay->per, delaunay->mesh.vertices);
    ARCHIVE_VALUE(archive, delaunay->slope);
}

const Method delaunay_method = {
    .name = "delaunay",
    .help = "Linear interpolation of fuel flow on triangles, for one or two inputs.",
    .version = 1,
    .state_size = sizeof(Delaunay),
    .prefers_linear = true,
    .check = delaunay_check,
    .cost = delaunay_cost,
    .fit = delaunay_fit,
    .predict = delaunay_predict,
    .archive = delaunay_archive,
};
