/* What the service says of itself. */
#include "server/api/handlers.h"
#include "server/http/metrics.h"
#include "server/store/tasks.h"
#include "server/system/machine.h"

bool health_live(Request *request)
{
    return reply_json(request, 200, json_pack("{ss}", "status", "ok"));
}

bool health_ready(Request *request)
{
    if (request->service->draining)
        return fault_set(&request->fault, FAULT_UNAVAILABLE, "The service is shutting down.");
    if (!database_answers(request->service->database, &request->fault))
        return false;
    return request->service->listening ? health_live(request) : fault_no_database(&request->fault);
}

bool health_metrics(Request *request)
{
    Service *service = request->service;
    GString *out = g_string_new(NULL);
    route_counts_append(service->route_counts, out);
    TaskCounts tasks = jobs_count_tasks(service->jobs);
    metric_append_heading(out, "bsfcd_tasks_total", "counter", "Tasks that this replica ended.");
    g_string_append_printf(out, "bsfcd_tasks_total{result=\"done\"} %zu\n", tasks.done);
    g_string_append_printf(out, "bsfcd_tasks_total{result=\"failed\"} %zu\n", tasks.failed);
    metric_append(out, "bsfcd_task_seconds_total", "counter", "Time that those tasks took.", tasks.seconds);
    JobCounts jobs;
    bool database_up = store_count_jobs(service->database, &jobs, &(Fault){0});
    metric_append(out, "bsfcd_database_up", "gauge", "Whether the database answers.", database_up);
    if (database_up) {
        metric_append(out, "bsfcd_jobs_queued", "gauge", "Jobs that no replica has begun.",
                      (double)jobs.queued);
        metric_append(out, "bsfcd_jobs_running", "gauge", "Jobs begun on any replica.", (double)jobs.running);
    }
    metric_append(out, "bsfcd_workers", "gauge", "Cores that this replica trains on.",
                  (double)service->settings->workers);
    metric_append(out, "bsfcd_tasks_active", "gauge", "Tasks running on this replica.", (double)tasks.active);
    metric_append(out, "bsfcd_large_requests", "gauge", "Large requests that compute or wait for their turn.",
                  (double)gate_load(&request->turn.capacity->lanes[LANE_BULK]));
    metric_append(out, "bsfcd_cache_bytes", "gauge", "Loaded models and data sets.",
                  (double)cache_bytes(service->cache));
    metric_append(out, "bsfcd_memory_reserved_bytes", "gauge",
                  "Memory that requests, jobs and the cache hold.", (double)memory_reserved());
    metric_append(out, "bsfcd_memory_limit_bytes", "gauge", "Memory that they may hold.",
                  (double)(service->settings->memory_mib << 20));
    metric_append(out, "process_resident_memory_bytes", "gauge", "Resident memory.",
                  (double)machine_resident_bytes());
    return reply_text(request, "text/plain; version=0.0.4; charset=utf-8", out);
}
