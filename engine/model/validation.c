#include "engine/model/validation.h"

#include "base/clock.h"
#include "base/numeric.h"
#include "engine/model/folds.h"
#include "engine/model/predictor.h"

/* Folds run side by side only if all of them together fit in this. */
static const double SIDE_BY_SIDE_BYTES = 512 << 20;
/* The default method fits so many different points in a second or two. More are dense enough for any
 * method's own errors to show the outliers. */
enum { MAX_SCREENED_POINTS = 1000 };
/* A rough method's errors have long tails, so this quantile of them stands for their deviation. */
static const double ERROR_QUANTILE = 0.95;
/* Pure noise reaches about this R² by chance, on a few dozen points. */
static const double USELESS_R2 = 0.15;

typedef struct {
    const Training *training;
    Cost fit; /* of the model's own */
    Folds folds;
    /* Whether a point is a bad measurement does not depend on the user's method, and a rough method's errors
     * hide it. So the default method screens small data. */
    Recipe screen;
    double screen_seconds;

    Context context;    /* of all folds together */
    HeldOutRows by_row; /* by row of the tested data, and of the training data */
    Fault *fold_faults; /* [fold]: a fold may have too few points where the model had enough */
} Validation;

static const Measurements *tested_data(const Training *training)
{
    return training->plan == VALIDATE_ON_OTHER ? &training->other : &training->data;
}

static bool folds_fit_side_by_side(const Validation *validation)
{
    return (double)validation->folds.count * validation->fit.bytes <= SIDE_BY_SIDE_BYTES;
}

static bool plan(Validation *validation, const Training *training, uint64_t seed, Arena *arena, Fault *fault)
{
    *validation = (Validation){.training = training};
    if (!model_check(&training->data, training->rows, &training->recipe, &validation->fit, fault) ||
        !folds_plan(&validation->folds, training, seed, arena, fault))
        return false;
    if (training->plan == VALIDATE_NOT || training->recipe.method->finds_outliers)
        return true;
    Recipe screen = {method_at(0), method_defaults(method_at(0))};
    Cost cost;
    Fault refusal = {0};
    Cases cases;
    if (cases_find(&training->data, training->rows, arena, &cases, &refusal) &&
        cases.groups <= MAX_SCREENED_POINTS &&
        model_check(&training->data, training->rows, &screen, &cost, &refusal)) {
        validation->screen = screen;
        validation->screen_seconds = cost.seconds;
    }
    return true;
}

static double total_seconds(const Validation *validation)
{
    return validation->fit.seconds * (double)(1 + validation->folds.count) + validation->screen_seconds;
}

bool training_check(const Training *training, Cost *cost, Fault *fault)
{
    SCRATCH(scratch);
    Validation validation;
    if (!plan(&validation, training, 0, &scratch, fault))
        return false;
    size_t folds = validation.folds.count,
           alive = 1 + (folds_fit_side_by_side(&validation) ? folds : folds > 0);
    *cost = (Cost){.bytes = validation.fit.bytes * (double)alive, .seconds = total_seconds(&validation)};
    return true;
}

/* Writes a model's predictions at some rows, or at an even sample of them, into `by_row`. */
static bool test(const Validation *validation, const Model *model, RowSet rows, Fault *fault)
{
    SCRATCH(scratch);
    size_t count = rows.count < MAX_TESTED_ROWS ? rows.count : MAX_TESTED_ROWS;
    size_t *index = ARENA_UNSET(&scratch, size_t, count);
    Predictions part = {.value = ARENA_UNSET(&scratch, double, count),
                        .low = ARENA_UNSET(&scratch, double, count),
                        .high = ARENA_UNSET(&scratch, double, count)};
    if (scratch.failed)
        return fault_no_memory(fault);
    for (size_t i = 0; i < count; i++)
        index[i] = rows.index[(uint64_t)i * rows.count / count];
    if (!model_predict_rows(model, tested_data(validation->training), &(RowSet){count, index}, &part,
                            &validation->context, fault))
        return false;
    const Predictions *all = &validation->by_row.predictions;
    for (size_t i = 0; i < count; i++) {
        all->value[index[i]] = part.value[i];
        all->low[index[i]] = part.low[i];
        all->high[index[i]] = part.high[i];
    }
    return true;
}

