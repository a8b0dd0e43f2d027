/* The builder against a plain search of every split, and each way down a tree against the plain one. */
#include "estimators/forest/forest.h"
#include "tests/unit/unit.h"

enum { MAX_SAMPLE_ROWS = 6000, INPUTS = 3 };

typedef struct {
    double x[INPUTS][MAX_SAMPLE_ROWS], y[MAX_SAMPLE_ROWS];
    Samples samples;
    FeatureMap map;
    SortedFeatures features;
} Data;

/* Inputs at a few levels each make ties. */
static Data *random_data(Random *random, size_t rows, size_t levels, Arena *arena)
{
    Data *data = ARENA_NEW(arena, Data, 1);
    data->samples = (Samples){.points = {.rows = rows, .inputs = INPUTS}, .y = data->y};
    for (size_t input = 0; input < INPUTS; input++) {
        data->samples.points.x[input] = data->samples.points.unit[input] = data->x[input];
        for (size_t row = 0; row < rows; row++)
            data->x[input][row] =
                (double)random_below(random, levels) / (double)levels - 0.25 * (double)input;
    }
    for (size_t row = 0; row < rows; row++)
        data->y[row] = 250 + round(40 * data->x[0][row] * data->x[1][row] + 5 * random_uniform(random));
    return data;
}

static void prepare(Data *data, size_t degree, Arena *arena)
{
    Fault fault = {0};
    data->map = feature_map_for(&data->samples.points, degree);
    assert_succeeds(features_sort(&data->features, &data->samples, &data->map, &(Context){0}, arena, &fault),
                    fault);
}

static FeatureKey key_at(const SortedFeatures *features, size_t row, size_t feature)
{
    return features->key[row * features->count + feature];
}

/* How much a split lowers the summed squared error, or -1 if a side would be too small. */
static double improvement(const TreeBuilder *builder, const size_t *rows, size_t count, size_t feature,
                          FeatureKey threshold)
{
    double weight[2] = {0}, sum[2] = {0};
    size_t members[2] = {0};
    for (size_t i = 0; i < count; i++) {
        bool side = key_at(builder->features, rows[i], feature) > threshold;
        members[side]++;
        weight[side] += builder->weight[rows[i]];
        sum[side] += builder->weight[rows[i]] * builder->features->y[rows[i]];
    }
    if (members[0] < builder->rules.min_leaf || members[1] < builder->rules.min_leaf)
        return -1;
    return weight[0] * weight[1] / (weight[0] + weight[1]) * pow(sum[0] / weight[0] - sum[1] / weight[1], 2);
}

static void assert_best(const TreeBuilder *builder, const TreeNode *node, size_t *rows, size_t count)
{
    const SortedFeatures *features = builder->features;
    double best = -1, weight = 0, sum = 0;
    bool pure = true;
    for (size_t i = 0; i < count; i++) {
        for (size_t feature = 0; feature < features->count; feature++)
            best = fmax(best, improvement(builder, rows, count, feature, key_at(features, rows[i], feature)));
        weight += builder->weight[rows[i]];
        sum += builder->weight[rows[i]] * features->y[rows[i]];
        pure &= features->y[rows[i]] == features->y[rows[0]];
    }
    assert_int_equal(node->link == 0, pure || best < 0);
    if (node->link == 0) {
        assert_near(builder->tree.value[node->threshold - FIRST_LEAF], sum / weight, 1e-10);
        return;
    }
    size_t feature = node->link % MAX_FOREST_FEATURES, left = 0;
    double achieved = improvement(builder, rows, count, feature, node->threshold);
    assert_true(achieved >= 0);
    if (builder->rules.tried == features->count)
        assert_near(achieved, best, 1e-6 * best + 1e-9);
    for (size_t i = 0; i < count; i++) {
        size_t row = rows[i];
        if (key_at(features, row, feature) <= node->threshold) {
            rows[i] = rows[left];
            rows[left++] = row;
        }
    }
    assert_best(builder, node + (node->link >> FEATURE_BITS), rows, left);
    assert_best(builder, node + (node->link >> FEATURE_BITS) + 1, rows + left, count - left);
}

TEST(every_split_is_the_best_and_no_leaf_could_be_split)
{
    Random random = {1};
    for (size_t trial = 0; trial < 120; trial++) {
        SCRATCH(arena);
        size_t rows = trial == 1 ? 900 : 2 + random_below(&random, 120),
               levels = trial % 2 ? 100000 : 2 + trial % 7;
        Data *data = random_data(&random, rows, levels, &arena);
        prepare(data, 1 + trial / 2 % 3, &arena);
        size_t features = data->features.count, drawn[MAX_SAMPLE_ROWS], count = 0;
        TreeRules rules = {features, trial % 5 ? features : 1, trial % 7 > 3 ? 1 + trial % 11 : 1,
                           trial % 3 > 0};
        Context context = {.seed = trial};
        TreeBuilder *builder = builder_new(&data->features, &rules, &context, &arena);
        builder_grow(builder, 0);
        for (size_t row = 0; row < rows; row++)
            if (builder->weight[row])
                drawn[count++] = row;
        assert_int_equal(builder->nodes, 2 * builder->tree.leaves - 1);
        assert_best(builder, builder->tree.node, drawn, count);
    }
}

