#include "schema/query.h"

#include <math.h>

enum { LOAD_FORMS = 3 };

int query_input_index(const Domain *domain, const char *name)
{
    if (kind_is_load(input_kind_of(name)))
        return domain->load_input;
    for (size_t input = 0; input < domain->inputs; input++)
        if (g_str_equal(domain->input[input].name, name))
            return (int)input;
    return NO_INPUT;
}

/* Besides the data set's columns, the members of this service's own points, so that those can be sent back.
 */
static bool comes_along(const Domain *domain, const json_t *document, const char *name)
{
    static const char *const members[] = {"row",      "source_line", "time_s",    "speed_rpm",
                                          "fuel_g_h", "inside",      "reachable", "gain_pct",
                                          "feasible", "at_bound",    "reason",    NULL};
    if (query_input_index(domain, name) != NO_INPUT)
        return true;
    const char *target = json_string_value(json_object_get(document, "target"));
    Response response = {.is_bsfc = g_str_equal(target, "bsfc_g_kwh")};
    g_strlcpy(response.name, target, sizeof response.name);
    PredictionNames names = prediction_names(&response);
    return domain_has_column(domain, name) || g_strv_contains(members, name) ||
           g_str_equal(name, names.low) || g_str_equal(name, names.high);
}

bool query_check_name(const Domain *domain, const json_t *document, const char *name, Fault *fault)
{
    if (comes_along(domain, document, name))
        return true;
    g_autoptr(GString) inputs = g_string_new(NULL);
    for (size_t input = 0; input < domain->inputs; input++)
        g_string_append_printf(inputs, "%s%s", input > 0 ? ", " : "", domain->input[input].name);
    return fault_in_cell(
        fault, FAULT_UNUSABLE, 0, name,
        "\"%.100s\" is unknown: it is no column of the model's data set. The inputs are: %.800s.", name,
        inputs->str);
}

static InputKind own_form(const Domain *domain)
{
    return domain->input[domain->load_input].kind;
}

bool query_check_load(const Domain *domain, InputKind kind, bool speed_given, Fault *fault)
{
    if (domain->load_input == NO_INPUT)
        return fault_in_cell(fault, FAULT_UNUSABLE, 0, input_kind_name(kind),
                             "The load is no input of this model.");
    InputKind own = own_form(domain);
    if (kind == own)
        return true;
    if ((kind == INPUT_BMEP || own == INPUT_BMEP) && isnan(domain->engine.displacement_l))
        return fault_in_cell(
            fault, FAULT_UNUSABLE, 0, input_kind_name(kind),
            "Turning %s into the model's %s takes a displacement. Give %s, or upload the data "
            "set with displacement_l.",
            input_kind_name(kind), input_kind_name(own), input_kind_name(own));
    bool has_speed = speed_given || domain->speed_input != NO_INPUT || !isnan(domain->fixed_speed_rpm);
    return has_speed || (kind != INPUT_POWER && own != INPUT_POWER) ||
           fault_in_cell(fault, FAULT_UNUSABLE, 0, input_kind_name(kind),
                         "Turning %s into the model's %s takes a speed. Give speed_rpm too, or %s.",
                         input_kind_name(kind), input_kind_name(own), input_kind_name(own));
}

