/* From a query to the method's points, and from its answers to predictions that obey the physics. */
#include "engine/model/internal.h"
#include "engine/model/tour.h"

#include <float.h>

enum { ROWS_WORTH_A_TOUR = 256 };

/* A method is asked no further from its samples than this many times their range. */
static const double REACH = 10;
/* How far off the fuel at idle may be, as a share of it. */
static const double IDLE_DOUBT = 0.3;
static const double SECONDS_PER_ROW = 1e-6, SECONDS_PER_EDGE = 1e-9, ROUNDING = 1e-9;

static InputKind own_form(const Model *model)
{
    return model->domain.input[model->domain.load_input].kind;
}

/* The least load at which a method that models BSFC is asked, in the model's own form. */
static double lightest_asked(const Model *model, double speed_rpm)
{
    const Domain *domain = &model->domain;
    double load = engine_convert_load(&domain->engine, speed_rpm, model->lightest, domain_linear_form(domain),
                                      own_form(model));
    return load < model->lightest_own ? load : model->lightest_own;
}

static double asked_at(const Model *model, const MethodAxis *axis, const Query *query, size_t row, bool bare)
{
    const Domain *domain = &model->domain;
    double min = axis->min - REACH * axis->span, max = axis->min + (1 + REACH) * axis->span;
    if ((int)axis->input != domain->load_input)
        return clamp(query->x[axis->input][row], min, max);
    if (model->is_fuel)
        return clamp(query_load(domain, query, row, domain_linear_form(domain)), 0, max);
    if (model->response.is_bsfc && !bare)
        min = fmax(min, lightest_asked(model, query_speed_rpm(domain, query, row)));
    return clamp(query_load(domain, query, row, own_form(model)), min, max);
}

Points model_empty_points(const Model *model, size_t rows)
{
    Points points = {
        .rows = rows, .inputs = model->axis_count, .speed_input = NO_INPUT, .load_input = NO_INPUT};
    for (size_t a = 0; a < model->axis_count; a++) {
        if ((int)model->axes[a].input == model->domain.speed_input)
            points.speed_input = (int)a;
        if ((int)model->axes[a].input == model->domain.load_input)
            points.load_input = (int)a;
    }
    return points;
}

/* At `rows` places of the tour, or of the query if that is NULL. `room` holds 2 × axes × rows numbers. */
static Points points_at(const Model *model, const Query *query, const size_t *tour, size_t first, size_t rows,
                        bool bare, double *room)
{
    Points points = model_empty_points(model, rows);
    for (size_t a = 0; a < model->axis_count; a++) {
        const MethodAxis *axis = &model->axes[a];
        double *x = room + 2 * a * rows, *unit = x + rows;
        for (size_t i = 0; i < rows; i++) {
            x[i] = asked_at(model, axis, query, tour ? tour[first + i] : first + i, bare);
            unit[i] = (x[i] - axis->min) / axis->span;
        }
        points.x[a] = x;
        points.unit[a] = unit;
    }
    return points;
}

bool model_points(const Model *model, const Query *query, Arena *arena, Points *points)
{
    double *room = ARENA_UNSET(arena, double, 2 * model->axis_count * query->rows);
    if (room)
        *points = points_at(model, query, NULL, 0, query->rows, false, room);
    return room != NULL;
}

typedef struct {
    double value, margin; /* NaN without load */
    double fuel;          /* as in Measured */
} Estimate;

static Estimate from_fuel(const Model *model, const Query *query, size_t row, double load, double fuel,
                          double margin)
{
    if (load <= 0)
        return (Estimate){NAN, NAN, fuel};
    const MethodAxis *axis = model->axes;
    while ((int)axis->input != model->domain.load_input)
        axis++;
    double asked = asked_at(model, axis, query, row, false);
    return (Estimate){fuel / asked, margin / asked, fuel};
}

