#include "engine/domain.h"

#include <assert.h>
#include <math.h>
#include <string.h>

bool domain_init(Domain *domain, const Input *input, size_t inputs, const Engine *engine, Fault *fault)
{
    assert(inputs <= MAX_INPUTS);
    *domain = (Domain){.inputs = inputs, .speed_input = NO_INPUT, .load_input = NO_INPUT, .engine = *engine};
    for (size_t i = 0; i < inputs; i++) {
        domain->input[i] = input[i];
        if (input[i].kind == INPUT_SPEED)
            domain->speed_input = (int)i;
        if (!kind_is_load(input[i].kind))
            continue;
        if (domain->load_input != NO_INPUT)
            return fault_in_member(fault, "/inputs", "%s and %s are two forms of the load. Keep one of them.",
                                   input[domain->load_input].name, input[i].name);
        domain->load_input = (int)i;
    }
    domain_set_ranges(domain, &(Query){0}, NULL);
    return true;
}

/* A range starts as NaN, and a NaN leaves it as it is. */
static void widen(double *min, double *max, double value)
{
    *min = value < *min || isnan(*min) ? value : *min;
    *max = value > *max || isnan(*max) ? value : *max;
}

static void find_range(const double *column, const Query *points, const RowSet *rows, double *min,
                       double *max)
{
    double low = NAN, high = NAN;
    for (size_t i = 0; column && i < rows_count(rows, points->rows); i++)
        widen(&low, &high, column[rows_at(rows, i)]);
    *min = low;
    *max = high;
}

void domain_set_ranges(Domain *domain, const Query *points, const RowSet *rows)
{
    int speed = domain->speed_input, load = domain->load_input;
    find_range(speed == NO_INPUT ? points->speed_rpm : points->x[speed], points, rows, &domain->min_speed_rpm,
               &domain->max_speed_rpm);
    find_range(load == NO_INPUT ? points->torque_nm : NULL, points, rows, &domain->min_torque_nm,
               &domain->max_torque_nm);
    domain->fixed_speed_rpm =
        speed == NO_INPUT ? set_point(domain->min_speed_rpm, domain->max_speed_rpm) : NAN;
    Query inputs = *points;
    inputs.speed_rpm = NULL; /* a speed that is no input converts loads only if it is fixed */
    for (InputKind form = INPUT_OTHER; form <= INPUT_BMEP; form++) {
        double min = NAN, max = NAN;
        for (size_t i = 0; kind_is_load(form) && i < rows_count(rows, points->rows); i++)
            widen(&min, &max, query_load(domain, &inputs, rows_at(rows, i), form));
        domain->min_load[form] = min;
        domain->max_load[form] = max;
    }
    for (size_t input = 0; input < domain->inputs; input++)
        find_range(points->x[input], points, rows, &domain->min[input], &domain->max[input]);
    if (load != NO_INPUT) {
        domain->min[load] = domain->min_load[domain_load_form(domain)];
        domain->max[load] = domain->max_load[domain_load_form(domain)];
    }
}

bool input_matches(const Input *a, const Input *b)
{
    return (kind_is_load(a->kind) && kind_is_load(b->kind)) || strcmp(a->name, b->name) == 0;
}

int domain_find_input(const Domain *domain, const Input *like)
{
    for (size_t input = 0; input < domain->inputs; input++)
        if (input_matches(&domain->input[input], like))
            return (int)input;
    return NO_INPUT;
}

bool domain_has_column(const Domain *domain, const char *name)
{
    for (size_t i = 0; i < domain->columns; i++)
        if (strcmp(domain->column[i], name) == 0)
            return true;
    return false;
}

InputKind domain_load_form(const Domain *domain)
{
    return domain->load_input == NO_INPUT ? INPUT_OTHER : domain->input[domain->load_input].kind;
}

InputKind domain_linear_form(const Domain *domain)
{
    InputKind own = domain_load_form(domain);
    return own == INPUT_POWER && domain->speed_input != NO_INPUT ? INPUT_TORQUE : own;
}

double domain_peak_torque_nm(const Domain *domain)
{
    double peak = NAN;
    for (size_t i = 0; i < domain->engine.full_load.count; i++)
        peak = fmax(peak, domain->engine.full_load.torque_nm[i]);
    return peak;
}

double domain_size_ratio(const Domain *domain, const Domain *other)
{
    return engine_convert_load(&domain->engine, 1, 1, INPUT_BMEP, INPUT_TORQUE) /
           engine_convert_load(&other->engine, 1, 1, INPUT_BMEP, INPUT_TORQUE);
}

double query_speed_rpm(const Domain *domain, const Query *query, size_t row)
{
    if (domain->speed_input != NO_INPUT)
        return query->x[domain->speed_input][row];
    return query->speed_rpm && !isnan(query->speed_rpm[row]) ? query->speed_rpm[row]
                                                             : domain->fixed_speed_rpm;
}

double query_load(const Domain *domain, const Query *query, size_t row, InputKind form)
{
    if (domain->load_input == NO_INPUT)
        return NAN;
    InputKind given = query->load_form == INPUT_OTHER ? domain_load_form(domain) : query->load_form;
    double load = query->x[domain->load_input][row];
    if (given == form)
        return load;
    double speed = query_speed_rpm(domain, query, row);
    /* An engine at rest gives no power and takes no torque. */
    if (speed == 0 && load == 0)
        speed = 1;
    return engine_convert_load(&domain->engine, speed, load, given, form);
}

double query_input(const Domain *domain, const Query *query, size_t row, size_t input, InputKind form)
{
    return (int)input == domain->load_input ? query_load(domain, query, row, form) : query->x[input][row];
}

RowSet rows_spread(const RowSet *rows, size_t all, size_t max, size_t *index)
{
    size_t count = rows_count(rows, all), kept = count < max ? count : max;
    for (size_t i = 0; i < kept; i++)
        index[i] = rows_at(rows, i * count / kept);
    return (RowSet){kept, index};
}

const double *rows_gather(const double *column, const RowSet *rows, Arena *arena)
{
    if (!rows || !column)
        return column;
    double *values = ARENA_UNSET(arena, double, rows->count);
    for (size_t i = 0; values && i < rows->count; i++)
        values[i] = column[rows->index[i]];
    return values;
}

double set_point(double min, double max)
{
    return max - min <= SET_POINT_SCATTER * fabs(max) ? (min + max) / 2 : NAN;
}
