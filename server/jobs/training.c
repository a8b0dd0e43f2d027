#include "server/jobs/training.h"

#include "schema/labels.h"
#include "schema/model.h"
#include "schema/residuals.h"
#include "server/jobs/task.h"

/* Does nothing without an id. */
static bool fetch(Cache *cache, const char *id, Cached **cached, const Dataset **dataset, Fault *fault)
{
    *cached = id ? cache_get(cache, KIND_DATASET, id, fault) : NULL;
    *dataset = *cached ? (*cached)->dataset : NULL;
    return !id || *cached;
}

static bool fetch_prior(TrainingOrder *order, Cache *cache, Fault *fault)
{
    const char *id = order->request.prior_id;
    order->prior = id ? cache_get(cache, KIND_MODEL, id, fault) : NULL;
    order->request.prior = order->prior ? order->prior->model : NULL;
    return !id || order->prior;
}

bool training_order_read(TrainingOrder *order, json_t *body, Cache *cache, Fault *fault)
{
    TrainingRequest *request = &order->request;
    return training_request_begin(request, body, fault) &&
           fetch(cache, request->dataset_id, &order->dataset, &request->dataset, fault) &&
           fetch(cache, request->other_id, &order->other, &request->other, fault) &&
           fetch_prior(order, cache, fault) && (order->labels = labels_read(&request->fields)) &&
           training_request_finish(request);
}

void training_order_clear(TrainingOrder *order)
{
    training_request_clear(&order->request);
    cached_release(order->dataset);
    cached_release(order->other);
    cached_release(order->prior);
    json_decref(order->labels);
}

static bool train(const Task *task, TaskResult *result, Fault *fault)
{
    g_auto(TrainingOrder) order = {0};
    if (!training_order_read(&order, task->order, task->cache, fault))
        return false;
    const TrainingRequest *request = &order.request;
    Context context = task->context;
    context.seed = (uint64_t)request->seed;
    g_autofree Assessment *assessment = g_new0(Assessment, request->responses);
    result->model = training_run_all(request->each, request->responses, &context, assessment, fault);
    if (result->model) {
        g_autoptr(Table) residuals = residuals_new(request->each, assessment, request->responses);
        result->details = table_save(residuals);
        result->members = model_document_results(request, result->model, assessment);
    }
    for (size_t response = 0; response < request->responses; response++)
        assessment_clear(&assessment[response]);
    return result->model != NULL;
}

const JobType training_job = {.finish = train};