/* Below the lightest measured load, fuel runs along a straight line to its value at idle. */
static Estimate from_bsfc(const Model *model, const Query *query, size_t row, double load, double bsfc,
                          double margin, bool bare)
{
    const Domain *domain = &model->domain;
    double speed = query_speed_rpm(domain, query, row), idle = unloaded_idle_fuel(&model->unloaded, speed);
    if (load <= 0)
        return (Estimate){NAN, NAN, idle};
    double share = query_load(domain, query, row, own_form(model)) / lightest_asked(model, speed);
    if (!(share < 1) || bare)
        return (Estimate){bsfc, margin, idle};
    double rise = idle * (1 - share) / load;
    return (Estimate){fmax(bsfc, model->floor) + rise, margin + IDLE_DOUBT * rise, idle};
}

/* Where the load is no input: the torque that was given, or the one measured; else NaN. */
static double torque_beside(const Domain *domain, const Query *query, size_t row)
{
    bool given = query->torque_nm && !isnan(query->torque_nm[row]);
    return given ? query->torque_nm[row] : set_point(domain->min_torque_nm, domain->max_torque_nm);
}

static void put(double *column, size_t row, double value)
{
    if (column)
        column[row] = isnan(value) ? NAN : clamp(value, -DBL_MAX, DBL_MAX);
}

void model_interpret(const Model *model, const Query *query, size_t row, double mean, double margin,
                     const Predictions *out)
{
    const Domain *domain = &model->domain;
    InputKind linear = domain_linear_form(domain);
    double speed = query_speed_rpm(domain, query, row), load = query_load(domain, query, row, linear);
    double floor = out->bare ? -INFINITY : model->floor, fuel_g_h = NAN;
    Estimate estimate = {isfinite(mean) ? mean : model->typical, margin, NAN};
    if (follows_fuel(model))
        estimate = model->is_fuel ? from_fuel(model, query, row, load, estimate.value, margin)
                                  : from_bsfc(model, query, row, load, estimate.value, margin, out->bare);
    double value = estimate.value < floor ? floor : estimate.value;
    if (follows_fuel(model) && speed == 0) {
        value = NAN;
        fuel_g_h = 0;
    } else if (follows_fuel(model) && out->fuel_g_h) {
        double share = load < 0 ? unloaded_share(&model->unloaded, speed, load) : 1;
        double fuel = load > 0 && isfinite(value) ? value * load : share * fmax(estimate.fuel, 0);
        fuel_g_h = engine_convert_load(&domain->engine, speed, fuel, linear, INPUT_POWER);
    } else if (model->response.is_bsfc && domain->load_input == NO_INPUT) {
        double power = power_kw(speed, torque_beside(domain, query, row));
        fuel_g_h = power > 0 ? value * power : NAN;
    }
    double low = value - estimate.margin;
    put(out->value, row, value);
    put(out->low, row, low < floor ? floor : low);
    put(out->high, row, value + estimate.margin);
    put(out->fuel_g_h, row, fuel_g_h);
}

/* False if any of them is unknown. */
static bool strays(double value, double min, double max)
{
    return value < min - SET_POINT_SCATTER * fabs(min) || value > max + SET_POINT_SCATTER * fabs(max);
}

static double excess_at(const Model *model, const Query *query, size_t row, bool summed)
{
    const Domain *domain = &model->domain;
    double speed = query_speed_rpm(domain, query, row), point[MAX_INPUTS];
    bool astray =
        (domain->speed_input == NO_INPUT && strays(speed, domain->min_speed_rpm, domain->max_speed_rpm)) ||
        strays(torque_beside(domain, query, row), domain->min_torque_nm, domain->max_torque_nm);
    for (size_t input = 0; input < domain->inputs; input++)
        point[input] = (int)input == domain->load_input
                           ? query_load(domain, query, row, domain_linear_form(domain))
                           : query->x[input][row];
    return astray + region_excess(&model->region, domain, point, summed);
}

