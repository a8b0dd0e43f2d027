#include "schema/training.h"

#include "schema/measurements.h"
#include "schema/quantity.h"
#include "schema/recipe.h"

#include <math.h>

static bool read_exclusions(TrainingRequest *request, Fields *fields)
{
    size_t rows = request->training.data.rows;
    g_autoptr(GArray) numbers = fields_numbers(fields, "exclude", MAX_EXCLUDED, 1, (double)rows);
    if (!numbers)
        return true;
    request->excluded = g_new0(bool, rows);
    for (guint i = 0; i < numbers->len; i++) {
        double number = g_array_index(numbers, double, i);
        if (number != floor(number))
            return fields_refuse(fields, "exclude", "must be a list of row numbers, and %g is none.", number);
        request->excluded[(size_t)number - 1] = true;
    }
    return true;
}

static bool choose_rows(TrainingRequest *request, Fields *fields)
{
    if (!subset_read(&request->subset, fields, request->dataset, request->inputs, request->excluded, false) ||
        (request->other &&
         !subset_read(&request->other_subset, fields, request->other, request->inputs, NULL, true)))
        return false;
    if (!request->subset.left_out)
        return true;
    size_t rows = request->training.data.rows, *kept = g_new(size_t, rows);
    request->kept.index = kept;
    for (size_t row = 0; row < rows; row++)
        if (!request->subset.left_out[row])
            kept[request->kept.count++] = row;
    request->training.rows = &request->kept;
    return true;
}

static bool read_plan(TrainingRequest *request, Fields *fields)
{
    static const char forms[] = "must be true, false, {\"by\": INPUT} or {\"dataset\": ID}.";
    Training *training = &request->training;
    const json_t *given = fields_take(fields, "validate");
    training->plan = json_is_false(given) ? VALIDATE_NOT : VALIDATE_USUAL;
    if (!given || json_is_boolean(given))
        return true;
    if (!json_is_object(given))
        return fields_refuse(fields, "validate", forms);
    Fields plan = fields_object(fields, "validate");
    int by = fields_choice(&plan, "by", (const char *const *)request->inputs, NO_INPUT);
    fields_text(&plan, "dataset", NULL);
    if (!fields_finish(&plan))
        return false;
    if ((by == NO_INPUT) == (request->other == NULL))
        return fields_refuse(fields, "validate", forms);
    training->plan = request->other ? VALIDATE_ON_OTHER : VALIDATE_BY_LEVEL;
    training->by_input = (size_t)MAX(by, 0);
    return true;
}

/* Whether the data set is known to vary something that is no input of the domain. */
static bool varies_other_input(const Dataset *dataset, const Domain *domain)
{
    for (char **name = dataset->inputs ? dataset->inputs : dataset->settings; name && *name; name++) {
        Input input = {.kind = input_kind_of(*name)};
        g_strlcpy(input.name, *name, sizeof input.name);
        if (domain_find_input(domain, &input) == NO_INPUT)
            return true;
    }
    return false;
}

/* A few points do not show which columns are inputs, so the prior's are taken. */
static GStrv inputs_of_prior(const TrainingRequest *request, Fields *fields)
{
    const Domain *domain = model_domain(request->prior);
    const Dataset *dataset = request->dataset;
    InputKind given = dataset_load_form(dataset);
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (const Input *input = domain->input; input < domain->input + domain->inputs; input++) {
        bool in_other_form =
            kind_is_load(input->kind) && kind_is_load(given) && !table_numbers(dataset->table, input->name);
        const char *name = in_other_form ? input_kind_name(given) : input->name;
        if (!table_numbers(dataset->table, name)) {
            fields_refuse(
                fields, "prior",
                "has other inputs: it needs %s, which the data set lacks. Name a model without that input.",
                name);
            return NULL;
        }
        g_strv_builder_add(names, name);
    }
    return g_strv_builder_end(names);
}

/* With a prior, a response need not vary, as it cannot at a single point. */
static GStrv all_targets(const TrainingRequest *request)
{
    g_auto(GStrv) varying = dataset_targets(request->dataset, request->inputs);
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    g_strv_builder_addv(names, (const char **)varying);
    for (size_t i = 0; request->prior && request->inputs && i < model_response_count(request->prior); i++) {
        const char *name = model_response(request->prior, i)->name;
        const Column *column = table_find(request->dataset->table, name);
        if (column && column->role == ROLE_RESPONSE && name_family(name) != FAMILY_FUEL &&
            !g_strv_contains((const char *const *)varying, name) &&
            !g_strv_contains((const char *const *)request->inputs, name))
            g_strv_builder_add(names, name);
    }
    return g_strv_builder_end(names);
}

