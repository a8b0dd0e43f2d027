/* Counts of requests, and Prometheus's text format. */
#pragma once

#include "server/http/route.h"

typedef struct RouteCounts RouteCounts;

/* Free them with g_free. */
RouteCounts *route_counts_new(const Route *routes);
/* `route` is NULL if none matched. */
void route_counts_add(RouteCounts *counts, const Route *route, unsigned status, double seconds);
void route_counts_append(RouteCounts *counts, GString *out);

void metric_append_heading(GString *out, const char *name, const char *type, const char *help);
void metric_append(GString *out, const char *name, const char *type, const char *help, double value);