static bool run_fold(void *argument, size_t fold, Fault *fault)
{
    const Validation *validation = argument;
    const Training *training = validation->training;
    double share = 1 / (double)validation->folds.count;
    SCRATCH(scratch);
    RowSet seen, unseen;
    if (!folds_split(&validation->folds, training, fold, &scratch, &seen, &unseen))
        return fault_no_memory(fault);
    Context context = context_part(&validation->context, fold, share);
    Fault *own = &validation->fold_faults[fold];
    Model *model = model_fit(&training->data, &seen, &training->recipe, &context, NULL, own);
    if (model)
        test(validation, model, unseen, own);
    model_free(model);
    if (own->kind == FAULT_NONE || own->kind == FAULT_UNUSABLE)
        return true;
    *fault = *own;
    return false;
}

static bool run_folds(Validation *validation, Notes *notes, Fault *fault)
{
    Context outer = validation->context;
    if (!folds_fit_side_by_side(validation))
        outer.threads = NULL;
    if (!parallel_for(&outer, validation->folds.count, run_fold, validation, fault))
        return false;
    for (size_t fold = 0; fold < validation->folds.count; fold++) {
        if (validation->fold_faults[fold].kind == FAULT_NONE)
            continue;
        notes_warn(notes, "The validation is incomplete, since a fit to a part of the rows failed: %s",
                   validation->fold_faults[fold].detail);
        break;
    }
    return true;
}

static bool gather_results(const Validation *validation, Assessment *assessment)
{
    const Measurements *data = tested_data(validation->training);
    const Predictions *all = &validation->by_row.predictions;
    Arena *arena = &assessment->arena;
    size_t *index = ARENA_UNSET(arena, size_t, data->rows), count = 0;
    for (size_t row = 0; index && row < data->rows; row++)
        if (!isnan(all->value[row]))
            index[count++] = row;
    assessment->scheme = validation->folds.scheme;
    assessment->fits = validation->folds.count;
    assessment->tested = (RowSet){count, index};
    assessment->measured = rows_gather(data->target, &assessment->tested, arena);
    assessment->predicted = rows_gather(all->value, &assessment->tested, arena);
    assessment->low = rows_gather(all->low, &assessment->tested, arena);
    assessment->high = rows_gather(all->high, &assessment->tested, arena);
    if (!arena->failed)
        assessment->metrics = metrics_compare(assessment->measured, assessment->predicted, count);
    return !arena->failed;
}

/* BSFC's errors are relative; another target's are measured against its deviation. */
static bool flag_large_errors(Assessment *assessment, bool relative, Fault *fault)
{
    SCRATCH(scratch);
    size_t count = assessment->tested.count;
    double *error = ARENA_UNSET(&scratch, double, count), *sorted = ARENA_UNSET(&scratch, double, count);
    if (scratch.failed)
        return fault_no_memory(fault);
    double deviation = assessment->metrics.rmse / sqrt(1 - assessment->metrics.r2);
    for (size_t i = 0; i < count; i++) {
        double predicted = assessment->predicted[i];
        double size = fabs(assessment->measured[i] - predicted) / (relative ? predicted : deviation);
        sorted[i] = error[i] = isnan(size) ? 0 : size;
    }
    double usual = count > 0 ? quantile(sorted, count, ERROR_QUANTILE) : 0;
    for (size_t i = 0; i < count; i++)
        assessment->outlier[assessment->tested.index[i]] = outlier_score(error[i], usual, 1) > 1;
    return true;
}

