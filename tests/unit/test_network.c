/* The network against a plain one in double precision, and the stages of the partially shared network. */
#include "base/thread_pool.h"
#include "estimators/network/psnn.h"
#include "tests/unit/unit.h"

#include <string.h>

static float *random_floats(Random *random, size_t count, Arena *arena)
{
    float *values = ARENA_UNSET(arena, float, count);
    for (size_t i = 0; i < count; i++)
        values[i] = 2 * random_uniform(random) - 1;
    return values;
}

TEST(products_of_any_shape_equal_plain_sums)
{
    Random random = {1};
    for (int trial = 0; trial < 200; trial++) {
        SCRATCH(arena);
        size_t rows = 1 + random_below(&random, 14), depth = 1 + random_below(&random, 9);
        size_t columns = FLOAT_LANES * (1 + random_below(&random, 11));
        bool transposed = trial & 1, add = trial & 2;
        float *before = random_floats(&random, rows * columns, &arena);
        MatrixProduct product = {.rows = rows,
                                 .depth = depth,
                                 .columns = columns,
                                 .left = random_floats(&random, rows * depth, &arena),
                                 .left_stride = transposed ? rows : depth,
                                 .right = random_floats(&random, depth * columns, &arena),
                                 .out = ARENA_UNSET(&arena, float, rows *columns),
                                 .transposed = transposed,
                                 .add = add};
        memcpy(product.out, before, rows * columns * sizeof *before);
        product_compute(&product);
        for (size_t i = 0; i < rows; i++)
            for (size_t j = 0; j < columns; j++) {
                double sum = add ? before[i * columns + j] : 0;
                for (size_t k = 0; k < depth; k++)
                    sum += product.left[transposed ? k * rows + i : i * depth + k] *
                           product.right[k * columns + j];
                assert_near(product.out[i * columns + j], sum, 1e-5);
            }
    }
}

static Network random_network(Network network, Random *random, Arena *arena)
{
    network.weights = ARENA_NEW(arena, float, network_size(&network));
    network_randomise(&network, 1, random);
    return network;
}

static TrainingBatch random_batch(size_t rows, size_t inputs, Random *random, Arena *arena)
{
    size_t stride = network_stride(inputs);
    float *x = random_floats(random, rows * stride, arena);
    for (size_t i = 0; i < rows * stride; i++)
        if (i % stride >= inputs)
            x[i] = i % stride == inputs;
    return (TrainingBatch){rows, x, random_floats(random, rows, arena)};
}

static double plain_output(const Network *network, const double *weights, const float *x)
{
    double values[2][MAX_UNITS], *in = values[0];
    for (size_t i = 0; i < network->units[0]; i++)
        in[i] = x[i];
    for (size_t layer = 0; layer < network->depth; layer++) {
        size_t inputs = network->units[layer], stride = network_stride(network->units[layer + 1]);
        double *out = values[(layer + 1) % 2];
        for (size_t unit = 0; unit < network->units[layer + 1]; unit++) {
            double sum = weights[inputs * stride + unit];
            for (size_t i = 0; i < inputs; i++)
                sum += in[i] * weights[i * stride + unit];
            out[unit] = network->activation == ACTIVATION_RELU   ? fmax(sum, 0)
                        : network->activation == ACTIVATION_TANH ? tanh(sum)
                                                                 : 1 / (1 + exp(-sum));
        }
        weights += (inputs + 1) * stride;
        in = out;
    }
    double sum = weights[network->units[network->depth]];
    for (size_t i = 0; i < network->units[network->depth]; i++)
        sum += in[i] * weights[i];
    return sum;
}

static double plain_squares(const Network *network, const double *weights, const TrainingBatch *batch)
{
    double squares = 0;
    for (size_t row = 0; row < batch->rows; row++) {
        const float *x = batch->x + row * network_stride(network->units[0]);
        squares += pow(plain_output(network, weights, x) - batch->y[row], 2);
    }
    return squares;
}

static double finite_difference(const Network *network, double *weights, size_t index,
                                const TrainingBatch *batch)
{
    const double step = 1e-7, weight = weights[index];
    weights[index] = weight + step;
    double above = plain_squares(network, weights, batch);
    weights[index] = weight - step;
    double below = plain_squares(network, weights, batch);
    weights[index] = weight;
    return (above - below) / (2 * step);
}

static double *as_doubles(const Network *network, Arena *arena)
{
    double *weights = ARENA_UNSET(arena, double, network_size(network));
    for (size_t i = 0; i < network_size(network); i++)
        weights[i] = network->weights[i];
    return weights;
}

