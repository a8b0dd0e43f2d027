#include "engine/plan/space.h"

#include "base/key_index.h"
#include "base/numeric.h"
#include "base/random.h"
#include "estimators/kdtree.h"

#include <string.h>

enum {
    DRAWS_PER_POINT = 20, /* then a space has no further set points, or is too thin to be hit */
    THIN = 10,            /* it is thin if so many times too few points were found */
    FINE_STEPS = 5,       /* in a step: for the set points along the full-load curve */
};

/* A range has at least so many steps: 200 r/min for a car's engine. Finer ones gain no accuracy, and leave a
 * bench with a new speed for every point. */
static const double MIN_STEPS = 25;
/* This share of the draws falls on each end of a range: ends are hard to predict, and good to measure. */
static const double END_SHARE = 0.04;
/* Where a range of loads starts, as a share of its top. Below it a dynamometer's error in torque swamps BSFC.
 */
static const double LIGHTEST_LOAD = 0.05;

static InputKind load_form(const Space *space)
{
    return limits_box(&space->limits, space->domain).load_form;
}

/* NaN without a curve, or where that form of the load does not follow. */
static double full_load(const Domain *domain, double speed_rpm, InputKind form)
{
    const Engine *engine = &domain->engine;
    return engine_convert_load(engine, speed_rpm, curve_torque_nm(&engine->full_load, speed_rpm),
                               INPUT_TORQUE, form);
}

static Limit limited(Limit range, Limit limit)
{
    return (Limit){isfinite(limit.min) ? limit.min : range.min, isfinite(limit.max) ? limit.max : range.max};
}

/* There is no BSFC at rest or without load. */
static Limit above_zero(Limit range)
{
    return range.min <= 0 && range.max > 0 ? (Limit){LIGHTEST_LOAD * range.max, range.max} : range;
}

static Limit speed_range(const Space *space)
{
    const Domain *domain = space->domain;
    const Curve *curve = &domain->engine.full_load;
    Limit range = {domain->min_speed_rpm, domain->max_speed_rpm}, limit = space->limits.of[INPUT_SPEED];
    if (curve->count == 0 || domain->speed_input == NO_INPUT)
        return above_zero(limited(range, limit));
    double idle_rpm = domain->engine.idle_rpm;
    double lowest = isnan(idle_rpm) ? curve->speed_rpm[curve->speed_rpm[0] == 0] : idle_rpm;
    range = (Limit){fmin(range.min, lowest), fmax(range.max, curve->speed_rpm[curve->count - 1])};
    return (Limit){limit.min > 0 ? limit.min : range.min, fmin(range.max, limit.max)};
}

static Limit load_range(const Space *space)
{
    const Domain *domain = space->domain;
    const Curve *curve = &domain->engine.full_load;
    InputKind form = load_form(space);
    Limit speeds = speed_range(space), range = {domain->min_load[form], domain->max_load[form]};
    double top = NAN;
    for (size_t i = 0; i < curve->count; i++)
        top = fmax(top, full_load(domain, clamp(curve->speed_rpm[i], speeds.min, speeds.max), form));
    if (!isnan(top))
        range = (Limit){fmin(range.min, LIGHTEST_LOAD * top), top};
    return above_zero(limited(range, space->limits.of[form]));
}

Limit space_range(const Space *space, size_t input)
{
    const Domain *domain = space->domain;
    if ((int)input == domain->speed_input)
        return speed_range(space);
    if ((int)input == domain->load_input)
        return load_range(space);
    return limited((Limit){domain->min[input], domain->max[input]},
                   space->limits.of[variable_of_input(domain, input)]);
}

/* Our load over that of another engine at the same BMEP; 1 unless both displacements are known. */
static double load_ratio(const Domain *domain, const Domain *other, InputKind form)
{
    double size = domain_size_ratio(domain, other);
    return isnan(size) || form == INPUT_BMEP ? 1 : size;
}

static double *scaled(const double *values, size_t count, double factor, Arena *arena)
{
    double *products = ARENA_UNSET(arena, double, count);
    for (size_t i = 0; products && i < count; i++)
        products[i] = factor * values[i];
    return products;
}