static double reachability(const Domain *domain, const Query *query, size_t row)
{
    const Curve *curve = &domain->engine.full_load;
    if (curve->count == 0)
        return NAN;
    double speed = query_speed_rpm(domain, query, row), torque = query_load(domain, query, row, INPUT_TORQUE);
    if (isnan(speed) || isnan(torque))
        return NAN;
    double top_speed = fmax(curve->speed_rpm[curve->count - 1], domain->max_speed_rpm);
    return speed <= top_speed * (1 + SET_POINT_SCATTER) &&
           torque <= curve_torque_nm(curve, speed) * (1 + ROUNDING);
}

typedef struct {
    const Model *model;
    const Query *query;
    const Predictions *out;
    const size_t *tour; /* the order in which the method sees the rows, or NULL */
} Batch;

static bool asks_method(const Predictions *out)
{
    return out->value || out->low || out->high || out->fuel_g_h;
}

static bool predict_block(void *argument, size_t block, Fault *fault)
{
    const Batch *batch = argument;
    const Model *model = batch->model;
    const Query *query = batch->query;
    const Predictions *out = batch->out;
    size_t first = block * PREDICT_BLOCK;
    size_t rows = query->rows - first < PREDICT_BLOCK ? query->rows - first : PREDICT_BLOCK;
    for (size_t row = first; out->inside && row < first + rows; row++)
        out->inside[row] = excess_at(model, query, row, false) == 0;
    for (size_t row = first; out->beyond && row < first + rows; row++)
        out->beyond[row] = excess_at(model, query, row, true);
    for (size_t row = first; out->reachable && row < first + rows; row++)
        out->reachable[row] = reachability(&model->domain, query, row);
    if (!asks_method(out))
        return true;

    SCRATCH(scratch);
    double *mean = ARENA_UNSET(&scratch, double, (2 + 2 * model->axis_count) * rows);
    if (!mean)
        return fault_no_memory(fault);
    const Method *method = model->method;
    double *margin = method->has_margin && (out->low || out->high) ? mean + rows : NULL;
    Points points = points_at(model, query, batch->tour, first, rows, out->bare, mean + 2 * rows);
    if (!method->predict(model->state, &points, mean, margin, &scratch))
        return fault_no_memory(fault);
    for (size_t i = 0; i < rows; i++)
        model_interpret(model, query, batch->tour ? batch->tour[first + i] : first + i, mean[i],
                        margin ? margin[i] : NAN, out);
    return true;
}

bool model_predict(const Model *model, const Query *query, const Predictions *out, const Context *context,
                   Fault *fault)
{
    SCRATCH(scratch);
    Batch batch = {model, query, out, NULL};
    if (model->method->likes_neighbours && query->rows >= ROWS_WORTH_A_TOUR && asks_method(out))
        batch.tour = tour_of(&model->domain, query, &scratch);
    return parallel_for(context, (query->rows + PREDICT_BLOCK - 1) / PREDICT_BLOCK, predict_block, &batch,
                        fault);
}

bool model_predict_rows(const Model *model, const Measurements *data, const RowSet *rows,
                        const Predictions *out, const Context *context, Fault *fault)
{
    SCRATCH(scratch);
    int load = model->domain.load_input;
    Query query = {.rows = rows ? rows->count : data->rows,
                   .load_form = load == NO_INPUT ? INPUT_OTHER : data->input[load].kind,
                   .speed_rpm = rows_gather(data->speed_rpm, rows, &scratch)};
    for (size_t input = 0; input < data->inputs; input++)
        query.x[input] = rows_gather(data->x[input], rows, &scratch);
    return scratch.failed ? fault_no_memory(fault) : model_predict(model, &query, out, context, fault);
}

double model_predict_seconds(const Model *model, bool intervals)
{
    const Method *method = model->method;
    double seconds = SECONDS_PER_ROW;
    if (method->predict_seconds)
        seconds = method->predict_seconds(model->state, intervals && method->has_margin);
    return seconds + SECONDS_PER_EDGE * (double)model->region.edge_count;
}
