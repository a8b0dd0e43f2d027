#include "engine/suggest/places.h"

#include "base/random.h"

#include <string.h>

enum {
    DRAWN_AT_ONCE = 256,
    MAX_BATCHES = 100,
    SCARCE = 10, /* a region is thin if so many times too few draws fall into it */
};

/* Drawn values are rounded to a power of ten that cuts their range into at least so many steps. */
static const double MIN_STEPS = 100;
/* This share of the draws falls on each end of a range: ends are hard to predict, and good to measure. */
static const double END_SHARE = 0.03;

static bool is_allowed(const Model *model, const Query *query, size_t row, const Limits *limits)
{
    const Domain *domain = model_domain(model);
    if (model_response(model, 0)->is_bsfc && domain->load_input != NO_INPUT &&
        query->x[domain->load_input][row] < 0)
        return false;
    return !limits || limits_admit(limits, domain, query, row);
}

/* Adds as many of the listed rows as there is room for, drawn at random. */
static void add_some(QueryBuffer *places, const Domain *domain, const Query *query, size_t *rows,
                     size_t count)
{
    Random random = random_stream(0, 0);
    if (count > places->capacity)
        random_shuffle(&random, rows, count);
    for (size_t i = 0; i < count && i < places->capacity; i++)
        query_buffer_append(places, domain, query, rows[i]);
}

bool places_of_query(QueryBuffer *places, const Model *model, const Query *query, const Limits *limits,
                     size_t max, Arena *arena, Fault *fault)
{
    const Domain *domain = model_domain(model);
    *places = query_buffer_new(domain, query->speed_rpm ? INPUT_OTHER : query->load_form, max, arena);
    size_t *rows = ARENA_UNSET(arena, size_t, query->rows), count = 0;
    if (arena->failed)
        return fault_no_memory(fault);
    for (size_t row = 0; row < query->rows; row++)
        if (is_allowed(model, query, row, limits))
            rows[count++] = row;
    add_some(places, domain, query, rows, count);
    return true;
}

bool places_measured(QueryBuffer *places, const Wish *wish, size_t max, Arena *arena, Fault *fault)
{
    const Domain *domain = model_domain(wish->model);
    const Measurements *data = wish->data;
    *places = query_buffer_new(domain, INPUT_OTHER, max, arena);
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
    add_some(places, domain, &all, rows, count);
    return true;
}

typedef struct {
    const Wish *wish;
    const Domain *domain;
    const QueryBuffer *measured;
    Limit box[MAX_INPUTS];
    bool to_full_load;
    Random random;
    QueryBuffer batch;
} Drawing;

/* Lets the box of a map with a full-load curve reach the curve's top. */
static void reach_full_load(Drawing *drawing)
{
    const Domain *domain = drawing->domain;
    const Curve *curve = &domain->engine.full_load;
    InputKind form = drawing->batch.query.load_form;
    drawing->to_full_load = curve->count > 0 && domain->inputs == 2 && domain->speed_input != NO_INPUT &&
                            domain->load_input != NO_INPUT;
    for (size_t i = 0; drawing->to_full_load && i < curve->count; i++) {
        double top = engine_convert_load(&domain->engine, curve->speed_rpm[i], curve->torque_nm[i],
                                         INPUT_TORQUE, form);
        Limit *load = &drawing->box[domain->load_input];
        load->max = fmax(load->max, fmin(top, drawing->wish->limits.of[form].max));
    }
}

static double confine(Limit limit, double value)
{
    return fmin(fmax(value, limit.min), limit.max);
}

static void draw_from_box(Drawing *drawing, size_t row)
{
    for (size_t input = 0; input < drawing->domain->inputs; input++) {
        Limit box = drawing->box[input];
        double range = box.max - box.min, value = box.min;
        if (range > 0) {
            double digits = -floor(log10(range / MIN_STEPS)), power = pow(10, fabs(digits));
            value += range * ((1 + 2 * END_SHARE) * random_uniform(&drawing->random) - END_SHARE);
            value = digits > 0 ? round(value * power) / power : round(value / power) * power;
        }
        drawing->batch.column[input][row] = confine(box, value);
    }
}

