#include "estimators/forest/swarm.h"

#include "base/numeric.h"
#include "base/random.h"

static const double INERTIA = 0.9, COGNITIVE = 2, SOCIAL = 2; /* the paper's */
static const double MAX_VELOCITY = 0.2;                       /* of the box's width, in an iteration */

typedef struct {
    Random random;
    SwarmPosition velocity;
    ScoredPosition best;
} Particle;

static Particle particle_new(const Swarm *swarm, size_t number, SwarmPosition *position)
{
    Particle particle = {.random = random_stream(swarm->seed, number)};
    for (size_t d = 0; d < SWARM_DIMENSIONS; d++) {
        double width = swarm->max.at[d] - swarm->min.at[d];
        position->at[d] = swarm->min.at[d] + width * random_uniform(&particle.random);
        particle.velocity.at[d] = MAX_VELOCITY * width * (2 * random_uniform(&particle.random) - 1);
    }
    particle.best = (ScoredPosition){*position, INFINITY};
    return particle;
}

static void particle_move(const Swarm *swarm, const SwarmPosition *swarm_best, Particle *particle,
                          SwarmPosition *position)
{
    for (size_t d = 0; d < SWARM_DIMENSIONS; d++) {
        double x = position->at[d], limit = MAX_VELOCITY * (swarm->max.at[d] - swarm->min.at[d]);
        double r1 = random_uniform(&particle->random), r2 = random_uniform(&particle->random);
        double v = INERTIA * particle->velocity.at[d] + COGNITIVE * r1 * (particle->best.position.at[d] - x) +
                   SOCIAL * r2 * (swarm_best->at[d] - x);
        particle->velocity.at[d] = v = clamp(v, -limit, limit);
        position->at[d] = clamp(x + v, swarm->min.at[d], swarm->max.at[d]);
    }
}

bool swarm_minimize(const Swarm *swarm, ScoredPosition *best, Fault *fault)
{
    Particle particles[MAX_PARTICLES];
    SwarmPosition positions[MAX_PARTICLES];
    double scores[MAX_PARTICLES];
    size_t count = swarm->particles;
    for (size_t p = 0; p < count; p++)
        particles[p] = particle_new(swarm, p, &positions[p]);
    *best = (ScoredPosition){swarm->min, INFINITY};

    for (size_t iteration = 0; iteration <= swarm->iterations; iteration++) {
        if (!swarm->score(swarm->argument, positions, count, scores, fault))
            return false;
        for (size_t p = 0; p < count; p++) {
            if (scores[p] < particles[p].best.score)
                particles[p].best = (ScoredPosition){positions[p], scores[p]};
            if (scores[p] < best->score)
                *best = particles[p].best;
        }
        for (size_t p = 0; p < count; p++)
            particle_move(swarm, &best->position, &particles[p], &positions[p]);
    }
    return true;
}