static bool read_targets_and_inputs(TrainingRequest *request, Fields *fields)
{
    const char *target = fields_text(fields, "target", NULL);
    g_auto(GStrv) named = fields_names(fields, "targets", MAX_RESPONSES);
    if (target && named)
        return fields_refuse(fields, "targets", "replaces target. Give one of the two.");
    bool all = names_are_all(named);
    if (!named)
        named =
            g_strdupv((char *[]){(char *)(target ? target : dataset_default_target(request->dataset)), NULL});
    bool as_prior = request->prior && !json_object_get(fields->object, "inputs") &&
                    !varies_other_input(request->dataset, model_domain(request->prior));
    request->inputs = as_prior ? inputs_of_prior(request, fields)
                               : inputs_read(fields, request->dataset, all ? NULL : named);
    request->targets = all ? all_targets(request) : g_steal_pointer(&named);
    return request->inputs && targets_check(fields, request->targets);
}

static bool read_prior(TrainingRequest *request, Fields *fields)
{
    Recipe *recipe = &request->training.recipe;
    recipe->prior = request->prior;
    if (!recipe->prior)
        return true;
    if (!recipe->method->needs_prior)
        return fields_refuse(fields, "prior", "works with the methods auto and gp, and not with %s.",
                             recipe->method->name);
    for (size_t i = 0; i < model_response_count(recipe->prior); i++)
        if (g_strv_contains((const char *const *)request->targets, model_response(recipe->prior, i)->name))
            return true;
    return fields_refuse(fields, "prior", "is a model of %s, which is no target here. Name a model of %s.",
                         model_response(recipe->prior, 0)->name, request->targets[0]);
}

static bool find_columns(const TrainingRequest *request, size_t response, Training *training, Fault *fault)
{
    const char *target = request->targets[response];
    if (!measurements_of(request->dataset, request->inputs, target, &training->data, fault)) {
        if (g_str_equal(fault->pointer, "/target") && json_object_get(request->fields.object, "targets"))
            g_strlcpy(fault->pointer, "/targets", sizeof fault->pointer);
        return false;
    }
    if (!request->other || measurements_of(request->other, request->inputs, target, &training->other, fault))
        return true;
    g_strlcpy(fault->pointer, "/validate/dataset", sizeof fault->pointer);
    return false;
}

static bool repeat_for_each_target(TrainingRequest *request, Fault *fault)
{
    request->training.columns = request->columns = table_names(request->dataset->table);
    request->responses = g_strv_length(request->targets);
    request->each = g_new(Training, request->responses);
    for (size_t response = 0; response < request->responses; response++) {
        request->each[response] = request->training;
        if (!find_columns(request, response, &request->each[response], fault))
            return false;
        subset_apply(&request->subset, &request->each[response].data);
        subset_apply(&request->other_subset, &request->each[response].other);
    }
    request->training = request->each[0];
    return true;
}

bool training_request_begin(TrainingRequest *request, json_t *body, Fault *fault)
{
    request->fields = fields_of_json(body, fault);
    fields_require(&request->fields, "dataset");
    request->dataset_id = fields_text(&request->fields, "dataset", NULL);
    request->other_id = json_string_value(json_object_get(json_object_get(body, "validate"), "dataset"));
    request->prior_id = fields_text(&request->fields, "prior", NULL);
    return fault->kind == FAULT_NONE;
}

bool training_request_finish(TrainingRequest *request)
{
    Fields *fields = &request->fields;
    Training *training = &request->training;
    request->seed = fields_integer(fields, "seed", 0, 0, INT64_MAX);
    return read_targets_and_inputs(request, fields) && find_columns(request, 0, training, fields->fault) &&
           recipe_read(fields, &training->data, &training->recipe) && read_exclusions(request, fields) &&
           choose_rows(request, fields) && read_plan(request, fields) && read_prior(request, fields) &&
           fields_finish(fields) && repeat_for_each_target(request, fields->fault);
}

void training_request_clear(TrainingRequest *request)
{
    g_strfreev(request->inputs);
    g_strfreev(request->targets);
    g_strfreev(request->columns);
    g_free(request->each);
    g_free(request->excluded);
    subset_clear(&request->subset);
    subset_clear(&request->other_subset);
    g_free((size_t *)request->kept.index);
}
