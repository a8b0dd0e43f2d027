#include "schema/model.h"
#include "schema/residuals.h"
#include "server/api/handlers.h"
#include "server/api/resources.h"
#include "server/jobs/training.h"

bool models_create(Request *request)
{
    g_autoptr(json_t) body = request_json(request);
    g_auto(TrainingOrder) order = {0};
    Submission submission = {.kind = KIND_MODEL, .order = body};
    if (!body || !training_order_read(&order, body, request->service->cache, &request->fault) ||
        !training_check(order.request.each, order.request.responses, &submission.cost, &request->fault))
        return false;
    g_autoptr(json_t) document = submission.document = model_document_new(&order.request);
    json_object_set_new(document, "name", json_text_or_null(cached_name(order.dataset)));
    json_object_update(document, order.labels);
    submission.uses[0] = order.request.dataset_id;
    if (g_strcmp0(order.request.other_id, order.request.dataset_id) != 0)
        submission.uses[1] = order.request.other_id;
    /* The wait may be long, and should not keep the data in memory. */
    g_clear_pointer(&order.dataset, cached_release);
    g_clear_pointer(&order.other, cached_release);
    g_clear_pointer(&order.prior, cached_release);
    return resource_submit(request, &submission);
}

bool models_residuals(Request *request)
{
    static const char *const formats[] = {"json", "csv", NULL};
    bool as_csv = fields_choice(&request->query, "format", formats, 0) == 1;
    int64_t sample = fields_integer(&request->query, "sample", INT32_MAX, 1, INT32_MAX);
    g_autoptr(Cached) model = cache_get(request->service->cache, KIND_MODEL, request->id, &request->fault);
    if (!model)
        return false;
    size_t responses = model_response_count(model->model);
    const char *names[MAX_RESPONSES + 1] = {0};
    for (size_t i = 0; i < responses; i++)
        names[i] = model_response(model->model, i)->name;
    int response = fields_choice(&request->query, "response", names, 0);
    if (!fields_finish(&request->query))
        return false;
    g_autoptr(GBytes) bytes = resource_bytes(request, KIND_MODEL, SLOT_DETAILS);
    g_autoptr(Table) residuals = bytes ? table_load(bytes, &request->fault) : NULL;
    if (!residuals)
        return false;
    if (residuals->rows == 0)
        return fault_set(
            &request->fault, FAULT_CONFLICT,
            "This model was not validated, so it has no residuals. Train it with \"validate\": true.");
    residuals_select(residuals, (size_t)response, responses, (uint64_t)sample);
    return as_csv ? reply_points_csv(request, "residuals", residuals)
                  : reply_points_json(request, "points", residuals);
}