Domain space_resized(const Domain *domain, double displacement_l, Arena *arena)
{
    Domain resized = *domain;
    resized.engine.displacement_l = displacement_l;
    Curve *curve = &resized.engine.full_load;
    curve->torque_nm =
        scaled(curve->torque_nm, curve->count, load_ratio(&resized, domain, INPUT_TORQUE), arena);
    for (InputKind form = INPUT_TORQUE; form <= INPUT_BMEP; form++) {
        resized.min_load[form] *= load_ratio(&resized, domain, form);
        resized.max_load[form] *= load_ratio(&resized, domain, form);
    }
    if (domain->load_input != NO_INPUT) {
        resized.min[domain->load_input] = resized.min_load[domain_load_form(domain)];
        resized.max[domain->load_input] = resized.max_load[domain_load_form(domain)];
    }
    return resized;
}

/* A point by itself. */
typedef struct {
    double x[MAX_INPUTS];
    Query query;
} LonePoint;

typedef struct {
    const Space *space;
    const Domain *domain;
    QueryBuffer *found;
    KeyIndex keys; /* of those */
    Random random;
    Limit range[MAX_INPUTS];
    double step[MAX_INPUTS];
    bool stated[MAX_INPUTS]; /* the caller sets where it may go, and not the measured region */
    Query training;          /* the measured model's points, at our engine's size */
    KdTree measured;         /* those, in shares of their ranges */
    LonePoint point;         /* in hand */
} Sampler;

static void lone_point_init(LonePoint *point, size_t inputs, InputKind form)
{
    point->query = (Query){.rows = 1, .load_form = form};
    for (size_t input = 0; input < inputs; input++)
        point->query.x[input] = &point->x[input];
}

static void lone_point_copy(LonePoint *point, const Domain *domain, const Query *from, size_t row)
{
    for (size_t input = 0; input < domain->inputs; input++)
        point->x[input] = query_input(domain, from, row, input, point->query.load_form);
}

/* The measured region ties the load to the speed, so the two leave it together. To narrow the speeds says
 * nothing of what the engine can deliver there. */
static void find_stated_inputs(Sampler *sampler)
{
    const Domain *domain = sampler->domain;
    const Limits *limits = &sampler->space->limits;
    Limit speeds = speed_range(sampler->space);
    bool operating = domain->engine.full_load.count > 0 ||
                     !limit_is_open(limits->of[load_form(sampler->space)]) ||
                     speeds.min < domain->min_speed_rpm || speeds.max > domain->max_speed_rpm;
    for (size_t input = 0; input < domain->inputs; input++)
        sampler->stated[input] = domain->input[input].kind != INPUT_OTHER
                                     ? operating
                                     : !limit_is_open(limits->of[variable_of_input(domain, input)]);
}

static double share_of_range(const Domain *domain, size_t input, double value)
{
    double span = domain->max[input] - domain->min[input];
    return span > 0 ? (value - domain->min[input]) / span : 0;
}

static bool index_training_points(Sampler *sampler, Arena *arena)
{
    const Domain *domain = sampler->domain;
    const Model *model = sampler->space->measured;
    Query *at = &sampler->training;
    *at = model_training_points(model, 0)->at;
    if (domain->load_input != NO_INPUT)
        at->x[domain->load_input] =
            scaled(at->x[domain->load_input], at->rows,
                   load_ratio(domain, model_domain(model), domain_load_form(domain)), arena);
    const double *columns[MAX_INPUTS];
    for (size_t input = 0; input < domain->inputs; input++) {
        double *share = ARENA_UNSET(arena, double, at->rows);
        for (size_t row = 0; !arena->failed && row < at->rows; row++)
            share[row] = share_of_range(domain, input, at->x[input][row]);
        columns[input] = share;
    }
    return !arena->failed && kdtree_build(&sampler->measured, columns, domain->inputs, at->rows, arena);
}

static bool sampler_init(Sampler *sampler, const Space *space, InputKind form, size_t count, size_t max,
                         QueryBuffer *found, Arena *arena, Fault *fault)
{
    const Domain *domain = space->domain;
    *found = query_buffer_new(domain, form, max, arena);
    *sampler = (Sampler){space, domain, found, key_index_new(max, arena), .random = random_stream(0, 0)};
    lone_point_init(&sampler->point, domain->inputs, found->query.load_form);
    double free_inputs = 0;
    for (size_t input = 0; input < domain->inputs; input++) {
        sampler->range[input] = space_range(space, input);
        free_inputs += sampler->range[input].min < sampler->range[input].max;
    }
    double steps = fmax(MIN_STEPS, 2 * pow((double)count, 1 / fmax(free_inputs, 1)));
    for (size_t input = 0; input < domain->inputs; input++)
        sampler->step[input] = round_step((sampler->range[input].max - sampler->range[input].min) / steps);
    find_stated_inputs(sampler);
    return (!arena->failed && (!space->measured || index_training_points(sampler, arena))) ||
           fault_no_memory(fault);
}

