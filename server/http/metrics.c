#include "server/http/metrics.h"

#define REQUESTS "bsfcd_http_requests_total"
#define DURATION "bsfcd_http_request_duration_seconds"

enum { FIRST_STATUS = 200, STATUSES = 400 };
static const double bucket_seconds[] = {0.0001, 0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60};

/* An array with an element for each route, and a last one, of no route, for requests that matched none. */
struct RouteCounts {
    const Route *route;
    atomic_ulong by_status[STATUSES];
    atomic_ulong by_bucket[COUNT_OF(bucket_seconds) + 1];
    atomic_ulong microseconds;
};

RouteCounts *route_counts_new(const Route *routes)
{
    size_t count = 0;
    while (routes[count].path)
        count++;
    RouteCounts *counts = g_new0(RouteCounts, count + 1);
    for (size_t i = 0; i < count; i++)
        counts[i].route = &routes[i];
    return counts;
}

void route_counts_add(RouteCounts *counts, const Route *route, unsigned status, double seconds)
{
    while (counts->route != route)
        counts++;
    size_t bucket = 0;
    while (bucket < COUNT_OF(bucket_seconds) && seconds > bucket_seconds[bucket])
        bucket++;
    counts->by_status[status - FIRST_STATUS]++;
    counts->by_bucket[bucket]++;
    counts->microseconds += (unsigned long)(seconds * 1e6);
}

void metric_append_heading(GString *out, const char *name, const char *type, const char *help)
{
    g_string_append_printf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

void metric_append(GString *out, const char *name, const char *type, const char *help, double value)
{
    metric_append_heading(out, name, type, help);
    g_string_append_printf(out, "%s %.15g\n", name, value);
}

static void append_histogram(GString *out, const char *labels, RouteCounts *counts)
{
    unsigned long total = 0;
    for (size_t i = 0; i < COUNT_OF(bucket_seconds); i++) {
        total += counts->by_bucket[i];
        g_string_append_printf(out, DURATION "_bucket{%s,le=\"%g\"} %lu\n", labels, bucket_seconds[i], total);
    }
    total += counts->by_bucket[COUNT_OF(bucket_seconds)];
    g_string_append_printf(out, DURATION "_bucket{%s,le=\"+Inf\"} %lu\n", labels, total);
    g_string_append_printf(out, DURATION "_count{%s} %lu\n", labels, total);
    g_string_append_printf(out, DURATION "_sum{%s} %.6f\n", labels, (double)counts->microseconds / 1e6);
}

void route_counts_append(RouteCounts *counts, GString *out)
{
    g_autoptr(GString) times = g_string_new(NULL);
    metric_append_heading(out, REQUESTS, "counter", "Requests answered.");
    metric_append_heading(times, DURATION, "histogram", "Time from a request's headers to its answer.");
    do {
        const Route *route = counts->route;
        g_autofree char *labels = g_strdup_printf("method=\"%s\",route=\"%s\"", route ? route->method : "",
                                                  route ? route->path : "");
        for (int i = 0; i < STATUSES; i++)
            if (counts->by_status[i] > 0)
                g_string_append_printf(out, REQUESTS "{%s,status=\"%d\"} %lu\n", labels, FIRST_STATUS + i,
                                       atomic_load(&counts->by_status[i]));
        if (counts->microseconds > 0)
            append_histogram(times, labels, counts);
    } while ((counts++)->route);
    g_string_append(out, times->str);
}