TEST(gradients_equal_finite_differences)
{
    const Network shapes[] = {{.depth = 0, .units = {7}},
                              {.depth = 1, .units = {16, 1}},
                              {.depth = 2, .units = {2, 50, 3}},
                              {.depth = 3, .units = {3, 16, 5, 15}}};
    Random random = {2};
    for (size_t trial = 0; trial < 3 * COUNT_OF(shapes); trial++) {
        SCRATCH(arena);
        Network network = random_network(shapes[trial / 3], &random, &arena);
        network.activation = (Activation)(trial % 3);
        TrainingBatch batch = random_batch(53, network.units[0], &random, &arena);
        float *transposed = ARENA_NEW(&arena, float, network_transposed_size(&network));
        float *gradient = ARENA_NEW(&arena, float, network_size(&network));
        NetworkWorkspace space = network_workspace(&network, &arena);
        network_transpose(&network, transposed);
        double squares = network_backpropagate(&network, transposed, &batch, gradient, &space);

        double *weights = as_doubles(&network, &arena);
        assert_near(squares, plain_squares(&network, weights, &batch), 1e-4);
        for (size_t i = 0; i < network_size(&network); i++)
            if (weights[i] != 0) /* else it is padding */
                assert_near(gradient[i], finite_difference(&network, weights, i, &batch) / 2, 1e-4);
    }
}

TEST(training_follows_adam_as_published)
{
    enum { ROWS = 801, EPOCHS = 6 }; /* two uneven slices */
    const double rate = 0.01;
    SCRATCH(arena);
    Random random = {3};
    Network network = random_network((Network){.depth = 2, .units = {2, 3, 2}}, &random, &arena);
    TrainingBatch batch = random_batch(ROWS, 2, &random, &arena);
    size_t size = network_size(&network);
    double *weights = as_doubles(&network, &arena), *gradient = ARENA_NEW(&arena, double, size);
    double *mean = ARENA_NEW(&arena, double, size), *square = ARENA_NEW(&arena, double, size);
    for (int step = 1; step <= EPOCHS; step++) {
        for (size_t i = 0; i < size; i++)
            gradient[i] = weights[i] != 0 ? finite_difference(&network, weights, i, &batch) / ROWS : 0;
        for (size_t i = 0; i < size; i++) {
            mean[i] = 0.9 * mean[i] + 0.1 * gradient[i];
            square[i] = 0.999 * square[i] + 0.001 * gradient[i] * gradient[i];
            weights[i] -=
                rate * mean[i] / (1 - pow(0.9, step)) / (sqrt(square[i] / (1 - pow(0.999, step))) + 1e-8);
        }
    }
    Fault fault = {0};
    TrainingSchedule schedule = {.epochs = EPOCHS, .rate = rate, .first_layer_share = 1};
    assert_succeeds(network_train(&network, &batch, &schedule, &(Context){0}, &fault), fault);
    for (size_t i = 0; i < size; i++)
        assert_near(network.weights[i], weights[i], 1e-5);
}

static Levels even_levels(size_t count, size_t rows)
{
    Levels levels = {.count = count};
    for (size_t level = 0; level < count; level++)
        levels.rows[level] = rows;
    return levels;
}

TEST(gaussian_counts_follow_the_formula_in_bar)
{
    Levels levels = even_levels(9, 400);
    for (size_t head = 0; head < 8; head++) {
        size_t counts[MAX_LEVELS];
        sampling_counts(&levels, head, SAMPLING_GAUSSIAN, 1.5, counts);
        for (size_t level = 0; level < 9; level++) {
            double load = 2 + 2.0 * level, centre = 3 + 2.0 * head, sigma = 3;
            double density = exp(-pow(load - centre, 2) / (2 * sigma * sigma)) / (sigma * sqrt(2 * M_PI));
            assert_int_equal(counts[level], lround(1000 * density));
        }
    }
}

TEST(no_level_gives_more_than_it_has)
{
    Levels levels = even_levels(4, 400);
    levels.rows[2] = 30;
    size_t counts[MAX_LEVELS];
    sampling_counts(&levels, 1, SAMPLING_BOUNDS, 1.5, counts);
    assert_memory_equal(counts, ((size_t[]){0, 250, 30, 0}), 4 * sizeof *counts);
    sampling_counts(&levels, 1, SAMPLING_GAUSSIAN, 1.5, counts);
    assert_memory_equal(counts, ((size_t[]){81, 126, 30, 81}), 4 * sizeof *counts);
}

static void set_param(Params *params, const char *name, double value)
{
    size_t index = 0;
    while (strcmp(psnn_method.params[index].name, name) != 0)
        index++;
    params->at[index].number = value;
}

/* A short run on a smooth function, with input 1 at the levels 0, 1, 2 and 3. */
static Psnn *fit_psnn(const char *name, double value, Threads *threads, Arena *arena)
{
    enum { ROWS = 900 };
    double setting[ROWS], level[ROWS], y[ROWS];
    Random random = {4};
    for (size_t row = 0; row < ROWS; row++) {
        setting[row] = random_uniform(&random);
        level[row] = row % 4;
        y[row] = 200 + 90 / (1 + level[row]) + 20 * setting[row];
    }
    Samples samples = {.points = {.rows = ROWS, .inputs = 2, .x = {setting, level}, .unit = {setting, level}},
                       .y = y};
    Params params = method_defaults(&psnn_method);
    set_param(&params, "condition", 1);
    set_param(&params, "epochs", 30);
    set_param(&params, "head_epochs", 30);
    set_param(&params, name, value);
    Psnn *psnn = ARENA_NEW(arena, Psnn, 1);
    Fault fault = {0};
    Fit fit = {
        .samples = &samples, .params = &params, .context = &(Context){.threads = threads}, .arena = arena};
    assert_succeeds(psnn_method.fit(psnn, &fit, &fault), fault);
    assert_int_equal(psnn->heads, 3);
    return psnn;
}

