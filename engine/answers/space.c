#include "engine/answers/space.h"

#include "base/clamp.h"

#include <math.h>

static const double UNKNOWN_VIOLATION = 1e100;

static bool within(Limit limit, double value)
{
    return limit.least <= value && value <= limit.most;
}

/* The form that is fixed, or else one that is limited, so that the search meets its limits exactly. */
static Role searched_form(const Limits *limits, Role own)
{
    Role form = own;
    for (Role role = ROLE_TORQUE; role <= ROLE_BMEP; role++)
        if (limit_is_fixed(limits->slot[role]) ||
            (limit_is_open(limits->slot[form]) && !limit_is_open(limits->slot[role])))
            form = role;
    return form;
}

bool limits_leave_free(const Limits *limits, const ModelFacts *facts, size_t input)
{
    Role role = facts->input[input].role;
    size_t slot = role_is_load(role) ? searched_form(limits, role) : limit_slot(facts, input);
    return !limit_is_fixed(limits->slot[slot]);
}

bool space_open(Space *space, const Goal *goal, Arena *arena)
{
    const ModelFacts *facts = model_facts(goal->problem->model);
    *space = (Space){.goal = goal, .facts = facts, .limits = &goal->problem->limits[goal->entry]};
    Limit speed = space->limits->slot[ROLE_SPEED];
    bool roomy = facts->speed_input != NO_INPUT ||
                 !(speed.most < facts->least_speed_rpm || speed.least > facts->most_speed_rpm);
    for (size_t input = 0; input < facts->inputs; input++) {
        Limit limit = space->limits->slot[limit_slot(facts, input)];
        Limit measured = {facts->least[input], facts->most[input]};
        if ((int)input == facts->load_input) {
            space->load_form = searched_form(space->limits, facts->input[input].role);
            limit = space->limits->slot[space->load_form];
            measured = (Limit){facts->least_load[space->load_form], facts->most_load[space->load_form]};
        }
        if (!limit_is_fixed(limit))
            limit = (Limit){fmax(limit.least, measured.least), fmin(limit.most, measured.most)};
        if (limit.least < limit.most)
            space->free_input[space->free_count++] = input;
        roomy = roomy && limit.least <= limit.most;
        space->box[input] = limit;
        named_add(&space->batch, &facts->input[input], SPACE_BATCH, arena);
    }
    return roomy;
}

static double convert_load(const Space *space, const double *x, Role from, Role to)
{
    const ModelFacts *facts = space->facts;
    double speed = facts->speed_input != NO_INPUT ? x[facts->speed_input] : facts->fixed_speed_rpm;
    return engine_convert_load(&facts->engine, speed, x[facts->load_input], from, to);
}

void space_place(const Space *space, const Candidate *candidate, double *x)
{
    for (size_t input = 0; input < space->facts->inputs; input++)
        x[input] = space->box[input].least;
    for (size_t free = 0; free < space->free_count; free++) {
        Limit box = space->box[space->free_input[free]];
        double unit = candidate->unit[free];
        x[space->free_input[free]] = unit == 1 ? box.most : box.least + unit * (box.most - box.least);
    }
    int load = space->facts->load_input;
    if (load != NO_INPUT)
        x[load] = convert_load(space, x, space->load_form, space->facts->input[load].role);
}

Candidate space_candidate(const Space *space, const double *x)
{
    Candidate candidate = {0};
    for (size_t free = 0; free < space->free_count; free++) {
        size_t input = space->free_input[free];
        Role role = space->facts->input[input].role;
        double value = role_is_load(role) ? convert_load(space, x, role, space->load_form) : x[input];
        Limit box = space->box[input];
        candidate.unit[free] = clamp((value - box.least) / (box.most - box.least), 0, 1);
    }
    return candidate;
}

/* The box holds the searched form of the load; the others are checked here. */
static bool load_is_allowed(const Space *space, const double *x)
{
    int load = space->facts->load_input;
    if (load == NO_INPUT)
        return true;
    for (Role form = ROLE_TORQUE; form <= ROLE_BMEP; form++) {
        Limit limit = space->limits->slot[form];
        if (form != space->load_form && !limit_is_open(limit) &&
            !within(limit, convert_load(space, x, space->facts->input[load].role, form)))
            return false;
    }
    return isfinite(x[load]);
}

