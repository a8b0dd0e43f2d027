#include "schema/operations/map.h"

#include "schema/operations/predict.h"

static const char EFFICIENCY[] = "efficiency_pct";

bool map_request_read(MapRequest *request, Fields *fields, Span span, size_t breakpoints, Arena *arena)
{
    static const char *const outside[] = {"mask", "fill", NULL};
    request->fill |= fields_choice(fields, "outside", outside, 0) == 1;
    request->intervals = fields_flag(fields, "intervals", request->intervals) || request->baseline;
    const char *usual = request->quantity;
    request->quantity = fields_text(fields, "quantity", usual);
    if (usual && !g_str_equal(request->quantity, usual))
        span = SPAN_LOADED;
    if (request->baseline && !baseline_check(fields, request->baseline, model_response(request->model, 0)))
        return false;
    if (span == SPAN_LOADED && g_strcmp0(request->quantity, "fuel_g_h") == 0)
        span = SPAN_RUNNING;
    const GridDefaults defaults = {request->model, request->baseline, span, breakpoints};
    return grid_read_axes(&request->grid, fields, &defaults, arena) &&
           values_finish(fields, model_domain(request->model), request->model);
}

double map_seconds(const MapRequest *request)
{
    double seconds = model_predict_seconds(request->model, request->intervals) +
                     (request->baseline ? model_predict_seconds(request->baseline, true) : 0);
    return seconds * (double)grid_cells(&request->grid);
}

static bool add_response(MapAnswer *answer, const MapRequest *request, size_t index, Predictions *cells,
                         const Context *context, Fault *fault)
{
    const Response *response = model_response(request->model, index);
    cells->response = index;
    cells->value = response_add(answer->layers, response, PART_VALUE);
    if (request->intervals) {
        cells->low = response_add(answer->layers, response, PART_LOW);
        cells->high = response_add(answer->layers, response, PART_HIGH);
    }
    if (response->is_bsfc)
        cells->fuel_g_h = answer_add(answer->layers, "fuel_g_h", COLUMN_NUMBER)->values;
    if (index == 0)
        cells->inside = answer_add(answer->layers, "inside", COLUMN_FLAG)->values;
    if (index == 0 && model_domain(request->model)->engine.full_load.count > 0)
        cells->reachable = answer_add(answer->layers, "reachable", COLUMN_FLAG)->values;
    return map_predict(request->model, &request->grid, request->fill, cells, context, fault);
}

/* `first` gets the first response's layers. A cell is inside where every response was measured. */
static bool add_responses(MapAnswer *answer, const MapRequest *request, Predictions *first,
                          const Context *context, Fault *fault)
{
    size_t count = model_response_count(request->model), cells = answer->layers->rows;
    g_autoptr(Table) scratch = table_new(count > 1 ? cells : 0);
    double *inside = table_add(scratch, "inside", COLUMN_FLAG)->values;
    if (!add_response(answer, request, 0, first, context, fault))
        return false;
    for (size_t index = 1; index < count; index++) {
        if (!add_response(answer, request, index, &(Predictions){.inside = inside}, context, fault))
            return false;
        for (size_t cell = 0; cell < cells; cell++)
            first->inside[cell] *= inside[cell];
    }
    answer->inside = first->inside;
    return true;
}

/* A gram of one fuel is not worth a gram of another, so the engines' efficiencies are compared too. */
static void compare_efficiencies(MapAnswer *answer, const Comparison *maps, double heat)
{
    Table *layers = answer->layers;
    const double *own = table_numbers(layers, EFFICIENCY);
    const double *base =
        efficiency_add(layers, "baseline_efficiency_pct", maps->baseline.model, maps->base->value);
    double *difference = answer_add(layers, "efficiency_difference_pct", COLUMN_NUMBER)->values;
    for (size_t cell = 0; cell < layers->rows; cell++)
        difference[cell] = answer->inside[cell] != 0 ? own[cell] - base[cell] : NAN;
    double *significant = answer_add(layers, "efficiency_significant", COLUMN_FLAG)->values;
    comparison_subtract(maps, heat, &(Difference){.significant = significant});
}

