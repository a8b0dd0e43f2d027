#include "server/jobs/training.h"

#include "schema/query.h"
#include "schema/recipe.h"
#include "server/jobs/task.h"

#include <math.h>

enum { MAX_EXCLUDED = 100000 };

static bool read_exclusions(TrainingOrder *order, Fields *fields)
{
    size_t rows = order->training.data.rows;
    g_autoptr(GArray) numbers = fields_numbers(fields, "exclude", MAX_EXCLUDED, 1, (double)rows);
    if (!numbers)
        return true;
    order->excluded = g_new0(bool, rows);
    for (guint i = 0; i < numbers->len; i++) {
        double number = g_array_index(numbers, double, i);
        if (number != floor(number))
            return fields_refuse(fields, "exclude", "must be a list of row numbers, and %g is none.", number);
        order->excluded[(size_t)number - 1] = true;
    }
    size_t *kept = g_new(size_t, rows);
    order->kept.index = kept;
    for (size_t row = 0; row < rows; row++)
        if (!order->excluded[row])
            kept[order->kept.count++] = row;
    order->training.rows = &order->kept;
    return true;
}

static bool read_other(TrainingOrder *order, Cache *cache, Fault *fault)
{
    Training *training = &order->training;
    order->other = cache_get(cache, KIND_DATASET, order->other_id, fault);
    if (!order->other)
        return false;
    if (measurements_of(order->other->dataset, order->inputs, training->data.target_name, &training->other,
                        fault))
        return true;
    g_strlcpy(fault->pointer, "/validate/dataset", sizeof fault->pointer);
    return false;
}

static bool read_plan(TrainingOrder *order, Fields *fields, Cache *cache)
{
    static const char forms[] = "must be true, false, {\"by\": INPUT} or {\"dataset\": ID}.";
    Training *training = &order->training;
    const json_t *given = fields_take(fields, "validate");
    training->plan = json_is_false(given) ? VALIDATE_NOT : VALIDATE_USUAL;
    if (!given || json_is_boolean(given))
        return true;
    if (!json_is_object(given))
        return fields_refuse(fields, "validate", forms);
    Fields plan = fields_object(fields, "validate");
    int by = fields_choice(&plan, "by", (const char *const *)order->inputs, NO_INPUT);
    order->other_id = fields_text(&plan, "dataset", NULL);
    if (!fields_finish(&plan))
        return false;
    if ((by == NO_INPUT) == (order->other_id == NULL))
        return fields_refuse(fields, "validate", forms);
    training->plan = order->other_id ? VALIDATE_ON_OTHER : VALIDATE_BY_LEVEL;
    training->by_input = (size_t)MAX(by, 0);
    return !order->other_id || read_other(order, cache, fields->fault);
}

bool training_order_read(TrainingOrder *order, json_t *request, Cache *cache, Fault *fault)
{
    Training *training = &order->training;
    Fields fields = fields_of_json(request, fault);
    fields_require(&fields, "dataset");
    order->dataset_id = fields_text(&fields, "dataset", NULL);
    order->seed = fields_integer(&fields, "seed", 0, 0, INT64_MAX);
    const char *target = fields_text(&fields, "target", "bsfc_g_kwh");
    if (fault->kind != FAULT_NONE)
        return false;
    order->dataset = cache_get(cache, KIND_DATASET, order->dataset_id, fault);
    order->inputs = order->dataset ? inputs_read(&fields, order->dataset->dataset, target) : NULL;
    return order->inputs &&
           measurements_of(order->dataset->dataset, order->inputs, target, &training->data, fault) &&
           recipe_read(&fields, &training->data, &training->recipe) && read_exclusions(order, &fields) &&
           read_plan(order, &fields, cache) && fields_finish(&fields);
}

void training_order_clear(TrainingOrder *order)
{
    cached_release(order->dataset);
    cached_release(order->other);
    g_strfreev(order->inputs);
    g_free(order->excluded);
    g_free((size_t *)order->kept.index);
}

json_t *row_numbers_json(const bool *flagged, size_t rows)
{
    json_t *numbers = json_array();
    for (size_t row = 0; flagged && row < rows; row++)
        if (flagged[row])
            json_array_append_new(numbers, json_integer((json_int_t)row + 1));
    return numbers;
}