/* The forms of the load in order of preference, from 0 to LOAD_FORMS - 1. */
static InputKind preferred_form(const Domain *domain, int rank)
{
    InputKind own = own_form(domain), next = INPUT_TORQUE + rank - 1;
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

/* Fills the gaps in the query's load from the less preferred forms. */
static bool merge_loads(const Domain *domain, const Table *table, Arena *arena, Query *query, Fault *fault)
{
    double *merged = ARENA_UNSET(arena, double, query->rows);
    if (!merged)
        return fault_no_memory(fault);
    for (size_t row = 0; row < query->rows; row++)
        merged[row] = NAN;
    for (int rank = 0; rank < LOAD_FORMS; rank++) {
        Query given = *query;
        given.load_form = preferred_form(domain, rank);
        const double *load = given.x[domain->load_input] =
            table_numbers(table, input_kind_name(given.load_form));
        for (size_t row = 0; load && row < query->rows; row++) {
            if (isfinite(merged[row]) || isnan(load[row]))
                continue;
            if (!query_check_load(domain, given.load_form, query->speed_rpm != NULL, fault))
                return false;
            merged[row] = query_load(domain, &given, row, query->load_form);
        }
    }
    query->x[domain->load_input] = merged;
    return true;
}

/* The first row without a number, or `rows`. */
static size_t first_gap(const double *values, size_t rows)
{
    size_t row = 0;
    while (row < rows && isfinite(values[row]))
        row++;
    return row;
}

static bool find_load(const Domain *domain, const Table *table, Arena *arena, Query *query, Fault *fault)
{
    const double *load = NULL;
    for (int rank = 0; !load && rank < LOAD_FORMS; rank++) {
        query->load_form = preferred_form(domain, rank);
        load = table_numbers(table, input_kind_name(query->load_form));
    }
    if (!load)
        return refuse_missing(&domain->input[domain->load_input], 0, fault);
    query->x[domain->load_input] = load;
    return query_check_load(domain, query->load_form, query->speed_rpm != NULL, fault) &&
           (first_gap(load, table->rows) == table->rows || merge_loads(domain, table, arena, query, fault));
}

/* What only shows once speed and load are both known. */
static bool check_row(const Domain *domain, const Query *query, size_t row, size_t blamed, Fault *fault)
{
    double speed = query_speed_rpm(domain, query, row);
    if (speed < 0)
        return fault_in_cell(fault, FAULT_UNUSABLE, blamed, "speed_rpm",
                             "speed_rpm is %g, and cannot be negative.", speed);
    if (isnan(speed) && domain->load_input != NO_INPUT &&
        isnan(query_load(domain, query, row, own_form(domain))))
        return refuse_missing(&(Input){.name = "speed_rpm", .kind = INPUT_SPEED}, blamed, fault);
    return true;
}

bool query_from_table(const Domain *domain, const Table *table, Arena *arena, Query *query, Fault *fault)
{
    *query = (Query){.rows = table->rows,
                     .speed_rpm = table_numbers(table, "speed_rpm"),
                     .torque_nm = table_numbers(table, "torque_nm")};
    for (size_t input = 0; input < domain->inputs && table->rows > 0; input++) {
        query->x[input] = table_numbers(table, domain->input[input].name);
        if (!query->x[input] && (int)input != domain->load_input)
            return refuse_missing(&domain->input[input], 1, fault);
    }
    if (table->rows == 0)
        return true;
    if (domain->load_input != NO_INPUT && !find_load(domain, table, arena, query, fault))
        return false;
    for (size_t input = 0; input < domain->inputs; input++) {
        size_t gap = first_gap(query->x[input], table->rows);
        if (gap < table->rows)
            return refuse_missing(&domain->input[input], gap + 1, fault);
    }
    for (size_t row = 0; row < table->rows; row++)
        if (!check_row(domain, query, row, row + 1, fault))
            return false;
    return true;
}

static double read_number(Fields *fields, const char *name)
{
    return fields_number(fields, name, NAN, -INFINITY, INFINITY);
}

bool query_from_fields(const Domain *domain, Fields *fields, PointQuery *point)
{
    Query *query = &point->query;
    point->speed_rpm = read_number(fields, "speed_rpm");
    point->torque_nm = domain->load_input == NO_INPUT ? read_number(fields, "torque_nm") : NAN;
    *query = (Query){.rows = 1, .speed_rpm = &point->speed_rpm, .torque_nm = &point->torque_nm};
    for (size_t input = 0; input < domain->inputs; input++) {
        query->x[input] = &point->x[input];
        point->x[input] = (int)input == domain->speed_input ? point->speed_rpm
                                                            : read_number(fields, domain->input[input].name);
    }
    for (int rank = 1; domain->load_input != NO_INPUT && rank < LOAD_FORMS; rank++) {
        InputKind form = preferred_form(domain, rank);
        double load = read_number(fields, input_kind_name(form));
        if (isnan(load) || !isnan(point->x[domain->load_input]))
            continue;
        query_check_load(domain, form, !isnan(point->speed_rpm), fields->fault);
        point->x[domain->load_input] = load;
        query->load_form = form;
    }
    for (size_t input = 0; input < domain->inputs; input++)
        if (isnan(point->x[input]))
            return refuse_missing(&domain->input[input], 0, fields->fault);
    return fields->fault->kind == FAULT_NONE && check_row(domain, query, 0, 0, fields->fault);
}

PredictionNames prediction_names(const Response *response)
{
    PredictionNames names = {"bsfc_g_kwh", "bsfc_low_g_kwh", "bsfc_high_g_kwh"};
    if (!response->is_bsfc) {
        g_strlcpy(names.value, response->name, sizeof names.value);
        g_snprintf(names.low, sizeof names.low, "%s_low", response->name);
        g_snprintf(names.high, sizeof names.high, "%s_high", response->name);
    }
    return names;
}

static void vacate(Table *table, const char *name)
{
    Column *taken = table_find(table, name);
    if (!taken)
        return;
    char *renamed = g_strconcat("given_", name, NULL);
    vacate(table, renamed);
    g_free(taken->name);
    taken->name = renamed;
}

double *answer_column_add(Table *table, const char *name, ColumnType type)
{
    vacate(table, name);
    return table_add(table, name, type)->values;
}

Predictions predictions_add(Table *table, const Response *response)
{
    PredictionNames names = prediction_names(response);
    Predictions columns = {.value = answer_column_add(table, names.value, COLUMN_NUMBER)};
    if (response->is_bsfc)
        columns.fuel_g_h = answer_column_add(table, "fuel_g_h", COLUMN_NUMBER);
    columns.low = answer_column_add(table, names.low, COLUMN_NUMBER);
    columns.high = answer_column_add(table, names.high, COLUMN_NUMBER);
    columns.inside = answer_column_add(table, "inside", COLUMN_FLAG);
    columns.reachable = answer_column_add(table, "reachable", COLUMN_FLAG);
    return columns;
}

static void add_loads(Table *table, const Domain *domain, const Query *query)
{
    for (int rank = 0; rank < LOAD_FORMS; rank++) {
        InputKind form = preferred_form(domain, rank);
        Fault unconvertible = {0};
        if (!query_check_load(domain, form, query->speed_rpm != NULL, &unconvertible))
            continue;
        double *load = table_add(table, input_kind_name(form), COLUMN_NUMBER)->values;
        for (size_t row = 0; row < query->rows; row++)
            load[row] = query_load(domain, query, row, form);
    }
}

Table *query_answer(const Model *model, const Query *query, const Context *context, Fault *fault)
{
    const Domain *domain = model_domain(model);
    g_autoptr(Table) table = table_new(query->rows);
    for (size_t input = 0; input < domain->inputs; input++) {
        if ((int)input == domain->load_input) {
            add_loads(table, domain, query);
            continue;
        }
        double *values = table_add(table, domain->input[input].name, COLUMN_NUMBER)->values;
        for (size_t row = 0; row < query->rows; row++)
            values[row] = query->x[input][row];
    }
    Predictions columns = predictions_add(table, model_response(model, 0));
    return model_predict(model, query, &columns, context, fault) ? g_steal_pointer(&table) : NULL;
}
