#include "engine/answers/space.h"

#include "base/numeric.h"

#include <math.h>

static const double UNKNOWN_VIOLATION = 1e100;

static bool within(Limit limit, double value)
{
    return limit.min <= value && value <= limit.max;
}

/* The form that is fixed, or else one that is limited, so that the search meets its limits exactly. */
static InputKind searched_form(const Limits *limits, InputKind own)
{
    InputKind form = own;
    for (InputKind kind = INPUT_TORQUE; kind <= INPUT_BMEP; kind++)
        if (limit_is_fixed(limits->slot[kind]) ||
            (limit_is_open(limits->slot[form]) && !limit_is_open(limits->slot[kind])))
            form = kind;
    return form;
}

bool limits_leave_free(const Limits *limits, const Domain *domain, size_t input)
{
    InputKind kind = domain->input[input].kind;
    size_t slot = kind_is_load(kind) ? searched_form(limits, kind) : limit_slot(domain, input);
    return !limit_is_fixed(limits->slot[slot]);
}

bool space_open(Space *space, const Goal *goal, Arena *arena)
{
    const Domain *domain = model_domain(goal->problem->model);
    *space = (Space){.goal = goal, .domain = domain, .limits = &goal->problem->limits[goal->entry]};
    Limit speed = space->limits->slot[INPUT_SPEED];
    bool roomy = domain->speed_input != NO_INPUT ||
                 !(speed.max < domain->min_speed_rpm || speed.min > domain->max_speed_rpm);
    for (size_t input = 0; input < domain->inputs; input++) {
        Limit limit = space->limits->slot[limit_slot(domain, input)];
        Limit measured = {domain->min[input], domain->max[input]};
        if ((int)input == domain->load_input) {
            space->load_form = searched_form(space->limits, domain->input[input].kind);
            limit = space->limits->slot[space->load_form];
            measured = (Limit){domain->min_load[space->load_form], domain->max_load[space->load_form]};
        }
        if (!limit_is_fixed(limit))
            limit = (Limit){fmax(limit.min, measured.min), fmin(limit.max, measured.max)};
        if (limit.min < limit.max)
            space->free_input[space->free_count++] = input;
        roomy = roomy && limit.min <= limit.max;
        space->box[input] = limit;
        named_add(&space->batch, &domain->input[input], SPACE_BATCH, arena);
    }
    return roomy;
}

static double convert_load(const Space *space, const double *x, InputKind from, InputKind to)
{
    const Domain *domain = space->domain;
    double speed = domain->speed_input != NO_INPUT ? x[domain->speed_input] : domain->fixed_speed_rpm;
    return engine_convert_load(&domain->engine, speed, x[domain->load_input], from, to);
}

void space_place(const Space *space, const Candidate *candidate, double *x)
{
    for (size_t input = 0; input < space->domain->inputs; input++)
        x[input] = space->box[input].min;
    for (size_t free = 0; free < space->free_count; free++) {
        Limit box = space->box[space->free_input[free]];
        double unit = candidate->unit[free];
        x[space->free_input[free]] = unit == 1 ? box.max : box.min + unit * (box.max - box.min);
    }
    int load = space->domain->load_input;
    if (load != NO_INPUT)
        x[load] = convert_load(space, x, space->load_form, space->domain->input[load].kind);
}

Candidate space_candidate(const Space *space, const double *x)
{
    Candidate candidate = {0};
    for (size_t free = 0; free < space->free_count; free++) {
        size_t input = space->free_input[free];
        InputKind kind = space->domain->input[input].kind;
        double value = kind_is_load(kind) ? convert_load(space, x, kind, space->load_form) : x[input];
        Limit box = space->box[input];
        candidate.unit[free] = clamp((value - box.min) / (box.max - box.min), 0, 1);
    }
    return candidate;
}

/* The box holds the searched form of the load; the others are checked here. */
static bool load_is_allowed(const Space *space, const double *x)
{
    int load = space->domain->load_input;
    if (load == NO_INPUT)
        return true;
    for (InputKind form = INPUT_TORQUE; form <= INPUT_BMEP; form++) {
        Limit limit = space->limits->slot[form];
        if (form != space->load_form && !limit_is_open(limit) &&
            !within(limit, convert_load(space, x, space->domain->input[load].kind, form)))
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
        for (size_t input = 0; input < space->domain->inputs; input++)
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
                            fmax(constraint->limit.min - value[row], value[row] - constraint->limit.max);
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
                     (space->domain->max[input] - space->domain->min[input]);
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
