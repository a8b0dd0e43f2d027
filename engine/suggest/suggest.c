/* Picks one point after another, each as if those before it had been measured, so a batch does not bunch. */
#include "engine/suggest/suggest.h"

#include "base/random.h"
#include "engine/suggest/uncertainty.h"

#include <cblas.h>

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
static void add_some(QueryBuffer *points, const Domain *domain, const Query *query, size_t *rows,
                     size_t count)
{
    Random random = random_stream(0, 0);
    if (count > points->capacity)
        random_shuffle(&random, rows, count);
    for (size_t i = 0; i < count && i < points->capacity; i++)
        query_buffer_append(points, domain, query, rows[i]);
}

/* At most `max` rows of a query that are not under motoring and meet the limits, if there are any. */
static bool candidates_of_query(QueryBuffer *points, const Model *model, const Query *query,
                                const Limits *limits, size_t max, Arena *arena, Fault *fault)
{
    const Domain *domain = model_domain(model);
    *points = query_buffer_new(domain, query->speed_rpm ? INPUT_OTHER : query->load_form, max, arena);
    size_t *rows = ARENA_UNSET(arena, size_t, query->rows), count = 0;
    if (arena->failed)
        return fault_no_memory(fault);
    for (size_t row = 0; row < query->rows; row++)
        if (is_allowed(model, query, row, limits))
            rows[count++] = row;
    add_some(points, domain, query, rows, count);
    return true;
}

