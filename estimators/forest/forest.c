#include "estimators/forest/forest.h"

#include <pthread.h>
#include <string.h>

enum {
    TREES_IN_A_BATCH = 5, /* enough to pay for a builder's memory, and few enough to occupy many cores */
    SCORING_BATCHES = 4,  /* each has sums of its own, so this is fixed, whatever the number of workers */
};

size_t forest_features_tried(size_t features, double fraction)
{
    size_t tried = (size_t)(fraction * (double)features + 1e-9);
    return tried ? tried : 1;
}

bool forest_check(const Samples *samples, const Params *params, Fault *fault)
{
    (void)params;
    return samples->points.rows <= MAX_LEAVES ||
           fault_set(fault, FAULT_UNUSABLE,
                     "A forest takes at most %d rows, not %zu. Average the repeats first.", MAX_LEAVES,
                     samples->points.rows);
}

Cost forest_cost(size_t rows, size_t trees, const TreeRules *rules)
{
    double drawn = (double)rows * (rules->bootstrap ? 0.65 : 1), features = (double)rules->features;
    double leaves = drawn / (double)rules->min_leaf + 1;
    double kept = (double)trees * leaves * (2 * sizeof(TreeNode) + sizeof(double));
    return (Cost){
        .bytes = kept + (double)rows * (32 * features + 160),
        .seconds = (double)trees * drawn * (1.5e-7 + 4.5e-9 * features * log2(leaves + 1)),
    };
}

/* Batch b has trees b, b + batches, b + 2 × batches, … They are either kept, or only asked about the rows. */
typedef struct {
    const SortedFeatures *features;
    const TreeRules *rules;
    const Context *context;
    size_t trees, batches;
    Tree *kept;
    Arena *arena;
    pthread_mutex_t lock; /* of the arena */
    bool out_of_bag;
    WeightAndSum *total; /* [batch][row]: how many trees were asked, and their sum */
} ForestGrowth;

static bool keep_tree(ForestGrowth *growth, const TreeBuilder *builder, Tree *tree)
{
    tree->leaves = builder->tree.leaves;
    pthread_mutex_lock(&growth->lock);
    tree->node = ARENA_UNSET(growth->arena, TreeNode, builder->nodes);
    tree->value = ARENA_UNSET(growth->arena, double, tree->leaves);
    pthread_mutex_unlock(&growth->lock);
    if (!tree->node || !tree->value)
        return false;
    memcpy(tree->node, builder->tree.node, builder->nodes * sizeof *tree->node);
    memcpy(tree->value, builder->tree.value, tree->leaves * sizeof *tree->value);
    return true;
}

/* `asked` has room for all rows, and `chunk` for all features. */
static void add_predictions(const TreeBuilder *builder, bool out_of_bag, uint32_t *asked, PointChunk chunk,
                            WeightAndSum *total)
{
    const SortedFeatures *features = builder->features;
    size_t count = 0, used = builder->rules.features;
    for (size_t row = 0; row < features->rows; row++) {
        asked[count] = row;
        count += !out_of_bag | !builder->weight[row];
    }
    for (size_t first = 0; first < count; first += CHUNK) {
        const uint32_t *rows = asked + first;
        chunk.count = count - first < CHUNK ? count - first : CHUNK;
        for (size_t point = 0; point < chunk.count; point++)
            for (size_t feature = 0; feature < used; feature++)
                chunk.x[feature][point] = features->key[rows[point] * features->count + feature];
        double value[CHUNK] = {0};
        tree_add(&builder->tree, &chunk, value);
        for (size_t point = 0; point < chunk.count; point++)
            total[rows[point]] += (WeightAndSum){1, value[point]};
    }
}

