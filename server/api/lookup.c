#include "server/api/lookup.h"

Cached *lookup_model(Request *request, const char *id)
{
    return cache_get(request->service->cache, KIND_MODEL, id, &request->fault);
}

Cached *lookup_dataset(Request *request, const Cached *model)
{
    const char *id = document_text(model->document, "dataset");
    return cache_get(request->service->cache, KIND_DATASET, id, &request->fault);
}
