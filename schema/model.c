#include "schema/model.h"

#include "schema/labels.h"
#include "schema/measurements.h"
#include "schema/recipe.h"

static json_t *validation_json(const TrainingRequest *request, const Assessment *assessment)
{
    const Training *training = &request->training;
    const Metrics *metrics = &assessment->metrics;
    if (!assessment->scheme)
        return json_null();
    const char *by = training->plan == VALIDATE_BY_LEVEL ? request->inputs[training->by_input] : NULL;
    return json_pack("{ss ss* ss* sI sI so so so so so so}", "scheme", assessment->scheme, "by", by,
                     "dataset", request->other_id, "folds", (json_int_t)assessment->fits, "rows",
                     (json_int_t)assessment->tested.count, "rmse", json_number_or_null(metrics->rmse), "nmse",
                     json_number_or_null(metrics->nmse), "mae", json_number_or_null(metrics->mae), "mape_pct",
                     json_number_or_null(metrics->mape_pct), "r2", json_number_or_null(metrics->r2),
                     "outliers", json_row_numbers(assessment->outlier, training->data.rows));
}

static json_t *ranges_json(const Domain *domain)
{
    json_t *ranges = json_object();
    for (size_t input = 0; input < domain->inputs; input++)
        json_object_set_new(ranges, domain->input[input].name,
                            json_pack("{sf sf}", "min", domain->min[input], "max", domain->max[input]));
    return ranges;
}

/* Whether a column holds something that might explain the target, and that the model does not look at. */
static bool is_unused(const Column *column, const TrainingRequest *request)
{
    const Measurements *data = &request->training.data;
    if (column->type != COLUMN_NUMBER ||
        g_strv_contains((const char *const *)request->targets, column->name) ||
        column->values == data->fuel_g_h || g_str_equal(column->name, "bsfc_g_kwh") ||
        g_str_equal(column->name, "source_line"))
        return false;
    bool is_load = kind_is_load(input_kind_of(column->name));
    for (size_t input = 0; input < data->inputs; input++)
        if (data->x[input] == column->values || (is_load && kind_is_load(data->input[input].kind)))
            return false;
    return (column->source || !is_load) && column_varies(column, data->rows);
}

json_t *model_document_new(const TrainingRequest *request)
{
    const Training *training = &request->training;
    const Dataset *dataset = request->dataset;
    json_t *unused = json_array();
    for (size_t i = 0; i < dataset->table->columns->len; i++) {
        const Column *column = table_column(dataset->table, i);
        if (is_unused(column, request))
            json_array_append_new(unused, json_text_or_null(column->name));
    }
    json_t *where = json_object_get(request->fields.object, "where");
    where = json_is_object(where) ? where : NULL;
    return json_pack("{ss so sO* ss ss so so so so so sI so ss? sn sn sn s[] sn s[]}", "dataset",
                     request->dataset_id, "name", json_text_or_null(dataset->name), "where", where, "method",
                     training->recipe.method->name, "target", training->data.target_name, "targets",
                     json_names_or_null(request->targets), "inputs", json_names_or_null(request->inputs),
                     "unused_columns", unused, "dataset_columns", json_names_or_null(request->columns),
                     "params", recipe_params_json(&training->recipe, &training->data), "seed",
                     (json_int_t)request->seed, "exclude",
                     json_row_numbers(request->excluded, training->data.rows), "prior", request->prior_id,
                     "ranges", "fitted", "fit_seconds", "warnings", "validation", "responses");
}

static json_t *response_json(const TrainingRequest *request, const Response *response,
                             const Assessment *assessment)
{
    json_t *relevance = json_object();
    for (size_t input = 0; request->inputs[input]; input++)
        json_object_set_new(relevance, request->inputs[input], json_real(assessment->relevance[input]));
    return json_pack("{ss ss ss so so so}", "name", response->name, "unit", response->unit, "transform",
                     response->transform == TRANSFORM_LOG ? "log" : "none", "fitted",
                     notes_fitted_json(&assessment->notes), "validation",
                     validation_json(request, assessment), "relevance", relevance);
}

static bool has_warning(const Notes *notes, const char *text)
{
    for (const Note *note = notes->first; note; note = note->next)
        if (note->kind == NOTE_WARNING && g_str_equal(note->text, text))
            return true;
    return false;
}

