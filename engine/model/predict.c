/* From a query to the method's points, and from its answers to predictions that obey the physics.
 * Stored models are answered by these rules, so what a rule assumes of engines belongs in EdgePriors. */
#include "engine/binding.h"
#include "engine/features.h"
#include "engine/model/predictor.h"
#include "estimators/locality.h"

#include <assert.h>
#include <float.h>

enum { ROWS_WORTH_ORDERING = PREDICT_BLOCK };

static const double SECONDS_PER_ROW = 1e-6, SECONDS_PER_EDGE = 1e-9;
/* Relative: what converting a load can be off by, and a load that stands for the limit at zero. */
static const double ROUNDING = 1e-9, VANISHING_LOAD = 1e-6;

/* The least load at which a method is asked that models fuel in its given form, in the model's own form. */
static double lightest_asked(const Predictor *predictor, double speed_rpm)
{
    const Domain *domain = predictor->domain;
    double load = engine_convert_load(&domain->engine, speed_rpm, predictor->lightest,
                                      domain_linear_form(domain), domain_load_form(domain));
    return load < predictor->lightest_own ? load : predictor->lightest_own;
}

static double asked_at(const Predictor *predictor, const MethodAxis *axis, const Query *query, size_t row,
                       bool bare)
{
    const Domain *domain = predictor->domain;
    double reach = predictor->edge.reach;
    double min = axis->min - reach * axis->span, max = axis->min + (1 + reach) * axis->span;
    if ((int)axis->input != domain->load_input)
        return clamp(query->x[axis->input][row], min, max);
    if (predictor->is_fuel)
        return clamp(query_load(domain, query, row, domain_linear_form(domain)), 0, max);
    if (follows_fuel(predictor) && !bare)
        min = fmax(min, lightest_asked(predictor, query_speed_rpm(domain, query, row)));
    return clamp(query_load(domain, query, row, domain_load_form(domain)), min, max);
}

int predictor_fuel_axis(const Predictor *predictor, int input)
{
    for (size_t a = 0; predictor->is_fuel && a < predictor->axis_count; a++)
        if ((int)predictor->axes[a].input == input)
            return (int)a;
    return NO_INPUT;
}

/* For a method without intervals. Its error in fuel is far larger at light load than on average. */
static double validated_deviation(const Predictor *predictor, const Query *query, size_t row, double value)
{
    const Metrics *metrics = &predictor->response.validation;
    const EdgePriors *edge = &predictor->edge;
    if (!follows_fuel(predictor))
        return isnan(metrics->rmse) ? edge->unvalidated_error * fabs(value) : metrics->rmse;
    double load = query_load(predictor->domain, query, row, query->load_form);
    double share = load / predictor->domain->max_load[query->load_form];
    return value * (isnan(metrics->mape_pct) ? edge->unvalidated_error : metrics->mape_pct / 100) *
           fmax(1, edge->rough_below / share);
}

bool former_predict(const Former *former, const Domain *domain, const Query *points, double *value,
                    double *high)
{
    SCRATCH(scratch);
    const Domain *old = &former->model->domain;
    Query query = {.rows = points->rows, .load_form = former->load_form};
    for (size_t input = 0; input < old->inputs; input++)
        query.x[input] = points->x[former->input[input]];
    double *load = ARENA_UNSET(&scratch, double, points->rows);
    for (size_t row = 0; load && old->load_input != NO_INPUT && row < points->rows; row++)
        load[row] = former->load_factor * query_load(domain, points, row, former->load_form);
    if (old->load_input != NO_INPUT)
        query.x[old->load_input] = load;
    Predictions out = {.value = value, .high = high};
    while (former->model->predictor[out.response] != former->source)
        out.response++;
    if (!load || !model_predict(former->model, &query, &out, &(Context){0}, &(Fault){0}))
        return false;
    for (size_t row = 0; row < points->rows; row++) {
        if (high && isnan(high[row]))
            high[row] = value[row] + NORMAL_95 * validated_deviation(former->source, &query, row, value[row]);
        if (high)
            high[row] *= former->value_factor;
        value[row] *= former->value_factor;
    }
    return true;
}

