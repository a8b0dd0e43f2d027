/* Every route's handler; routes.c says which path leads to which. */
#pragma once

#include "server/api/service.h"
#include "server/http/route.h"

extern const Route routes[];

Handler resources_list, resources_show, resources_relabel, resources_delete;
Handler datasets_create, datasets_file, datasets_points, datasets_units;
Handler methods_list, models_create, models_file, models_residuals;
Handler predict_point, predict_batch, map_show, optimize_points, cycle_run;
Handler plans_create, plans_suggest;
Handler benchmarks_create, benchmarks_show, benchmarks_predictions;
Handler keys_create, keys_list, keys_delete;
Handler health_live, health_ready, health_metrics;
