#include "engine/model/measured.h"

#include "estimators/repeats.h"

#include <string.h>

/* Benches write "no load" as 0.01 Nm, or as the dynamometer's noise. Such a row's BSFC means nothing. */
static const double NO_LOAD_EFFICIENCY = 0.015, NO_LOAD_SHARE = 0.02;
/* Of the highest value: how far an analyser may read below zero. A column that goes lower is a difference. */
static const double ZERO_DRIFT = 0.1;
/* Keeps sums of squares finite, in single precision too. */
static const double LARGEST_VALUE = 1e15;

void target_range(const Measurements *data, const RowSet *rows, double *min, double *max)
{
    *min = *max = NAN;
    for (size_t i = 0; i < rows->count; i++) {
        *min = fmin(*min, data->target[rows->index[i]]);
        *max = fmax(*max, data->target[rows->index[i]]);
    }
}

bool target_is_never_negative(const Measurements *data, double min, double max)
{
    const char *unit = data->target_unit ? data->target_unit : "";
    /* Temperatures and angles have a zero that is only agreed. */
    bool is_amount =
        data->target_amount != FUEL_NONE || strstr(unit, "g/") || strstr(unit, "ppm") || strstr(unit, "FSN");
    return is_amount ? min >= -ZERO_DRIFT * max : min >= 0 && !strstr(unit, "°") && !strstr(unit, "deg");
}

double measurements_bsfc(const Measurements *data, size_t row)
{
    if (data->fuel_g_h && data->speed_rpm && data->torque_nm)
        return data->fuel_g_h[row] / power_kw(data->speed_rpm[row], data->torque_nm[row]);
    return data->target_is_bsfc ? data->target[row] : NAN;
}

Query measurements_query(const Measurements *data)
{
    Query query = {.rows = data->rows, .speed_rpm = data->speed_rpm, .torque_nm = data->torque_nm};
    memcpy(query.x, data->x, sizeof query.x);
    return query;
}

void selection_find_range(Selection *selection, size_t input)
{
    double min = INFINITY, max = -INFINITY;
    for (size_t i = 0; i < selection->rows; i++) {
        double x = selection->x[input][selection->row[i]];
        min = x < min ? x : min;
        max = x > max ? x : max;
    }
    selection->min[input] = min;
    selection->max[input] = max;
}

bool selection_filter(const Selection *from, const bool *keep, Arena *arena, Selection *to)
{
    Selection kept = *from;
    kept.rows = 0;
    kept.row = ARENA_UNSET(arena, size_t, from->rows);
    if (!kept.row)
        return false;
    for (size_t i = 0; i < from->rows; i++)
        if (keep[from->row[i]])
            kept.row[kept.rows++] = from->row[i];
    for (size_t input = 0; input < kept.inputs && kept.rows < from->rows; input++)
        selection_find_range(&kept, input);
    *to = kept;
    return true;
}

bool selection_varies(const Selection *selection, size_t input)
{
    double min = selection->min[input], max = selection->max[input];
    return selection->kind[input] == INPUT_OTHER ? max > min : isnan(set_point(min, max));
}

size_t selection_group(const Selection *selection, size_t *group)
{
    SCRATCH(scratch);
    const double *x[MAX_INPUTS] = {0};
    for (size_t input = 0; input < selection->inputs; input++)
        if (selection_varies(selection, input))
            x[input] = rows_gather(selection->x[input], &(RowSet){selection->rows, selection->row}, &scratch);
    return scratch.failed ? 0 : repeats_group(x, selection->inputs, selection->rows, group);
}

static const double *linear_loads(const Measurements *data, const Domain *domain, Arena *arena)
{
    const double *given = data->x[domain->load_input];
    InputKind own = data->input[domain->load_input].kind, linear = domain_linear_form(domain);
    if (own == linear)
        return given;
    double *load = ARENA_UNSET(arena, double, data->rows);
    for (size_t row = 0; load && row < data->rows; row++)
        load[row] =
            engine_convert_load(data->engine, data->x[domain->speed_input][row], given[row], own, linear);
    return load;
}

/* NaN where a row says nothing of fuel, as when the engine was off. */
static double fuel_at(const Measurements *data, const Domain *domain, size_t row, double load)
{
    bool is_bsfc = data->target_is_bsfc;
    if (is_bsfc && load > 0)
        return data->target[row] > 0 ? data->target[row] * load : NAN;
    if (data->target_amount == FUEL_AS_EFFICIENCY)
        return load > 0 && data->target[row] > 0 ? load / data->target[row] : NAN;
    const double *amounts = is_bsfc ? data->fuel_g_h : data->target;
    if (!amounts || isnan(amounts[row]) || (amounts[row] <= 0 && load >= 0))
        return NAN;
    double speed = data->speed_rpm ? data->speed_rpm[row] : NAN;
    return fmax(amounts[row], 0) /
           (is_bsfc ? engine_convert_load(data->engine, speed, 1, domain_linear_form(domain), INPUT_POWER)
                    : fuel_amount_scale(data->target_amount, domain, speed));
}

