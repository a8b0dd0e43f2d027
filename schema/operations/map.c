#include "schema/operations/map.h"

#include "schema/operations/predict.h"

bool map_request_read(MapRequest *request, Fields *fields, Span span, size_t breakpoints, Arena *arena)
{
    static const char *const outside[] = {"mask", "fill", NULL};
    request->fill |= fields_choice(fields, "outside", outside, 0) == 1;
    request->intervals = fields_flag(fields, "intervals", request->intervals) || request->baseline;
    const char *usual = request->quantity;
    request->quantity = fields_text(fields, "quantity", usual);
    if (usual && !g_str_equal(request->quantity, usual))
        span = SPAN_LOADED;
    const char *target = model_response(request->model, 0)->name;
    if (request->baseline && !g_str_equal(model_response(request->baseline, 0)->name, target))
        return fields_refuse(fields, "baseline", "must be a model of %s too.", target);
    if (span == SPAN_LOADED && g_strcmp0(request->quantity, "fuel_g_h") == 0)
        span = SPAN_OPERATING;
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

static Predictions add_layers(Table *layers, const MapRequest *request)
{
    const Response *response = model_response(request->model, 0);
    Predictions cells = {.value = response_add(layers, response, PART_VALUE)};
    if (request->intervals) {
        cells.low = response_add(layers, response, PART_LOW);
        cells.high = response_add(layers, response, PART_HIGH);
    }
    if (response->is_bsfc)
        cells.fuel_g_h = answer_add(layers, "fuel_g_h", COLUMN_NUMBER)->values;
    cells.inside = answer_add(layers, "inside", COLUMN_FLAG)->values;
    if (model_domain(request->model)->engine.full_load.count > 0)
        cells.reachable = answer_add(layers, "reachable", COLUMN_FLAG)->values;
    return cells;
}

static Difference add_difference_layers(Table *layers, const Response *response)
{
    Response named = *response;
    g_strlcpy(named.name, response->is_bsfc ? "difference_g_kwh" : "difference", sizeof named.name);
    Difference difference = {.value = response_add(layers, &named, PART_VALUE)};
    difference.low = response_add(layers, &named, PART_LOW);
    difference.high = response_add(layers, &named, PART_HIGH);
    difference.significant = answer_add(layers, "significant", COLUMN_FLAG)->values;
    return difference;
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
    }
    fault_in_member(fault, "/quantity", "\"quantity\" cannot be \"%.100s\". Use one of: %.800s.", name,
                    names->str);
    return NULL;
}

static bool find_best(const MapRequest *request, const Predictions *cells, Table **best,
                      const Context *context, Fault *fault)
{
    size_t cell;
    if (!map_best_cell(&request->grid, cells, &cell))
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
    Predictions cells = add_layers(answer->layers, request);
    Difference difference =
        baseline ? add_difference_layers(answer->layers, model_response(model, 0)) : (Difference){0};
    answer->inside = cells.inside;
    answer->shown =
        find_layer(answer->layers, request->quantity, baseline ? difference.value : cells.value, fault);
    return answer->shown && map_predict(model, &request->grid, request->fill, &cells, context, fault) &&
           (!baseline || map_compare(model, baseline, &request->grid, &cells, &difference, context, fault)) &&
           find_best(request, &cells, &answer->best, context, fault);
}

void map_answer_clear(MapAnswer *answer)
{
    table_free(answer->layers);
    table_free(answer->best);
}
