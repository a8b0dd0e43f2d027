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
    bool side_by_side;
    Context context; /* of one fit */
    Assessment *assessment;
    Fault *fold_faults; /* [fold]: a fold may have too few points where the model had enough */
} Validation;

static bool plan(Validation *validation, uint64_t seed, Arena *arena, Fault *fault)
{
    const Training *training = validation->training;
    if (!model_check(&training->data, training->rows, &training->recipe, &validation->fit, fault) ||
        !folds_plan(&validation->folds, training, seed, arena, fault))
        return false;
    validation->side_by_side = (double)validation->folds.count * validation->fit.bytes <= SIDE_BY_SIDE_BYTES;
    return true;
}

bool validation_check(const Training *training, Cost *cost, Fault *fault)
{
    SCRATCH(scratch);
    Validation validation = {.training = training};
    if (!plan(&validation, 0, &scratch, fault))
        return false;
    double folds = (double)validation.folds.count, alive = 1 + (validation.side_by_side ? folds : 1);
    *cost = (Cost){.bytes = validation.fit.bytes * alive, .seconds = validation.fit.seconds * (1 + folds)};
    return true;
}

/* Writes a model's predictions at some rows, or at an even sample of them, into the assessment. */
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
    rows = rows_spread(&rows, 0, count, index);
    if (!model_predict_rows(model, tested_data(validation->training), &rows, &part, &validation->context,
                            fault))
        return false;
    const Predictions *all = &validation->assessment->predicted;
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
    SCRATCH(scratch);
    RowSet seen, unseen;
    if (!folds_split(&validation->folds, training, fold, &scratch, &seen, &unseen))
        return fault_no_memory(fault);
    Context context = context_part(&validation->context, fold, 1);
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
    if (!validation->side_by_side)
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

static bool compare(const Validation *validation, Notes *notes, Fault *fault)
{
    Assessment *assessment = validation->assessment;
    const Measurements *data = tested_data(validation->training);
    SCRATCH(scratch);
    size_t *index = ARENA_UNSET(&assessment->arena, size_t, data->rows), count = 0;
    for (size_t row = 0; index && row < data->rows; row++)
        if (!isnan(assessment->predicted.value[row]))
            index[count++] = row;
    assessment->tested = (RowSet){count, index};
    const double *measured = rows_gather(data->target, &assessment->tested, &scratch);
    const double *predicted = rows_gather(assessment->predicted.value, &assessment->tested, &scratch);
    if (!index || scratch.failed)
        return fault_no_memory(fault);
    assessment->metrics = metrics_compare(measured, predicted, count);
    if (assessment->metrics.r2 < USELESS_R2)
        notes_warn(notes,
                   "On points that it did not see, the model does no better than the mean, or hardly (R² is "
                   "%.2f). Check the data, add the inputs that matter, or try another method.",
                   assessment->metrics.r2);
    return true;
}

/* The errors of fuel and of a logarithm are relative; another target's are measured against its deviation. */
static bool flag_large_errors(const Training *training, Assessment *assessment, Fault *fault)
{
    const Measurements *data = &training->data;
    bool relative = data->target_is_bsfc || data->target_amount != FUEL_NONE ||
                    training->recipe.transform == TRANSFORM_LOG;
    SCRATCH(scratch);
    size_t count = assessment->tested.count;
    double *error = ARENA_UNSET(&scratch, double, count), *sorted = ARENA_UNSET(&scratch, double, count);
    if (scratch.failed)
        return fault_no_memory(fault);
    double deviation = assessment->metrics.rmse / sqrt(1 - assessment->metrics.r2);
    for (size_t i = 0; i < count; i++) {
        size_t row = assessment->tested.index[i];
        double predicted = assessment->predicted.value[row];
        double size = fabs(data->target[row] - predicted) / (relative ? predicted : deviation);
        sorted[i] = error[i] = isnan(size) ? 0 : size;
    }
    double usual = count > 0 ? quantile(sorted, count, ERROR_QUANTILE) : 0;
    for (size_t i = 0; i < count; i++)
        assessment->outlier[assessment->tested.index[i]] = outlier_score(error[i], usual, 1) > 1;
    return true;
}

/* Whether a point is a bad measurement does not depend on the user's method, and a rough method's errors hide
 * it. So the default method screens small data. */
static bool find_outliers(const Validation *validation, Fault *fault)
{
    const Training *training = validation->training;
    if (training->recipe.method->finds_outliers)
        return true;
    SCRATCH(scratch);
    Cases cases;
    if (!cases_find(&training->data, training->rows, &scratch, &cases, fault))
        return false;
    if (cases.groups > MAX_SCREENED_POINTS)
        return training->plan == VALIDATE_ON_OTHER ||
               flag_large_errors(training, validation->assessment, fault);
    Recipe screen = {.method = method_at(0),
                     .params = method_defaults(method_at(0)),
                     .transform = training->recipe.transform};
    Context context = validation->context;
    context.share = 0;
    Fault refusal = {0}; /* of data that the user's method could fit: it names none */
    model_free(model_fit_holding_out(&training->data, training->rows, &screen, &context, NULL,
                                     &(HeldOutRows){.outlier = validation->assessment->outlier}, &refusal));
    return context_proceed(&context, fault);
}

static double *nulls(size_t count, Arena *arena)
{
    double *values = ARENA_UNSET(arena, double, count);
    for (size_t i = 0; values && i < count; i++)
        values[i] = NAN;
    return values;
}

static Model *fit_timed(const Validation *validation, Notes *notes, Fault *fault)
{
    const Training *training = validation->training;
    const Method *method = training->recipe.method;
    Assessment *assessment = validation->assessment;
    bool usual = training->plan == VALIDATE_USUAL;
    HeldOutRows by_row = {usual ? assessment->predicted : (Predictions){0}, assessment->outlier};
    bool holds_out = usual ? method->holds_out : training->plan != VALIDATE_NOT && method->finds_outliers;
    double start = clock_seconds();
    Model *model = model_fit_holding_out(&training->data, training->rows, &training->recipe,
                                         &validation->context, notes, holds_out ? &by_row : NULL, fault);
    assessment->fit_seconds = clock_seconds() - start;
    return model;
}

Model *validation_run(const Training *training, const Context *context, Assessment *assessment, Fault *fault)
{
    SCRATCH(scratch);
    Validation validation = {.training = training, .context = *context, .assessment = assessment};
    if (!plan(&validation, context->seed, &scratch, fault))
        return NULL;
    Notes *notes = &assessment->notes;
    const Folds *folds = &validation.folds;
    Arena *arena = &assessment->arena;
    size_t rows = folds->scheme ? tested_data(training)->rows : 0;
    assessment->scheme = folds->scheme;
    assessment->fits = folds->count;
    assessment->predicted =
        (Predictions){.value = nulls(rows, arena), .low = nulls(rows, arena), .high = nulls(rows, arena)};
    assessment->outlier = ARENA_NEW(arena, bool, training->data.rows);
    validation.fold_faults = ARENA_NEW(arena, Fault, folds->count);
    validation.context.share /= (double)(1 + folds->count);
    Model *model = !arena->failed || fault_no_memory(fault) ? fit_timed(&validation, notes, fault) : NULL;
    if (!model || !folds->scheme)
        return model;
    bool tested = training->plan == VALIDATE_ON_OTHER
                      ? test(&validation, model, (RowSet){folds->cases.count, folds->cases.row}, fault)
                      : run_folds(&validation, notes, fault);
    if (tested && compare(&validation, notes, fault) && find_outliers(&validation, fault))
        return model;
    model_free(model);
    return NULL;
}
