/* An even sample of the allowed space, whose best points are then bred by differential evolution
 * (current-to-pbest/1/bin). That needs no gradient, so it serves a forest's steps as well as a smooth model;
 * it follows slanted edges and constraints; and each generation is one batch of predictions. */
#include "base/numeric.h"
#include "base/random.h"
#include "engine/answers/space.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* The entries of a request share its samples, so that a single one is searched thoroughly. */
    SHARED_SAMPLES = 1 << 15,
    MIN_SAMPLES = 192,
    MAX_SAMPLES = 4096,
    DRAWS_PER_SAMPLE = 8, /* at most: a draw that is not allowed costs no prediction */
    ROOT_STEPS = 40,
    MIN_POPULATION = 24,
    SAMPLES_PER_MEMBER = 32,
    MIN_GENERATIONS = 20,
    GENERATIONS_PER_INPUT = 8,
    LEADER_SHARE = 4, /* a member moves toward one of the best quarter */
};
_Static_assert(MAX_SAMPLES / SAMPLES_PER_MEMBER <= SPACE_BATCH, "a generation is one batch");

static const double CROSSOVER = 0.9, MIN_STEP = 0.4, MAX_STEP = 0.9;
static const double SETTLED = 5e-6;     /* the relative spread of the scores at which breeding ends */
static const double BOUND_PROBE = 5e-3; /* a limit within this share of an input's range counts as hit */

typedef struct {
    size_t samples, population, generations;
} Effort;

static Effort effort_for(const Optimization *problem, size_t entry)
{
    const Domain *domain = model_domain(problem->model);
    size_t free_count = 0;
    for (size_t input = 0; input < domain->inputs; input++)
        free_count += limits_leave_free(&problem->limits[entry], domain, input);
    if (free_count == 0)
        return (Effort){.samples = 1, .population = 1};
    double samples = clamp(SHARED_SAMPLES / (double)problem->entries, MIN_SAMPLES, MAX_SAMPLES);
    return (Effort){.samples = (size_t)samples,
                    .population = (size_t)fmax(samples / SAMPLES_PER_MEMBER, MIN_POPULATION),
                    .generations = MIN_GENERATIONS + GENERATIONS_PER_INPUT * free_count};
}

double search_predictions(const Optimization *problem, size_t entry)
{
    Effort effort = effort_for(problem, entry);
    return (double)(effort.samples + effort.population * effort.generations);
}

typedef struct {
    Space space;
    Effort effort;
    Random random;
    double stride[MAX_INPUTS];
    size_t count;
    Candidate *members; /* the population, best first, with room for one batch more */
} Search;

/* A point that meets the constraints beats any that does not (Deb's rule). */
static int compare_candidates(const void *a, const void *b)
{
    const Candidate *left = a, *right = b;
    if (left->violation != right->violation)
        return left->violation < right->violation ? -1 : 1;
    return (left->score > right->score) - (left->score < right->score);
}

static bool judge(Search *search, Candidate *candidates, const Candidate *rivals, size_t count, Fault *fault)
{
    return space_admit(&search->space, candidates, count, fault) &&
           space_score(&search->space, candidates, rivals, count, fault);
}

/* The strides of a sequence that covers a box more evenly than random points do: the powers of 1/φ, where
 * φ^(inputs + 1) = φ + 1. For one input, φ is the golden ratio. */
static void choose_strides(double *stride, size_t free_count)
{
    double root = 2;
    for (int step = 0; step < ROOT_STEPS; step++)
        root = pow(1 + root, 1 / (double)(free_count + 1));
    for (size_t free = 0; free < free_count; free++)
        stride[free] = pow(root, -(double)(free + 1));
}

static void draw(const Search *search, Candidate *candidate, size_t index)
{
    for (size_t free = 0; free < search->space.free_count; free++) {
        double turns = 0.5 + (double)index * search->stride[free];
        candidate->unit[free] = turns - floor(turns);
    }
}

/* Where the measured region is too small a part of the box to be hit, the nearest misses breed their way in.
 */
static bool sample(Search *search, Fault *fault)
{
    size_t wanted = search->effort.samples;
    choose_strides(search->stride, search->space.free_count);
    for (size_t drawn = 0, allowed = 0; allowed < wanted && drawn < wanted * DRAWS_PER_SAMPLE;) {
        Candidate *batch = search->members + search->count;
        size_t size =
            (size_t)clamp((double)(wanted - allowed), (double)search->effort.population, SPACE_BATCH);
        for (size_t index = 0; index < size; index++)
            draw(search, &batch[index], drawn++);
        if (!judge(search, batch, NULL, size, fault))
            return false;
        for (size_t index = 0; index < size; index++)
            allowed += isfinite(batch[index].violation);
        qsort(search->members, search->count + size, sizeof(Candidate), compare_candidates);
        search->count = search->effort.population;
    }
    return true;
}

