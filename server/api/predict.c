/* GET and POST /v1/models/{id}/predict */
#include "schema/operations/predict.h"
#include "formats/write/points.h"
#include "server/api/handlers.h"
#include "server/api/lookup.h"
#include "server/api/upload.h"

/* Room for a usual answer, which then is allocated once. */
enum { PREDICTION_BYTES = 256 };

bool predict_point(Request *request)
{
    Fault *fault = &request->fault;
    g_autoptr(Cached) model = lookup_model(request, request->id);
    if (!model)
        return false;
    const Domain *domain = model_domain(model->model);
    SCRATCH(scratch);
    Values values = values_none();
    Query query;
    if (!values_read(&values, &request->query, domain) ||
        !query_of_table(domain, NULL, &values, &scratch, &query, fault))
        return false;
    json_t *others = request->query.object;
    for (void *at = json_object_iter(others); at; at = json_object_iter_next(others, at))
        if (!point_check_name(domain, model->model, json_object_iter_key(at), fault))
            return false;
    g_autoptr(Table) answer = table_new(1);
    if (!predict_into(answer, model->model, &query, &request->context, fault))
        return false;
    GString *body = g_string_sized_new(PREDICTION_BYTES);
    point_append_json(body, answer, 0);
    return reply_text(request, TYPE_JSON, g_string_append_c(body, '\n'));
}

bool predict_batch(Request *request)
{
    static const char *const formats[] = {"json", "csv", NULL};
    Fault *fault = &request->fault;
    g_autoptr(Cached) model = lookup_model(request, request->id);
    g_auto(TableUpload) upload = {0};
    if (!model || !upload_read(request, &upload))
        return false;
    const Domain *domain = model_domain(model->model);
    bool as_csv = fields_choice(&upload.options, "format", formats, upload.file != NULL) == 1;
    Table *given = upload.table;
    SCRATCH(scratch);
    Query query;
    if (!fields_finish(&upload.options) || !query_of_table(domain, given, NULL, &scratch, &query, fault) ||
        (!upload.file && !points_check_names(domain, model->model, given, fault)) ||
        !check_affordable(request, (double)given->rows * model_predict_seconds(model->model, true),
                          "Send fewer points at a time."))
        return false;
    g_autoptr(Table) alone = table_new(given->rows);
    table_remove(given, "source_line");
    if (!predict_into(as_csv ? given : alone, model->model, &query, &request->context, fault))
        return false;
    return as_csv ? reply_points_csv(request, "predictions", given)
                  : reply_points_json(request, "predictions", alone);
}
