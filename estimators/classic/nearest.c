/* Distances to the sites, the search for the nearest, and predictions that are made of those. */
#include "estimators/classic/sites.h"

#include "base/vector.h"

#include <string.h>

enum { HOLD_OUT_BLOCK = 256 };

void sites_place_of(const Points *points, size_t row, double place[MAX_INPUTS])
{
    for (size_t input = 0; input < points->inputs; input++)
        place[input] = points->unit[input][row];
}

void sites_place_at(const Sites *sites, size_t site, double place[MAX_INPUTS])
{
    for (size_t input = 0; input < sites->inputs; input++)
        place[input] = sites->x[input][site];
}

VECTOR_CLONES void sites_squared_distances(const Sites *sites, const double *place, size_t first,
                                           size_t count, double *restrict out)
{
    for (size_t i = 0; i < count; i++)
        out[i] = (sites->x[0][first + i] - place[0]) * (sites->x[0][first + i] - place[0]);
    for (size_t input = 1; input < sites->inputs; input++) {
        const double *x = sites->x[input] + first;
        for (size_t i = 0; i < count; i++)
            out[i] += (x[i] - place[input]) * (x[i] - place[input]);
    }
}

typedef struct {
    const Sites *sites;
    const double *place;
    const Exclusion *without;
    size_t wanted;
    Neighbours *found;
    double reach;                  /* no site at a greater squared distance can be among them */
    uint64_t rank[MAX_NEIGHBOURS]; /* a rounded distance, then the site */
    double gap[MAX_INPUTS];        /* from the place to the node's box */
} Search;

static void offer(Search *search, size_t site, double squared_distance)
{
    uint64_t rank;
    memcpy(&rank, &squared_distance, sizeof rank);
    rank = (rank + MAX_SITES / 2) / MAX_SITES * MAX_SITES + site;
    Neighbours *found = search->found;
    if (found->count == search->wanted && rank > search->rank[found->count - 1])
        return;
    found->count += found->count < search->wanted;
    size_t at = found->count - 1;
    for (; at > 0 && search->rank[at - 1] > rank; at--) {
        search->rank[at] = search->rank[at - 1];
        found->squared_distance[at] = found->squared_distance[at - 1];
    }
    search->rank[at] = rank;
    found->squared_distance[at] = squared_distance;
    if (found->count == search->wanted)
        search->reach = found->squared_distance[found->count - 1] * (1 + 1e-7);
}

static void visit(Search *search, size_t node, size_t first, size_t count, double squared_gap)
{
    const Sites *sites = search->sites;
    if (squared_gap > search->reach)
        return;
    if (count <= LEAF_SITES) {
        const Exclusion *without = search->without;
        double squared[LEAF_SITES];
        sites_squared_distances(sites, search->place, first, count, squared);
        for (size_t i = 0; i < count; i++)
            if (!(squared[i] > search->reach) && !(without && without->group_of[first + i] == without->group))
                offer(search, first + i, squared[i]);
        return;
    }
    size_t axis = sites->axis[node], starts[] = {first, first + count / 2},
           counts[] = {count / 2, count - count / 2};
    double beyond = search->place[axis] - sites->cut[node], gap = search->gap[axis];
    size_t near = beyond > 0, far = !near;
    visit(search, 2 * node + 1 + near, starts[near], counts[near], squared_gap);
    search->gap[axis] = beyond;
    visit(search, 2 * node + 1 + far, starts[far], counts[far], squared_gap - gap * gap + beyond * beyond);
    search->gap[axis] = gap;
}

void sites_nearest(const Sites *sites, const double *place, size_t wanted, const Exclusion *without,
                   Neighbours *found)
{
    Search search; /* too large to clear */
    search.sites = sites;
    search.place = place;
    search.without = without;
    search.wanted = wanted;
    search.found = found;
    search.reach = INFINITY;
    double squared_gap = 0;
    for (size_t input = 0; input < sites->inputs; input++) {
        double x = place[input], gap = search.gap[input] = x < 0 ? x : x > 1 ? x - 1 : 0;
        squared_gap += gap * gap;
    }
    found->count = 0;
    visit(&search, 0, 0, sites->count, squared_gap);
    for (size_t i = 0; i < found->count; i++)
        found->site[i] = search.rank[i] % MAX_SITES;
}

void sites_predict(Interpolant *interpolant, const void *state, const Points *at, double *mean)
{
    for (size_t row = 0; row < at->rows; row++) {
        double place[MAX_INPUTS];
        sites_place_of(at, row, place);
        mean[row] = interpolant(state, place, NULL);
    }
}

typedef struct {
    Interpolant *interpolant;
    const void *state;
    const Sites *sites;
    const Origins *origins;
    const Context *context;
    double *value; /* [site] */
} HoldOut;

static bool hold_out_block(void *argument, size_t block, Fault *fault)
{
    (void)fault;
    const HoldOut *job = argument;
    size_t first = block * HOLD_OUT_BLOCK, site = first;
    for (; site < job->sites->count && site < first + HOLD_OUT_BLOCK; site++) {
        double place[MAX_INPUTS];
        sites_place_at(job->sites, site, place);
        Exclusion own_group = {job->origins->group_of, job->origins->group_of[site]};
        job->value[site] = job->interpolant(job->state, place, &own_group);
    }
    context_advance(job->context, (double)(site - first) / (double)job->sites->count);
    return true;
}

bool sites_hold_out(Interpolant *interpolant, const void *state, const Sites *sites, const Origins *origins,
                    const Fit *fit, Fault *fault)
{
    if (!fit->held_out) {
        context_advance(fit->context, 1);
        return true;
    }
    SCRATCH(scratch);
    HoldOut job = {interpolant, state,        sites,
                   origins,     fit->context, ARENA_UNSET(&scratch, double, sites->count)};
    if (!job.value)
        return fault_no_memory(fault);
    if (!context_for(fit->context, (sites->count - 1) / HOLD_OUT_BLOCK + 1, hold_out_block, &job, fault))
        return false;
    for (size_t row = 0; row < fit->samples->points.rows; row++)
        fit->held_out->mean[row] = job.value[origins->site_of[row]];
    return true;
}
