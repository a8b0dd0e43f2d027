#include "schema/operations/optimize.h"

#include "engine/answers/modes.h"
#include "engine/answers/search.h"
#include "schema/operations/predict.h"

#include <assert.h>

/* A value this close to its bound, in proportion, has met it: the search ends closer than that. */
static const double TOUCHING_SHARE = 1e-3;

typedef struct {
    const OptimizeRequest *request;
    const Optimization *problem;
    const Domain *domain;
    const Calibration *calibrations;
    const Context *context;
    OptimizeAnswer *answer;
    Report *report;
    size_t variables; /* the first columns of the points */
} Presenter;

static const Optimum *optimum_at(const Presenter *presenter, size_t row)
{
    size_t entries = presenter->problem->entries;
    return &presenter->calibrations[row / entries].optima[row % entries];
}

static size_t variable_at(const Presenter *presenter, size_t column)
{
    const char *name = table_column(presenter->answer->points, column)->name;
    return column < presenter->variables ? name_bind(presenter->domain, name).variable : NO_VARIABLE;
}

/* The input that a column shows in the model's own form, or NO_INPUT. */
static int own_input_at(const Presenter *presenter, size_t column)
{
    size_t variable = variable_at(presenter, column);
    int input = variable_input(presenter->domain, variable);
    return input != NO_INPUT && variable == variable_of_input(presenter->domain, (size_t)input) ? input
                                                                                                : NO_INPUT;
}

/* Appends the model's predictions, and those of the other models that are limited. */
static bool add_predictions(const Presenter *presenter, Table *table, const Query *at, Fault *fault)
{
    const Optimization *problem = presenter->problem;
    if (!predict_into(table, problem->objective.model, at, presenter->context, fault))
        return false;
    for (size_t index = 0; index < problem->constraint_count; index++) {
        Output limited = problem->constraint[index].output;
        if (table_numbers(table, output_response(limited)->name))
            continue;
        Query same = query_rebind(at, presenter->domain, model_domain(limited.model));
        Predictions out = {.response = limited.response,
                           .value = response_add(table, output_response(limited), PART_VALUE)};
        if (!model_predict(limited.model, &same, &out, presenter->context, fault))
            return false;
    }
    return true;
}

static bool make_points(Presenter *presenter, Fault *fault)
{
    const Optimization *problem = presenter->problem;
    assert(problem->entries > 0);
    SCRATCH(scratch);
    QueryBuffer all = query_buffer_new(presenter->domain, INPUT_OTHER,
                                       presenter->answer->calibrations * problem->entries, &scratch);
    for (size_t index = 0; index < presenter->answer->calibrations; index++) {
        Query own = optima_query(problem, presenter->calibrations[index].optima, &scratch);
        if (scratch.failed)
            return fault_no_memory(fault);
        for (size_t entry = 0; entry < problem->entries; entry++)
            query_buffer_append(&all, presenter->domain, &own, entry);
    }
    Table *points = presenter->answer->points = query_table(presenter->domain, &all.query);
    presenter->variables = points->columns->len;
    if (!add_predictions(presenter, points, &all.query, fault))
        return false;
    /* A point shows what was fixed to the digit, and nothing else if none was found. */
    for (size_t column = 0; column < points->columns->len; column++) {
        size_t variable = variable_at(presenter, column);
        for (size_t row = 0; row < points->rows; row++) {
            double fixed = presenter->request->fixed[row % problem->entries].of[variable];
            if (!isnan(fixed) || optimum_at(presenter, row)->outcome != OUTCOME_FOUND)
                table_column(points, column)->values[row] = fixed;
        }
    }
    return true;
}

static bool touches(Limit limit, double value)
{
    return !limit_is_fixed(limit) &&
           fmin(value - limit.min, limit.max - value) <= TOUCHING_SHARE * fabs(value);
}

/* The search knows the model's own inputs. Any other form of the load is named if it meets its own bounds. */
static char *names_at_bound(const Presenter *presenter, size_t row)
{
    const Limits *limits = &presenter->problem->limits[row % presenter->problem->entries];
    GString *names = g_string_new(NULL);
    for (size_t index = 0; index < presenter->variables; index++) {
        const Column *column = table_column(presenter->answer->points, index);
        int input = own_input_at(presenter, index);
        if (input != NO_INPUT ? optimum_at(presenter, row)->at_bound[input]
                              : touches(limits->of[variable_at(presenter, index)], column->values[row]))
            g_string_append_printf(names, "%s%s", names->len > 0 ? "," : "", column->name);
    }
    return g_string_free(names, FALSE);
}

