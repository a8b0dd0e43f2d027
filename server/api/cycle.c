/* POST /v1/models/{id}/cycle */
#include "schema/operations/cycle.h"
#include "formats/write/json.h"
#include "formats/write/points.h"
#include "server/api/handlers.h"
#include "server/api/lookup.h"
#include "server/api/upload.h"

bool cycle_run(Request *request)
{
    g_autoptr(Cached) model = lookup_model(request, request->id);
    g_auto(TableUpload) upload = {0};
    SCRATCH(scratch);
    CycleRequest asked;
    if (!model || !upload_read(request, &upload) ||
        !cycle_request_read(&asked, &upload.options, model->model, upload.table, &scratch) ||
        !check_affordable(request, (double)asked.trace.rows * model_predict_seconds(model->model, false),
                          "Send the cycle in parts."))
        return false;
    g_autoptr(Table) totals = cycle_answer(&asked, &request->context, &request->fault);
    if (!totals)
        return false;
    GString *body = g_string_new(NULL);
    point_append_json(body, totals, 0);
    json_append(json_key(g_string_truncate(body, body->len - 1), "warnings"), upload.report.warnings);
    return reply_text(request, TYPE_JSON, g_string_append(body, "}\n"));
}