/* The region is convex, so this finds it however thin it is. */
static void draw_between_measured(Drawing *drawing, size_t row)
{
    const Domain *domain = drawing->domain;
    const Query *measured = &drawing->measured->query;
    size_t from = random_below(&drawing->random, measured->rows),
           to = random_below(&drawing->random, measured->rows);
    double share = random_uniform(&drawing->random), x[MAX_INPUTS];
    Query between = {.rows = 1};
    for (size_t input = 0; input < domain->inputs; input++) {
        x[input] = measured->x[input][from] + share * (measured->x[input][to] - measured->x[input][from]);
        between.x[input] = &x[input];
    }
    for (size_t input = 0; input < domain->inputs; input++)
        drawing->batch.column[input][row] =
            confine(drawing->box[input], (int)input == domain->load_input
                                             ? query_load(domain, &between, 0, drawing->batch.query.load_form)
                                             : x[input]);
}

static bool fill(QueryBuffer *places, Drawing *drawing, void (*draw)(Drawing *, size_t), Fault *fault)
{
    const Domain *domain = drawing->domain;
    const Query *batch = &drawing->batch.query;
    for (size_t batches = 0; batches < MAX_BATCHES && places->query.rows < places->capacity; batches++) {
        for (size_t row = 0; row < DRAWN_AT_ONCE; row++)
            draw(drawing, row);
        double inside[DRAWN_AT_ONCE], reachable[DRAWN_AT_ONCE];
        const Predictions out = {.inside = inside, .reachable = reachable};
        if (!model_predict(drawing->wish->model, batch, &out, &(Context){0}, fault))
            return false;
        for (size_t row = 0; row < DRAWN_AT_ONCE && places->query.rows < places->capacity; row++)
            if ((inside[row] != 0 || drawing->to_full_load) && reachable[row] != 0 &&
                is_allowed(drawing->wish->model, batch, row, &drawing->wish->limits))
                query_buffer_append(places, domain, batch, row);
    }
    return true;
}

bool places_in_region(QueryBuffer *places, const Wish *wish, const QueryBuffer *measured, size_t max,
                      Arena *arena, Fault *fault)
{
    const Domain *domain = model_domain(wish->model);
    Box box = limits_box(&wish->limits, domain);
    *places = query_buffer_new(domain, box.load_form, max, arena);
    Drawing drawing = {wish, domain, measured, .random = random_stream(0, 1),
                       .batch = query_buffer_new(domain, box.load_form, DRAWN_AT_ONCE, arena)};
    if (arena->failed)
        return fault_no_memory(fault);
    drawing.batch.query.rows = DRAWN_AT_ONCE;
    for (size_t input = 0; input < domain->inputs; input++)
        drawing.box[input] = box.range[input];
    reach_full_load(&drawing);
    if (model_response(wish->model, 0)->is_bsfc && domain->load_input != NO_INPUT)
        drawing.box[domain->load_input].min = fmax(drawing.box[domain->load_input].min, 0);
    for (size_t input = 0; input < domain->inputs; input++)
        if (!(drawing.box[input].min <= drawing.box[input].max))
            return true;
    if (domain->speed_input != NO_INPUT) /* a fixed speed may lie anywhere */
        drawing.to_full_load &= domain->min[domain->speed_input] <= drawing.box[domain->speed_input].min &&
                                drawing.box[domain->speed_input].min <= domain->max[domain->speed_input];
    return fill(places, &drawing, draw_from_box, fault) &&
           (places->query.rows >= max / SCARCE || measured->query.rows == 0 ||
            fill(places, &drawing, draw_between_measured, fault));
}