/* One that holds for all responses stands once. Any other names its response. */
static json_t *warnings_json(const TrainingRequest *request, const Assessment *assessment)
{
    json_t *warnings = json_array();
    for (size_t response = 0; response < request->responses; response++) {
        for (const Note *note = assessment[response].notes.first; note; note = note->next) {
            if (note->kind != NOTE_WARNING)
                continue;
            bool common = true;
            for (size_t other = 0; other < request->responses; other++)
                common = common && has_warning(&assessment[other].notes, note->text);
            g_autofree char *named = g_strdup_printf("%s: %s", request->targets[response], note->text);
            if (!common || response == 0)
                json_array_append_new(warnings, json_text_or_null(common ? note->text : named));
        }
    }
    return warnings;
}

json_t *model_document_results(const TrainingRequest *request, const Model *model,
                               const Assessment *assessment)
{
    json_t *responses = json_array();
    double fit_seconds = 0;
    for (size_t i = 0; i < request->responses; i++) {
        json_array_append_new(responses, response_json(request, model_response(model, i), &assessment[i]));
        fit_seconds += assessment[i].fit_seconds;
    }
    return json_pack("{so so sf so so so}", "ranges", ranges_json(model_domain(model)), "fitted",
                     notes_fitted_json(&assessment->notes), "fit_seconds", fit_seconds, "warnings",
                     warnings_json(request, assessment), "validation", validation_json(request, assessment),
                     "responses", responses);
}

json_t *model_document_detached(const json_t *document)
{
    static const char *const members[] = {"id", "created_at", "status", "progress", "error"};
    json_t *copy = json_deep_copy(document);
    for (size_t i = 0; i < COUNT_OF(members); i++)
        json_object_del(copy, members[i]);
    json_object_set_new(copy, "dataset", json_null());
    return copy;
}

bool model_document_fits(const json_t *document, const Model *model)
{
    const char *method = NULL, *target = NULL;
    json_t *inputs = NULL, *ranges = NULL, *validation = NULL;
    if (json_unpack((json_t *)document, "{ss ss so so so s{} s{} s[] s[] s[] s[] sI sF}", "method", &method,
                    "target", &target, "inputs", &inputs, "ranges", &ranges, "validation", &validation,
                    "params", "fitted", "unused_columns", "dataset_columns", "exclude", "warnings", "seed",
                    &(json_int_t){0}, "fit_seconds", &(double){0}) != 0)
        return false;
    const Domain *domain = model_domain(model);
    g_autoptr(json_t) own_ranges = ranges_json(domain);
    bool fits = g_str_equal(method, model_method(model)->name) &&
                g_str_equal(target, model_response(model, 0)->name) && json_equal(ranges, own_ranges) &&
                json_array_size(inputs) == domain->inputs &&
                (json_is_object(validation) || json_is_null(validation));
    for (size_t input = 0; input < domain->inputs; input++)
        fits = fits &&
               g_strcmp0(json_string_value(json_array_get(inputs, input)), domain->input[input].name) == 0;
    Fields fields = fields_of_json((json_t *)document, &(Fault){0});
    json_decref(labels_read(&fields));
    return fits && fields.fault->kind == FAULT_NONE;
}

static double metric(const json_t *document, const char *name)
{
    return json_number_or_nan(json_object_get(json_object_get(document, "validation"), name));
}

bool model_upgrade(Model *model, const json_t *document, const Dataset *dataset, Fault *fault)
{
    const Domain *domain = model_domain(model);
    char *inputs[MAX_INPUTS + 1] = {0};
    for (size_t input = 0; input < domain->inputs; input++)
        inputs[input] = (char *)domain->input[input].name;
    Measurements data;
    if (!measurements_of(dataset, inputs, model_response(model, 0)->name, &data, fault))
        return false;
    const json_t *excluded = json_object_get(document, "exclude"); /* rising */
    g_autofree size_t *kept = g_new(size_t, data.rows);
    RowSet rows = {0, kept};
    for (size_t row = 0; row < data.rows; row++)
        if ((size_t)json_integer_value(json_array_get(excluded, row - rows.count)) != row + 1)
            kept[rows.count++] = row;
    Metrics validation = {metric(document, "rmse"), metric(document, "nmse"), metric(document, "mae"),
                          metric(document, "mape_pct"), metric(document, "r2")};
    g_auto(GStrv) columns = table_names(dataset->table);
    return model_annotate(model, &data, &rows, columns, &validation, fault);
}
