/* A fully connected network in float32, with one linear output.
 *
 * A layer's values for one sample form a row: its units, then a 1 that carries the next layer's bias, then
 * zeros up to `network_stride`. The weights lie in one array, layer after layer: for each hidden layer a
 * matrix [inputs + 1][stride of its units], then one row for the output. Gradients are laid out alike. */
#pragma once

#include "base/random.h"
#include "estimators/method.h"
#include "estimators/network/product.h"

enum { MAX_HIDDEN_LAYERS = MAX_PARAM_ITEMS, MAX_UNITS = 512 };

typedef enum { ACTIVATION_SIGMOID, ACTIVATION_TANH, ACTIVATION_RELU } Activation;

typedef struct {
    Activation activation;
    size_t depth;                        /* hidden layers */
    size_t units[MAX_HIDDEN_LAYERS + 1]; /* the inputs, then each hidden layer's */
    float *weights;
} Network;

typedef struct {
    size_t rows;
    const float *x; /* [row][stride of the inputs] */
    const float *y;
} TrainingBatch;

/* What one thread needs to take a tile of rows through a network while they stay in the cache. */
typedef struct {
    float *values[MAX_HIDDEN_LAYERS]; /* of each hidden layer; on the way back, their errors */
    float *spare;
} NetworkWorkspace;

static inline size_t network_stride(size_t units)
{
    return (units / FLOAT_LANES + 1) * FLOAT_LANES;
}

/* Where a layer's weights begin. Layer `depth` is the output. */
size_t network_offset(const Network *network, size_t layer);
size_t network_size(const Network *network);
/* The layers after the first, as a network that shares their weights. */
Network network_tail(const Network *network);

/* Draws the weights, whose padding must be zero: within ±spread / √inputs, and the output's within
 * ±1 / √inputs. */
void network_randomise(const Network *network, double spread, Random *random);
void network_archive(Network *network, size_t inputs, Archive *archive);

/* The caller checks the arena. */
NetworkWorkspace network_workspace(const Network *network, Arena *arena);
void network_predict(const Network *network, const float *x, size_t rows, float *y,
                     const NetworkWorkspace *space);
/* The first hidden layer's rows, which are the inputs of the tail. */
void network_first_layer(const Network *network, const float *x, size_t rows, float *values);

/* Back-propagation reads each hidden layer's matrix by columns: this writes them as [units][stride of its
 * inputs], into zeroed room for `network_transposed_size` floats. */
size_t network_transposed_size(const Network *network);
void network_transpose(const Network *network, float *transposed);
/* Adds the gradient of ½ Σ error² to `gradient`, and returns Σ error². */
double network_backpropagate(const Network *network, const float *transposed, const TrainingBatch *batch,
                             float *gradient, const NetworkWorkspace *space);
