#include "formats/model_file.h"
#include "schema/model.h"
#include "schema/recipe.h"
#include "schema/residuals.h"
#include "server/api/handlers.h"
#include "server/api/resources.h"
#include "server/jobs/training.h"

bool methods_list(Request *request)
{
    json_t *items = json_array();
    for (size_t i = 0; i < method_count(); i++)
        json_array_append_new(items, method_json(method_at(i)));
    return reply_json(request, 200, json_pack("{so sn}", "items", items, "next"));
}

static bool create_by_training(Request *request)
{
    g_autoptr(json_t) body = request_json(request);
    if (request->fault.kind == FAULT_UNREADABLE)
        g_strlcat(request->fault.detail, " The body is no model file either.", sizeof request->fault.detail);
    g_auto(TrainingOrder) order = {0};
    Submission submission = {.kind = KIND_MODEL, .order = body};
    if (!body || !training_order_read(&order, body, request->service->cache, &request->fault) ||
        !training_check(order.request.each, order.request.responses, &submission.cost, &request->fault))
        return false;
    g_autoptr(json_t) document = submission.document = model_document_new(&order.request);
    json_object_set_new(document, "name", json_text_or_null(cached_name(order.dataset)));
    json_object_update(document, order.labels);
    submission.uses[0] = order.request.dataset_id;
    submission.uses[1] = order.request.other_id;
    /* The wait may be long, and should not keep the data in memory. */
    g_clear_pointer(&order.dataset, cached_release);
    g_clear_pointer(&order.other, cached_release);
    g_clear_pointer(&order.prior, cached_release);
    return resource_submit(request, &submission);
}

static bool create_from_file(Request *request, const GString *bytes)
{
    g_auto(ModelFile) file = {0};
    if (!model_file_read(&file, bytes->str, bytes->len, &request->fault))
        return false;
    g_clear_pointer(&file.model, model_free);
    return resource_submit(request, &(Submission){.kind = KIND_MODEL,
                                                  .document = file.document,
                                                  .content = file.stored,
                                                  .details = file.residuals});
}

bool models_create(Request *request)
{
    const Upload *upload = request->uploads->len == 1 ? g_ptr_array_index(request->uploads, 0) : NULL;
    return upload && is_model_file(upload->bytes->str, upload->bytes->len)
               ? create_from_file(request, upload->bytes)
               : create_by_training(request);
}

bool models_file(Request *request)
{
    g_autoptr(Cached) model = resource_load(request, KIND_MODEL, request->id);
    g_autoptr(GBytes) residuals = model ? resource_bytes(request, KIND_MODEL, SLOT_DETAILS) : NULL;
    GString *file =
        residuals ? model_file_write(model->document, model->model, residuals, &request->fault) : NULL;
    if (!file)
        return false;
    const char *name = cached_name(model);
    g_autofree char *stem = g_strdup_printf("%.100s_%s", name ? name : "model", request->id);
    return reply_download(request, MODEL_FILE_MEDIA_TYPE, stem, MODEL_FILE_EXTENSION, file);
}

bool models_residuals(Request *request)
{
    bool as_csv = format_is_csv(&request->query, false);
    int64_t sample = fields_integer(&request->query, "sample", INT32_MAX, 1, INT32_MAX);
    g_autoptr(Cached) model = resource_load(request, KIND_MODEL, request->id);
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
