#include "estimators/network/adam.h"

#include "base/vector.h"

#include <math.h>
#include <string.h>

/* A batch is cut into slices by its size alone, and their gradients are summed in order, so the result does
 * not depend on the number of threads. */
enum { MAX_SLICES = 32, MIN_SLICE_ROWS = 400, ROWS_BETWEEN_CHECKS = 4800 };

static const float MEAN_DECAY = 0.9F, SQUARE_DECAY = 0.999F, EPSILON = 1e-8F; /* Kingma and Ba's */
/* Far below EPSILON. The moments of a dead unit would otherwise decay into subnormal numbers. */
static const float NEGLIGIBLE = 1e-15F;

/* Mean squared errors, where the target's variance is 1. A run has diverged if it reaches the first, or if
 * it reaches the second and never comes back under the third. */
static const double DIVERGED_LOSS = 1e12, SPIKE_LOSS = 100, USEFUL_LOSS = 0.5;

/* Measured on one core with AVX2: a row's pass forth and back, and what each weight adds to it. */
static const double SECONDS_PER_PASS = 9e-8, PASS_SECONDS_PER_WEIGHT = 8e-11;

typedef struct {
    TrainingBatch batch;
    NetworkWorkspace space;
    float *gradient;
    double squares;
} BatchSlice;

typedef struct {
    const Network *network;
    const Context *context;
    size_t size; /* of each array of weights */
    float *transposed, *mean, *square, *best;
    size_t slices;
    BatchSlice slice[MAX_SLICES];
} Trainer;

static size_t count_slices(size_t rows)
{
    size_t slices = 1;
    while (slices < MAX_SLICES && rows / (2 * slices) >= MIN_SLICE_ROWS)
        slices *= 2;
    return slices;
}

static TrainingBatch batch_part(const Network *network, const TrainingBatch *batch, size_t first, size_t end)
{
    return (TrainingBatch){end - first, batch->x + first * network_stride(network->units[0]),
                           batch->y + first};
}

static bool prepare(Trainer *trainer, const TrainingBatch *batch, Arena *arena)
{
    const Network *network = trainer->network;
    trainer->size = network_size(network);
    trainer->transposed = ARENA_NEW(arena, float, network_transposed_size(network));
    trainer->mean = ARENA_NEW(arena, float, trainer->size);
    trainer->square = ARENA_NEW(arena, float, trainer->size);
    trainer->best = ARENA_UNSET(arena, float, trainer->size);
    size_t slices = trainer->slices = count_slices(batch->rows);
    for (size_t i = 0; i < slices; i++)
        trainer->slice[i] = (BatchSlice){
            .batch = batch_part(network, batch, batch->rows * i / slices, batch->rows * (i + 1) / slices),
            .space = network_workspace(network, arena),
            .gradient = ARENA_UNSET(arena, float, trainer->size)};
    return !arena->failed;
}

static bool backpropagate_slice(void *argument, size_t index, Fault *fault)
{
    Trainer *trainer = argument;
    BatchSlice *slice = &trainer->slice[index];
    memset(slice->gradient, 0, trainer->size * sizeof *slice->gradient);
    slice->squares = 0;
    for (size_t first = 0, end; first < slice->batch.rows; first = end) {
        if (!context_proceed(trainer->context, fault))
            return false;
        end =
            slice->batch.rows - first > ROWS_BETWEEN_CHECKS ? first + ROWS_BETWEEN_CHECKS : slice->batch.rows;
        TrainingBatch part = batch_part(trainer->network, &slice->batch, first, end);
        slice->squares += network_backpropagate(trainer->network, trainer->transposed, &part, slice->gradient,
                                                &slice->space);
    }
    return true;
}

/* Leaves the whole batch's gradient in the first slice, and returns its sum of squared errors. */
VECTOR_CLONES static double sum_slices(const Trainer *trainer)
{
    float *total = trainer->slice[0].gradient;
    double squares = trainer->slice[0].squares;
    for (const BatchSlice *slice = trainer->slice + 1; slice < trainer->slice + trainer->slices; slice++) {
        squares += slice->squares;
#pragma omp simd
        for (size_t i = 0; i < trainer->size; i++)
            total[i] += slice->gradient[i];
    }
    return squares;
}

