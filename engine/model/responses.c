/* What a training decides for each response: the rows to trust and the transform. Then it joins them. */
#include "engine/model/mistyped.h"
#include "engine/model/predictor.h"
#include "engine/model/relevance.h"
#include "engine/model/validation.h"

#include <assert.h>

/* Over a narrower ratio of values the logarithm is all but a straight line. */
static const double MIN_LOG_RATIO = 1.5;
enum {
    MAX_TRIAL_ROWS = 1000, /* enough to tell two transforms apart */
    MAX_NAMED_ROWS = 5,    /* in warnings; the outliers list all */
    TRANSFORMS = TRANSFORM_LOG + 1,
};

void assessment_clear(Assessment *assessment)
{
    notes_clear(&assessment->notes);
    arena_clear(&assessment->arena);
    *assessment = (Assessment){0};
}

/* BSFC has its own transform, to fuel per revolution. So has an amount of fuel, where the method uses that.
 */
static bool may_take_logarithm(const Training *training)
{
    const Measurements *data = &training->data;
    for (const Input *input = data->input; input < data->input + data->inputs; input++)
        if (kind_is_load(input->kind) && data->target_amount != FUEL_NONE &&
            data->target_amount != FUEL_AS_EFFICIENCY && training->recipe.method->prefers_linear)
            return false;
    double min, max;
    target_range(data, training->rows, &min, &max);
    return !data->target_is_bsfc && target_is_never_negative(data, min, max) &&
           max > MIN_LOG_RATIO * fabs(min);
}

/* The validation by which each transform is tried. `index` is room for MAX_TRIAL_ROWS. */
static Training trial_of(const Training *training, RowSet *sample, size_t *index)
{
    *sample = rows_spread(training->rows, 0, MAX_TRIAL_ROWS, index);
    Training trial = *training;
    trial.rows = sample;
    trial.plan = VALIDATE_USUAL;
    return trial;
}

/* Whether the better trial is itself the training that was asked for. */
static bool trial_is_final(const Training *training)
{
    return training->plan == VALIDATE_USUAL && training->rows->count <= MAX_TRIAL_ROWS;
}

bool training_check(const Training *training, size_t responses, Cost *cost, Fault *fault)
{
    *cost = (Cost){0};
    for (const Training *end = training + responses; training < end; training++) {
        SCRATCH(scratch);
        RowSet kept, mistyped;
        Training trusted = *training;
        trusted.rows = &kept;
        Cost one;
        if (!mistyped_split(&training->data, training->rows, &scratch, &kept, &mistyped))
            return fault_no_memory(fault);
        if (!validation_check(&trusted, &one, fault))
            return false;
        size_t index[MAX_TRIAL_ROWS];
        RowSet sample;
        Training trial = trial_of(&trusted, &sample, index);
        Cost each;
        bool tries = may_take_logarithm(&trusted) && validation_check(&trial, &each, &(Fault){0});
        cost->bytes += (tries && kept.count <= MAX_TRIAL_ROWS ? TRANSFORMS : 1) * one.bytes;
        cost->seconds +=
            tries ? TRANSFORMS * each.seconds + !trial_is_final(&trusted) * one.seconds : one.seconds;
    }
    return true;
}

typedef struct {
    Training training;
    Context context;
    Model *model[TRANSFORMS];
    Assessment assessment[TRANSFORMS];
} TransformTrial;

static bool try_transform(void *argument, size_t transform, Fault *fault)
{
    TransformTrial *trial = argument;
    Training training = trial->training;
    training.recipe.transform = (Transform)transform;
    Fault own = {0};
    trial->model[transform] = validation_run(&training, &trial->context, &trial->assessment[transform], &own);
    /* A refusal only loses the trial. If it holds for all rows, the real fit reports it. */
    if (own.kind == FAULT_NONE || own.kind == FAULT_UNUSABLE)
        return true;
    *fault = own;
    return false;
}

/* Box and Cox's criterion (1964), on held-out errors: their size on the transform's scale, times the
 * geometric mean of that scale's unit. It falls with the errors, and as they become alike in size over all
 * values. It takes absolute errors, so that one bad row does not decide. NaN if nothing was tested. */
static double scaled_error(const TransformTrial *trial, Transform transform)
{
    if (!trial->model[transform])
        return NAN;
    const Assessment *assessment = &trial->assessment[transform];
    if (transform == TRANSFORM_NONE)
        return assessment->metrics.mae;
    double offset = trial->model[transform]->predictor[0]->log_offset, errors = 0, logarithms = 0;
    for (size_t i = 0; i < assessment->tested.count; i++) {
        size_t row = assessment->tested.index[i];
        double measured = log(trial->training.data.target[row] + offset);
        errors += fabs(log(assessment->predicted.value[row] + offset) - measured);
        logarithms += measured;
    }
    double count = (double)assessment->tested.count;
    return errors / count * exp(logarithms / count);
}