static bool refuse_large(const char *name, size_t row, Fault *fault)
{
    return fault_in_cell(fault, FAULT_UNUSABLE, row + 1, name,
                         "In row %zu, %s is too large to be a measurement. Correct or exclude that row.",
                         row + 1, name);
}

static bool select_complete(const Measurements *data, const RowSet *rows, Measured *measured, Fault *fault)
{
    Selection *all = &measured->all;
    const double *y = measured->fuel ? measured->fuel : data->target;
    for (size_t i = 0; i < rows_count(rows, data->rows); i++) {
        size_t row = rows_at(rows, i);
        bool complete = isfinite(y[row]) && !(data->left_out && data->left_out[row]);
        for (size_t input = 0; input < all->inputs; input++)
            complete &= isfinite(all->x[input][row]) != 0;
        if (!complete)
            continue;
        all->row[all->rows++] = row;
        for (size_t input = 0; input < all->inputs; input++)
            if (fabs(all->x[input][row]) > LARGEST_VALUE)
                return refuse_large(data->input[input].name, row, fault);
        if (fabs(y[row]) > LARGEST_VALUE)
            return refuse_large(data->target_name, row, fault);
    }
    for (size_t input = 0; input < all->inputs; input++)
        selection_find_range(all, input);
    return true;
}

static void mark_cases(const Measurements *data, Measured *measured, bool *is_case)
{
    const Selection *all = &measured->all;
    int input = measured->domain.load_input;
    double idle_bsfc = engine_efficiency(data->engine, NO_LOAD_EFFICIENCY);
    for (size_t i = 0; i < all->rows; i++) {
        size_t row = all->row[i];
        double load = measured->fuel ? all->x[input][row] : 1, target = data->target[row];
        double bsfc = data->target_is_bsfc ? target : measurements_bsfc(data, row);
        bool light = !measured->fuel || load < NO_LOAD_SHARE * all->max[input];
        bool loaded = load > 0 && target > 0 && target < LARGEST_VALUE && !(light && bsfc > idle_bsfc);
        is_case[row] = loaded || !(data->target_is_bsfc || measured->fuel);
        measured->cases += is_case[row];
    }
}

bool measured_find(const Measurements *data, const RowSet *rows, Arena *arena, Measured *measured,
                   Fault *fault)
{
    *measured = (Measured){.all.inputs = data->inputs};
    Domain *domain = &measured->domain;
    Selection *all = &measured->all;
    if (!domain_init(domain, data->input, data->inputs, data->engine, fault))
        return false;
    for (size_t input = 0; input < data->inputs; input++) {
        all->kind[input] = data->input[input].kind;
        all->x[input] = kind_is_load(all->kind[input]) ? linear_loads(data, domain, arena) : data->x[input];
    }
    all->row = ARENA_UNSET(arena, size_t, rows_count(rows, data->rows));
    bool *is_case = ARENA_NEW(arena, bool, data->rows);
    bool follows_fuel =
        (data->target_is_bsfc || data->target_amount != FUEL_NONE) && domain->load_input != NO_INPUT;
    double *fuel = follows_fuel ? ARENA_UNSET(arena, double, data->rows) : NULL;
    if (arena->failed)
        return fault_no_memory(fault);
    for (size_t row = 0; fuel && row < data->rows; row++)
        fuel[row] = fuel_at(data, domain, row, all->x[domain->load_input][row]);
    measured->fuel = fuel;
    measured->is_case = is_case;
    if (!select_complete(data, rows, measured, fault))
        return false;
    mark_cases(data, measured, is_case);
    if (measured->cases == 0)
        return fault_set(fault, FAULT_UNUSABLE,
                         "There are too few points: no row has a value for %s and for every input%s.",
                         data->target_name, data->target_is_bsfc || fuel ? ", under load" : "");
    Query points = measurements_query(data);
    domain_set_ranges(domain, &points, &(RowSet){all->rows, all->row});
    return true;
}

bool cases_find(const Measurements *data, const RowSet *rows, Arena *arena, Cases *cases, Fault *fault)
{
    SCRATCH(scratch);
    Measured measured;
    Selection chosen;
    if (!measured_find(data, rows, &scratch, &measured, fault))
        return false;
    size_t *group = ARENA_UNSET(arena, size_t, measured.cases);
    if (!group || !selection_filter(&measured.all, measured.is_case, arena, &chosen))
        return fault_no_memory(fault);
    *cases = (Cases){chosen.rows, selection_group(&chosen, group), chosen.row, group};
    return cases->groups > 0 || fault_no_memory(fault);
}
