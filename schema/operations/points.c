#include "schema/operations/points.h"

#include "schema/dataset.h"

enum { LOAD_FORMS = FIRST_SETTING - INPUT_TORQUE };

/* The forms of the load in order of preference, from 0 to LOAD_FORMS - 1. */
static InputKind preferred_form(const Domain *domain, int rank)
{
    InputKind own = domain_load_form(domain), next = INPUT_TORQUE + rank - 1;
    return rank == 0 ? own : next < own ? next : next + 1;
}

/* `row` counts from 1, and is 0 where there are no rows. */
static bool refuse_missing(const Input *input, size_t row, Fault *fault)
{
    char place[32] = "";
    if (row > 0)
        g_snprintf(place, sizeof place, " in row %zu", row);
    return fault_in_cell(
        fault, FAULT_UNUSABLE, row, input->name, "The input %s is missing%s. Give it as a number%s.",
        input->name, place,
        kind_is_load(input->kind) ? ", or the load as another of torque_nm, power_kw and bmep_bar" : "");
}

static const double *repeat(double value, size_t rows, Arena *arena)
{
    double *column = ARENA_UNSET(arena, double, rows);
    for (size_t row = 0; column && row < rows; row++)
        column[row] = value;
    return column;
}

/* Fills in `column`, [variable], from the table and then from the fixed values. */
static void find_columns(const Domain *domain, const Table *table, const Values *fixed, size_t rows,
                         const double **column, Arena *arena)
{
    bool has_load = false;
    for (size_t index = 0; table && index < table->columns->len; index++) {
        const Column *given = table_column(table, index);
        size_t variable = name_bind(domain, given->name).variable;
        if (given->type != COLUMN_NUMBER || variable == NO_VARIABLE || column[variable])
            continue;
        column[variable] = given->values;
        has_load |= variable_is_load(variable);
    }
    for (size_t variable = INPUT_SPEED; fixed && variable < MAX_VARIABLES; variable++) {
        if (!isnan(fixed->of[variable]) &&
            !(variable_is_load(variable) ? has_load : column[variable] != NULL))
            column[variable] = repeat(fixed->of[variable], rows, arena);
    }
}

/* The first row without a number, or `rows`. */
static size_t first_gap(const double *values, size_t rows)
{
    size_t row = 0;
    while (values && row < rows && isfinite(values[row]))
        row++;
    return row;
}

/* Binds the most preferred form, and fills its gaps from the others. */
static bool bind_load(const Domain *domain, const double *const *column, Arena *arena, Query *query,
                      Fault *fault)
{
    double *merged = NULL;
    const double **load = &query->x[domain->load_input];
    for (int rank = 0; rank < LOAD_FORMS && first_gap(*load, query->rows) < query->rows; rank++) {
        InputKind form = preferred_form(domain, rank);
        if (!column[form])
            continue;
        Query other = *query;
        query_bind(&other, domain, form, column[form]);
        bool is_used = !*load;
        if (!*load)
            *query = other;
        else if (!merged && !(merged = ARENA_UNSET(arena, double, query->rows)))
            return fault_no_memory(fault);
        for (size_t row = 0; merged && row < query->rows; row++) {
            bool fills = !isfinite((*load)[row]) && !isnan(column[form][row]);
            merged[row] = fills ? query_load(domain, &other, row, query->load_form) : (*load)[row];
            is_used |= fills;
        }
        *load = merged ? merged : *load;
        if (is_used && !domain_check_load(domain, form, query->speed_rpm != NULL, fault))
            return false;
    }
    return true;
}

/* What only shows once speed and load are both known. */
static bool check_row(const Domain *domain, const Query *query, size_t row, size_t blamed, Fault *fault)
{
    double speed = query_speed_rpm(domain, query, row);
    if (speed < 0)
        return fault_in_cell(fault, FAULT_UNUSABLE, blamed, "speed_rpm",
                             "speed_rpm is %g, and cannot be negative.", speed);
    if (isnan(speed) && domain->load_input != NO_INPUT &&
        isnan(query_load(domain, query, row, domain_load_form(domain))))
        return refuse_missing(&(Input){.name = "speed_rpm", .kind = INPUT_SPEED}, blamed, fault);
    return true;
}

bool query_of_table(const Domain *domain, const Table *table, const Values *fixed, Arena *arena, Query *query,
                    Fault *fault)
{
    *query = (Query){.rows = table ? table->rows : 1};
    const double *column[MAX_VARIABLES] = {0};
    find_columns(domain, table, fixed, query->rows, column, arena);
    if (arena->failed)
        return fault_no_memory(fault);
    for (size_t variable = INPUT_SPEED; variable < MAX_VARIABLES; variable++)
        if (column[variable] &&
            (domain->load_input == NO_INPUT || variable_input(domain, variable) != domain->load_input))
            query_bind(query, domain, variable, column[variable]);
    for (size_t turn = 1; turn <= domain->inputs; turn++) {
        /* The load comes last, as its forms are converted by the speed. */
        size_t input = ((size_t)domain->load_input + turn) % domain->inputs;
        if ((int)input == domain->load_input && !bind_load(domain, column, arena, query, fault))
            return false;
        size_t gap = first_gap(query->x[input], query->rows);
        if (gap < query->rows)
            return refuse_missing(&domain->input[input], table ? gap + 1 : 0, fault);
    }
    for (size_t row = 0; row < query->rows; row++)
        if (!check_row(domain, query, row, table ? row + 1 : 0, fault))
            return false;
    return true;
}

static void add_loads(Table *table, const Domain *domain, const Query *query)
{
    for (int rank = 0; rank < LOAD_FORMS; rank++) {
        InputKind form = preferred_form(domain, rank);
        if (!domain_check_load(domain, form, query->speed_rpm != NULL, &(Fault){0}))
            continue;
        double *load = table_add(table, input_kind_name(form), COLUMN_NUMBER)->values;
        for (size_t row = 0; row < query->rows; row++)
            load[row] = query_load(domain, query, row, form);
    }
}

Table *query_table(const Domain *domain, const Query *query)
{
    Table *table = table_new(query->rows);
    for (size_t input = 0; input < domain->inputs; input++) {
        if ((int)input == domain->load_input) {
            add_loads(table, domain, query);
            continue;
        }
        Column *column = table_add(table, domain->input[input].name, COLUMN_NUMBER);
        column->unit = *domain->input[input].unit ? g_strdup(domain->input[input].unit) : NULL;
        for (size_t row = 0; row < query->rows; row++)
            column->values[row] = query->x[input][row];
    }
    return table;
}

static void vacate(Table *table, const char *name)
{
    Column *taken = table_find(table, name);
    if (!taken)
        return;
    char *renamed = g_strconcat(GIVEN_PREFIX, name, NULL);
    vacate(table, renamed);
    g_free(taken->name);
    taken->name = renamed;
}

Column *answer_add(Table *table, const char *name, ColumnType type)
{
    vacate(table, name);
    return table_add(table, name, type);
}