static json_t *validation_json(const TrainingOrder *order, const Assessment *assessment)
{
    const Training *training = &order->training;
    const Metrics *metrics = &assessment->metrics;
    if (!assessment->scheme)
        return json_null();
    const char *by = training->plan == VALIDATE_BY_LEVEL ? order->inputs[training->by_input] : NULL;
    return json_pack("{ss ss* ss* sI sI so so so so so so}", "scheme", assessment->scheme, "by", by,
                     "dataset", order->other_id, "folds", (json_int_t)assessment->fits, "rows",
                     (json_int_t)assessment->tested.count, "rmse", json_number_or_null(metrics->rmse), "nmse",
                     json_number_or_null(metrics->nmse), "mae", json_number_or_null(metrics->mae), "mape_pct",
                     json_number_or_null(metrics->mape_pct), "r2", json_number_or_null(metrics->r2),
                     "outliers", row_numbers_json(assessment->outlier, training->data.rows));
}

static json_t *ranges_json(const Domain *domain)
{
    json_t *ranges = json_object();
    for (size_t input = 0; input < domain->inputs; input++)
        json_object_set_new(ranges, domain->input[input].name,
                            json_pack("{sf sf}", "min", domain->min[input], "max", domain->max[input]));
    return ranges;
}

/* Stored in the form of a data set. */
static GBytes *residuals_bytes(const Training *training, const Assessment *assessment)
{
    bool own_rows = training->plan != VALIDATE_ON_OTHER;
    const Measurements *data = own_rows ? &training->data : &training->other;
    const RowSet *tested = &assessment->tested;
    g_autoptr(Table) table = table_new(tested->count);
    double *number = table_add(table, "row", COLUMN_NUMBER)->values;
    for (size_t input = 0; input < data->inputs; input++) {
        double *values = table_add(table, data->input[input].name, COLUMN_NUMBER)->values;
        for (size_t i = 0; i < tested->count; i++)
            values[i] = data->x[input][tested->index[i]];
    }
    double *measured = answer_column_add(table, "measured", COLUMN_NUMBER);
    double *predicted = answer_column_add(table, "predicted", COLUMN_NUMBER);
    double *low = answer_column_add(table, "low", COLUMN_NUMBER);
    double *high = answer_column_add(table, "high", COLUMN_NUMBER);
    double *error = answer_column_add(table, "error", COLUMN_NUMBER);
    double *error_pct = answer_column_add(table, "error_pct", COLUMN_NUMBER);
    double *outlier = answer_column_add(table, "outlier", COLUMN_FLAG);
    for (size_t i = 0; i < tested->count; i++) {
        number[i] = (double)tested->index[i] + 1;
        measured[i] = assessment->measured[i];
        predicted[i] = assessment->predicted[i];
        low[i] = assessment->low[i];
        high[i] = assessment->high[i];
        error[i] = predicted[i] - measured[i];
        error_pct[i] = 100 * error[i] / fabs(measured[i]);
        outlier[i] = own_rows && assessment->outlier[tested->index[i]];
    }
    return dataset_save(&(Dataset){.name = "", .table = table});
}

static bool train(const Task *task, TaskResult *result, Fault *fault)
{
    g_auto(TrainingOrder) order = {0};
    if (!training_order_read(&order, task->order, task->cache, fault))
        return false;
    Context context = task->context;
    context.seed = (uint64_t)order.seed;
    Notes notes = {0};
    Assessment assessment = {0};
    Model *model = training_run(&order.training, &context, &notes, &assessment, fault);
    size_t size = 0;
    void *bytes =
        model && model_annotate_from(model, order.dataset->dataset, &order.training.data, order.training.rows,
                                     assessment.scheme ? &assessment.metrics : NULL, fault)
            ? model_save(model, &size, fault)
            : NULL;
    if (bytes) {
        result->content = g_bytes_new_with_free_func(bytes, size, free, bytes);
        result->details = residuals_bytes(&order.training, &assessment);
        result->members =
            json_pack("{so so sf so so}", "ranges", ranges_json(model_domain(model)), "fitted",
                      notes_fitted_json(&notes), "fit_seconds", assessment.fit_seconds, "warnings",
                      notes_warnings_json(&notes), "validation", validation_json(&order, &assessment));
    }
    model_free(model);
    notes_clear(&notes);
    arena_clear(&assessment.arena);
    return result->content != NULL;
}

const JobType training_job = {.finish = train};
