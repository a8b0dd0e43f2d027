/* POST /v1/models/{id}/cycle */
#include "engine/answers/cycle.h"
#include "schema/grid.h"
#include "schema/query.h"
#include "server/api/asking.h"
#include "server/api/handlers.h"
#include "server/api/upload.h"

#include <math.h>

/* An input that is named among the options holds for the whole trace. */
static bool add_constant_inputs(const Domain *domain, TableUpload *upload)
{
    Fields *options = &upload->options;
    for (const Input *input = domain->input; input < domain->input + domain->inputs; input++) {
        double value = input_read_value(options, input);
        if (isnan(value))
            continue;
        if (table_find(upload->table, input->name))
            return fields_refuse(options, input->name, "is a column of the trace too. Give it once.");
        double *values = table_add(upload->table, input->name, COLUMN_NUMBER)->values;
        for (size_t row = 0; row < upload->table->rows; row++)
            values[row] = value;
    }
    return fields_finish(options);
}

static json_t *totals_json(const CycleTotals *totals, const TableUpload *upload, const Engine *engine)
{
    double percent = 100 / totals->duration_s;
    const struct {
        const char *name;
        double value;
    } members[] = {
        {"duration_s", totals->duration_s},
        {"fuel_g", totals->fuel_g},
        {"fuel_l", totals->fuel_g / 1000 / engine->fuel_density_kg_l},
        {"work_kwh", totals->work_kwh},
        {"bsfc_g_kwh", totals->fuel_g / totals->work_kwh},
        {"outside_time_pct", totals->outside_s * percent},
        {"unreachable_time_pct", totals->unreachable_s * percent},
        {"overrun_time_pct", totals->overrun_s * percent},
        {"engine_off_time_pct", totals->engine_off_s * percent},
    };
    json_t *json =
        json_pack("{sI sO}", "samples", (json_int_t)upload->table->rows, "warnings", upload->report.warnings);
    for (size_t index = 0; index < COUNT_OF(members); index++)
        json_object_set_new(json, members[index].name, json_number_or_null(members[index].value));
    return json;
}

bool cycle_run(Request *request)
{
    Fault *fault = &request->fault;
    g_autoptr(Cached) cached = asking_model(request, request->id);
    g_auto(TableUpload) upload = {0};
    if (!cached || !upload_read(request, &upload))
        return false;
    const Domain *domain = model_domain(cached->model);
    const double *time_s = table_numbers(upload.table, "time_s");
    if (!time_s)
        return fault_in_cell(fault, FAULT_UNUSABLE, 0, "time_s",
                             "A cycle needs the time of each sample. Add a column time_s, or say which it "
                             "is with col.time_s=HEADER.");
    SCRATCH(scratch);
    Query trace;
    CycleTotals totals;
    double seconds = (double)upload.table->rows * model_predict_seconds(cached->model, false);
    return add_constant_inputs(domain, &upload) &&
           query_from_table(domain, upload.table, &scratch, &trace, fault) &&
           asking_afford(request, seconds, "Send the cycle in parts.") &&
           cycle_total(cached->model, &trace, time_s, &totals, &request->context, fault) &&
           reply_json(request, 200, totals_json(&totals, &upload, &domain->engine));
}