/* Appends such as "misses nox_g_kwh by 0.3" for each of the first constraints whose excess is not 0. */
static char *describe_misses(const char *start, const Optimization *problem, const double *excess,
                             size_t count)
{
    GString *text = g_string_new(start);
    const char *joint = "";
    for (size_t index = 0; index < count; index++) {
        const Response *response = output_response(problem->constraint[index].output);
        if (isnan(excess[index]))
            g_string_append_printf(text, "%s has no data for %s", joint, response->name);
        else if (excess[index] > 0)
            g_string_append_printf(text, "%s misses %s by %.3g", joint, response->name, excess[index]);
        joint = excess[index] == 0 ? joint : " and";
    }
    return g_string_free(g_string_append_c(text, '.'), FALSE);
}

/* NULL if it is feasible. */
static char *reason_of_point(const Presenter *presenter, size_t row)
{
    const Optimum *optimum = optimum_at(presenter, row);
    const Table *verdicts = presenter->answer->verdicts;
    if (optimum->outcome == OUTCOME_OUTSIDE &&
        entry_idles(presenter->problem, row % presenter->problem->entries))
        return g_strdup("This mode has no load, and its fuel flow with these values and bounds was not "
                        "measured. Measure the engine there, or leave the mode out.");
    if (optimum->outcome == OUTCOME_OUTSIDE)
        return g_strdup("No loaded point with these values and bounds lies within the measured region and "
                        "under full load.");
    if (optimum->outcome == OUTCOME_CONSTRAINED)
        return describe_misses(
            "No measured point with these values and bounds meets the constraints by their "
            "margins. The nearest",
            presenter->problem, optimum->excess, presenter->problem->constraint_count);
    return verdicts ? g_strdup(table_find(verdicts, "reason")->texts[row / presenter->problem->entries])
                    : NULL;
}

static void add_outcomes(const Presenter *presenter)
{
    Table *points = presenter->answer->points;
    double *feasible = answer_add(points, "feasible", COLUMN_FLAG)->values;
    const char **at_bound = answer_add(points, "at_bound", COLUMN_NAMES)->texts;
    const char **reasons = answer_add(points, "reason", COLUMN_TEXT)->texts;
    for (size_t row = 0; row < points->rows; row++) {
        g_autofree char *names = names_at_bound(presenter, row), *reason = reason_of_point(presenter, row);
        feasible[row] = !reason;
        at_bound[row] = table_text(points, names);
        reasons[row] = table_text(points, reason);
    }
}

/* The constraints but for a trade-off's. */
static size_t stated_constraints(const Optimization *problem)
{
    return problem->constraint_count - (problem->front > 0);
}

static void make_limits(const Presenter *presenter)
{
    const Optimization *problem = presenter->problem;
    size_t first = 0, end = stated_constraints(problem);
    while (first < end && !problem->constraint[first].is_total)
        first++;
    Table *limits = presenter->answer->limits = table_new(presenter->answer->calibrations * (end - first));
    static const char *const names[] = {"min", "max", "total", "margin", "excess"};
    const char **response = table_add(limits, "response", COLUMN_TEXT)->texts;
    double *columns[COUNT_OF(names)];
    for (size_t column = 0; column < COUNT_OF(names); column++)
        columns[column] = table_add(limits, names[column], COLUMN_NUMBER)->values;
    for (size_t row = 0; row < limits->rows; row++) {
        size_t index = first + row % (end - first);
        const Constraint *constraint = &problem->constraint[index];
        const TotalCheck *check = &presenter->calibrations[row / (end - first)].total[index];
        const double values[] = {constraint->limit.min, constraint->limit.max, check->value, check->margin,
                                 check->excess};
        response[row] = table_text(limits, output_response(constraint->output)->name);
        for (size_t column = 0; column < COUNT_OF(names); column++)
            columns[column][row] = values[column];
    }
}

/* NULL if the totals meet their limits. */
static char *reason_of_totals(const Optimization *problem, const Calibration *calibration, bool complete)
{
    if (!complete)
        return g_strdup("A mode has no feasible point, or none has a load, so the cycle has no totals.");
    double excess[MAX_CONSTRAINTS], sum = 0;
    for (size_t index = 0; index < stated_constraints(problem); index++)
        sum += excess[index] = calibration->total[index].excess;
    return sum == 0 ? NULL
                    : describe_misses("The limits on the totals cannot be met by their margins. This "
                                      "calibration comes nearest, and",
                                      problem, excess, stated_constraints(problem));
}

/* What has a total: the model's responses, and then those of the constraints, which may repeat them. */
static size_t total_count(const Optimization *problem)
{
    return model_response_count(problem->objective.model) + problem->constraint_count;
}