static bool is_full(const Sampler *sampler)
{
    return sampler->found->query.rows == sampler->found->capacity;
}

static bool is_inside(const Sampler *sampler, const LonePoint *point)
{
    const Domain *domain = sampler->domain;
    const Model *model = sampler->space->measured;
    Query query = point->query;
    double inside = 0, load;
    if (domain->load_input != NO_INPUT) {
        query.load_form = domain_load_form(domain);
        load = query_load(domain, &point->query, 0, query.load_form) /
               load_ratio(domain, model_domain(model), query.load_form);
        query.x[domain->load_input] = &load;
    }
    model_predict(model, &query, &(Predictions){.inside = &inside}, &(Context){0}, &(Fault){0});
    return inside != 0;
}

/* Whether the inputs that are not stated have values that were measured near the point in hand. */
static bool suits_measured_region(const Sampler *sampler)
{
    const Domain *domain = sampler->domain;
    if (!sampler->space->measured || is_inside(sampler, &sampler->point))
        return true;
    LonePoint moved;
    double share[MAX_INPUTS];
    Neighbours nearest;
    lone_point_init(&moved, domain->inputs, domain_load_form(domain));
    lone_point_copy(&moved, domain, &sampler->point.query, 0);
    for (size_t input = 0; input < domain->inputs; input++)
        share[input] = share_of_range(domain, input, moved.x[input]);
    kdtree_nearest(&sampler->measured, share, 1, NULL, &nearest);
    size_t row = sampler->measured.row[nearest.index[0]];
    for (size_t input = 0; input < domain->inputs; input++)
        if (sampler->stated[input])
            moved.x[input] = sampler->training.x[input][row];
    return is_inside(sampler, &moved);
}

/* The highest load at the speed of the point in hand. */
static double top_load(const Sampler *sampler)
{
    const Query *query = &sampler->point.query;
    return fmin(sampler->range[sampler->domain->load_input].max,
                full_load(sampler->domain, query_speed_rpm(sampler->domain, query, 0), query->load_form));
}

static bool is_in_space(const Sampler *sampler)
{
    const Domain *domain = sampler->domain;
    bool within = true;
    for (size_t input = 0; input < domain->inputs; input++) {
        double max = (int)input == domain->load_input ? top_load(sampler) : sampler->range[input].max;
        within &= sampler->range[input].min <= sampler->point.x[input] && sampler->point.x[input] <= max;
    }
    return within && suits_measured_region(sampler);
}

/* Once there is a model, a candidate is taken at its word, since its answer says whether it is reachable. */
static bool meets_limits(const Sampler *sampler)
{
    const Domain *domain = sampler->domain;
    const Query *point = &sampler->point.query;
    double top_nm = full_load(domain, query_speed_rpm(domain, point, 0), INPUT_TORQUE);
    bool is_above = query_load(domain, point, 0, INPUT_TORQUE) > (1 + SET_POINT_SCATTER) * top_nm;
    return limits_admit(&sampler->space->limits, domain, point, 0) && (sampler->space->measured || !is_above);
}

/* Keeps the point in hand, if it is new and one of those to keep. */
static void offer(Sampler *sampler, Keep keep)
{
    const Domain *domain = sampler->domain;
    const LonePoint *point = &sampler->point;
    if ((domain->load_input != NO_INPUT && point->x[domain->load_input] < 0) ||
        (keep >= KEEP_IN_LIMITS && !meets_limits(sampler)) ||
        (keep == KEEP_IN_SPACE && !is_in_space(sampler)))
        return;
    uint64_t key = 0;
    for (size_t input = 0; input < domain->inputs; input++)
        key = key_extend_by_number(key, point->x[input]);
    if (key_index_add(&sampler->keys, key) == sampler->found->query.rows)
        query_buffer_append(sampler->found, domain, &point->query, 0);
}

