#include "schema/operations/cycle.h"

#include "engine/answers/cycle.h"

bool cycle_request_read(CycleRequest *request, Fields *options, const Model *model, const Table *trace,
                        Arena *arena)
{
    const Domain *domain = model_domain(model);
    *request = (CycleRequest){.model = model, .time_s = table_numbers(trace, "time_s")};
    if (!request->time_s)
        return fault_in_cell(options->fault, FAULT_UNUSABLE, 0, "time_s",
                             "A cycle needs the time of each sample. Add a column time_s, or say which it "
                             "is with col.time_s=HEADER.");
    Values fixed = values_none();
    if (!values_read(&fixed, options, domain) || !values_finish(options, domain, model))
        return false;
    for (size_t index = 0; index < trace->columns->len; index++) {
        size_t column = name_bind(domain, table_column(trace, index)->name).variable;
        for (size_t variable = INPUT_SPEED; variable < MAX_VARIABLES; variable++)
            if (!isnan(fixed.of[variable]) &&
                (variable == column || (variable_is_load(variable) && variable_is_load(column))))
                return fields_refuse(options, variable_describe(domain, variable).name,
                                     "is a column of the trace too. Give it once.");
    }
    return query_of_table(domain, trace, &fixed, arena, &request->trace, options->fault);
}

Table *cycle_answer(const CycleRequest *request, const Context *context, Fault *fault)
{
    CycleTotals totals;
    if (!cycle_total(request->model, &request->trace, request->time_s, &totals, context, fault))
        return NULL;
    double percent = 100 / totals.duration_s;
    const struct {
        const char *name;
        double value;
    } members[] = {
        {"samples", (double)request->trace.rows},
        {"duration_s", totals.duration_s},
        {"fuel_g", totals.fuel_g},
        {"fuel_l", totals.fuel_g / 1000 / model_domain(request->model)->engine.fuel_density_kg_l},
        {"work_kwh", totals.work_kwh},
        {"bsfc_g_kwh", totals.fuel_g / totals.work_kwh},
        {"outside_time_pct", totals.outside_s * percent},
        {"unreachable_time_pct", totals.unreachable_s * percent},
        {"overrun_time_pct", totals.overrun_s * percent},
        {"engine_off_time_pct", totals.engine_off_s * percent},
    };
    Table *table = table_new(1);
    for (size_t index = 0; index < COUNT_OF(members); index++)
        table_add(table, members[index].name, COLUMN_NUMBER)->values[0] = members[index].value;
    return table;
}