static Output total_at(const Optimization *problem, size_t index)
{
    size_t own = model_response_count(problem->objective.model);
    return index < own ? output_of(problem->objective.model, index) : problem->constraint[index - own].output;
}

/* Fills in one calibration's totals and verdict, and for the last its modes. */
static bool add_totals(const Presenter *presenter, size_t row, Fault *fault)
{
    const Optimization *problem = presenter->problem;
    OptimizeAnswer *answer = presenter->answer;
    SCRATCH(scratch);
    ModePoints modes;
    if (!modes_place(&modes, problem, presenter->calibrations[row].optima, &scratch, fault))
        return false;
    /* Backwards, so that of several with one name the first stands. */
    for (size_t index = total_count(problem); index-- > 0;) {
        Output output = total_at(problem, index);
        LinearSum mean = modes_mean(&modes, problem, output);
        double *totals = table_numbers(answer->totals, output_response(output)->name);
        if (row == 0 && modes.idles && isnan(totals[row]))
            warn_of_idling(presenter->report, output);
        if (modes.complete && !sum_value(&mean, &totals[row], presenter->context, fault))
            return false;
    }
    g_autofree char *reason = reason_of_totals(problem, &presenter->calibrations[row], modes.complete);
    table_find(answer->verdicts, "feasible")->values[row] = !reason;
    table_find(answer->verdicts, "reason")->texts[row] = table_text(answer->verdicts, reason);
    if (!problem->modes.x || !modes.complete || row + 1 < answer->calibrations)
        return true;
    answer->modes = query_table(presenter->domain, &modes.at);
    return add_predictions(presenter, answer->modes, &modes.at, fault);
}

static bool make_totals(const Presenter *presenter, Fault *fault)
{
    const Optimization *problem = presenter->problem;
    OptimizeAnswer *answer = presenter->answer;
    answer->totals = table_new(answer->calibrations);
    answer->verdicts = table_new(answer->calibrations);
    for (size_t index = 0; index < total_count(problem); index++) {
        const Response *response = output_response(total_at(problem, index));
        if (!table_find(answer->totals, response->name))
            response_add(answer->totals, response, PART_VALUE);
    }
    table_add(answer->verdicts, "feasible", COLUMN_FLAG);
    table_add(answer->verdicts, "reason", COLUMN_TEXT);
    make_limits(presenter);
    for (size_t row = 0; row < answer->calibrations; row++)
        if (!add_totals(presenter, row, fault))
            return false;
    return true;
}

/* Copies the end of a column of the points. */
static void add_table(OptimizeAnswer *answer, const Column *column)
{
    size_t cells = answer->tables->rows;
    memcpy(table_add_like(answer->tables, column)->values, column->values + answer->points->rows - cells,
           cells * sizeof(double));
}

static void make_tables(const Presenter *presenter, const GPtrArray *responses)
{
    OptimizeAnswer *answer = presenter->answer;
    answer->tables = table_new(presenter->problem->entries);
    for (size_t index = 0; index < presenter->variables; index++) {
        int input = own_input_at(presenter, index);
        if (input != NO_INPUT && !grid_find(presenter->problem->grid, &presenter->domain->input[input]))
            add_table(answer, table_column(answer->points, index));
    }
    answer->settings = answer->tables->columns->len;
    for (size_t index = 0; index < responses->len; index++)
        add_table(answer, responses->pdata[index]);
    add_table(answer, table_find(answer->points, "feasible"));
}

bool optimize_answer(const OptimizeRequest *request, OptimizeAnswer *answer, const Context *context,
                     Report *report)
{
    Fault *fault = report->fault;
    const Optimization *problem = &request->problem;
    const Model *model = problem->objective.model;
    SCRATCH(scratch);
    *answer = (OptimizeAnswer){.calibrations = MAX(problem->front, 1)};
    Presenter presenter = {
        request, problem, model_domain(model), optimize(problem, context, &scratch, fault), context, answer,
        report,  0};
    if (!presenter.calibrations || !make_points(&presenter, fault) ||
        (request->has_totals && !make_totals(&presenter, fault)))
        return false;
    /* They are found before the outcomes can displace their names. */
    g_autoptr(GPtrArray) responses = g_ptr_array_new();
    for (size_t index = 0; index < model_response_count(model); index++)
        g_ptr_array_add(responses, table_find(answer->points, model_response(model, index)->name));
    add_outcomes(&presenter);
    if (problem->grid)
        make_tables(&presenter, responses);
    return true;
}

void optimize_answer_clear(OptimizeAnswer *answer)
{
    Table *tables[] = {answer->points, answer->totals, answer->verdicts,
                       answer->limits, answer->tables, answer->modes};
    for (size_t index = 0; index < COUNT_OF(tables); index++)
        table_free(tables[index]);
}