static double transformed(const Predictor *predictor, double value)
{
    if (predictor->response.transform == TRANSFORM_NONE)
        return value;
    return fmax(log(value + predictor->log_offset), predictor->typical - predictor->edge.reach);
}

/* What turns a value into the method's y, before any transform. */
static double y_per_value(const Predictor *predictor, const Query *query, size_t row)
{
    const Domain *domain = predictor->domain;
    if (!predictor->is_fuel)
        return 1;
    return predictor->response.is_bsfc ? query_load(domain, query, row, domain_linear_form(domain))
                                       : 1 / fuel_amount_scale(predictor->response.amount, domain,
                                                               query_speed_rpm(domain, query, row));
}

bool predictor_add_covariates(const Predictor *predictor, Points *points, Arena *arena)
{
    const Domain *domain = predictor->domain;
    size_t rows = points->rows;
    int load = predictor_fuel_axis(predictor, domain->load_input);
    Query query = {.rows = rows, .load_form = load == NO_INPUT ? INPUT_OTHER : domain_linear_form(domain)};
    double *y = ARENA_UNSET(arena, double, rows), *deviation = ARENA_UNSET(arena, double, rows);
    double *x = ARENA_UNSET(arena, double, rows * domain->inputs);
    if (arena->failed)
        return false;
    for (size_t input = 0, a = 0; input < domain->inputs; input++) {
        bool varies = a < predictor->axis_count && predictor->axes[a].input == input;
        /* BSFC has no value without load, but its product with the load has a limit there. */
        double min = varies && (int)a == load ? VANISHING_LOAD * predictor->axes[a].span : -INFINITY;
        for (size_t row = 0; row < rows; row++)
            x[input * rows + row] =
                varies ? fmax(points->x[a][row], min) : (domain->min[input] + domain->max[input]) / 2;
        query.x[input] = x + input * rows;
        a += varies;
    }
    if (!former_predict(&predictor->former, domain, &query, y, deviation))
        return false;
    for (size_t row = 0; row < rows; row++) {
        double factor = y_per_value(predictor, &query, row);
        y[row] = transformed(predictor, factor * y[row]);
        deviation[row] = (transformed(predictor, factor * deviation[row]) - y[row]) / NORMAL_95;
        if (load != NO_INPUT && points->x[load][row] < 0) {
            double share = no_load_share(&predictor->no_load, query_speed_rpm(domain, &query, row),
                                         points->x[load][row]);
            deviation[row] += predictor->edge.idle_uncertainty * (1 - share) * y[row];
            y[row] *= share;
        }
        if (!isfinite(y[row] + deviation[row])) /* as for an engine at rest */
            y[row] = deviation[row] = predictor->typical;
    }
    points->covariate[COVARIATE_FORMER] = y;
    points->covariate[COVARIATE_DEVIATION] = deviation;
    return true;
}

bool predictor_points(Points *points, const Predictor *predictor, const Query *query, const size_t *order,
                      size_t first, size_t rows, bool bare, Arena *arena)
{
    double *room = ARENA_UNSET(arena, double, 2 * predictor->axis_count * rows);
    if (!room)
        return false;
    *points = (Points){.rows = rows, .inputs = predictor->axis_count};
    for (size_t a = 0; a < predictor->axis_count; a++) {
        const MethodAxis *axis = &predictor->axes[a];
        double *x = room + 2 * a * rows, *unit = x + rows;
        for (size_t i = 0; i < rows; i++) {
            x[i] = asked_at(predictor, axis, query, order ? order[first + i] : first + i, bare);
            unit[i] = (x[i] - axis->min) / axis->span;
        }
        points->x[a] = x;
        points->unit[a] = unit;
    }
    return !arena->failed && (!predictor->former.model || predictor_add_covariates(predictor, points, arena));
}

typedef struct {
    double value, margin; /* NaN without load */
    double fuel;          /* as in Measured */
} Estimate;