/* A multiple of the step or, beyond an end, the finer multiple next to that end. */
static double draw_set_point(Random *random, Limit range, double step)
{
    if (!(range.min < range.max))
        return range.min;
    double share = (1 + 2 * END_SHARE) * random_uniform(random) - END_SHARE,
           fine = round_step(step / FINE_STEPS);
    double value = step_multiple(round((range.min + share * (range.max - range.min)) / step), step);
    double lowest = step_multiple(ceil(range.min / fine), fine),
           highest = step_multiple(floor(range.max / fine), fine);
    return clamp(clamp(value, lowest, highest), range.min, range.max);
}

/* The load comes last, as its range depends on the speed. */
static void draw_inputs(Sampler *sampler, const bool *drawn)
{
    int load = sampler->domain->load_input;
    double *x = sampler->point.x;
    for (size_t input = 0; input < sampler->domain->inputs; input++)
        if ((int)input != load && (!drawn || drawn[input]))
            x[input] = draw_set_point(&sampler->random, sampler->range[input], sampler->step[input]);
    if (load != NO_INPUT && (!drawn || drawn[load]))
        x[load] = draw_set_point(&sampler->random, (Limit){sampler->range[load].min, top_load(sampler)},
                                 sampler->step[load]);
}

/* The measured region is convex, so this finds it however thin it is. */
static void draw_between_measured(Sampler *sampler)
{
    const Query *at = &sampler->training;
    LonePoint other;
    lone_point_init(&other, sampler->domain->inputs, sampler->point.query.load_form);
    lone_point_copy(&other, sampler->domain, at, random_below(&sampler->random, at->rows));
    lone_point_copy(&sampler->point, sampler->domain, at, random_below(&sampler->random, at->rows));
    double share = random_uniform(&sampler->random), *x = sampler->point.x;
    for (size_t input = 0; input < sampler->domain->inputs; input++)
        x[input] = clamp(x[input] + share * (other.x[input] - x[input]), sampler->range[input].min,
                         sampler->range[input].max);
}

bool space_sample(const Space *space, size_t count, size_t max, Arena *arena, QueryBuffer *points,
                  Fault *fault)
{
    Sampler sampler;
    if (!sampler_init(&sampler, space, load_form(space), count, max, points, arena, fault))
        return false;
    for (size_t draw = 0; draw < DRAWS_PER_POINT * max && !is_full(&sampler); draw++) {
        draw_inputs(&sampler, NULL);
        offer(&sampler, KEEP_IN_SPACE);
    }
    double set_points = 1;
    for (size_t input = 0; input < space->domain->inputs; input++)
        set_points *= fmax((sampler.range[input].max - sampler.range[input].min) / sampler.step[input], 1);
    bool is_thin = space->measured && (double)(THIN * points->query.rows) < fmin(set_points, (double)max);
    for (size_t draw = 0; is_thin && draw < DRAWS_PER_POINT * max && !is_full(&sampler); draw++) {
        draw_between_measured(&sampler);
        offer(&sampler, KEEP_IN_SPACE);
    }
    return true;
}

bool space_select(const Space *space, const PointList *list, Keep keep, size_t max, Arena *arena,
                  QueryBuffer *points, Fault *fault)
{
    /* Points come back in the form that they were given in, unless that took a speed which is no input. */
    int load = space->domain->load_input;
    bool uses_range = keep == KEEP_IN_SPACE || (load != NO_INPUT && list->drawn[load]);
    InputKind form = uses_range              ? load_form(space)
                     : list->query.speed_rpm ? INPUT_OTHER
                                             : list->query.load_form;
    size_t rows = list->query.rows, *order = ARENA_UNSET(arena, size_t, rows), draws = rows;
    Sampler sampler;
    if (!sampler_init(&sampler, space, form, 1, max, points, arena, fault))
        return false;
    for (size_t row = 0; row < rows; row++)
        order[row] = row;
    random_shuffle(&sampler.random, order, rows);
    if (rows > 0 && memchr(list->drawn, true, sizeof list->drawn))
        draws += DRAWS_PER_POINT * max;
    for (size_t draw = 0; draw < draws && !is_full(&sampler); draw++) {
        lone_point_copy(&sampler.point, space->domain, &list->query, order[draw % rows]);
        draw_inputs(&sampler, list->drawn);
        offer(&sampler, keep);
    }
    return true;
}
