#include "schema/operations/optimize.h"

#include "schema/operations/predict.h"

/* A value this close to its bound, in proportion, has met it: the search ends closer than that. */
static const double TOUCHING_SHARE = 1e-3;

static bool add_constraints(Table *points, const Optimization *problem, const Query *optima,
                            const Context *context, Fault *fault)
{
    for (size_t index = 0; index < problem->constraint_count; index++) {
        const Model *limited = problem->constraint[index].model;
        const Response *response = model_response(limited, 0);
        if (table_numbers(points, response->name))
            continue;
        Query same = query_rebind(optima, model_domain(problem->model), model_domain(limited));
        Predictions out = {.value = table_add(points, response->name, COLUMN_NUMBER)->values};
        if (!model_predict(limited, &same, &out, context, fault))
            return false;
    }
    return true;
}

/* The variable that a column of the points shows. */
static size_t column_variable(const Domain *domain, const Table *points, size_t index, size_t variables)
{
    return index < variables ? name_bind(domain, table_column(points, index)->name).variable : NO_VARIABLE;
}

/* A point shows what was fixed to the digit, and nothing else if it is not feasible. */
static void show_fixed(const OptimizeRequest *request, const Optimum *optima, Table *points, size_t variables)
{
    for (size_t index = 0; index < points->columns->len; index++) {
        size_t variable = column_variable(model_domain(request->problem.model), points, index, variables);
        for (size_t row = 0; row < points->rows; row++) {
            double fixed = request->fixed[row].of[variable];
            if (!isnan(fixed) || optima[row].outcome != OUTCOME_FOUND)
                table_column(points, index)->values[row] = fixed;
        }
    }
}

static bool touches(Limit limit, double value)
{
    return !limit_is_fixed(limit) &&
           fmin(value - limit.min, limit.max - value) <= TOUCHING_SHARE * fabs(value);
}

/* The search knows the model's own inputs. Any other form of the load is named if it meets its own bounds. */
static char *names_at_bound(const Optimization *problem, const Optimum *optima, const Table *points,
                            size_t variables, size_t row)
{
    const Domain *domain = model_domain(problem->model);
    GString *names = g_string_new(NULL);
    for (size_t index = 0; index < variables; index++) {
        const Column *column = table_column(points, index);
        size_t variable = name_bind(domain, column->name).variable;
        size_t input = (size_t)variable_input(domain, variable);
        if (variable == variable_of_input(domain, input)
                ? optima[row].at_bound[input]
                : touches(problem->limits[row].of[variable], column->values[row]))
            g_string_append_printf(names, "%s%s", names->len > 0 ? "," : "", column->name);
    }
    return g_string_free(names, FALSE);
}

static void add_outcomes(Table *points, const Optimization *problem, const Optimum *optima, size_t variables)
{
    static const char *const reasons[] = {
        [OUTCOME_OUTSIDE] = "No loaded point with these values and bounds lies within the measured region "
                            "and under full load.",
        [OUTCOME_CONSTRAINED] = "No measured point with these values and bounds meets the constraints by "
                                "their margins.",
    };
    double *feasible = answer_add(points, "feasible", COLUMN_FLAG)->values;
    const char **at_bound = answer_add(points, "at_bound", COLUMN_NAMES)->texts;
    const char **reason = answer_add(points, "reason", COLUMN_TEXT)->texts;
    for (size_t row = 0; row < points->rows; row++) {
        g_autofree char *names = names_at_bound(problem, optima, points, variables, row);
        feasible[row] = optima[row].outcome == OUTCOME_FOUND;
        at_bound[row] = table_text(points, names);
        reason[row] = reasons[optima[row].outcome];
    }
}

static void copy_column(Table *to, const Column *column)
{
    memcpy(table_add_like(to, column)->values, column->values, to->rows * sizeof(double));
}

static void make_tables(OptimizeAnswer *answer, const Optimization *problem, size_t variables)
{
    const Domain *domain = model_domain(problem->model);
    answer->tables = table_new(problem->entries);
    for (size_t index = 0; index < variables; index++) {
        size_t variable = column_variable(domain, answer->points, index, variables);
        size_t input = (size_t)variable_input(domain, variable);
        if (variable == variable_of_input(domain, input) && !grid_find(problem->grid, &domain->input[input]))
            copy_column(answer->tables, table_column(answer->points, index));
    }
    answer->settings = answer->tables->columns->len;
    copy_column(answer->tables, table_column(answer->points, variables));
    copy_column(answer->tables, table_find(answer->points, "feasible"));
}

bool optimize_answer(const OptimizeRequest *request, OptimizeAnswer *answer, const Context *context,
                     Fault *fault)
{
    const Optimization *problem = &request->problem;
    g_autofree Optimum *optima = g_new(Optimum, problem->entries);
    if (!optimize_entries(problem, optima, context, fault))
        return false;
    SCRATCH(scratch);
    Query query = optima_query(problem, optima, &scratch);
    if (scratch.failed)
        return fault_no_memory(fault);
    *answer = (OptimizeAnswer){.points = query_table(model_domain(problem->model), &query)};
    size_t variables = answer->points->columns->len;
    if (!predict_into(answer->points, problem->model, &query, context, fault) ||
        !add_constraints(answer->points, problem, &query, context, fault))
        return false;
    show_fixed(request, optima, answer->points, variables);
    add_outcomes(answer->points, problem, optima, variables);
    if (problem->grid)
        make_tables(answer, problem, variables);
    return true;
}

void optimize_answer_clear(OptimizeAnswer *answer)
{
    table_free(answer->points);
    table_free(answer->tables);
}