static Estimate from_fuel(const Predictor *predictor, const Query *query, size_t row, double load,
                          double fuel, double margin)
{
    if (load <= 0)
        return (Estimate){NAN, NAN, fuel};
    const MethodAxis *axis = &predictor->axes[predictor_fuel_axis(predictor, predictor->domain->load_input)];
    double asked = asked_at(predictor, axis, query, row, false);
    return (Estimate){fuel / asked, margin / asked, fuel};
}

/* Below the lightest measured load, fuel runs along a straight line to its value at idle. This is how far
 * along that line a row is from idle, and 1 if it is not on it. */
static double share_of_lightest(const Predictor *predictor, const Query *query, size_t row, bool bare)
{
    const Domain *domain = predictor->domain;
    double share = fmax(query_load(domain, query, row, domain_load_form(domain)), 0) /
                   lightest_asked(predictor, query_speed_rpm(domain, query, row));
    return share < 1 && !bare ? share : 1;
}

static Estimate from_bsfc(const Predictor *predictor, const Query *query, size_t row, double load,
                          double bsfc, double margin, bool bare)
{
    const Domain *domain = predictor->domain;
    double speed = query_speed_rpm(domain, query, row), idle = no_load_idle_fuel(&predictor->no_load, speed);
    if (load <= 0)
        return (Estimate){NAN, NAN, idle};
    double share = share_of_lightest(predictor, query, row, bare);
    if (share == 1)
        return (Estimate){bsfc, margin, idle};
    double rise = idle * (1 - share) / load;
    return (Estimate){fmax(bsfc, predictor->floor) + rise, margin + predictor->edge.idle_uncertainty * rise,
                      idle};
}

/* Where the load is no input: the torque that was given, or the one measured; else NaN. */
static double torque_beside(const Domain *domain, const Query *query, size_t row)
{
    bool given = query->torque_nm && !isnan(query->torque_nm[row]);
    return given ? query->torque_nm[row] : set_point(domain->min_torque_nm, domain->max_torque_nm);
}

static double untransformed(const Predictor *predictor, double y)
{
    return predictor->response.transform == TRANSFORM_LOG ? exp(y) - predictor->log_offset : y;
}

/* NaN stays. */
static double at_least(double value, double floor)
{
    return value < floor ? floor : value;
}

static void put(double *column, size_t row, double value)
{
    if (column)
        column[row] = isnan(value) ? NAN : clamp(value, -DBL_MAX, DBL_MAX);
}

/* The efficiency that goes with the fuel's straight line to idle. Without load, no work is done. */
static double efficiency_at(const Predictor *predictor, const Query *query, size_t row, double y, int side,
                            bool bare)
{
    const Domain *domain = predictor->domain;
    double speed = query_speed_rpm(domain, query, row);
    double load = query_load(domain, query, row, domain_linear_form(domain));
    double efficiency = at_least(untransformed(predictor, y), 0);
    if (load <= 0 || speed == 0)
        return isnan(y) ? NAN : 0;
    if (!follows_fuel(predictor))
        return efficiency;
    double idle =
        no_load_idle_fuel(&predictor->no_load, speed) * (1 - side * predictor->edge.idle_uncertainty);
    return 1 / (1 / efficiency + idle * (1 - share_of_lightest(predictor, query, row, bare)) / load);
}

/* An amount of fuel from the method's y: its value if `side` is 0, else the lower (-1) or upper end (1) of
 * its interval. It obeys the same rules as the fuel flow that goes with a BSFC. */
static double amount_at(const Predictor *predictor, const Query *query, size_t row, double y, int side,
                        bool bare)
{
    if (predictor->response.amount == FUEL_AS_EFFICIENCY)
        return efficiency_at(predictor, query, row, y, side, bare);
    const Domain *domain = predictor->domain;
    const NoLoad *no_load = &predictor->no_load;
    double speed = query_speed_rpm(domain, query, row);
    double load = query_load(domain, query, row, domain_linear_form(domain));
    double scale = fuel_amount_scale(predictor->response.amount, domain, speed);
    double amount = predictor->is_fuel ? scale * y : untransformed(predictor, y);
    if (follows_fuel(predictor) && !predictor->is_fuel) {
        double share = share_of_lightest(predictor, query, row, bare);
        double idle =
            scale * no_load_idle_fuel(no_load, speed) * (1 + side * predictor->edge.idle_uncertainty);
        amount = share * amount + (1 - share) * idle;
    }
    if (load < 0)
        amount *= no_load_share(
            no_load, speed, load / (1 + side * no_load->is_estimate * predictor->edge.motoring_uncertainty));
    return at_least(amount * (speed != 0), bare ? -INFINITY : predictor->floor);
}