TEST(a_frozen_layer_is_unchanged_to_the_bit)
{
    SCRATCH(arena);
    const Psnn *psnn = fit_psnn("shared", 0, NULL, &arena);
    size_t shared = network_offset(&psnn->plain.network, 1);
    for (size_t head = 0; head < psnn->heads; head++) {
        assert_memory_equal(psnn->head[head].weights, psnn->plain.network.weights, shared * sizeof(float));
        assert_true(psnn->head[head].weights[shared] != psnn->plain.network.weights[shared]);
    }
}

TEST(a_fine_tuned_layer_moves_at_a_hundredth_of_the_rate)
{
    SCRATCH(arena);
    const Psnn *psnn = fit_psnn("shared", 1, NULL, &arena);
    const double furthest = 30 * 0.001 * 0.01; /* an Adam step is about the rate at most */
    for (size_t head = 0; head < psnn->heads; head++) {
        double moved = 0;
        for (size_t i = 0; i < network_offset(&psnn->plain.network, 1); i++)
            moved = fmax(moved, fabsf(psnn->head[head].weights[i] - psnn->plain.network.weights[i]));
        assert_near(moved, furthest, furthest / 2);
    }
}

TEST(threads_change_no_bit)
{
    SCRATCH(arena);
    Threads *pool = thread_pool_new(3);
    const Psnn *alone = fit_psnn("shared", 1, NULL, &arena);
    const Psnn *shared = fit_psnn("shared", 1, pool, &arena);
    thread_pool_free(pool);
    for (size_t head = 0; head < alone->heads; head++)
        assert_memory_equal(alone->head[head].weights, shared->head[head].weights,
                            network_size(&alone->head[head]) * sizeof(float));
}

static double predict_at(const Method *method, const void *state, double level)
{
    SCRATCH(arena);
    double setting = 0.5, mean;
    Points at = {.rows = 1, .inputs = 2, .x = {&setting, &level}, .unit = {&setting, &level}};
    assert_true(method->predict(state, &at, &mean, NULL, &arena));
    return mean;
}

static double head_at(const Psnn *psnn, size_t head, double level)
{
    Mlp alone = psnn->plain;
    alone.network = psnn->head[head];
    return predict_at(&mlp_method, &alone, level);
}

TEST(each_interval_has_its_head_and_blending_joins_them)
{
    SCRATCH(arena);
    Psnn *psnn = fit_psnn("blend", false, NULL, &arena);
    const double levels[] = {-5, 0.999, 1, 1.999, 2.5, 40};
    for (size_t i = 0; i < COUNT_OF(levels); i++)
        assert_near(predict_at(&psnn_method, psnn, levels[i]), head_at(psnn, i / 2, levels[i]), 1e-9);
    assert_true(fabs(head_at(psnn, 0, 1) - head_at(psnn, 1, 1)) > 0.1);

    psnn->blend = true;
    assert_near(predict_at(&psnn_method, psnn, 1.5), head_at(psnn, 1, 1.5), 1e-9);
    for (int side = -1; side <= 1; side++)
        assert_near(predict_at(&psnn_method, psnn, 1 + side * 1e-6),
                    (head_at(psnn, 0, 1) + head_at(psnn, 1, 1)) / 2, 1e-3);
}

TEST(the_estimate_of_a_prediction_grows_with_the_weights)
{
    const Psnn small = {.plain.network = {.depth = 2, .units = {2, 50, 50}}},
               large = {.plain.network = {.depth = 5, .units = {2, 500, 500, 500, 500, 500}}};
    assert_true(mlp_method.predict_seconds(&small.plain, false) < 1e-6);
    assert_true(mlp_method.predict_seconds(&large.plain, false) > 5e-5); /* a million weights */
    assert_true(psnn_method.predict_seconds(&large, false) > 5e-5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(products_of_any_shape_equal_plain_sums),
        cmocka_unit_test(gradients_equal_finite_differences),
        cmocka_unit_test(training_follows_adam_as_published),
        cmocka_unit_test(gaussian_counts_follow_the_formula_in_bar),
        cmocka_unit_test(no_level_gives_more_than_it_has),
        cmocka_unit_test(a_frozen_layer_is_unchanged_to_the_bit),
        cmocka_unit_test(a_fine_tuned_layer_moves_at_a_hundredth_of_the_rate),
        cmocka_unit_test(threads_change_no_bit),
        cmocka_unit_test(each_interval_has_its_head_and_blending_joins_them),
        cmocka_unit_test(the_estimate_of_a_prediction_grows_with_the_weights),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
