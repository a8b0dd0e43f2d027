/* A benchmark's order is its request, which every task reads again. */
#pragma once

#include "schema/benchmark/plan.h"
#include "server/store/cache.h"

/* A plan, with the data sets that it borrows from. */
typedef struct {
    Cached *dataset, *test; /* `test` may be NULL */
    BenchmarkPlan *plan;
    json_t *labels;
} Benchmark;

/* Fills in a zeroed benchmark, which must be closed even if this fails. */
bool benchmark_open(Benchmark *benchmark, Cache *cache, json_t *request, Fault *fault);
void benchmark_close(Benchmark *benchmark);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Benchmark, benchmark_close)
