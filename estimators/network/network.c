/* Rows go through the whole network a tile at a time, forwards and backwards. */
#include "estimators/network/network.h"

#include "base/vector.h"

#include <assert.h>
#include <string.h>

enum { TILE_ROWS = 48 }; /* of the usual layers, so many stay in the first-level cache */

/* Beyond this a sigmoid is 0 or 1 to a float's precision. Stopping here keeps expf on its fast path, and the
 * errors that pass back through it clear of subnormal numbers, which are slow. */
static const float SATURATION = 17;

size_t network_offset(const Network *network, size_t layer)
{
    size_t offset = 0;
    for (size_t before = 0; before < layer; before++)
        offset += (network->units[before] + 1) * network_stride(network->units[before + 1]);
    return offset;
}

size_t network_size(const Network *network)
{
    return network_offset(network, network->depth) + network_stride(network->units[network->depth]);
}

Network network_tail(const Network *network)
{
    assert(network->depth > 0);
    Network tail = {.activation = network->activation,
                    .depth = network->depth - 1,
                    .weights = network->weights + network_offset(network, 1)};
    memcpy(tail.units, network->units + 1, network->depth * sizeof *tail.units);
    return tail;
}

void network_randomise(const Network *network, double spread, Random *random)
{
    for (size_t layer = 0; layer <= network->depth; layer++) {
        bool is_output = layer == network->depth;
        size_t inputs = network->units[layer], units = is_output ? 1 : network->units[layer + 1];
        size_t stride = is_output ? 1 : network_stride(units);
        double bound = (is_output ? 1 : spread) / sqrt(inputs);
        float *weights = network->weights + network_offset(network, layer);
        for (size_t input = 0; input <= inputs; input++)
            for (size_t unit = 0; unit < units; unit++)
                weights[input * stride + unit] = bound * (2 * random_uniform(random) - 1);
    }
}

void network_archive(Network *network, size_t inputs, Archive *archive)
{
    size_t activation = network->activation;
    archive_count(archive, &activation, ACTIVATION_SIGMOID, ACTIVATION_RELU);
    if (archive->loading)
        network->activation = (Activation)activation;
    archive_count(archive, &network->depth, 1, MAX_HIDDEN_LAYERS);
    archive_count(archive, &network->units[0], inputs, inputs);
    for (size_t layer = 1; layer <= network->depth; layer++)
        archive_count(archive, &network->units[layer], 1, MAX_UNITS);
    ARCHIVE_ARRAY(archive, network->weights, network_size(network));
}

ALWAYS_INLINE float activate(Activation activation, float sum)
{
    if (activation == ACTIVATION_RELU)
        return sum < 0 ? 0 : sum;
    sum = copysignf(fabsf(sum) < SATURATION ? fabsf(sum) : SATURATION, sum);
    return activation == ACTIVATION_TANH ? tanhf(sum) : 1 / (1 + expf(-sum));
}

/* The activation's derivative, from its value. */
ALWAYS_INLINE float slope(Activation activation, float value)
{
    if (activation == ACTIVATION_RELU)
        return value > 0 ? 1 : 0;
    return activation == ACTIVATION_TANH ? 1 - value * value : value * (1 - value);
}

/* Calls an inlined function with the activation as a constant, so that each gets a loop of its own. */
#define SPECIALISED(function, activation, ...)                                                               \
    ((activation) == ACTIVATION_SIGMOID ? function(ACTIVATION_SIGMOID, __VA_ARGS__)                          \
     : (activation) == ACTIVATION_TANH  ? function(ACTIVATION_TANH, __VA_ARGS__)                             \
                                        : function(ACTIVATION_RELU, __VA_ARGS__))

ALWAYS_INLINE void activate_rows(Activation activation, float *values, size_t rows, size_t units)
{
    size_t stride = network_stride(units), last = stride - FLOAT_LANES;
#pragma omp simd
    for (size_t i = 0; i < rows * stride; i++)
        values[i] = activate(activation, values[i]);
    int bias_lane = units - last;
    for (float *end = values + last; end < values + rows * stride; end += stride)
#pragma omp simd
        for (int lane = 0; lane < FLOAT_LANES; lane++)
            end[lane] = lane < bias_lane ? end[lane] : lane == bias_lane;
}

VECTOR_CLONES static void forward_layer(const Network *network, size_t layer, const float *inputs,
                                        size_t rows, float *values)
{
    size_t units = network->units[layer + 1];
    product_compute(&(MatrixProduct){.rows = rows,
                                     .depth = network->units[layer] + 1,
                                     .columns = network_stride(units),
                                     .left = inputs,
                                     .left_stride = network_stride(network->units[layer]),
                                     .right = network->weights + network_offset(network, layer),
                                     .out = values});
    SPECIALISED(activate_rows, network->activation, values, rows, units);
}

static const float *layer_inputs(size_t layer, const float *x, const NetworkWorkspace *space)
{
    return layer == 0 ? x : space->values[layer - 1];
}

ALWAYS_INLINE void add_pairs(const float *terms, size_t pairs, float *sums)
{
#pragma omp simd
    for (size_t i = 0; i < pairs; i++)
        sums[i] = terms[2 * i] + terms[2 * i + 1];
}

