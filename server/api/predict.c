#include "formats/write/points.h"
#include "schema/query.h"
#include "server/api/asking.h"
#include "server/api/handlers.h"
#include "server/api/upload.h"

enum { PREDICTION_BYTES = 256 };

bool predict_point(Request *request)
{
    g_autoptr(Cached) model = asking_model(request, request->id);
    if (!model)
        return false;
    const Domain *domain = model_domain(model->model);
    json_t *given = request->query.object;
    PointQuery point;
    if (!query_from_fields(domain, &request->query, &point))
        return false;
    for (void *at = json_object_iter(given); at; at = json_object_iter_next(given, at))
        if (!query_check_name(domain, model->document, json_object_iter_key(at), &request->fault))
            return false;
    g_autoptr(Table) answer = table_new(1);
    Predictions columns = predictions_add(answer, model_response(model->model, 0));
    if (!model_predict(model->model, &point.query, &columns, &request->context, &request->fault))
        return false;
    GString *body = g_string_sized_new(PREDICTION_BYTES);
    point_append_json(body, answer, 0);
    return reply_text(request, TYPE_JSON, g_string_append_c(body, '\n'));
}

static bool wants_csv(TableUpload *upload, bool *as_csv)
{
    static const char *const formats[] = {"json", "csv", NULL};
    *as_csv = fields_choice(&upload->options, "format", formats, upload->file != NULL) == 1;
    return fields_finish(&upload->options);
}

bool predict_batch(Request *request)
{
    g_autoptr(Cached) model = asking_model(request, request->id);
    g_auto(TableUpload) upload = {0};
    bool as_csv = false;
    if (!model || !upload_read(request, &upload) || !wants_csv(&upload, &as_csv))
        return false;
    const Domain *domain = model_domain(model->model);
    Table *given = upload.table;
    SCRATCH(scratch);
    Query query;
    if (!query_from_table(domain, given, &scratch, &query, &request->fault))
        return false;
    for (size_t i = 0; !upload.file && i < given->columns->len; i++)
        if (!query_check_name(domain, model->document, table_column(given, i)->name, &request->fault))
            return false;
    if (!asking_afford(request, (double)given->rows * model_predict_seconds(model->model, true),
                       "Send fewer points at a time."))
        return false;
    g_autoptr(Table) alone = table_new(given->rows);
    Predictions columns = predictions_add(as_csv ? given : alone, model_response(model->model, 0));
    if (!model_predict(model->model, &query, &columns, &request->context, &request->fault))
        return false;
    table_remove(given, "source_line");
    return as_csv ? reply_points_csv(request, "predictions", given)
                  : reply_points_json(request, "predictions", alone);
}
