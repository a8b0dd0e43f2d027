#include "engine/suggest/places.h"

#include "base/random.h"
#include "engine/answers/space.h"

#include <string.h>

enum {
    DRAWN_AT_ONCE = 256,
    MOST_BATCHES = 100,
    SCARCE = 10, /* a region is thin if so many times too few draws fall into it */
};

/* Drawn values are rounded to a power of ten that cuts their range into at least so many steps. */
static const double LEAST_STEPS = 100;
/* This share of the draws falls on each end of a range: ends are hard to predict, and good to measure. */
static const double END_SHARE = 0.03;
/* How far a conversion of the load may stray beyond a limit, in proportion. */
static const double ROUNDING = 1e-12;

Places places_new(const ModelFacts *facts, Role load_form, size_t capacity, Arena *arena)
{
    Places places = {.query.load_role = load_form, .capacity = capacity};
    if (load_form == ROLE_OTHER && facts->load_input != NO_INPUT)
        places.query.load_role = facts->input[facts->load_input].role;
    for (size_t input = 0; input < facts->inputs; input++)
        places.query.x[input] = places.column[input] = ARENA_UNSET(arena, double, capacity);
    return places;
}

void places_add(Places *places, const ModelFacts *facts, const Query *query, size_t row)
{
    for (size_t input = 0; input < facts->inputs; input++)
        places->column[input][places->query.rows] =
            (int)input == facts->load_input ? query_load(facts, query, row, places->query.load_role)
                                            : query->x[input][row];
    places->query.rows++;
}

static bool within(Limit limit, double value)
{
    double slack = ROUNDING * fabs(value);
    return limit_is_open(limit) || (limit.least - slack <= value && value <= limit.most + slack);
}

static bool is_allowed(const ModelFacts *facts, const Query *query, size_t row, const Limits *limits)
{
    if (facts->target_is_bsfc && facts->load_input != NO_INPUT && query->x[facts->load_input][row] < 0)
        return false;
    for (size_t input = 0; limits && input < facts->inputs; input++)
        if ((int)input != facts->load_input &&
            !within(limits->slot[limit_slot(facts, input)], query->x[input][row]))
            return false;
    for (Role form = ROLE_TORQUE; limits && facts->load_input != NO_INPUT && form <= ROLE_BMEP; form++)
        if (!within(limits->slot[form], query_load(facts, query, row, form)))
            return false;
    return true;
}

/* Adds as many of the listed rows as there is room for, drawn at random. */
static void add_some(Places *places, const ModelFacts *facts, const Query *query, size_t *rows, size_t count)
{
    Random random = random_stream(0, 0);
    if (count > places->capacity)
        random_shuffle(&random, rows, count);
    for (size_t i = 0; i < count && i < places->capacity; i++)
        places_add(places, facts, query, rows[i]);
}

bool places_of_query(Places *places, const ModelFacts *facts, const Query *query, const Limits *limits,
                     size_t most, Arena *arena, Fault *fault)
{
    *places = places_new(facts, query->speed_rpm ? ROLE_OTHER : query->load_role, most, arena);
    size_t *rows = ARENA_UNSET(arena, size_t, query->rows), count = 0;
    if (arena->failed)
        return fault_no_memory(fault);
    for (size_t row = 0; row < query->rows; row++)
        if (is_allowed(facts, query, row, limits))
            rows[count++] = row;
    add_some(places, facts, query, rows, count);
    return true;
}

bool places_measured(Places *places, const Wish *wish, size_t most, Arena *arena, Fault *fault)
{
    const ModelFacts *facts = model_facts(wish->model);
    const Measurements *data = wish->data;
    *places = places_new(facts, ROLE_OTHER, most, arena);
    size_t *rows = ARENA_UNSET(arena, size_t, data->rows), count = 0;
    if (arena->failed)
        return fault_no_memory(fault);
    Query all = {.rows = data->rows};
    memcpy(all.x, data->x, sizeof all.x);
    for (size_t row = 0; row < data->rows; row++) {
        bool complete = !wish->excluded[row] && !isnan(data->target[row]);
        for (size_t input = 0; input < data->inputs; input++)
            complete = complete && !isnan(data->x[input][row]);
        if (complete)
            rows[count++] = row;
    }
    add_some(places, facts, &all, rows, count);
    return true;
}

typedef struct {
    const Wish *wish;
    const ModelFacts *facts;
    const Places *measured;
    Limit box[MAX_INPUTS];
    bool to_full_load;
    Random random;
    Places batch;
} Drawing;

