#include "server/jobs/training.h"

#include "schema/labels.h"
#include "schema/model.h"
#include "server/jobs/task.h"

/* Does nothing without an id. */
static bool fetch(Cache *cache, const char *id, Cached **cached, const Dataset **dataset, Fault *fault)
{
    *cached = id ? cache_get(cache, KIND_DATASET, id, fault) : NULL;
    *dataset = *cached ? (*cached)->dataset : NULL;
    return !id || *cached;
}

bool training_order_read(TrainingOrder *order, json_t *body, Cache *cache, Fault *fault)
{
    TrainingRequest *request = &order->request;
    return training_request_begin(request, body, fault) &&
           fetch(cache, request->dataset_id, &order->dataset, &request->dataset, fault) &&
           fetch(cache, request->other_id, &order->other, &request->other, fault) &&
           (order->labels = labels_read(&request->fields)) && training_request_finish(request);
}

void training_order_clear(TrainingOrder *order)
{
    training_request_clear(&order->request);
    cached_release(order->dataset);
    cached_release(order->other);
    json_decref(order->labels);
}

static bool train(const Task *task, TaskResult *result, Fault *fault)
{
    g_auto(TrainingOrder) order = {0};
    if (!training_order_read(&order, task->order, task->cache, fault))
        return false;
    const TrainingRequest *request = &order.request;
    const Training *training = &request->training;
    Context context = task->context;
    context.seed = (uint64_t)request->seed;
    Notes notes = {0};
    Assessment assessment = {0};
    Model *model = training_run(training, &context, &notes, &assessment, fault);
    size_t size = 0;
    void *bytes = model && model_annotate_from(model, request->dataset, &training->data, training->rows,
                                               assessment.scheme ? &assessment.metrics : NULL, fault)
                      ? model_save(model, &size, fault)
                      : NULL;
    if (bytes) {
        g_autoptr(Table) residuals = residuals_new(training, &assessment);
        result->content = g_bytes_new_with_free_func(bytes, size, free, bytes);
        result->details = table_save(residuals);
        result->members = model_document_results(request, model, &notes, &assessment);
    }
    model_free(model);
    notes_clear(&notes);
    arena_clear(&assessment.arena);
    return result->content != NULL;
}

const JobType training_job = {.finish = train};
