/* The plain network: a method of its own, and the first stage of the partially shared one. */
#pragma once

#include "estimators/network/adam.h"

enum { MLP_HIDDEN, MLP_ACTIVATION, MLP_LEARNING_RATE, MLP_EPOCHS, MLP_PARAM_COUNT };

#define MAX_EPOCHS 1e6
#define MIN_LEARNING_RATE 1e-9
#define MAX_LEARNING_RATE 1e3

/* The rows that both methods' tables of parameters begin with. */
#define MLP_PARAMS                                                                                           \
    [MLP_HIDDEN] = {.name = "hidden",                                                                        \
                    .help = "Units in each hidden layer.",                                                   \
                    .type = PARAM_INTEGERS,                                                                  \
                    .default_value = {.count = 2, .items = {50, 50}},                                        \
                    .min = 1,                                                                                \
                    .max = MAX_UNITS},                                                                       \
    [MLP_ACTIVATION] = {.name = "activation",                                                                \
                        .help = "The function of the hidden units.",                                         \
                        .type = PARAM_CHOICE,                                                                \
                        .choices = (const char *const[]){"sigmoid", "tanh", "relu", NULL}},                  \
    [MLP_LEARNING_RATE] = {.name = "learning_rate",                                                          \
                           .help = "Adam's step size.",                                                      \
                           .type = PARAM_REAL,                                                               \
                           .default_value = {.number = 0.015},                                               \
                           .min = MIN_LEARNING_RATE,                                                         \
                           .max = MAX_LEARNING_RATE},                                                        \
    [MLP_EPOCHS] = {.name = "epochs",                                                                        \
                    .help = "Training steps, each over all samples.",                                        \
                    .type = PARAM_INTEGER,                                                                   \
                    .default_value = {.number = 10000},                                                      \
                    .min = 1,                                                                                \
                    .max = MAX_EPOCHS}

/* The mean and deviation of a column of the samples. A network sees (value − mean) / deviation. */
typedef struct {
    double mean, deviation;
} Standardiser;

typedef struct {
    Standardiser input[MAX_INPUTS], target;
    Network network;
} Mlp;

/* Without weights. */
Network mlp_shape(size_t inputs, const Params *params);
/* The chosen rows of `points` as a network's inputs; NULL `rows` means the first `count`. */
float *mlp_inputs(const Mlp *mlp, const Points *points, const size_t *rows, size_t count, Arena *arena);
/* The same with their targets. The caller checks the arena. */
TrainingBatch mlp_batch(const Mlp *mlp, const Samples *samples, const size_t *rows, size_t count,
                        Arena *arena);
/* R² of a network on a batch; NaN if memory is short. */
double mlp_r2(const Network *network, const TrainingBatch *batch);

extern const Method mlp_method;
