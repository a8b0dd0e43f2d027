#include "schema/operations/responses.h"

#include "schema/quantity.h"

#include <math.h>

Rate response_rate(const Response *response)
{
    /* No fuel is measured so, but soot is. */
    static const Unit mg_kwh = {"mg_kwh", "mg/kWh", 1e-3, ""};
    static const QuantityId like[] = {QUANTITY_BSFC, QUANTITY_FUEL, QUANTITY_FUEL_VOLUME};
    const char *symbol = *response->unit ? response->unit : unit_of_name(response->name);
    for (size_t index = 0; index < COUNT_OF(like); index++) {
        const Unit *unit = g_str_equal(symbol, mg_kwh.symbol) ? &mg_kwh : heading_unit(symbol, like[index]);
        if (!unit)
            continue;
        g_autofree char *suffix = g_strconcat("_", unit->suffix, NULL);
        return (Rate){unit->factor, like[index] == QUANTITY_BSFC, like[index] == QUANTITY_FUEL_VOLUME,
                      strlen(response->name) -
                          (g_str_has_suffix(response->name, suffix) ? strlen(suffix) : 0)};
    }
    /* Any other unit per kWh, such as a count of particles, is still weighted by work. */
    bool is_ratio = !*symbol || strchr(symbol, '/');
    return (Rate){.factor = NAN, .per_work = is_ratio && g_str_has_suffix(response->name, "_kwh")};
}

Output output_of(const Model *model, size_t response)
{
    return (Output){model, response, response_rate(model_response(model, response)).per_work};
}

bool output_find(const Model *model, const char *name, Output *output)
{
    for (size_t response = 0; response < model_response_count(model); response++)
        if (g_str_equal(model_response(model, response)->name, name)) {
            *output = output_of(model, response);
            return true;
        }
    return false;
}

bool output_read(Fields *fields, const char *name, const Model *model, Output *output)
{
    const char *wanted = fields_text(fields, name, model_response(model, 0)->name);
    if (output_find(model, wanted, output))
        return fields->fault->kind == FAULT_NONE;
    g_autoptr(GString) known = g_string_new(NULL);
    for (size_t response = 0; response < model_response_count(model); response++)
        g_string_append_printf(known, "%s%s", response > 0 ? ", " : "",
                               model_response(model, response)->name);
    return fields_refuse(fields, name,
                         "cannot be \"%.100s\": the model predicts %.700s. Train it with that among its "
                         "\"targets\".",
                         wanted, known->str);
}

void warn_of_idling(Report *report, Output output)
{
    if (output.per_work && !output_response(output)->is_bsfc)
        report_warn(report, "%s is given per kWh, so its total lacks what is emitted without load.",
                    output_response(output)->name);
}

bool baseline_check(Fields *fields, const Model *baseline, const Response *response)
{
    return output_find(baseline, response->name, &(Output){0}) ||
           fields_refuse(fields, "baseline", "must be a model of %s too.", response->name);
}

double heating_value_ratio(const Model *model, const Model *baseline)
{
    double ratio = model_domain(model)->engine.fuel_lhv_mj_kg / model_domain(baseline)->engine.fuel_lhv_mj_kg;
    return isnan(ratio) ? 1 : ratio;
}

void summary_add(Table *summary, const char *name, double value)
{
    table_add(summary, name, COLUMN_NUMBER)->values[0] = value;
}

void summary_add_interval(Table *summary, const char *stem, const char *unit, double value, double margin,
                          double floor)
{
    static const char *const infixes[] = {"", "_low", "_high"};
    const double values[] = {value, value - margin < floor ? floor : value - margin, value + margin};
    for (size_t part = 0; part < COUNT_OF(values); part++) {
        g_autofree char *name = g_strconcat(stem, infixes[part], unit, NULL);
        summary_add(summary, name, values[part]);
    }
}

void summary_add_change(Table *summary, const char *stem, double ratio, double margin)
{
    summary_add_interval(summary, stem, "_pct", 100 * (ratio - 1), 100 * margin, -INFINITY);
}
