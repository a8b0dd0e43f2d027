#include "server/api/lookup.h"

/* A request holds a lane, and proxies give up, so longer work is not begun. */
static const double MAX_SECONDS = 120;

Cached *lookup_model(Request *request, const char *id)
{
    return cache_get(request->service->cache, KIND_MODEL, id, &request->fault);
}

Cached *lookup_dataset(Request *request, const Cached *model)
{
    const char *id = json_string_value(json_object_get(model->document, "dataset"));
    return cache_get(request->service->cache, KIND_DATASET, id, &request->fault);
}

bool check_affordable(Request *request, double seconds, const char *way_out)
{
    return seconds <= MAX_SECONDS ||
           fault_set(
               &request->fault, FAULT_UNUSABLE,
               "With this model the answer would take about %.0f s of one core, and the limit is %.0f s. %s",
               seconds, MAX_SECONDS, way_out);
}
