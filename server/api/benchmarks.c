#include "schema/benchmark/results.h"
#include "server/api/handlers.h"
#include "server/api/resources.h"
#include "server/jobs/benchmark.h"
#include "server/web/report.h"

#include <math.h>

enum { AS_JSON, AS_CSV, AS_HTML };
enum { REPORT_PREDICTIONS = 50000 };

bool benchmarks_create(Request *request)
{
    g_autoptr(json_t) body = request_json(request);
    g_autoptr(json_t) warnings = json_array();
    g_auto(Benchmark) benchmark = {0};
    Cost cost;
    if (!body || !benchmark_open(&benchmark, request->service->cache, body, &request->fault) ||
        !benchmark_check(benchmark.plan, &cost, warnings, &request->fault))
        return false;
    const char *dataset = document_text(body, "dataset"), *test = document_text(body, "test_dataset");
    json_t *where = json_object_get(body, "where");
    g_autoptr(json_t) document =
        json_pack("{so ss ss? sO*}", "name", json_text_or_null(cached_name(benchmark.dataset)), "dataset",
                  dataset, "test_dataset", test, "where", json_is_object(where) ? where : NULL);
    json_object_update_new(document, benchmark_json(benchmark.plan));
    json_object_update(document, benchmark.labels);
    json_object_set(document, "warnings", warnings);
    size_t trials = benchmark_trials(benchmark.plan);
    benchmark_close(&benchmark); /* a long wait should not keep the data in memory */
    return resource_submit(request, &(Submission){.kind = KIND_BENCHMARK,
                                                  .document = document,
                                                  .uses = {dataset, test},
                                                  .order = body,
                                                  .parts = trials,
                                                  .cost = cost});
}

static bool load_results(Request *request, const json_t *benchmark, BenchmarkResults *results)
{
    if (!json_object_get(benchmark, "results"))
        return fault_set(
            &request->fault, FAULT_CONFLICT,
            "This benchmark has no results: its status is %s. GET it as JSON, with Prefer: wait=60.",
            document_text(benchmark, "status"));
    g_autoptr(GBytes) saved = resource_bytes(request, KIND_BENCHMARK, SLOT_CONTENT);
    return saved && results_load(results, saved, benchmark, &request->fault);
}

static Table *find_predictions(Request *request, const json_t *benchmark, const BenchmarkResults *results,
                               const PredictionFilter *filter)
{
    const char *test = document_text(benchmark, "test_dataset");
    g_autoptr(Cached) scored =
        resource_load(request, KIND_DATASET, test ? test : document_text(benchmark, "dataset"));
    return scored ? predictions_table(results, scored->dataset->table, filter, &request->fault) : NULL;
}

bool benchmarks_show(Request *request)
{
    static const char *const formats[] = {"json", "csv", "html", NULL};
    int format = fields_choice(&request->query, "format", formats, AS_JSON);
    g_autoptr(json_t) benchmark =
        fields_finish(&request->query) ? resource_document(request, KIND_BENCHMARK) : NULL;
    if (!benchmark)
        return false;
    if (format == AS_JSON)
        return resource_reply(request, KIND_BENCHMARK, 200, g_steal_pointer(&benchmark));
    g_auto(BenchmarkResults) results = {0};
    if (!load_results(request, benchmark, &results))
        return false;
    if (format == AS_CSV) {
        g_autoptr(Table) table = results_table(&results);
        return reply_points_csv(request, "benchmark", table);
    }
    PredictionFilter first_repeat = {.holdout = NAN, .repeat = 1, .sample = REPORT_PREDICTIONS};
    g_autoptr(Table) plotted = find_predictions(request, benchmark, &results, &first_repeat);
    return plotted && report_benchmark(request, request->service->database, benchmark, plotted);
}

bool benchmarks_predictions(Request *request)
{
    g_autoptr(json_t) benchmark = resource_document(request, KIND_BENCHMARK);
    g_auto(BenchmarkResults) results = {0};
    if (!benchmark || !load_results(request, benchmark, &results))
        return false;
    bool as_csv = format_is_csv(&request->query, false);
    PredictionFilter filter = prediction_filter_read(&request->query, &results);
    if (!fields_finish(&request->query))
        return false;
    g_autoptr(Table) table = find_predictions(request, benchmark, &results, &filter);
    if (!table)
        return false;
    return as_csv ? reply_points_csv(request, "benchmark-predictions", table)
                  : reply_points_json(request, "predictions", table);
}
