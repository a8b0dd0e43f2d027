/* The variant is current-to-pbest/1/bin (Zhang and Sanderson, 2009). A generation is one batch. */
#include "estimators/evolution.h"

#include "base/numeric.h"
#include "base/random.h"

#include <assert.h>
#include <stdlib.h>

enum {
    DRAWS_PER_SAMPLE = 8, /* at most; cheap, since a draw that is not allowed costs no prediction */
    MIN_POPULATION = 24,  /* fewer collapse early in five dimensions */
    SAMPLES_PER_MEMBER = 32,
    MIN_GENERATIONS = 20,
    GENERATIONS_PER_DIMENSION = 8,
    LEADER_SHARE = 4, /* a member moves toward one of the best quarter */
};

/* The usual values for problems whose dimensions interact. */
static const double CROSSOVER = 0.9, MIN_STEP = 0.4, MAX_STEP = 0.9;

typedef struct {
    const Evolution *problem;
    Random random;
    size_t size;
    Candidate *members; /* best first, with room for one batch more */
} Population;

static size_t population_size(size_t samples)
{
    return (size_t)clamp((double)samples / SAMPLES_PER_MEMBER, MIN_POPULATION, EVOLUTION_BATCH);
}

static size_t generations(size_t dimensions)
{
    return MIN_GENERATIONS + GENERATIONS_PER_DIMENSION * dimensions;
}

double evolution_evaluations(size_t dimensions, size_t samples)
{
    return dimensions == 0 ? 1 : (double)(samples + population_size(samples) * generations(dimensions));
}

/* A point that meets the constraints beats any that does not (Deb's rule). */
static int compare_candidates(const void *a, const void *b)
{
    const Candidate *left = a, *right = b;
    if (left->violation != right->violation)
        return left->violation < right->violation ? -1 : 1;
    return (left->score > right->score) - (left->score < right->score);
}

/* The strides of a Kronecker sequence, which covers a cube more evenly than random points do: the powers of
 * 1/φ, where φ^(dimensions + 1) = φ + 1. In one dimension, φ is the golden ratio. */
static void choose_strides(double *stride, size_t dimensions)
{
    const int steps_to_converge = 40;
    double root = 2;
    for (int step = 0; step < steps_to_converge; step++)
        root = pow(1 + root, 1 / (double)(dimensions + 1));
    for (size_t d = 0; d < dimensions; d++)
        stride[d] = pow(root, -(double)(d + 1));
}

/* Where the allowed points are too few to be hit, the nearest misses breed their way in. */
static bool sample(Population *population, Fault *fault)
{
    const Evolution *problem = population->problem;
    double stride[MAX_INPUTS];
    choose_strides(stride, problem->dimensions);
    size_t kept = 0, wanted = problem->samples;
    if (problem->start)
        population->members[kept++] = *problem->start;
    for (size_t drawn = 0, allowed = 0; allowed < wanted && drawn < wanted * DRAWS_PER_SAMPLE;) {
        Candidate *batch = population->members + kept;
        size_t size = (size_t)clamp((double)(wanted - allowed), (double)population->size, EVOLUTION_BATCH);
        for (size_t index = 0; index < size; index++, drawn++)
            for (size_t d = 0; d < problem->dimensions; d++) {
                double turns = 0.5 + (double)drawn * stride[d];
                batch[index].unit[d] = turns - floor(turns);
            }
        if (!problem->evaluate(problem->argument, batch, NULL, size, fault))
            return false;
        for (size_t index = 0; index < size; index++)
            allowed += isfinite(batch[index].violation);
        qsort(population->members, kept + size, sizeof(Candidate), compare_candidates);
        kept = population->size;
    }
    return true;
}

static void breed(Population *population, const Candidate *parent, Candidate *child)
{
    Random *random = &population->random;
    size_t dimensions = population->problem->dimensions;
    const Candidate *leader = &population->members[random_below(random, 1 + population->size / LEADER_SHARE)];
    const Candidate *from = &population->members[random_below(random, population->size)];
    const Candidate *to = &population->members[random_below(random, population->size)];
    double step = MIN_STEP + (MAX_STEP - MIN_STEP) * random_uniform(random);
    size_t always = random_below(random, dimensions);
    for (size_t d = 0; d < dimensions; d++) {
        double unit = parent->unit[d];
        if (d == always || random_uniform(random) < CROSSOVER)
            unit += step * (leader->unit[d] - unit + to->unit[d] - from->unit[d]);
        child->unit[d] = clamp(unit, 0, 1);
    }
}

static bool has_converged(const Population *population)
{
    const Candidate *best = &population->members[0], *median = &population->members[population->size / 2];
    return median->violation == best->violation &&
           median->score - best->score <= population->problem->tolerance * fabs(best->score);
}

static bool evolve(Population *population, Fault *fault)
{
    const Evolution *problem = population->problem;
    Candidate *members = population->members, *children = members + population->size;
    for (size_t left = generations(problem->dimensions); left > 0; left--) {
        for (size_t index = 0; index < population->size; index++)
            breed(population, &members[index], &children[index]);
        if (!problem->evaluate(problem->argument, children, members, population->size, fault))
            return false;
        for (size_t index = 0; index < population->size; index++)
            if (compare_candidates(&children[index], &members[index]) <= 0)
                members[index] = children[index];
        qsort(members, population->size, sizeof(Candidate), compare_candidates);
        if (has_converged(population))
            break;
    }
    return true;
}

bool evolution_minimize(const Evolution *problem, Candidate *best, Fault *fault)
{
    if (problem->dimensions == 0)
        return problem->evaluate(problem->argument, best, NULL, 1, fault);
    assert(problem->samples > 0);
    SCRATCH(scratch);
    Population population = {problem, random_stream(0, 0), population_size(problem->samples), NULL};
    population.members = ARENA_UNSET(&scratch, Candidate, population.size + EVOLUTION_BATCH);
    if (scratch.failed)
        return fault_no_memory(fault);
    if (!sample(&population, fault) || !evolve(&population, fault))
        return false;
    *best = population.members[0];
    return true;
}