VECTOR_CLONES static void forward_tile(const Network *network, const float *x, size_t rows, float *y,
                                       const NetworkWorkspace *space)
{
    for (size_t layer = 0; layer < network->depth; layer++)
        forward_layer(network, layer, layer_inputs(layer, x, space), rows, space->values[layer]);
    const float *values = layer_inputs(network->depth, x, space);
    const float *weights = network->weights + network_offset(network, network->depth);
    size_t stride = network_stride(network->units[network->depth]);
    /* Each row's products are summed lane by lane, and then the lanes of all rows in pairs. */
    float sums[2][TILE_ROWS * FLOAT_LANES];
    for (size_t row = 0; row < rows; row++, values += stride) {
        float lanes[FLOAT_LANES] = {0};
        for (size_t unit = 0; unit < stride; unit += FLOAT_LANES)
#pragma omp simd
            for (size_t lane = 0; lane < FLOAT_LANES; lane++)
                lanes[lane] += values[unit + lane] * weights[unit + lane];
        memcpy(&sums[0][row * FLOAT_LANES], lanes, sizeof lanes);
    }
    _Static_assert(FLOAT_LANES == 16, "four rounds leave one sum a row");
    add_pairs(sums[0], 8 * rows, sums[1]);
    add_pairs(sums[1], 4 * rows, sums[0]);
    add_pairs(sums[0], 2 * rows, sums[1]);
    add_pairs(sums[1], rows, y);
}

/* Turns a layer's values into its errors, given the errors that arrive at its outputs. */
ALWAYS_INLINE void pass_errors(Activation activation, float *values, const float *arriving, size_t count)
{
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        values[i] = arriving[i] * slope(activation, values[i]);
}

VECTOR_CLONES static void backward_tile(const Network *network, const float *transposed, const float *x,
                                        size_t rows, const float *output_errors, float *gradient,
                                        const NetworkWorkspace *space)
{
    /* The output is a layer of one unit, so its row of weights is already transposed. */
    size_t layer = network->depth, offset = network_offset(network, layer);
    size_t stride = network_stride(network->units[layer]);
    product_compute(&(MatrixProduct){.rows = 1,
                                     .depth = rows,
                                     .columns = stride,
                                     .left = output_errors,
                                     .left_stride = rows,
                                     .right = layer_inputs(layer, x, space),
                                     .out = gradient + offset,
                                     .add = true});
    MatrixProduct back = {.rows = rows,
                          .depth = 1,
                          .left = output_errors,
                          .left_stride = 1,
                          .right = network->weights + offset,
                          .out = space->spare};
    while (layer-- > 0) {
        float *errors = space->values[layer];
        size_t inputs = network->units[layer], units = network->units[layer + 1];
        back.columns = network_stride(units);
        product_compute(&back);
        SPECIALISED(pass_errors, network->activation, errors, space->spare, rows * back.columns);
        product_compute(&(MatrixProduct){.rows = inputs + 1,
                                         .depth = rows,
                                         .columns = back.columns,
                                         .left = layer_inputs(layer, x, space),
                                         .left_stride = network_stride(inputs),
                                         .transposed = true,
                                         .right = errors,
                                         .out = gradient + network_offset(network, layer),
                                         .add = true});
        back.left = errors;
        back.left_stride = back.columns;
        back.depth = units;
        back.right = transposed;
        transposed += units * network_stride(inputs);
    }
}

static size_t tile_rows(size_t first, size_t rows)
{
    return rows - first < TILE_ROWS ? rows - first : TILE_ROWS;
}

NetworkWorkspace network_workspace(const Network *network, Arena *arena)
{
    NetworkWorkspace space = {0};
    size_t largest = 0;
    for (size_t layer = 0; layer < network->depth; layer++) {
        size_t size = TILE_ROWS * network_stride(network->units[layer + 1]);
        space.values[layer] = ARENA_UNSET(arena, float, size);
        largest = size > largest ? size : largest;
    }
    space.spare = ARENA_UNSET(arena, float, largest);
    return space;
}

void network_predict(const Network *network, const float *x, size_t rows, float *y,
                     const NetworkWorkspace *space)
{
    size_t stride = network_stride(network->units[0]);
    for (size_t first = 0; first < rows; first += TILE_ROWS)
        forward_tile(network, x + first * stride, tile_rows(first, rows), y + first, space);
}

void network_first_layer(const Network *network, const float *x, size_t rows, float *values)
{
    forward_layer(network, 0, x, rows, values);
}

size_t network_transposed_size(const Network *network)
{
    size_t size = 0;
    for (size_t layer = 1; layer < network->depth; layer++)
        size += network->units[layer + 1] * network_stride(network->units[layer]);
    return size;
}

/* In the order of the backward pass. No error passes back through the first layer. */
void network_transpose(const Network *network, float *transposed)
{
    for (size_t layer = network->depth; layer-- > 1;) {
        const float *weights = network->weights + network_offset(network, layer);
        size_t inputs = network->units[layer], units = network->units[layer + 1];
        for (size_t unit = 0; unit < units; unit++, transposed += network_stride(inputs))
            for (size_t input = 0; input < inputs; input++)
                transposed[input] = weights[input * network_stride(units) + unit];
    }
}

double network_backpropagate(const Network *network, const float *transposed, const TrainingBatch *batch,
                             float *gradient, const NetworkWorkspace *space)
{
    double squares = 0;
    for (size_t first = 0; first < batch->rows; first += TILE_ROWS) {
        size_t rows = tile_rows(first, batch->rows);
        const float *x = batch->x + first * network_stride(network->units[0]);
        float errors[TILE_ROWS];
        forward_tile(network, x, rows, errors, space);
        for (size_t row = 0; row < rows; row++) {
            errors[row] -= batch->y[first + row];
            squares += (double)errors[row] * errors[row];
        }
        backward_tile(network, transposed, x, rows, errors, gradient, space);
    }
    return squares;
}