/* Fills the batch with the candidates that violate nothing so far, and lists them. */
static size_t gather(Space *space, Candidate *candidates, size_t count, Candidate **chosen)
{
    size_t rows = 0;
    for (Candidate *candidate = candidates; candidate < candidates + count; candidate++) {
        if (candidate->violation > 0)
            continue;
        double x[MAX_INPUTS];
        space_place(space, candidate, x);
        if (!load_is_allowed(space, x)) {
            candidate->violation = INFINITY;
            continue;
        }
        for (size_t input = 0; input < space->facts->inputs; input++)
            space->batch.x[input][rows] = x[input];
        chosen[rows++] = candidate;
    }
    return space->batch.rows = rows;
}

bool space_admit(Space *space, Candidate *candidates, size_t count, Fault *fault)
{
    for (size_t index = 0; index < count; index++) {
        candidates[index].violation = 0;
        candidates[index].score = INFINITY;
    }
    Candidate *chosen[SPACE_BATCH];
    double beyond[SPACE_BATCH], reachable[SPACE_BATCH];
    size_t rows = gather(space, candidates, count, chosen);
    const Predictions out = {.beyond = beyond, .reachable = reachable};
    if (!named_predict(&space->batch, space->goal->problem->model, &out, &(Context){0}, fault))
        return false;
    for (size_t row = 0; row < rows; row++) {
        if (beyond[row] > 0 || reachable[row] == 0)
            chosen[row]->violation = INFINITY;
        if (beyond[row] > 0)
            chosen[row]->score = beyond[row];
    }
    return true;
}

static bool add_violations(Space *space, Candidate *candidates, size_t count, Fault *fault)
{
    const Optimization *problem = space->goal->problem;
    Candidate *chosen[SPACE_BATCH];
    double value[SPACE_BATCH], inside[SPACE_BATCH];
    size_t rows = gather(space, candidates, count, chosen);
    for (size_t index = 0; index < problem->constraint_count; index++) {
        const Constraint *constraint = &problem->constraint[index];
        const Predictions out = {.value = value, .inside = inside};
        if (!named_predict(&space->batch, constraint->model, &out, &(Context){0}, fault))
            return false;
        for (size_t row = 0; row < rows; row++) {
            double excess = space->goal->margin[index] +
                            fmax(constraint->limit.least - value[row], value[row] - constraint->limit.most);
            /* Where its model has no data, a constraint cannot be said to hold. */
            chosen[row]->violation += inside[row] == 0 || isnan(excess) ? UNKNOWN_VIOLATION : fmax(excess, 0);
        }
    }
    return true;
}

static double distance_to_wanted(const Space *space, size_t row)
{
    double squares = 0;
    for (size_t free = 0; free < space->free_count; free++) {
        size_t input = space->free_input[free];
        double gap = (space->batch.x[input][row] - space->goal->wanted[input]) /
                     (space->facts->most[input] - space->facts->least[input]);
        squares += gap * gap;
    }
    return sqrt(squares);
}

bool space_score(Space *space, Candidate *candidates, const Candidate *rivals, size_t count, Fault *fault)
{
    Candidate *chosen[SPACE_BATCH];
    double value[SPACE_BATCH];
    size_t rows = gather(space, candidates, count, chosen);
    const Predictions out = {.value = value};
    if (!space->goal->wanted &&
        !named_predict(&space->batch, space->goal->problem->model, &out, &(Context){0}, fault))
        return false;
    for (size_t row = 0; row < rows; row++) {
        double score = space->goal->wanted ? distance_to_wanted(space, row) : value[row];
        const Candidate *rival = rivals ? &rivals[chosen[row] - candidates] : NULL;
        if (isnan(score) || (rival && rival->violation == 0 && rival->score < score))
            chosen[row]->violation = INFINITY;
        else
            chosen[row]->score = score;
    }
    return add_violations(space, candidates, count, fault);
}