static bool grow_batch(void *argument, size_t batch, Fault *fault)
{
    ForestGrowth *growth = argument;
    size_t rows = growth->features->rows;
    SCRATCH(scratch);
    TreeBuilder *builder = builder_new(growth->features, growth->rules, growth->context, &scratch);
    uint32_t *asked = ARENA_UNSET(&scratch, uint32_t, rows);
    PointChunk chunk = {.x = arena_zeroed(&scratch, growth->rules->features, sizeof *chunk.x)};
    if (scratch.failed)
        return fault_no_memory(fault);
    for (size_t tree = batch; tree < growth->trees; tree += growth->batches) {
        builder_grow(builder, tree);
        if (!context_proceed(growth->context, fault))
            return false;
        if (!growth->kept)
            add_predictions(builder, growth->out_of_bag, asked, chunk, growth->total + batch * rows);
        else if (!keep_tree(growth, builder, &growth->kept[tree]))
            return fault_no_memory(fault);
        context_advance(growth->context, 1 / (double)growth->trees);
    }
    return true;
}

bool forest_grow(Forest *forest, const SortedFeatures *features, const TreeRules *rules, const Fit *fit,
                 Fault *fault)
{
    forest->tree = ARENA_NEW(fit->arena, Tree, forest->trees);
    if (!forest->tree)
        return fault_no_memory(fault);
    ForestGrowth growth = {features,
                           rules,
                           fit->context,
                           forest->trees,
                           (forest->trees - 1) / TREES_IN_A_BATCH + 1,
                           forest->tree,
                           fit->arena,
                           .lock = PTHREAD_MUTEX_INITIALIZER};
    if (!parallel_for(fit->context, growth.batches, grow_batch, &growth, fault))
        return false;

    size_t leaves = 0;
    for (size_t tree = 0; tree < forest->trees; tree++)
        leaves += forest->tree[tree].leaves;
    notes_number(fit->notes, "features", (double)rules->features);
    notes_number(fit->notes, "features_per_split", (double)rules->tried);
    notes_number(fit->notes, "mean_leaves", (double)leaves / (double)forest->trees);
    return true;
}

bool forest_error(const SortedFeatures *features, const TreeRules *rules, size_t trees, bool out_of_bag,
                  const Context *context, double *error, Fault *fault)
{
    SCRATCH(scratch);
    ForestGrowth growth = {features,
                           rules,
                           context,
                           trees,
                           SCORING_BATCHES,
                           .out_of_bag = out_of_bag,
                           .total = ARENA_NEW(&scratch, WeightAndSum, SCORING_BATCHES * features->rows)};
    if (!growth.total)
        return fault_no_memory(fault);
    if (!parallel_for(context, SCORING_BATCHES, grow_batch, &growth, fault))
        return false;

    double squares = 0, judged = 0;
    for (size_t row = 0; row < features->rows; row++) {
        WeightAndSum total = {0};
        for (size_t batch = 0; batch < SCORING_BATCHES; batch++)
            total += growth.total[batch * features->rows + row];
        if (total[0] > 0) {
            double miss = total[1] / total[0] - features->y[row];
            squares += miss * miss;
            judged++;
        }
    }
    *error = judged > 0 ? squares / judged : INFINITY;
    return true;
}

bool forest_predict(const void *state, const Points *at, double *mean, double *margin, Arena *scratch)
{
    (void)margin;
    const Forest *forest = state;
    size_t features = forest->map.count;
    PointChunk chunks[PREDICT_BLOCK / CHUNK];
    for (size_t first = 0; first < at->rows; first += CHUNK) {
        PointChunk *chunk = &chunks[first / CHUNK];
        chunk->count = at->rows - first < CHUNK ? at->rows - first : CHUNK;
        chunk->x = arena_unset(scratch, features, sizeof *chunk->x);
        if (!chunk->x)
            return false;
        for (size_t point = 0; point < chunk->count; point++)
            feature_map_apply(&forest->map, at, first + point, &chunk->x[0][point], CHUNK);
    }
    memset(mean, 0, at->rows * sizeof *mean);
    trees_add(forest->tree, forest->trees, features, chunks, at->rows, mean);
    for (size_t row = 0; row < at->rows; row++)
        mean[row] /= (double)forest->trees;
    return true;
}

double forest_predict_seconds(const void *state, bool margin)
{
    (void)margin;
    const Forest *forest = state;
    return 1.5e-9 * (double)forest->trees * log2((double)forest->tree->leaves + 1);
}

