#include "schema/operations/predict.h"

#include "schema/quantity.h"

static char *part_name(const Response *response, Part part)
{
    static const char *const infixes[PART_COUNT] = {"", "_low", "_high"};
    const char *unit = response->is_bsfc ? "_g_kwh" : "";
    int stem = (int)(strlen(response->name) - strlen(unit));
    return g_strdup_printf("%.*s%s%s", stem, response->name, infixes[part], unit);
}

double *response_add(Table *table, const Response *response, Part part)
{
    g_autofree char *name = part_name(response, part);
    Column *column = answer_add(table, name, COLUMN_NUMBER);
    column->unit = *response->unit ? g_strdup(response->unit) : NULL;
    return column->values;
}

/* The members of this service's own points, so that those can be sent back. */
static bool is_answer_member(const Model *model, const char *name)
{
    static const char *const members[] = {"row",      "source_line", "time_s",   "fuel_g_h",
                                          "inside",   "reachable",   "gain_pct", "feasible",
                                          "at_bound", "reason",      NULL};
    for (size_t response = 0; model && response < model_response_count(model); response++)
        for (Part part = PART_VALUE; part < PART_COUNT; part++) {
            g_autofree char *own = part_name(model_response(model, response), part);
            if (g_str_equal(name, own))
                return true;
        }
    return g_strv_contains(members, name);
}

bool point_check_name(const Domain *domain, const Model *model, const char *name, Fault *fault)
{
    Meaning meaning = quantity_named(name);
    const char *plain = meaning.unit ? quantities[meaning.quantity].name : name;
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
    for (size_t index = 0; index < model_response_count(model); index++) {
        const Response *response = model_response(model, index);
        Predictions out = {.response = index, .value = response_add(table, response, PART_VALUE)};
        if (response->is_bsfc)
            out.fuel_g_h = answer_add(table, "fuel_g_h", COLUMN_NUMBER)->values;
        out.low = response_add(table, response, PART_LOW);
        out.high = response_add(table, response, PART_HIGH);
        if (!model_predict(model, query, &out, context, fault))
            return false;
    }
    Predictions region = {.inside = answer_add(table, "inside", COLUMN_FLAG)->values};
    region.reachable = answer_add(table, "reachable", COLUMN_FLAG)->values;
    return model_predict(model, query, &region, context, fault);
}

Table *predict_table(const Model *model, const Query *query, const Context *context, Fault *fault)
{
    g_autoptr(Table) table = query_table(model_domain(model), query);
    return predict_into(table, model, query, context, fault) ? g_steal_pointer(&table) : NULL;
}
