#include "schema/operations/map_table.h"

#include "engine/answers/lookup_fit.h"

#include <math.h>

static const char FUEL[] = "fuel_g_h";

static bool gives_fuel(const Model *model)
{
    const Domain *domain = model_domain(model);
    return model_response(model, 0)->is_bsfc && domain->load_input != NO_INPUT &&
           domain->max_load[INPUT_POWER] > 0;
}

TableRequest table_request_read(MapRequest *map, Fields *fields, TableContent content, Span span)
{
    static const char *const breakpoints[] = {"even", "best", NULL};
    TableRequest request = {.content = content,
                            .best = fields_choice(fields, "breakpoints", breakpoints, 0) == 1,
                            .movable = {!fields_take(fields, "x_values"), !fields_take(fields, "y_values")}};
    request.for_cycles = span != SPAN_MEASURED && !request.best && request.movable[0] && request.movable[1] &&
                         !fields_take(fields, "nx") && !fields_take(fields, "ny");
    map->fill |= request.best; /* cells outside the region are fitted to serve points inside */
    if (content == TABLE_OF_FUEL_FIRST && gives_fuel(map->model))
        map->quantity = FUEL;
    return request;
}

/* Flags, bounds and differences are not tabulated. */
static bool find_tabulated(const MapRequest *map, TableContent content, Tabulated *what)
{
    *what = (Tabulated){.model = map->model};
    if (content == TABLE_OF_FUEL || content == TABLE_OF_NOTHING || !map->quantity) {
        what->is_fuel = content == TABLE_OF_FUEL && gives_fuel(map->model);
        return content == TABLE_OF_FUEL || (content != TABLE_OF_NOTHING && !map->baseline);
    }
    for (; what->response < model_response_count(map->model); what->response++)
        if (g_str_equal(model_response(map->model, what->response)->name, map->quantity))
            return true;
    *what = (Tabulated){.model = map->model, .is_fuel = true};
    return g_str_equal(map->quantity, FUEL) && gives_fuel(map->model);
}

/* A method that models BSFC gives fuel flow a kink at the lightest measured load, and some give it steps. A
 * table of its values at the breakpoints misses a cycle of light load by a per cent and more. */
static bool is_averaged(const MapRequest *map, const TableRequest *request)
{
    Tabulated what;
    return request->for_cycles && !model_method(map->model)->prefers_linear && !map->baseline &&
           grid_suits_simulators(&map->grid, map->model) && find_tabulated(map, request->content, &what) &&
           what.is_fuel;
}

double map_table_seconds(const MapRequest *map, const TableRequest *request)
{
    size_t predictions = (request->samples ? lookup_error_predictions() : 0) +
                         (request->best ? lookup_fit_predictions(&map->grid) : 0) +
                         (is_averaged(map, request) ? lookup_average_predictions(&map->grid) : 0);
    return model_predict_seconds(map->model, false) * (double)predictions;
}

static bool check_fit(const MapRequest *map, bool is_tabulated, Fault *fault)
{
    if (!is_tabulated || map->baseline)
        return fault_in_member(
            fault, "/breakpoints",
            "The best breakpoints are for a table of fuel flow or of a response, and not for a "
            "comparison or a curve. Leave out breakpoints=best.");
    return MAX(map->grid.x.count, map->grid.y.count) <= MAX_FITTED_BREAKPOINTS ||
           fault_in_member(fault, "/breakpoints",
                           "The best breakpoints are for small tables, of at most %d by %d. Lower nx and ny.",
                           MAX_FITTED_BREAKPOINTS, MAX_FITTED_BREAKPOINTS);
}

/* Fuel flow, BSFC and efficiency are one quantity, so all follow the one that was fitted. */
static void adopt_cells(const Table *layers, const Column *layer, bool of_fuel_use, const double *fitted)
{
    double *fuel = table_numbers(layers, FUEL), *bsfc = table_numbers(layers, "bsfc_g_kwh");
    double *efficiency = table_numbers(layers, "efficiency_pct");
    for (size_t cell = 0; cell < layers->rows; cell++) {
        double ratio = fitted[cell] / layer->values[cell];
        if (!of_fuel_use && !isnan(fitted[cell]))
            layer->values[cell] = fitted[cell];
        if (!of_fuel_use || !(ratio > 0 && isfinite(ratio)))
            continue;
        fuel[cell] *= ratio;
        bsfc[cell] *= ratio;
        if (efficiency)
            efficiency[cell] /= ratio;
    }
}

bool map_table_answer(MapRequest *map, const TableRequest *request, MapAnswer *answer, MapTable *table,
                      Arena *arena, const Context *context, Fault *fault)
{
    Tabulated what;
    bool is_tabulated = find_tabulated(map, request->content, &what);
    const double *fitted = NULL;
    if (request->best && check_fit(map, is_tabulated, fault))
        fitted = lookup_fit(what, &map->grid, request->movable, arena, context, fault);
    *table = (MapTable){.error = {NAN, NAN}, .is_fitted = request->best || is_averaged(map, request)};
    if ((request->best && !fitted) || !map_answer(map, answer, context, fault))
        return false;
    if (!is_tabulated)
        return true;
    const Response *response = model_response(map->model, what.response);
    table->layer = table_find(answer->layers, what.is_fuel ? FUEL : response->name);
    if (is_averaged(map, request))
        fitted = lookup_average(what, &map->grid, table->layer->values, arena, context, fault);
    if (table->is_fitted && !fitted)
        return false;
    if (fitted)
        adopt_cells(answer->layers, table->layer, response->is_bsfc, fitted);
    return !request->samples || lookup_error(what, &map->grid, table->layer->values, request->samples,
                                             &table->error, context, fault);
}
