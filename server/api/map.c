/* GET /v1/models/{id}/map */
#include "schema/grid.h"
#include "schema/query.h"
#include "server/api/export.h"
#include "server/api/handlers.h"

enum { BREAKPOINTS = 50, REPORT_BREAKPOINTS = 100, MAX_LAYERS = 10 };

typedef struct {
    const MapFormat *format;
    bool fill, intervals;
    const char *quantity, *label, *baseline_id;
    const Model *model;
    Comparison comparison; /* its baseline is NULL unless one was named */
    Grid grid;
} MapWish;

static void read_options(Fields *query, MapWish *wish)
{
    static const char *const OUTSIDE[] = {"mask", "fill", NULL};
    wish->format = map_format_read(query);
    wish->fill = fields_choice(query, "outside", OUTSIDE, 0) || wish->format->filled;
    wish->intervals = fields_flag(query, "intervals", wish->format->is_report);
    wish->quantity = fields_text(query, "quantity", NULL);
    wish->label = map_label_read(query);
    wish->baseline_id = fields_text(query, "baseline", NULL);
}

static bool read_grid(Request *request, const Cached *model, MapWish *wish, Arena *arena)
{
    const char *target = model_response(wish->model, 0)->name;
    const Model *baseline = wish->comparison.baseline;
    if (baseline && !g_str_equal(model_response(baseline, 0)->name, target))
        return fields_refuse(&request->query, "baseline", "must be a model of %s too.", target);
    GridDefaults defaults = {wish->model, baseline, wish->format->span,
                             !wish->format->is_report ? BREAKPOINTS : REPORT_BREAKPOINTS};
    if (defaults.span == SPAN_LOADED && g_strcmp0(wish->quantity, "fuel_g_h") == 0)
        defaults.span = SPAN_OPERATING;
    input_allow_unused(&request->query, model->document);
    if (!grid_read(&wish->grid, &request->query, &defaults, arena) || !fields_finish(&request->query) ||
        (wish->format->adapt_grid &&
         !wish->format->adapt_grid(&wish->grid, wish->model, arena, &request->fault)))
        return false;
    double seconds = model_predict_seconds(wish->model, wish->intervals || baseline) +
                     (baseline ? model_predict_seconds(baseline, true) : 0);
    return asking_afford(request, seconds * (double)grid_cells(&wish->grid),
                         "Ask for fewer cells, or for no intervals or baseline.");
}

static double *add_layer(Table *layers, const char *name, ColumnType type)
{
    return table_add(layers, name, type)->values;
}

static Predictions add_layers(Table *layers, const Model *model, bool intervals)
{
    PredictionNames names = prediction_names(model_response(model, 0));
    Predictions cells = {.value = add_layer(layers, names.value, COLUMN_NUMBER)};
    if (intervals) {
        cells.low = add_layer(layers, names.low, COLUMN_NUMBER);
        cells.high = add_layer(layers, names.high, COLUMN_NUMBER);
    }
    if (model_response(model, 0)->is_bsfc)
        cells.fuel_g_h = add_layer(layers, "fuel_g_h", COLUMN_NUMBER);
    cells.inside = add_layer(layers, "inside", COLUMN_FLAG);
    if (model_domain(model)->engine.full_load.count > 0)
        cells.reachable = add_layer(layers, "reachable", COLUMN_FLAG);
    return cells;
}

static Difference add_difference_layers(Table *layers, bool of_bsfc)
{
    Difference difference;
    difference.value = add_layer(layers, of_bsfc ? "difference_g_kwh" : "difference", COLUMN_NUMBER);
    difference.low = add_layer(layers, of_bsfc ? "difference_low_g_kwh" : "difference_low", COLUMN_NUMBER);
    difference.high = add_layer(layers, of_bsfc ? "difference_high_g_kwh" : "difference_high", COLUMN_NUMBER);
    difference.significant = add_layer(layers, "significant", COLUMN_FLAG);
    return difference;
}

/* The layer for the formats that hold one: the difference if there is one, unless another is named. */
static const Column *shown_layer(Request *request, const Table *layers, const double *usual)
{
    const char *names[MAX_LAYERS + 1] = {NULL};
    int usual_index = 0;
    for (guint index = 0; index < layers->columns->len; index++) {
        names[index] = table_column(layers, index)->name;
        if (table_column(layers, index)->values == usual)
            usual_index = (int)index;
    }
    return table_column(layers, (size_t)fields_choice(&request->query, "quantity", names, usual_index));
}

static Table *answer_at_cell(Request *request, const MapWish *wish, size_t cell, Arena *arena)
{
    g_autoptr(Table) place = grid_places(&wish->grid, cell, 1);
    Query query;
    if (!query_from_table(model_domain(wish->model), place, arena, &query, &request->fault))
        return NULL;
    return query_answer(wish->model, &query, &request->context, &request->fault);
}

static bool answer(Request *request, const Cached *model, const MapWish *wish, Arena *arena)
{
    const Grid *grid = &wish->grid;
    const Model *baseline = wish->comparison.baseline;
    Fault *fault = &request->fault;
    g_autoptr(Table) layers = table_new(grid_cells(grid));
    Predictions cells = add_layers(layers, wish->model, wish->intervals || baseline);
    Difference difference =
        baseline ? add_difference_layers(layers, model_response(wish->model, 0)->is_bsfc) : (Difference){0};
    const Column *shown = shown_layer(request, layers, baseline ? difference.value : cells.value);
    if (fault->kind != FAULT_NONE ||
        !map_predict(wish->model, grid, wish->fill, &cells, &request->context, fault) ||
        (baseline && !map_compare(&wish->comparison, grid, &cells, &difference, &request->context, fault)))
        return false;

    size_t best_cell;
    g_autoptr(Table) best =
        map_best_cell(grid, &cells, &best_cell) ? answer_at_cell(request, wish, best_cell, arena) : NULL;
    Map map = {.grid = grid,
               .layers = layers,
               .shown_count = 1,
               .shown = {shown},
               .valid = cells.inside,
               .invalid = "extrapolated beyond the measured region",
               .baseline = wish->baseline_id,
               .best = best,
               .label = wish->label};
    return fault->kind == FAULT_NONE && export_reply(request, wish->format, "map", model, &map);
}

bool map_show(Request *request)
{
    g_autoptr(Cached) model = asking_model(request, request->id);
    if (!model)
        return false;
    MapWish wish = {.model = model->model};
    read_options(&request->query, &wish);
    g_autoptr(Cached) baseline = wish.baseline_id ? asking_model(request, wish.baseline_id) : NULL;
    if (baseline)
        wish.comparison = (Comparison){baseline->model, asking_margin(model), asking_margin(baseline)};
    SCRATCH(scratch);
    return request->fault.kind == FAULT_NONE && read_grid(request, model, &wish, &scratch) &&
           answer(request, model, &wish, &scratch);
}