typedef struct {
    const SuggestRequest *asked;
    const Domain *domain;
    const Query *measured;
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
        load->max = fmax(load->max, fmin(top, drawing->asked->limits.of[form].max));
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
    const Query *measured = drawing->measured;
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

static bool fill(QueryBuffer *points, Drawing *drawing, void (*draw)(Drawing *, size_t), Fault *fault)
{
    const Domain *domain = drawing->domain;
    const Query *batch = &drawing->batch.query;
    for (size_t batches = 0; batches < MAX_BATCHES && points->query.rows < points->capacity; batches++) {
        for (size_t row = 0; row < DRAWN_AT_ONCE; row++)
            draw(drawing, row);
        double inside[DRAWN_AT_ONCE], reachable[DRAWN_AT_ONCE];
        const Predictions out = {.inside = inside, .reachable = reachable};
        if (!model_predict(drawing->asked->model, batch, &out, &(Context){0}, fault))
            return false;
        for (size_t row = 0; row < DRAWN_AT_ONCE && points->query.rows < points->capacity; row++)
            if ((inside[row] != 0 || drawing->to_full_load) && reachable[row] != 0 &&
                is_allowed(drawing->asked->model, batch, row, &drawing->asked->limits))
                query_buffer_append(points, domain, batch, row);
    }
    return true;
}

/* At most `max` points all over the measured region, within the limits. A map's reaches up to its full-load
 * curve. */
static bool candidates_in_region(QueryBuffer *points, const SuggestRequest *asked, size_t max, Arena *arena,
                                 Fault *fault)
{
    const Domain *domain = model_domain(asked->model);
    Box box = limits_box(&asked->limits, domain);
    *points = query_buffer_new(domain, box.load_form, max, arena);
    Drawing drawing = {asked, domain, &model_training_points(asked->model, 0)->at,
                       .random = random_stream(0, 1),
                       .batch = query_buffer_new(domain, box.load_form, DRAWN_AT_ONCE, arena)};
    if (arena->failed)
        return fault_no_memory(fault);
    drawing.batch.query.rows = DRAWN_AT_ONCE;
    for (size_t input = 0; input < domain->inputs; input++)
        drawing.box[input] = box.range[input];
    reach_full_load(&drawing);
    if (model_response(asked->model, 0)->is_bsfc && domain->load_input != NO_INPUT)
        drawing.box[domain->load_input].min = fmax(drawing.box[domain->load_input].min, 0);
    for (size_t input = 0; input < domain->inputs; input++)
        if (!(drawing.box[input].min <= drawing.box[input].max))
            return true;
    if (domain->speed_input != NO_INPUT) /* a fixed speed may lie anywhere */
        drawing.to_full_load &= domain->min[domain->speed_input] <= drawing.box[domain->speed_input].min &&
                                drawing.box[domain->speed_input].min <= domain->max[domain->speed_input];
    return fill(points, &drawing, draw_from_box, fault) &&
           (points->query.rows >= max / SCARCE || fill(points, &drawing, draw_between_measured, fault));
}

enum { MAX_CANDIDATES = 2000, REGION_PLACES = 800, MAX_FOCUSED = 500 };

/* Where candidates are given, accuracy matters at each of them, and over the whole region as much as at so
 * many of them. */
static const double REGION_WEIGHT = 10;

/* The places that can be measured come first, then those where only accuracy matters. */
typedef struct {
    QueryBuffer offered, all;
    double *weight; /* [place] of all */
} Candidates;

static void add_weighted(Candidates *candidates, const Domain *domain, const QueryBuffer *points,
                         double weight)
{
    for (size_t row = 0; row < points->query.rows; row++) {
        candidates->weight[candidates->all.query.rows] = weight;
        query_buffer_append(&candidates->all, domain, &points->query, row);
    }
}

/* Without candidates, the focus is offered too: among many inputs, no draw would come near it. */
static bool offer_focus(Candidates *candidates, const SuggestRequest *asked, const QueryBuffer *focus,
                        Arena *arena, Fault *fault)
{
    const Domain *domain = model_domain(asked->model);
    QueryBuffer allowed;
    if (!candidates_of_query(&allowed, asked->model, &focus->query, &asked->limits, MAX_FOCUSED, arena,
                             fault))
        return false;
    double inside[MAX_FOCUSED], reachable[MAX_FOCUSED];
    const Predictions out = {.inside = inside, .reachable = reachable};
    if (!model_predict(asked->model, &allowed.query, &out, &(Context){0}, fault))
        return false;
    for (size_t row = 0; row < allowed.query.rows; row++)
        if (inside[row] != 0 && reachable[row] != 0)
            query_buffer_append(&candidates->offered, domain, &allowed.query, row);
    return true;
}

static bool find_offers(Candidates *candidates, const SuggestRequest *asked, const QueryBuffer *region,
                        const QueryBuffer *focus, Arena *arena, Fault *fault)
{
    const Domain *domain = model_domain(asked->model);
    if (asked->candidates.rows > 0)
        return candidates_of_query(&candidates->offered, asked->model, &asked->candidates, &asked->limits,
                                   MAX_CANDIDATES, arena, fault) &&
               (candidates->offered.query.rows > 0 ||
                fault_in_member(
                    fault, "/candidates",
                    "No candidate is left: each is under motoring, or outside \"bounds\" or \"fixed\"."));
    candidates->offered =
        query_buffer_new(domain, region->query.load_form, REGION_PLACES + MAX_FOCUSED, arena);
    if (arena->failed)
        return fault_no_memory(fault);
    for (size_t row = 0; row < region->query.rows; row++)
        query_buffer_append(&candidates->offered, domain, &region->query, row);
    return offer_focus(candidates, asked, focus, arena, fault) &&
           (candidates->offered.query.rows > 0 ||
            fault_set(fault, FAULT_UNUSABLE,
                      "No point of the operating region meets \"bounds\" and \"fixed\". Widen them, or give "
                      "\"candidates\" to go beyond the measured region."));
}

static bool lay_out(Candidates *candidates, const SuggestRequest *asked, Arena *arena, Fault *fault)
{
    const Domain *domain = model_domain(asked->model);
    QueryBuffer region, focus;
    if (!candidates_in_region(&region, asked, REGION_PLACES, arena, fault) ||
        !candidates_of_query(&focus, asked->model, &asked->focus, NULL, MAX_FOCUSED, arena, fault))
        return false;
    bool focused = asked->focus.rows > 0;
    if (!find_offers(candidates, asked, &region, &focus, arena, fault))
        return false;

    size_t max = candidates->offered.query.rows + REGION_PLACES + MAX_FOCUSED;
    candidates->all = query_buffer_new(domain, INPUT_OTHER, max, arena);
    candidates->weight = ARENA_UNSET(arena, double, max);
    if (arena->failed)
        return fault_no_memory(fault);
    add_weighted(candidates, domain, &candidates->offered, focused ? 0 : 1);
    if (focused)
        add_weighted(candidates, domain, &focus, 1);
    else if (asked->candidates.rows > 0)
        add_weighted(candidates, domain, &region, REGION_WEIGHT / REGION_PLACES);
    return true;
}

static bool same_place(const QueryBuffer *points, size_t inputs, size_t a, size_t b)
{
    for (size_t input = 0; input < inputs; input++)
        if (points->column[input][a] != points->column[input][b])
            return false;
    return true;
}

typedef struct {
    size_t point;
    double gain_pct;
} Pick;

/* The best of the places that are not taken. Its place is SIZE_MAX if there is none. */
static Pick pick_best(const Uncertainty *uncertainty, const bool *taken, size_t offered, double at_first)
{
    size_t best = SIZE_MAX;
    double min = INFINITY;
    for (size_t point = 0; point < offered; point++) {
        double after = taken[point] ? INFINITY : uncertainty_after(uncertainty, point);
        if (after < min) {
            min = after;
            best = point;
        }
    }
    return (Pick){best, at_first > 0 ? fmax(100 * (uncertainty_total(uncertainty) - min) / at_first, 0) : 0};
}

/* Keeps the picks in order of gain: a later one can profit from those before it. */
static void insert_pick(Pick *picks, size_t count, Pick pick)
{
    for (; count > 0 && picks[count - 1].gain_pct < pick.gain_pct; count--)
        picks[count] = picks[count - 1];
    picks[count] = pick;
}

bool suggest_measurements(const SuggestRequest *asked, Suggestions *suggestions, const Context *context,
                          Arena *arena, Fault *fault)
{
    SCRATCH(scratch);
    const Domain *domain = model_domain(asked->model);
    Candidates candidates;
    if (!lay_out(&candidates, asked, &scratch, fault))
        return false;
    Uncertainty uncertainty;
    size_t offered = candidates.offered.query.rows, count = 0;
    bool *taken = ARENA_NEW(&scratch, bool, offered), *near = ARENA_NEW(&scratch, bool, offered);
    QueryBuffer chosen = query_buffer_new(domain, candidates.offered.query.load_form, asked->count, arena);
    suggestions->gain_pct = ARENA_UNSET(arena, double, asked->count);
    if (arena->failed || scratch.failed)
        return fault_no_memory(fault);
    if (!uncertainty_init(&uncertainty, asked->model, &candidates.all.query, candidates.weight, &scratch,
                          fault))
        return false;

    Pick picks[MAX_SUGGESTIONS];
    double at_first = uncertainty_total(&uncertainty);
    if (asked->focus.rows > 0 && cblas_dasum(uncertainty.count, uncertainty.weight, 1) == 0)
        return fault_in_member(fault, "/focus", "No point of \"focus\" has a BSFC. Give some with load.");
    while (count < asked->count && context_proceed(context, fault)) {
        /* Where noise outweighs the variance, the best pick can be all but a repeat. Those come last. */
        Pick pick = pick_best(&uncertainty, near, offered, at_first);
        if (pick.point == SIZE_MAX)
            pick = pick_best(&uncertainty, taken, offered, at_first);
        if (pick.point == SIZE_MAX)
            break;
        insert_pick(picks, count++, pick);
        for (size_t point = 0; point < offered; point++) {
            taken[point] |= same_place(&candidates.offered, domain->inputs, point, pick.point);
            near[point] |= taken[point] || uncertainty_is_shared(&uncertainty, pick.point, point);
        }
        uncertainty_measure(&uncertainty, pick.point);
    }
    for (size_t i = 0; i < count; i++) {
        query_buffer_append(&chosen, domain, &candidates.offered.query, picks[i].point);
        suggestions->gain_pct[i] = picks[i].gain_pct;
    }
    suggestions->points = chosen.query;
    return fault->kind == FAULT_NONE;
}
