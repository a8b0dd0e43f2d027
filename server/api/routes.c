/* Every route. openapi.yaml describes the same ones, and a test holds the two together. */
#include "server/api/handlers.h"
#include "server/api/resources.h"
#include "server/web/page.h"

#define QUERY .takes_query = true

static bool create(Request *request)
{
    static Handler *const handlers[] = {
        [KIND_DATASET] = datasets_create, [KIND_MODEL] = models_create, [KIND_BENCHMARK] = benchmarks_create};
    return resource_create_once(request, handlers[request->route->kind]);
}

const Route routes[] = {
    {"GET", "/v1/models/{id}/predict", predict_point, ACCESS_READ, LANE_QUICK, QUERY},
    {"POST", "/v1/models/{id}/predict", predict_batch, ACCESS_READ, LANE_QUICK, QUERY},
    {"GET", "/v1/models/{id}/map", map_show, ACCESS_READ, LANE_QUICK, QUERY},
    {"POST", "/v1/models/{id}/suggest", plans_suggest, ACCESS_READ, LANE_QUICK, QUERY},
    {"POST", "/v1/plans", plans_create, ACCESS_READ, LANE_QUICK, QUERY},
    {"POST", "/v1/models/{id}/optimize", optimize_points, ACCESS_READ, LANE_QUICK, QUERY},
    {"POST", "/v1/models/{id}/cycle", cycle_run, ACCESS_READ, LANE_QUICK, QUERY},

    {"POST", "/v1/datasets", create, ACCESS_WRITE, LANE_QUICK, QUERY, .kind = KIND_DATASET},
    {"GET", "/v1/datasets", resources_list, ACCESS_READ, QUERY, .kind = KIND_DATASET},
    {"GET", "/v1/datasets/{id}", resources_show, ACCESS_READ, .kind = KIND_DATASET},
    {"PATCH", "/v1/datasets/{id}", resources_relabel, ACCESS_WRITE, .kind = KIND_DATASET},
    {"DELETE", "/v1/datasets/{id}", resources_delete, ACCESS_WRITE, QUERY, .kind = KIND_DATASET},
    {"GET", "/v1/datasets/{id}/points", datasets_points, ACCESS_READ, LANE_QUICK, QUERY},
    {"GET", "/v1/datasets/{id}/file", datasets_file, ACCESS_READ, .lane = LANE_QUICK},
    {"GET", "/v1/units", datasets_units, .access = ACCESS_READ},

    {"GET", "/v1/methods", methods_list, .access = ACCESS_READ},
    {"POST", "/v1/models", create, ACCESS_WRITE, .lane = LANE_QUICK, .kind = KIND_MODEL},
    {"GET", "/v1/models", resources_list, ACCESS_READ, QUERY, .kind = KIND_MODEL},
    {"GET", "/v1/models/{id}", resources_show, ACCESS_READ, .kind = KIND_MODEL},
    {"PATCH", "/v1/models/{id}", resources_relabel, ACCESS_WRITE, .kind = KIND_MODEL},
    {"DELETE", "/v1/models/{id}", resources_delete, ACCESS_WRITE, .kind = KIND_MODEL},
    {"GET", "/v1/models/{id}/residuals", models_residuals, ACCESS_READ, LANE_QUICK, QUERY},
    {"GET", "/v1/models/{id}/file", models_file, ACCESS_READ, .lane = LANE_QUICK},

    {"POST", "/v1/benchmarks", create, ACCESS_WRITE, .lane = LANE_QUICK, .kind = KIND_BENCHMARK},
    {"GET", "/v1/benchmarks", resources_list, ACCESS_READ, QUERY, .kind = KIND_BENCHMARK},
    {"GET", "/v1/benchmarks/{id}", benchmarks_show, ACCESS_READ, LANE_QUICK, QUERY},
    {"PATCH", "/v1/benchmarks/{id}", resources_relabel, ACCESS_WRITE, .kind = KIND_BENCHMARK},
    {"DELETE", "/v1/benchmarks/{id}", resources_delete, ACCESS_WRITE, .kind = KIND_BENCHMARK},
    {"GET", "/v1/benchmarks/{id}/predictions", benchmarks_predictions, ACCESS_READ, LANE_QUICK, QUERY},

    {"POST", "/v1/keys", keys_create, .access = ACCESS_ADMIN},
    {"GET", "/v1/keys", keys_list, ACCESS_ADMIN, QUERY},
    {"DELETE", "/v1/keys/{id}", keys_delete, .access = ACCESS_ADMIN},

    {"GET", "/metrics", health_metrics, .access = ACCESS_READ},
    /* Links and probes often carry parameters of their own, which these ignore. */
    {"GET", "/healthz", health_live, ACCESS_OPEN, QUERY},
    {"GET", "/readyz", health_ready, ACCESS_OPEN, QUERY},
    {"GET", "/openapi.yaml", page_openapi, ACCESS_OPEN, QUERY},
    {"GET", "/", page_home, ACCESS_OPEN, QUERY},
    {"GET", "/docs", page_docs, ACCESS_OPEN, QUERY},
    {"GET", "/docs/", page_docs_folder, ACCESS_OPEN, QUERY},
    {"GET", "/assets/{file}", page_asset, ACCESS_OPEN, QUERY},
    {0},
};