/* `heat` is as from `heating_value_ratio`. Returns the difference's layer, or NULL after a fault. */
static const double *compare(MapAnswer *answer, const MapRequest *request, const Predictions *cells,
                             double heat, const Context *context, Fault *fault)
{
    Table *layers = answer->layers;
    Response named = *model_response(request->model, 0);
    SCRATCH(scratch);
    double *room = ARENA_UNSET(&scratch, double, 4 * layers->rows);
    if (!room) {
        fault_no_memory(fault);
        return NULL;
    }
    Predictions base = {.value = room,
                        .low = room + layers->rows,
                        .high = room + 2 * layers->rows,
                        .inside = room + 3 * layers->rows};
    Comparison maps = {&request->grid, output_of(request->model, 0), {0}, cells, &base};
    output_find(request->baseline, named.name, &maps.baseline);
    base.response = maps.baseline.response;
    double ratio, margin;
    if (!map_predict(request->baseline, &request->grid, false, &base, context, fault) ||
        !comparison_mean_ratio(&maps, &ratio, &margin, fault))
        return NULL;
    g_strlcpy(named.name, named.is_bsfc ? "difference_g_kwh" : "difference", sizeof named.name);
    Difference difference = {.value = response_add(layers, &named, PART_VALUE)};
    difference.low = response_add(layers, &named, PART_LOW);
    difference.high = response_add(layers, &named, PART_HIGH);
    difference.significant = answer_add(layers, "significant", COLUMN_FLAG)->values;
    difference.pct = answer_add(layers, "difference_pct", COLUMN_NUMBER)->values;
    comparison_subtract(&maps, 1, &difference);
    answer->means = table_new(1);
    summary_add_change(answer->means, "mean_difference", ratio, margin);
    if (heat != 1) {
        compare_efficiencies(answer, &maps, heat);
        summary_add_change(answer->means, "mean_energy_difference", heat * ratio, heat * margin);
    }
    return difference.value;
}

/* The layer of that name or, without one, of those values. */
static const Column *find_layer(const Table *layers, const char *name, const double *values, Fault *fault)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t index = 0; index < layers->columns->len; index++) {
        const Column *layer = table_column(layers, index);
        if (name ? g_str_equal(layer->name, name) : layer->values == values)
            return layer;
        g_string_append_printf(names, "%s%s", index > 0 ? ", " : "", layer->name);
        if (g_str_equal(layer->name, "bsfc_g_kwh") && !table_find(layers, EFFICIENCY))
            g_string_append_printf(names, ", %s", EFFICIENCY);
    }
    fault_in_member(fault, "/quantity", "\"quantity\" cannot be \"%.100s\". Use one of: %.800s.", name,
                    names->str);
    return NULL;
}

static bool find_best(const MapRequest *request, const Predictions *cells, Table **best,
                      const Context *context, Fault *fault)
{
    size_t cell;
    if (!map_best_cell(output_of(request->model, 0), &request->grid, cells, &cell, fault))
        return false;
    if (cell == NO_CELL)
        return true;
    SCRATCH(scratch);
    Query point = grid_query(&request->grid, model_domain(request->model), &(RowSet){1, &cell}, &scratch);
    if (scratch.failed)
        return fault_no_memory(fault);
    *best = predict_table(request->model, &point, context, fault);
    return *best != NULL;
}

bool map_answer(const MapRequest *request, MapAnswer *answer, const Context *context, Fault *fault)
{
    const Model *model = request->model, *baseline = request->baseline;
    *answer = (MapAnswer){.layers = table_new(grid_cells(&request->grid))};
    Predictions cells = {0};
    if (!add_responses(answer, request, &cells, context, fault))
        return false;
    bool is_bsfc = model_response(model, 0)->is_bsfc;
    double heat = is_bsfc && baseline ? heating_value_ratio(model, baseline) : 1;
    if (is_bsfc && (heat != 1 || g_strcmp0(request->quantity, EFFICIENCY) == 0))
        efficiency_add(answer->layers, EFFICIENCY, model, cells.value);
    const double *usual = baseline ? compare(answer, request, &cells, heat, context, fault) : cells.value;
    answer->shown = usual ? find_layer(answer->layers, request->quantity, usual, fault) : NULL;
    return answer->shown && find_best(request, &cells, &answer->best, context, fault);
}

void map_answer_clear(MapAnswer *answer)
{
    table_free(answer->layers);
    table_free(answer->best);
    table_free(answer->means);
}