/* Step number `step`, from 1, on the mean squared error of `rows` rows. */
VECTOR_CLONES static void take_step(const Trainer *trainer, const TrainingSchedule *schedule, size_t step,
                                    size_t rows)
{
    float *weights = trainer->network->weights, *means = trainer->mean, *squares = trainer->square;
    const float *sums = trainer->slice[0].gradient;
    float per_row = 2.0 / rows, root_correction = sqrt(1 - pow(SQUARE_DECAY, step));
    float rate = schedule->rate * root_correction / (1 - pow(MEAN_DECAY, step));
    float first_rate = rate * schedule->first_layer_share, epsilon = EPSILON * root_correction;
    int size = trainer->size, first_size = trainer->network->depth ? network_offset(trainer->network, 1) : 0;
#pragma omp simd
    for (int i = 0; i < size; i++) {
        float gradient = sums[i] * per_row, magnitude = fabsf(gradient) + NEGLIGIBLE;
        float mean = MEAN_DECAY * means[i] + (1 - MEAN_DECAY) * gradient;
        means[i] = fabsf(mean) < NEGLIGIBLE ? 0 : mean;
        squares[i] = SQUARE_DECAY * squares[i] + (1 - SQUARE_DECAY) * (magnitude * magnitude);
        weights[i] -= (i < first_size ? first_rate : rate) * means[i] / (sqrtf(squares[i]) + epsilon);
    }
}

static bool train_all_layers(const Network *network, const TrainingBatch *batch,
                             const TrainingSchedule *schedule, const Context *context, Fault *fault)
{
    SCRATCH(scratch);
    Trainer trainer = {.network = network, .context = context};
    if (!prepare(&trainer, batch, &scratch))
        return fault_no_memory(fault);

    double min_loss = INFINITY, max_loss = 0;
    for (size_t steps = 0;; steps++) {
        network_transpose(network, trainer.transposed);
        if (!parallel_for(context, trainer.slices, backpropagate_slice, &trainer, fault))
            return false;
        double loss = sum_slices(&trainer) / batch->rows;
        max_loss = isnan(loss) ? INFINITY : fmax(max_loss, loss);
        if (loss < min_loss) {
            min_loss = loss;
            memcpy(trainer.best, network->weights, trainer.size * sizeof *trainer.best);
        }
        if (steps == schedule->epochs || max_loss > DIVERGED_LOSS)
            break;
        take_step(&trainer, schedule, steps + 1, batch->rows);
        context_advance(context, 1.0 / schedule->epochs);
    }
    if (max_loss > DIVERGED_LOSS || (max_loss > SPIKE_LOSS && min_loss > USEFUL_LOSS))
        return fault_set(
            fault, FAULT_UNUSABLE,
            "Training diverged: the network's error grew instead of falling. Give a %s below %g.",
            schedule->rate_name, schedule->rate);
    memcpy(network->weights, trainer.best, trainer.size * sizeof *trainer.best);
    return true;
}

bool network_train(const Network *network, const TrainingBatch *batch, const TrainingSchedule *schedule,
                   const Context *context, Fault *fault)
{
    if (schedule->first_layer_share > 0)
        return train_all_layers(network, batch, schedule, context, fault);

    /* A frozen layer's values never change: compute them once, and train the tail on them. */
    SCRATCH(scratch);
    size_t size = batch->rows * network_stride(network->units[1]);
    float *values = ARENA_UNSET(&scratch, float, size);
    if (!values)
        return fault_no_memory(fault);
    network_first_layer(network, batch->x, batch->rows, values);
    Network tail = network_tail(network);
    TrainingSchedule of_tail = *schedule;
    of_tail.first_layer_share = 1;
    return train_all_layers(&tail, &(TrainingBatch){batch->rows, values, batch->y}, &of_tail, context, fault);
}

Cost network_train_cost(const Network *network, size_t rows, size_t epochs)
{
    /* A step costs about as much as a few more rows. */
    enum { STEP_ROWS = 32, ARRAYS = 5 };
    double size = network_size(network);
    return (Cost){.bytes = sizeof(float) * size * (ARRAYS + count_slices(rows)),
                  .seconds =
                      (SECONDS_PER_PASS + PASS_SECONDS_PER_WEIGHT * size) * (rows + STEP_ROWS) * epochs};
}