static bool find_outliers(const Validation *validation, const Context *context, Assessment *assessment,
                          Fault *fault)
{
    const Training *training = validation->training;
    if (validation->screen.method) {
        Context part = *context;
        part.share *= validation->screen_seconds / total_seconds(validation);
        HeldOutRows by_row = {.outlier = assessment->outlier};
        Fault own = {0};
        model_free(model_fit_holding_out(&training->data, training->rows, &validation->screen, &part, NULL,
                                         &by_row, &own));
        if (own.kind == FAULT_NONE)
            return true;
    }
    if (training->recipe.method->finds_outliers || training->plan == VALIDATE_ON_OTHER)
        return context_proceed(context, fault);
    return context_proceed(context, fault) &&
           flag_large_errors(assessment, training->data.target_is_bsfc, fault);
}

static bool assess(Validation *validation, const Model *model, const Context *context, Notes *notes,
                   Assessment *assessment, Fault *fault)
{
    const Training *training = validation->training;
    RowSet cases = {validation->folds.cases.count, validation->folds.cases.row};
    if (training->plan == VALIDATE_ON_OTHER ? !test(validation, model, cases, fault)
                                            : !run_folds(validation, notes, fault))
        return false;
    if (!gather_results(validation, assessment))
        return fault_no_memory(fault);
    if (assessment->metrics.r2 < USELESS_R2)
        notes_warn(notes,
                   "On points that it did not see, the model does no better than the mean, or hardly (R² is "
                   "%.2f). Check the data, add the inputs that matter, or try another method.",
                   assessment->metrics.r2);
    return find_outliers(validation, context, assessment, fault);
}

static double *nulls(size_t count, Arena *arena)
{
    double *values = ARENA_UNSET(arena, double, count);
    for (size_t i = 0; values && i < count; i++)
        values[i] = NAN;
    return values;
}

static Model *fit_timed(const Validation *validation, const Context *context, Notes *notes,
                        Assessment *assessment, Fault *fault)
{
    const Training *training = validation->training;
    HeldOutRows by_row = validation->by_row;
    if (training->plan != VALIDATE_USUAL)
        by_row.predictions = (Predictions){0};
    const Method *method = training->recipe.method;
    bool holds_out = training->plan == VALIDATE_USUAL
                         ? method->holds_out
                         : training->plan != VALIDATE_NOT && method->finds_outliers;
    Context part = *context;
    part.share *= validation->fit.seconds / total_seconds(validation);
    double start = clock_seconds();
    Model *model = model_fit_holding_out(&training->data, training->rows, &training->recipe, &part, notes,
                                         holds_out ? &by_row : NULL, fault);
    assessment->fit_seconds = clock_seconds() - start;
    return model;
}

Model *training_run(const Training *training, const Context *context, Notes *notes, Assessment *assessment,
                    Fault *fault)
{
    SCRATCH(scratch);
    Validation validation;
    if (!plan(&validation, training, context->seed, &scratch, fault))
        return NULL;
    size_t rows = training->plan == VALIDATE_NOT ? 0 : tested_data(training)->rows;
    assessment->outlier = ARENA_NEW(&assessment->arena, bool, training->data.rows);
    validation.by_row = (HeldOutRows){
        {.value = nulls(rows, &scratch), .low = nulls(rows, &scratch), .high = nulls(rows, &scratch)},
        assessment->outlier};
    validation.fold_faults = ARENA_NEW(&scratch, Fault, validation.folds.count);
    validation.context = *context;
    validation.context.share *=
        validation.fit.seconds * (double)validation.folds.count / total_seconds(&validation);
    const Predictions *all = &validation.by_row.predictions;
    if (!all->value || !all->low || !all->high || !validation.fold_faults || !assessment->outlier) {
        fault_no_memory(fault);
        return NULL;
    }
    Model *model = fit_timed(&validation, context, notes, assessment, fault);
    if (!model || training->plan == VALIDATE_NOT ||
        assess(&validation, model, context, notes, assessment, fault))
        return model;
    model_free(model);
    return NULL;
}