static void breed(Search *search, const Candidate *parent, Candidate *child)
{
    Random *random = &search->random;
    const Candidate *leader = &search->members[random_below(random, 1 + search->count / LEADER_SHARE)];
    const Candidate *from = &search->members[random_below(random, search->count)];
    const Candidate *to = &search->members[random_below(random, search->count)];
    double step = MIN_STEP + (MAX_STEP - MIN_STEP) * random_uniform(random);
    size_t always = random_below(random, search->space.free_count);
    for (size_t free = 0; free < search->space.free_count; free++) {
        double unit = parent->unit[free];
        if (free == always || random_uniform(random) < CROSSOVER)
            unit += step * (leader->unit[free] - unit + to->unit[free] - from->unit[free]);
        child->unit[free] = clamp(unit, 0, 1);
    }
}

static bool has_settled(const Search *search)
{
    const Candidate *best = &search->members[0], *middle = &search->members[search->count / 2];
    return middle->violation == best->violation && middle->score - best->score <= SETTLED * fabs(best->score);
}

static bool evolve(Search *search, Fault *fault)
{
    Candidate *members = search->members, *children = members + search->count;
    for (size_t generation = 0; generation < search->effort.generations; generation++) {
        for (size_t index = 0; index < search->count; index++)
            breed(search, &members[index], &children[index]);
        if (!judge(search, children, members, search->count, fault))
            return false;
        for (size_t index = 0; index < search->count; index++)
            if (compare_candidates(&children[index], &members[index]) <= 0)
                members[index] = children[index];
        qsort(members, search->count, sizeof(Candidate), compare_candidates);
        if (has_settled(search))
            break;
    }
    return true;
}

static bool find_bounds_hit(Search *search, Optimum *optimum, Fault *fault)
{
    Space *space = &search->space;
    Candidate *probes = search->members + 1;
    for (size_t probe = 0; probe < 2 * space->free_count; probe++) {
        probes[probe] = search->members[0];
        probes[probe].unit[probe / 2] += probe % 2 ? BOUND_PROBE : -BOUND_PROBE;
    }
    if (!space_admit(space, probes, 2 * space->free_count, fault))
        return false;
    for (size_t probe = 0; probe < 2 * space->free_count; probe++) {
        double unit = probes[probe].unit[probe / 2];
        if (unit < 0 || unit > 1 || probes[probe].violation > 0)
            optimum->at_bound[space->free_input[probe / 2]] = true;
    }
    return true;
}

static bool start_from(Search *search, const double *x, Fault *fault)
{
    search->members[0] = space_candidate(&search->space, x);
    search->count = 1;
    return judge(search, search->members, NULL, 1, fault);
}

/* A wanted point may be allowed as it is. If not, the optimum so far is one that is. */
static bool find_best(Search *search, const Optimum *so_far, Fault *fault)
{
    const double *wanted = search->space.goal->wanted;
    if (wanted) {
        if (!start_from(search, wanted, fault))
            return false;
        if (search->members[0].violation == 0)
            return true;
        if (!start_from(search, so_far->x, fault))
            return false;
    }
    return sample(search, fault) && evolve(search, fault);
}

bool search_run(const Goal *goal, Optimum *optimum, Fault *fault)
{
    SCRATCH(scratch);
    Search search = {.effort = effort_for(goal->problem, goal->entry), .random = random_stream(0, 0)};
    bool roomy = space_open(&search.space, goal, &scratch);
    search.members = ARENA_UNSET(&scratch, Candidate, search.effort.population + SPACE_BATCH);
    if (scratch.failed)
        return fault_no_memory(fault);
    if (roomy && !find_best(&search, optimum, fault))
        return false;

    double violation = search.count > 0 ? search.members[0].violation : INFINITY;
    if (violation > 0 && goal->wanted)
        return true;
    if (violation > 0) {
        *optimum = (Optimum){.outcome = isinf(violation) ? OUTCOME_OUTSIDE : OUTCOME_CONSTRAINED};
        memcpy(optimum->x, search.space.domain->max, sizeof optimum->x);
        return true;
    }
    *optimum = (Optimum){.outcome = OUTCOME_FOUND};
    space_place(&search.space, &search.members[0], optimum->x);
    return find_bounds_hit(&search, optimum, fault);
}
