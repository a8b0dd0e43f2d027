/* GET /v1/models/{id}/map */
#include "schema/operations/map.h"
#include "server/api/export.h"
#include "server/api/handlers.h"

/* Enough for smooth contours on a screen, and in a report that is printed. */
enum { BREAKPOINTS = 50, REPORT_BREAKPOINTS = 100 };

bool map_show(Request *request)
{
    Fields *query = &request->query;
    Fault *fault = &request->fault;
    g_autoptr(Cached) model = lookup_model(request, request->id);
    MapRequest asked = {.model = model ? model->model : NULL};
    if (!model || !grid_read_fixed(&asked.grid, query, model_domain(asked.model)))
        return false;
    const char *baseline_id = fields_text(query, "baseline", NULL);
    g_autoptr(Cached) baseline = baseline_id ? lookup_model(request, baseline_id) : NULL;
    if (baseline_id && (!baseline || !grid_read_fixed(&asked.grid, query, model_domain(baseline->model))))
        return false;
    const MapFormat *format = map_format_read(query);
    const char *label = map_label_read(query);
    asked.baseline = baseline ? baseline->model : NULL;
    asked.fill = format->filled;
    asked.intervals = format->is_report;

    SCRATCH(scratch);
    g_auto(MapAnswer) answer = {0};
    size_t breakpoints = format->is_report ? REPORT_BREAKPOINTS : BREAKPOINTS;
    if (!map_request_read(&asked, query, format->span, breakpoints, &scratch) ||
        (format->adapt_grid && !format->adapt_grid(&asked.grid, asked.model, &scratch, fault)) ||
        !check_affordable(request, map_seconds(&asked),
                          "Ask for fewer cells, or for no intervals or baseline.") ||
        !map_answer(&asked, &answer, &request->context, fault))
        return false;
    Map map = {.grid = &asked.grid,
               .layers = answer.layers,
               .shown_count = 1,
               .shown = {answer.shown},
               .valid = answer.inside,
               .invalid = "extrapolated beyond the measured region",
               .baseline = baseline_id,
               .best = answer.best,
               .label = label};
    return export_reply(request, format, "map", model, &map);
}