/* Lets the box of a map with a full-load curve reach the curve's top. */
static void reach_full_load(Drawing *drawing)
{
    const ModelFacts *facts = drawing->facts;
    const Curve *curve = &facts->engine.full_load;
    Role form = drawing->batch.query.load_role;
    drawing->to_full_load = curve->count > 0 && facts->inputs == 2 && facts->speed_input != NO_INPUT &&
                            facts->load_input != NO_INPUT;
    for (size_t i = 0; drawing->to_full_load && i < curve->count; i++) {
        double top =
            engine_convert_load(&facts->engine, curve->speed_rpm[i], curve->torque_nm[i], ROLE_TORQUE, form);
        Limit *load = &drawing->box[facts->load_input];
        load->most = fmax(load->most, fmin(top, drawing->wish->limits.slot[form].most));
    }
}

static double confine(Limit limit, double value)
{
    return fmin(fmax(value, limit.least), limit.most);
}

static void draw_from_box(Drawing *drawing, size_t row)
{
    for (size_t input = 0; input < drawing->facts->inputs; input++) {
        Limit box = drawing->box[input];
        double range = box.most - box.least, value = box.least;
        if (range > 0) {
            double digits = -floor(log10(range / LEAST_STEPS)), power = pow(10, fabs(digits));
            value += range * ((1 + 2 * END_SHARE) * random_uniform(&drawing->random) - END_SHARE);
            value = digits > 0 ? round(value * power) / power : round(value / power) * power;
        }
        drawing->batch.column[input][row] = confine(box, value);
    }
}

/* The region is convex, so this finds it however thin it is. */
static void draw_between_measured(Drawing *drawing, size_t row)
{
    const ModelFacts *facts = drawing->facts;
    const Query *measured = &drawing->measured->query;
    size_t from = random_below(&drawing->random, measured->rows),
           to = random_below(&drawing->random, measured->rows);
    double share = random_uniform(&drawing->random), x[MAX_INPUTS];
    Query between = {.rows = 1};
    for (size_t input = 0; input < facts->inputs; input++) {
        x[input] = measured->x[input][from] + share * (measured->x[input][to] - measured->x[input][from]);
        between.x[input] = &x[input];
    }
    for (size_t input = 0; input < facts->inputs; input++)
        drawing->batch.column[input][row] =
            confine(drawing->box[input], (int)input == facts->load_input
                                             ? query_load(facts, &between, 0, drawing->batch.query.load_role)
                                             : x[input]);
}

static bool fill(Places *places, Drawing *drawing, void (*draw)(Drawing *, size_t), Fault *fault)
{
    const ModelFacts *facts = drawing->facts;
    const Query *batch = &drawing->batch.query;
    for (size_t batches = 0; batches < MOST_BATCHES && places->query.rows < places->capacity; batches++) {
        for (size_t row = 0; row < DRAWN_AT_ONCE; row++)
            draw(drawing, row);
        double inside[DRAWN_AT_ONCE], reachable[DRAWN_AT_ONCE];
        const Predictions out = {.inside = inside, .reachable = reachable};
        if (!model_predict(drawing->wish->model, batch, &out, &(Context){0}, fault))
            return false;
        for (size_t row = 0; row < DRAWN_AT_ONCE && places->query.rows < places->capacity; row++)
            if ((inside[row] != 0 || drawing->to_full_load) && reachable[row] != 0 &&
                is_allowed(facts, batch, row, &drawing->wish->limits))
                places_add(places, facts, batch, row);
    }
    return true;
}

bool places_in_region(Places *places, const Wish *wish, const Places *measured, size_t most, Arena *arena,
                      Fault *fault)
{
    const ModelFacts *facts = model_facts(wish->model);
    const Optimization problem = {.model = wish->model, .entries = 1, .limits = &wish->limits};
    Space space;
    space_open(&space, &(Goal){.problem = &problem}, arena);
    *places = places_new(facts, space.load_form, most, arena);
    Drawing drawing = {wish, facts, measured, .random = random_stream(0, 1),
                       .batch = places_new(facts, space.load_form, DRAWN_AT_ONCE, arena)};
    if (arena->failed)
        return fault_no_memory(fault);
    drawing.batch.query.rows = DRAWN_AT_ONCE;
    for (size_t input = 0; input < facts->inputs; input++)
        drawing.box[input] = space.box[input];
    reach_full_load(&drawing);
    if (facts->target_is_bsfc && facts->load_input != NO_INPUT)
        drawing.box[facts->load_input].least = fmax(drawing.box[facts->load_input].least, 0);
    for (size_t input = 0; input < facts->inputs; input++)
        if (!(drawing.box[input].least <= drawing.box[input].most))
            return true;
    if (facts->speed_input != NO_INPUT) /* a fixed speed may lie anywhere */
        drawing.to_full_load &=
            within((Limit){facts->least[facts->speed_input], facts->most[facts->speed_input]},
                   drawing.box[facts->speed_input].least);
    return fill(places, &drawing, draw_from_box, fault) &&
           (places->query.rows >= most / SCARCE || measured->query.rows == 0 ||
            fill(places, &drawing, draw_between_measured, fault));
}