static void interpret_amount(const Predictor *predictor, const Query *query, size_t row, double mean,
                             double margin, const Predictions *out)
{
    if (predictor->response.transform == TRANSFORM_NONE && !out->bare)
        mean = fmax(mean, predictor->floor);
    put(out->value, row, amount_at(predictor, query, row, mean, 0, out->bare));
    if (out->low || out->high) {
        put(out->low, row, amount_at(predictor, query, row, mean - margin, -1, out->bare));
        put(out->high, row, amount_at(predictor, query, row, mean + margin, 1, out->bare));
    }
    put(out->fuel_g_h, row, NAN);
}

void predictor_interpret(const Predictor *predictor, const Query *query, size_t row, double mean,
                         double margin, const Predictions *out)
{
    mean = isfinite(mean) ? mean : predictor->typical;
    if (predictor->response.amount != FUEL_NONE) {
        interpret_amount(predictor, query, row, mean, margin, out);
        return;
    }
    const Domain *domain = predictor->domain;
    InputKind linear = domain_linear_form(domain);
    double speed = query_speed_rpm(domain, query, row), load = query_load(domain, query, row, linear);
    double floor = out->bare ? -INFINITY : predictor->floor, fuel_g_h = NAN;
    Estimate estimate = {mean, margin, NAN};
    if (follows_fuel(predictor))
        estimate = predictor->is_fuel
                       ? from_fuel(predictor, query, row, load, estimate.value, margin)
                       : from_bsfc(predictor, query, row, load, estimate.value, margin, out->bare);
    double value = at_least(untransformed(predictor, estimate.value), floor);
    if (follows_fuel(predictor) && speed == 0) {
        value = NAN;
        fuel_g_h = 0;
    } else if (follows_fuel(predictor) && out->fuel_g_h) {
        double share = load < 0 ? no_load_share(&predictor->no_load, speed, load) : 1;
        double fuel = load > 0 && isfinite(value) ? value * load : share * fmax(estimate.fuel, 0);
        fuel_g_h = engine_convert_load(&domain->engine, speed, fuel, linear, INPUT_POWER);
    } else if (predictor->response.is_bsfc && domain->load_input == NO_INPUT) {
        double power = power_kw(speed, torque_beside(domain, query, row));
        fuel_g_h = power > 0 ? value * power : NAN;
    }
    double centre = predictor->response.transform == TRANSFORM_NONE ? value : estimate.value;
    put(out->value, row, value);
    put(out->low, row, at_least(untransformed(predictor, centre - estimate.margin), floor));
    put(out->high, row, at_least(untransformed(predictor, centre + estimate.margin), floor));
    put(out->fuel_g_h, row, fuel_g_h);
}

static double excess_at(const Predictor *predictor, const Query *query, size_t row, bool summed)
{
    const Domain *domain = predictor->domain;
    double speed = query_speed_rpm(domain, query, row), torque = torque_beside(domain, query, row);
    double point[MAX_INPUTS];
    bool astray =
        (domain->speed_input == NO_INPUT &&
         limit_misses((Limit){speed, speed}, (Limit){domain->min_speed_rpm, domain->max_speed_rpm})) ||
        limit_misses((Limit){torque, torque}, (Limit){domain->min_torque_nm, domain->max_torque_nm});
    for (size_t input = 0; input < domain->inputs; input++)
        point[input] = query_input(domain, query, row, input, domain_linear_form(domain));
    return astray + region_excess(&predictor->region, domain, point, summed);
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
    const Predictor *predictor;
    const Query *query;
    const Predictions *out;
    const size_t *order; /* the order in which the method sees the rows, or NULL */
} PredictionBatch;