void forest_archive(void *state, size_t inputs, Archive *archive)
{
    Forest *forest = state;
    feature_map_archive(&forest->map, inputs, archive);
    archive_count(archive, &forest->trees, 1, MAX_TREES);
    if (archive->loading)
        forest->tree = ARENA_NEW(archive->arena, Tree, forest->trees);
    for (size_t tree = 0; tree < forest->trees && archive_require(archive, forest->tree); tree++)
        tree_archive(&forest->tree[tree], forest->map.count, archive);
}

/* The method rf: the plain random forest. */
enum { TREES, FEATURE_FRACTION, DEGREE, MIN_LEAF, BOOTSTRAP };

static const Param rf_params[] = {
    [TREES] = {.name = "trees",
               .help = "How many trees are averaged.",
               .type = PARAM_INTEGER,
               .default_value.number = 100,
               .min = 1,
               .max = MAX_TREES},
    [FEATURE_FRACTION] = {.name = "feature_fraction",
                          .help = "The share of the features that each split tries; it tries at least one.",
                          .type = PARAM_REAL,
                          .default_value.number = 1,
                          .min = 0.001,
                          .max = 1},
    [DEGREE] = {.name = "degree",
                .help = "The features are all products of the inputs up to this degree.",
                .type = PARAM_INTEGER,
                .default_value.number = 1,
                .min = 1,
                .max = MAX_FOREST_DEGREE},
    [MIN_LEAF] = {.name = "min_leaf",
                  .help = "The fewest distinct rows in a leaf.",
                  .type = PARAM_INTEGER,
                  .default_value.number = 1,
                  .min = 1,
                  .max = 100000},
    [BOOTSTRAP] = {.name = "bootstrap",
                   .help = "Whether each tree draws its rows with replacement, or has them all.",
                   .type = PARAM_FLAG,
                   .default_value.number = 1,
                   .min = 0,
                   .max = 1},
};

static TreeRules rules_for(size_t inputs, const Params *params)
{
    size_t features = monomials_count(inputs, (size_t)params->at[DEGREE].number);
    return (TreeRules){
        .features = features,
        .tried = forest_features_tried(features, params->at[FEATURE_FRACTION].number),
        .min_leaf = (size_t)params->at[MIN_LEAF].number,
        .bootstrap = params->at[BOOTSTRAP].number != 0,
    };
}

static bool rf_check(const Samples *samples, const Params *params, Fault *fault)
{
    size_t inputs = samples->points.inputs, degree = (size_t)params->at[DEGREE].number;
    size_t highest = monomials_highest_degree(inputs, degree, MAX_FOREST_FEATURES);
    if (highest < degree)
        return fault_in_member(fault, "/params/degree",
                               "Degree %zu in %zu inputs gives %zu features, and a forest takes at most %d. "
                               "Use a degree of at most %zu, or fewer inputs.",
                               degree, inputs, monomials_count(inputs, degree), MAX_FOREST_FEATURES, highest);
    return forest_check(samples, params, fault);
}

static Cost rf_cost(size_t rows, size_t groups, size_t inputs, const Params *params)
{
    (void)groups;
    TreeRules rules = rules_for(inputs, params);
    return forest_cost(rows, (size_t)params->at[TREES].number, &rules);
}

static bool rf_fit(void *state, const Fit *fit, Fault *fault)
{
    Forest *forest = state;
    forest->map = feature_map_for(&fit->samples->points, (size_t)fit->params->at[DEGREE].number);
    forest->trees = (size_t)fit->params->at[TREES].number;
    TreeRules rules = rules_for(fit->samples->points.inputs, fit->params);
    SCRATCH(scratch);
    SortedFeatures features;
    return features_sort(&features, fit->samples, &forest->map, fit->context, &scratch, fault) &&
           forest_grow(forest, &features, &rules, fit, fault);
}

const Method rf_method = {
    .name = "rf",
    .help = "A random forest of regression trees.",
    .version = 1,
    .params = rf_params,
    .param_count = COUNT_OF(rf_params),
    .state_size = sizeof(Forest),
    .likes_neighbours = true,
    .check = rf_check,
    .cost = rf_cost,
    .fit = rf_fit,
    .predict = forest_predict,
    .predict_seconds = forest_predict_seconds,
    .archive = forest_archive,
};
