/* What the routes that ask a model share. */
#pragma once

#include "engine/answers/map.h"
#include "server/api/service.h"
#include "server/http/request.h"

/* The ready model of that id. */
Cached *asking_model(Request *request, const char *id);
/* The data set that a model was trained on. */
Cached *asking_dataset(Request *request, const Cached *model);
/* What its validation says of a model's errors. */
Margin asking_margin(const Cached *model);
/* Refuses work that is estimated at more seconds on one core than a request may take. */
bool asking_afford(Request *request, double seconds, const char *way_out);