/* Validates with each transform, on training rows alone, and gives the model with the better one. */
static Model *run_with_best_transform(Training *training, const Context *context, Assessment *assessment,
                                      Fault *fault)
{
    size_t index[MAX_TRIAL_ROWS];
    RowSet sample;
    bool is_final = trial_is_final(training);
    TransformTrial trial = {.training = trial_of(training, &sample, index), .context = *context};
    trial.context.share /= TRANSFORMS + !is_final;

    Model *model = NULL;
    if (parallel_for(context, TRANSFORMS, try_transform, &trial, fault)) {
        bool logarithm = scaled_error(&trial, TRANSFORM_LOG) < scaled_error(&trial, TRANSFORM_NONE);
        Transform best = training->recipe.transform = logarithm ? TRANSFORM_LOG : TRANSFORM_NONE;
        if (is_final && trial.model[best]) {
            model = trial.model[best];
            *assessment = trial.assessment[best];
            trial.model[best] = NULL;
            trial.assessment[best] = (Assessment){0};
        } else
            model = validation_run(training, &trial.context, assessment, fault);
    }
    for (size_t transform = 0; transform < TRANSFORMS; transform++) {
        model_free(trial.model[transform]);
        assessment_clear(&trial.assessment[transform]);
    }
    return model;
}

/* They are outliers, and get what the model expects there, but count in no error figure. */
static bool report_mistyped(const Model *model, const Training *training, const RowSet *mistyped,
                            Assessment *assessment, Fault *fault)
{
    const Measurements *data = &training->data;
    for (size_t i = 0; i < mistyped->count; i++) {
        size_t row = mistyped->index[i];
        assessment->outlier[row] = true;
        if (i < MAX_NAMED_ROWS)
            notes_warn(&assessment->notes,
                       "Row %zu looks mistyped, and was left out: its speed or load lies far beyond all "
                       "others, or its fuel does not suit its load. Correct it or, if it is right, "
                       "measure more points near it.",
                       row + 1);
        bool shown = assessment->scheme && tested_data(training) == data && isfinite(data->target[row]);
        for (size_t input = 0; input < data->inputs; input++)
            shown = shown && isfinite(data->x[input][row]);
        const Predictions *all = &assessment->predicted;
        if (shown &&
            !model_predict_rows(
                model, data, &(RowSet){1, &row},
                &(Predictions){.value = all->value + row, .low = all->low + row, .high = all->high + row},
                &(Context){0}, fault))
            return false;
    }
    return true;
}

static bool describe(Model *model, const Training *training, const Context *context, Assessment *assessment,
                     Fault *fault)
{
    return model_annotate(model, &training->data, training->rows, training->columns,
                          assessment->scheme ? &assessment->metrics : NULL, fault) &&
           relevance_find(model, &training->data, training->rows, assessment->relevance, context, fault);
}

Model *training_run(const Training *training, const Context *context, Assessment *assessment, Fault *fault)
{
    SCRATCH(scratch);
    RowSet kept, mistyped;
    Training trusted = *training;
    trusted.rows = &kept;
    if (!mistyped_split(&training->data, training->rows, &scratch, &kept, &mistyped)) {
        fault_no_memory(fault);
        return NULL;
    }
    Model *model = may_take_logarithm(&trusted)
                       ? run_with_best_transform(&trusted, context, assessment, fault)
                       : validation_run(&trusted, context, assessment, fault);
    if (model && report_mistyped(model, training, &mistyped, assessment, fault) &&
        (!training->columns || describe(model, &trusted, context, assessment, fault)))
        return model;
    model_free(model);
    return NULL;
}

typedef struct {
    const Training *training;
    Context context; /* of one response. All have the same seed, so none depends on which others there are */
    Assessment *assessment;
    Model *model[MAX_RESPONSES];
} ResponseTrainings;

static bool train_response(void *argument, size_t response, Fault *fault)
{
    ResponseTrainings *all = argument;
    all->model[response] =
        training_run(&all->training[response], &all->context, &all->assessment[response], fault);
    return all->model[response] != NULL;
}

Model *training_run_all(const Training *training, size_t responses, const Context *context,
                        Assessment *assessment, Fault *fault)
{
    assert(responses >= 1 && responses <= MAX_RESPONSES);
    ResponseTrainings all = {training, *context, assessment, {0}};
    all.context.share /= (double)responses;
    bool trained = parallel_for(context, responses, train_response, &all, fault);
    Model *model = trained ? all.model[0] : NULL;
    for (size_t response = trained; response < responses; response++) {
        if (trained)
            model_take_response(model, all.model[response]);
        model_free(all.model[response]);
    }
    if (!model || responses == 1 || model_own_curves(model, fault))
        return model;
    model_free(model);
    return NULL;
}
