#include "engine/answers/uncertainty.h"

#include "base/numeric.h"
#include "base/random.h"

/* A longer sum's variance is taken from so many of its points. That adds 1/400 of one point's variance, which
 * is little beside what a map's correlated errors leave, and takes a few milliseconds. */
enum { MAX_COVARIED = 400 };

double output_spread(Output output)
{
    const TrainingPoints *training = model_training_points(output.model, output.response);
    double count = 0, mean = 0, squares = 0;
    for (const double *value = training->value; value < training->value + training->at.rows; value++) {
        if (isnan(*value))
            continue;
        double step = *value - mean;
        mean += step / ++count;
        squares += step * (*value - mean);
    }
    return squares > 0 ? sqrt(squares / count) : 1;
}

double output_margin(Output output, double value)
{
    const Response *response = output_response(output);
    if (!response->is_bsfc && response->transform != TRANSFORM_LOG)
        return NORMAL_95 * response->validation.rmse;
    /* These errors grow with the value. The mean size of normal errors is √(2/π) of their deviation. */
    return NORMAL_95 * response->validation.mape_pct / 100 / sqrt(M_2_PI) * value;
}

bool output_predict(Output output, const Query *at, double *value, double *low, double *high, Fault *fault)
{
    const Predictions out = {.response = output.response, .value = value, .low = low, .high = high};
    if (!model_predict(output.model, at, &out, &(Context){0}, fault))
        return false;
    for (size_t row = 0; row < at->rows; row++)
        if (isnan(high[row])) {
            low[row] = value[row] - output_margin(output, value[row]);
            high[row] = value[row] + output_margin(output, value[row]);
        }
    return true;
}

static double *predict_terms(const LinearSum *sum, const Context *context, Arena *arena, Fault *fault)
{
    double *terms = ARENA_UNSET(arena, double, sum->at.rows);
    Predictions out = {.response = sum->output.response};
    *(sum->of_fuel_flow ? &out.fuel_g_h : &out.value) = terms;
    bool done =
        terms ? model_predict(sum->output.model, &sum->at, &out, context, fault) : fault_no_memory(fault);
    return done ? terms : NULL;
}

bool sum_value(const LinearSum *sum, double *value, const Context *context, Fault *fault)
{
    SCRATCH(scratch);
    const double *terms = predict_terms(sum, context, &scratch, fault);
    *value = 0;
    for (size_t row = 0; terms && row < sum->at.rows; row++)
        *value += sum->weight[row] != 0 ? sum->weight[row] * terms[row] : 0;
    return terms != NULL;
}

/* Lists the points that have a weight or, if there are too many, draws one from each equal share of the
 * weight. `factor` gets what their weights are multiplied by. */
static size_t choose_points(const LinearSum *sum, size_t *index, double *factor)
{
    size_t weighted = 0, count = 0;
    double total = 0;
    for (size_t row = 0; row < sum->at.rows; row++) {
        weighted += sum->weight[row] > 0;
        total += sum->weight[row];
    }
    Random random = random_stream(0, 0);
    double share = total / MAX_COVARIED, passed = 0, next = share * random_uniform(&random);
    for (size_t row = 0; row < sum->at.rows; row++) {
        passed += sum->weight[row];
        if (weighted <= MAX_COVARIED && sum->weight[row] > 0) {
            index[count] = row;
            factor[count++] = 1;
        }
        while (weighted > MAX_COVARIED && next < passed && count < MAX_COVARIED) {
            index[count] = row;
            factor[count++] = share / sum->weight[row];
            next = share * ((double)count + random_uniform(&random));
        }
    }
    return count;
}

static LinearSum shorten(const LinearSum *sum, const RowSet *rows, const double *factor, double *weight,
                         Arena *arena)
{
    LinearSum shorter = *sum;
    shorter.at.rows = rows->count;
    for (size_t input = 0; input < model_domain(sum->output.model)->inputs; input++)
        shorter.at.x[input] = rows_gather(sum->at.x[input], rows, arena);
    shorter.at.speed_rpm = rows_gather(sum->at.speed_rpm, rows, arena);
    shorter.at.torque_nm = rows_gather(sum->at.torque_nm, rows, arena);
    for (size_t i = 0; i < rows->count; i++)
        weight[i] = sum->weight[rows->index[i]] * factor[i];
    shorter.weight = weight;
    return shorter;
}

/* Where a method does not know how its errors go together, they are taken to go together wholly. */
static bool add_correlated_variance(const LinearSum *sum, double *variance, Fault *fault)
{
    SCRATCH(scratch);
    double value[MAX_COVARIED], low[MAX_COVARIED], high[MAX_COVARIED], margin = 0;
    const double *terms = predict_terms(sum, &(Context){0}, &scratch, fault);
    if (!terms || !output_predict(sum->output, &sum->at, value, low, high, fault))
        return false;
    for (size_t row = 0; row < sum->at.rows; row++) {
        double own = high[row] - value[row];
        if (sum->of_fuel_flow)
            own =
                terms[row] * (isnan(value[row]) ? fmax(output_margin(sum->output, 1), 0) : own / value[row]);
        margin += sum->weight[row] * own;
    }
    *variance += pow(margin / NORMAL_95, 2);
    return true;
}

/* Errors that a sum shares with the other, as a model does with its prior, cancel in their difference. */
static bool add_variance(const LinearSum *sum, const LinearSum *other, double *variance, Fault *fault)
{
    const Model *model = sum->output.model;
    if (!model_method(model)->covariance)
        return add_correlated_variance(sum, variance, fault);
    size_t rows = sum->at.rows;
    SCRATCH(scratch);
    double *covariance = ARENA_UNSET(&scratch, double, (rows + 1) * rows);
    if (!covariance)
        return fault_no_memory(fault);
    if (other ? !model_unshared_covariance(model, other->output.model, sum->output.response,
                                           sum->of_fuel_flow, &sum->at, &sum->at, covariance, fault)
              : !model_covariance(model, sum->output.response, sum->of_fuel_flow, &sum->at, &sum->at,
                                  covariance, covariance + rows * rows, fault))
        return false;
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 0; j < rows; j++)
            *variance += sum->weight[i] * sum->weight[j] * covariance[i * rows + j];
    return true;
}

bool sum_margin(const LinearSum *sum, const LinearSum *less, double *margin, Fault *fault)
{
    size_t index[MAX_COVARIED];
    double factor[MAX_COVARIED], weight[MAX_COVARIED], variance = 0;
    const RowSet rows = {choose_points(sum, index, factor), index};
    const LinearSum *sums[] = {sum, less};
    bool is_zero = rows.count == 0 || (less && less->output.model == sum->output.model);
    for (size_t i = 0; !is_zero && i < COUNT_OF(sums) && sums[i]; i++) {
        SCRATCH(scratch);
        LinearSum shorter = shorten(sums[i], &rows, factor, weight, &scratch);
        if (scratch.failed ? !fault_no_memory(fault) : !add_variance(&shorter, sums[1 - i], &variance, fault))
            return false;
    }
    *margin = variance < 0 ? 0 : NORMAL_95 * sqrt(variance); /* rounding can leave it below 0 */
    return true;
}
