/* What the routes that ask a model share. */
#pragma once

#include "server/api/service.h"
#include "server/http/request.h"

/* The ready model of that id. */
Cached *lookup_model(Request *request, const char *id);
/* The data set that a model was trained on. */
Cached *lookup_dataset(Request *request, const Cached *model);