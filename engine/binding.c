#include "engine/binding.h"

#include <assert.h>
#include <string.h>

/* How far rounding may carry a converted load beyond its limit, in proportion. */
static const double ROUNDING = 1e-12;

size_t variable_find(const Domain *domain, const Input *like)
{
    if (like->kind != INPUT_OTHER)
        return like->kind <= INPUT_TORQUE || domain->load_input != NO_INPUT ? like->kind : NO_VARIABLE;
    int input = domain_find_input(domain, like);
    return input == NO_INPUT ? NO_VARIABLE : variable_of_input(domain, (size_t)input);
}

size_t variable_of_input(const Domain *domain, size_t input)
{
    return domain->input[input].kind != INPUT_OTHER ? domain->input[input].kind : FIRST_SETTING + input;
}

int variable_input(const Domain *domain, size_t variable)
{
    if (variable >= FIRST_SETTING)
        return (int)(variable - FIRST_SETTING);
    if (variable == NO_VARIABLE)
        return NO_INPUT;
    return variable == INPUT_SPEED ? domain->speed_input : domain->load_input;
}

void query_bind(Query *query, const Domain *domain, size_t variable, const double *column)
{
    int input = variable_input(domain, variable);
    if (input != NO_INPUT)
        query->x[input] = column;
    else if (variable != NO_VARIABLE)
        *(variable == INPUT_SPEED ? &query->speed_rpm : &query->torque_nm) = column;
    if (input != NO_INPUT && input == domain->load_input)
        query->load_form = (InputKind)variable;
}

double query_value(const Domain *domain, const Query *query, size_t variable, size_t row)
{
    return variable_is_load(variable) ? query_load(domain, query, row, (InputKind)variable)
                                      : query->x[variable_input(domain, variable)][row];
}

Query query_rebind(const Query *query, const Domain *from, const Domain *to)
{
    Query same = {.rows = query->rows};
    query_bind(&same, to, INPUT_SPEED, query->speed_rpm);
    for (size_t input = 0; input < from->inputs; input++) {
        size_t variable = variable_find(to, &from->input[input]);
        if ((int)input == from->load_input && query->load_form != INPUT_OTHER)
            variable = variable_find(to, &(Input){.kind = query->load_form});
        query_bind(&same, to, variable, query->x[input]);
    }
    for (size_t input = 0; input < to->inputs; input++)
        assert(same.x[input]);
    return same;
}

QueryBuffer query_buffer_new(const Domain *domain, InputKind load_form, size_t capacity, Arena *arena)
{
    QueryBuffer buffer = {.query.load_form = load_form == INPUT_OTHER ? domain_load_form(domain) : load_form,
                          .capacity = capacity};
    for (size_t input = 0; input < domain->inputs; input++)
        buffer.query.x[input] = buffer.column[input] = ARENA_UNSET(arena, double, capacity);
    return buffer;
}

void query_buffer_append(QueryBuffer *buffer, const Domain *domain, const Query *query, size_t row)
{
    assert(buffer->query.rows < buffer->capacity);
    for (size_t input = 0; input < domain->inputs; input++)
        buffer->column[input][buffer->query.rows] =
            query_input(domain, query, row, input, buffer->query.load_form);
    buffer->query.rows++;
}

Values values_none(void)
{
    Values values;
    for (size_t variable = 0; variable < MAX_VARIABLES; variable++)
        values.of[variable] = NAN;
    return values;
}

Limits limits_none(void)
{
    Limits limits;
    for (size_t variable = 0; variable < MAX_VARIABLES; variable++)
        limits.of[variable] = (Limit){-INFINITY, INFINITY};
    return limits;
}

bool limits_admit(const Limits *limits, const Domain *domain, const Query *query, size_t row)
{
    for (size_t variable = INPUT_SPEED; variable < FIRST_SETTING + domain->inputs; variable++) {
        Limit limit = limits->of[variable];
        if (limit_is_open(limit) || variable_input(domain, variable) == NO_INPUT)
            continue;
        double value = query_value(domain, query, variable, row), slack = ROUNDING * fabs(value);
        if (!(limit.min - slack <= value && value <= limit.max + slack))
            return false;
    }
    return true;
}

static InputKind limited_form(const Limits *limits, InputKind own)
{
    InputKind form = own;
    for (InputKind kind = INPUT_TORQUE; own != INPUT_OTHER && variable_is_load(kind); kind++)
        if (limit_is_fixed(limits->of[kind]) ||
            (limit_is_open(limits->of[form]) && !limit_is_open(limits->of[kind])))
            form = kind;
    return form;
}

bool limit_misses(Limit limit, Limit range)
{
    return limit.max < range.min - SET_POINT_SCATTER * fabs(range.min) ||
           limit.min > range.max + SET_POINT_SCATTER * fabs(range.max);
}

Box limits_box(const Limits *limits, const Domain *domain)
{
    Box box = {
        .load_form = limited_form(limits, domain_load_form(domain)),
        .empty =
            limit_misses(limits->of[INPUT_TORQUE], (Limit){domain->min_torque_nm, domain->max_torque_nm}) ||
            (domain->speed_input == NO_INPUT &&
             limit_misses(limits->of[INPUT_SPEED], (Limit){domain->min_speed_rpm, domain->max_speed_rpm}))};
    for (size_t input = 0; input < domain->inputs; input++) {
        Limit limit = limits->of[variable_of_input(domain, input)];
        Limit range = {domain->min[input], domain->max[input]};
        if ((int)input == domain->load_input) {
            limit = limits->of[box.load_form];
            range = (Limit){domain->min_load[box.load_form], domain->max_load[box.load_form]};
        }
        if (!limit_is_fixed(limit))
            limit = (Limit){fmax(limit.min, range.min), fmin(limit.max, range.max)};
        if (limit.min < limit.max)
            box.free_input[box.free_count++] = input;
        box.empty |= !(limit.min <= limit.max);
        box.range[input] = limit;
    }
    return box;
}