static size_t depth_of(const TreeNode *node)
{
    if (node->link == 0)
        return 0;
    const TreeNode *left = node + (node->link >> FEATURE_BITS);
    return 1 + (size_t)fmax((double)depth_of(left), (double)depth_of(left + 1));
}

TEST(a_target_that_peels_rows_off_one_by_one_gives_no_deep_tree)
{
    SCRATCH(arena);
    Data *data = random_data(&(Random){2}, MAX_SAMPLE_ROWS, 1, &arena);
    for (size_t row = 0; row < MAX_SAMPLE_ROWS; row++) {
        data->x[0][row] = (double)row / MAX_SAMPLE_ROWS;
        data->y[row] = (double)(row % 2);
    }
    prepare(data, 1, &arena);
    Context context = {0};
    TreeBuilder *builder =
        builder_new(&data->features, &(TreeRules){INPUTS, INPUTS, 1, false}, &context, &arena);
    builder_grow(builder, 0);
    assert_int_equal(builder->tree.leaves, MAX_SAMPLE_ROWS);
    assert_in_range(depth_of(builder->tree.node), 1, 160);
}

static double plain_prediction(const Forest *forest, const Points *points, size_t row)
{
    FeatureKey x[MAX_FOREST_FEATURES];
    feature_map_apply(&forest->map, points, row, x, 1);
    double sum = 0;
    for (const Tree *tree = forest->tree; tree < forest->tree + forest->trees; tree++) {
        const TreeNode *node = tree->node;
        while (node->link)
            node += (node->link >> FEATURE_BITS) + (x[node->link % MAX_FOREST_FEATURES] > node->threshold);
        sum += tree->value[node->threshold - FIRST_LEAF];
    }
    return sum / (double)forest->trees;
}

static Forest grow_forest(Data *data, const TreeRules *rules, size_t trees, Arena *arena)
{
    Forest forest = {.map = data->map, .trees = trees};
    Context context = {0};
    Fit fit = {.context = &context, .arena = arena};
    Fault fault = {0};
    assert_succeeds(forest_grow(&forest, &data->features, rules, &fit, &fault), fault);
    return forest;
}

TEST(a_prediction_has_the_same_bits_in_any_company)
{
    SCRATCH(arena);
    Random random = {3};
    Data *data = random_data(&random, 700, 1000, &arena);
    prepare(data, 2, &arena);
    Forest forest = grow_forest(data, &(TreeRules){data->features.count, 4, 1, true}, 23, &arena);
    for (size_t rows = 1; rows <= PREDICT_BLOCK; rows += 5) {
        Data *asked = random_data(&random, rows, 1000, &arena);
        for (size_t cell = 0; rows % 2 && cell < INPUTS * rows; cell++) /* neighbours go by masks */
            asked->x[cell / rows][cell % rows] *= 0.1;
        double mean[PREDICT_BLOCK];
        assert_true(forest_predict(&forest, &asked->samples.points, mean, NULL, &arena));
        for (size_t row = 0; row < rows; row++)
            assert_near(mean[row], plain_prediction(&forest, &asked->samples.points, row), 0);
    }
}

TEST(the_swarms_objectives_are_the_errors_of_the_forest_that_is_kept)
{
    enum { ROWS = 150, TREES = 30 };
    SCRATCH(arena);
    Data *data = random_data(&(Random){4}, ROWS, 1000, &arena);
    prepare(data, 2, &arena);
    TreeRules rules = {data->features.count, 3, 1, true};
    Forest forest = grow_forest(data, &rules, TREES, &arena);
    Context context = {0};
    TreeBuilder *builder = builder_new(&data->features, &rules, &context, &arena);
    for (int out_of_bag = 0; out_of_bag < 2; out_of_bag++) {
        double sum[ROWS] = {0}, votes[ROWS] = {0}, expected = 0, error;
        for (size_t tree = 0; tree < TREES; tree++) {
            Forest alone = {forest.map, 1, &forest.tree[tree]};
            builder_grow(builder, tree);
            for (size_t row = 0; row < ROWS; row++) {
                bool asked = !out_of_bag || builder->weight[row] == 0;
                votes[row] += asked;
                sum[row] += asked * plain_prediction(&alone, &data->samples.points, row);
            }
        }
        for (size_t row = 0; row < ROWS; row++)
            expected += pow(sum[row] / votes[row] - data->y[row], 2) / ROWS;
        Fault fault = {0};
        assert_succeeds(forest_error(&data->features, &rules, TREES, out_of_bag, &context, &error, &fault),
                        fault);
        assert_near(error, expected, 1e-9);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_split_is_the_best_and_no_leaf_could_be_split),
        cmocka_unit_test(a_target_that_peels_rows_off_one_by_one_gives_no_deep_tree),
        cmocka_unit_test(a_prediction_has_the_same_bits_in_any_company),
        cmocka_unit_test(the_swarms_objectives_are_the_errors_of_the_forest_that_is_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
