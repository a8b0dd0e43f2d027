#include "schema/operations/predict.h"

#include "schema/quantity.h"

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
        Binding binding = name_bind(domain, given->name);
        size_t variable = binding.variable;
        /* The reader converts one column of each quantity, so one in another unit is a second. */
        if (given->type != COLUMN_NUMBER || variable == NO_VARIABLE || binding.factor != 1 ||
            column[variable])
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

Table *query_table(const Domain *domain, const Query *query)
{
    Table *table = table_new(query->rows);
    for (size_t input = 0; input < domain->inputs; input++) {
        bool is_load = (int)input == domain->load_input;
        for (int rank = 0; rank < (is_load ? LOAD_FORMS : 1); rank++) {
            size_t variable = is_load ? preferred_form(domain, rank) : variable_of_input(domain, input);
            Input shown = variable_describe(domain, variable);
            if (is_load && !domain_check_load(domain, shown.kind, query->speed_rpm != NULL, &(Fault){0}))
                continue;
            Column *column = table_add(table, shown.name, COLUMN_NUMBER);
            column->unit = *shown.unit ? g_strdup(shown.unit) : NULL;
            for (size_t row = 0; row < query->rows; row++)
                column->values[row] = query_value(domain, query, variable, row);
        }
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

void answer_add_copy(Table *table, const char *name, ColumnType type, const double *values)
{
    memcpy(answer_add(table, name, type)->values, values, table->rows * sizeof *values);
}

char *interval_part_name(const char *response, IntervalPart part)
{
    static const char *const infixes[PART_COUNT] = {"", "_low", "_high"};
    bool is_of_bsfc = g_str_equal(response, "bsfc_g_kwh") || g_str_equal(response, "difference_g_kwh");
    const char *unit = is_of_bsfc ? "_g_kwh" : "";
    int stem = (int)(strlen(response) - strlen(unit));
    return g_strdup_printf("%.*s%s%s", stem, response, infixes[part], unit);
}

double *response_add(Table *table, const Response *response, IntervalPart part)
{
    g_autofree char *name = interval_part_name(response->name, part);
    Column *column = answer_add(table, name, COLUMN_NUMBER);
    column->unit = *response->unit ? g_strdup(response->unit) : NULL;
    return column->values;
}

double *efficiency_add(Table *table, const char *name, const Model *model, const double *bsfc_g_kwh)
{
    double *efficiency = answer_add(table, name, COLUMN_NUMBER)->values;
    for (size_t row = 0; row < table->rows; row++)
        efficiency[row] = 100 * engine_efficiency(&model_domain(model)->engine, bsfc_g_kwh[row]);
    return efficiency;
}

/* The members of this service's own points, so that those can be sent back. */
static bool is_answer_member(const Model *model, const char *name)
{
    static const char *const members[] = {
        "row",      "source_line",       "time_s",         "fuel_g_h", "inside",   "reachable",
        "gain_pct", "expected_mape_pct", "efficiency_pct", "feasible", "at_bound", "reason",
        NULL};
    for (size_t response = 0; model && response < model_response_count(model); response++)
        for (IntervalPart part = PART_VALUE; part < PART_COUNT; part++) {
            g_autofree char *own = interval_part_name(model_response(model, response)->name, part);
            if (g_str_equal(name, own))
                return true;
        }
    return g_strv_contains(members, name);
}

bool point_check_name(const Domain *domain, const Model *model, const char *name, Fault *fault)
{
    const char *plain = name_canonical(name);
    if (g_str_has_prefix(name, GIVEN_PREFIX) && !domain_has_column(domain, name))
        plain += strlen(GIVEN_PREFIX);
    if (name_bind(domain, name).variable != NO_VARIABLE || domain_has_column(domain, plain) ||
        is_answer_member(model, plain))
        return true;
    g_autofree char *inputs = domain_input_names(domain);
    return fault_in_cell(
        fault, FAULT_UNUSABLE, 0, name,
        "\"%.100s\" is unknown: it is no column of the model's data set. The inputs are: %.800s.", name,
        inputs);
}

bool points_check_names(const Domain *domain, const Model *model, const Table *points, Fault *fault)
{
    for (size_t index = 0; index < points->columns->len; index++)
        if (!point_check_name(domain, model, table_column(points, index)->name, fault))
            return false;
    return true;
}

bool predict_into(Table *table, const Model *model, const Query *query, const Context *context, Fault *fault)
{
    const double *bsfc = NULL;
    for (size_t index = 0; index < model_response_count(model); index++) {
        const Response *response = model_response(model, index);
        Predictions out = {.response = index, .value = response_add(table, response, PART_VALUE)};
        if (response->is_bsfc) {
            out.fuel_g_h = answer_add(table, "fuel_g_h", COLUMN_NUMBER)->values;
            bsfc = out.value;
        }
        out.low = response_add(table, response, PART_LOW);
        out.high = response_add(table, response, PART_HIGH);
        if (!model_predict(model, query, &out, context, fault))
            return false;
    }
    Predictions region = {.inside = answer_add(table, "inside", COLUMN_FLAG)->values};
    region.reachable = answer_add(table, "reachable", COLUMN_FLAG)->values;
    if (bsfc)
        efficiency_add(table, "efficiency_pct", model, bsfc);
    g_autoptr(Table) scratch = table_new(model_response_count(model) > 1 ? query->rows : 0);
    double *inside = table_add(scratch, "inside", COLUMN_FLAG)->values;
    bool done = model_predict(model, query, &region, context, fault);
    for (size_t index = 1; done && index < model_response_count(model); index++) {
        done =
            model_predict(model, query, &(Predictions){.response = index, .inside = inside}, context, fault);
        for (size_t row = 0; done && row < query->rows; row++)
            region.inside[row] *= inside[row];
    }
    return done;
}

Table *predict_table(const Model *model, const Query *query, const Context *context, Fault *fault)
{
    g_autoptr(Table) table = query_table(model_domain(model), query);
    return predict_into(table, model, query, context, fault) ? g_steal_pointer(&table) : NULL;
}