static bool asks_method(const Predictions *out)
{
    return out->value || out->low || out->high || out->fuel_g_h;
}

static bool predict_block(void *argument, size_t block, Fault *fault)
{
    const PredictionBatch *batch = argument;
    const Predictor *predictor = batch->predictor;
    const Query *query = batch->query;
    const Predictions *out = batch->out;
    size_t first = block * PREDICT_BLOCK;
    size_t rows = query->rows - first < PREDICT_BLOCK ? query->rows - first : PREDICT_BLOCK;
    for (size_t row = first; out->inside && row < first + rows; row++)
        out->inside[row] = excess_at(predictor, query, row, false) == 0;
    for (size_t row = first; out->beyond && row < first + rows; row++)
        out->beyond[row] = excess_at(predictor, query, row, true);
    for (size_t row = first; out->reachable && row < first + rows; row++)
        out->reachable[row] = reachability(predictor->domain, query, row);
    if (!asks_method(out))
        return true;

    SCRATCH(scratch);
    double mean[2 * PREDICT_BLOCK];
    const Method *method = predictor->method;
    double *margin = method->has_margin && (out->low || out->high) ? mean + rows : NULL;
    Points points;
    if (!predictor_points(&points, predictor, query, batch->order, first, rows, out->bare, &scratch) ||
        !method->predict(predictor->state, &points, mean, margin, &scratch))
        return fault_no_memory(fault);
    for (size_t i = 0; i < rows; i++) {
        size_t row = batch->order ? batch->order[first + i] : first + i;
        double whole = margin ? discrepancy_margin(&predictor->discrepancy, predictor->domain, query, row,
                                                   mean[i], margin[i])
                              : NAN;
        predictor_interpret(predictor, query, row, mean[i], whole, out);
    }
    return true;
}

bool model_predict(const Model *model, const Query *query, const Predictions *out, const Context *context,
                   Fault *fault)
{
    assert(out->response < model->responses);
    SCRATCH(scratch);
    const Domain *domain = &model->domain;
    PredictionBatch batch = {model->predictor[out->response], query, out, NULL};
    if (model_method(model)->likes_neighbours && query->rows >= ROWS_WORTH_ORDERING && asks_method(out)) {
        double range[MAX_INPUTS];
        for (size_t input = 0; input < domain->inputs; input++)
            range[input] = domain->max[input] - domain->min[input];
        batch.order = locality_order(query->x, range, domain->inputs, query->rows, &scratch);
    }
    return parallel_for(context, (query->rows + PREDICT_BLOCK - 1) / PREDICT_BLOCK, predict_block, &batch,
                        fault);
}

bool model_predict_rows(const Model *model, const Measurements *data, const RowSet *rows,
                        const Predictions *out, const Context *context, Fault *fault)
{
    SCRATCH(scratch);
    int load = model->domain.load_input;
    Query query = {.rows = rows_count(rows, data->rows),
                   .load_form = load == NO_INPUT ? INPUT_OTHER : data->input[load].kind,
                   .speed_rpm = rows_gather(data->speed_rpm, rows, &scratch)};
    for (size_t input = 0; input < data->inputs; input++)
        query.x[input] = rows_gather(data->x[input], rows, &scratch);
    return scratch.failed ? fault_no_memory(fault) : model_predict(model, &query, out, context, fault);
}

double model_predict_seconds(const Model *model, bool intervals)
{
    const Method *method = model_method(model);
    double seconds = 0;
    for (size_t i = 0; i < model->responses; i++) {
        const Predictor *predictor = model->predictor[i];
        seconds += SECONDS_PER_EDGE * (double)predictor->region.edge_count;
        seconds += method->predict_seconds
                       ? method->predict_seconds(predictor->state, intervals && method->has_margin)
                       : SECONDS_PER_ROW;
        seconds += predictor->former.model ? model_predict_seconds(predictor->former.model, true) : 0;
    }
    return seconds;
}
