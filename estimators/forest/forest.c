#include "estimators/forest/forest.h"

#include <pthread.h>
#include <string.h>

enum {
    ROWS_IN_A_BATCH = 500, /* of small trees, so that a batch is worth handing to a worker */
    SCORING_BATCHES = 4,   /* each has sums of its own, so this is fixed, whatever the number of workers */
};

size_t forest_features_tried(size_t features, double fraction)
{
    size_t tried = (size_t)(fraction * (double)features + 1e-9);
    return tried ? tried : 1;
}

bool forest_check_rows(const Samples *samples, Fault *fault)
{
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
        .seconds = (double)trees * drawn * (3e-8 + 2e-9 * features * log2(leaves + 1)),
    };
}

/* Batch b holds trees b, b + count, b + 2 × count, … */
typedef struct {
    const SortedFeatures *features;
    const TreeRules *rules;
    const Context *context;
    size_t trees, count;
    bool (*use)(void *user, const TreeBuilder *builder, size_t tree); /* fails only for want of memory */
    void *user;
} TreeBatches;

/* Builders pass from batch to batch, so there are only as many as work at once. */
typedef struct {
    const TreeBatches *batches;
    pthread_mutex_t lock; /* of all below */
    Arena arena;
    TreeBuilder **idle;
    size_t idle_count;
} BuilderPool;

static TreeBuilder *borrow_builder(BuilderPool *pool)
{
    const TreeBatches *batches = pool->batches;
    pthread_mutex_lock(&pool->lock);
    TreeBuilder *builder =
        pool->idle_count > 0 ? pool->idle[--pool->idle_count]
                             : builder_new(batches->features, batches->rules, batches->context, &pool->arena);
    pthread_mutex_unlock(&pool->lock);
    return builder;
}

static bool grow_batch(void *argument, size_t batch, Fault *fault)
{
    BuilderPool *pool = argument;
    const TreeBatches *batches = pool->batches;
    TreeBuilder *builder = borrow_builder(pool);
    if (!builder)
        return fault_no_memory(fault);
    size_t grown = 0;
    for (size_t tree = batch; tree < batches->trees; tree += batches->count, grown++) {
        builder_grow(builder, tree);
        if (!context_proceed(batches->context, fault))
            return false;
        if (!batches->use(batches->user, builder, tree))
            return fault_no_memory(fault);
    }
    context_advance(batches->context, (double)grown / (double)batches->trees);
    pthread_mutex_lock(&pool->lock);
    pool->idle[pool->idle_count++] = builder;
    pthread_mutex_unlock(&pool->lock);
    return true;
}

static bool grow_batches(const TreeBatches *batches, Fault *fault)
{
    BuilderPool pool = {.batches = batches, .lock = PTHREAD_MUTEX_INITIALIZER};
    pool.idle = ARENA_UNSET(&pool.arena, TreeBuilder *, batches->count);
    bool grown = pool.idle ? parallel_for(batches->context, batches->count, grow_batch, &pool, fault)
                           : fault_no_memory(fault);
    arena_clear(&pool.arena);
    return grown;
}

typedef struct {
    Forest *forest;
    Arena *arena;
    pthread_mutex_t lock; /* of the arena */
} TreeStore;

static bool keep_tree(void *user, const TreeBuilder *builder, size_t number)
{
    TreeStore *store = user;
    Tree *tree = &store->forest->tree[number];
    tree->leaves = builder->tree.leaves;
    pthread_mutex_lock(&store->lock);
    tree->node = ARENA_UNSET(store->arena, TreeNode, builder->nodes);
    tree->value = ARENA_UNSET(store->arena, double, tree->leaves);
    pthread_mutex_unlock(&store->lock);
    if (!tree->node || !tree->value)
        return false;
    memcpy(tree->node, builder->tree.node, builder->nodes * sizeof *tree->node);
    memcpy(tree->value, builder->tree.value, tree->leaves * sizeof *tree->value);
    return true;
}

bool forest_grow(Forest *forest, const SortedFeatures *features, const TreeRules *rules, const Fit *fit,
                 Fault *fault)
{
    forest->tree = ARENA_NEW(fit->arena, Tree, forest->trees);
    if (!forest->tree)
        return fault_no_memory(fault);
    TreeStore store = {forest, fit->arena, PTHREAD_MUTEX_INITIALIZER};
    size_t in_a_batch = 1 + ROWS_IN_A_BATCH / features->rows, count = (forest->trees - 1) / in_a_batch + 1;
    if (!grow_batches(&(TreeBatches){features, rules, fit->context, forest->trees, count, keep_tree, &store},
                      fault))
        return false;

    size_t leaves = 0;
    for (size_t tree = 0; tree < forest->trees; tree++)
        leaves += forest->tree[tree].leaves;
    notes_number(fit->notes, "features", (double)rules->features);
    notes_number(fit->notes, "features_per_split", (double)rules->tried);
    notes_number(fit->notes, "mean_leaves", (double)leaves / (double)forest->trees);
    return true;
}

/* The predictions of one batch's trees at the training rows. */
typedef struct {
    bool out_of_bag;
    WeightAndSum *total;    /* [row]: how many trees, and their sum */
    uint32_t *rows;         /* the rows that the latest tree is asked about */
    FeatureKey (*x)[CHUNK]; /* room for a chunk */
} BatchSums;

static bool add_predictions(void *user, const TreeBuilder *builder, size_t tree)
{
    const BatchSums *batch = (BatchSums *)user + tree % SCORING_BATCHES;
    const SortedFeatures *features = builder->features;
    size_t count = 0, used = builder->rules.features;
    for (size_t row = 0; row < features->rows; row++) {
        batch->rows[count] = row;
        count += !batch->out_of_bag | !builder->weight[row];
    }
    for (size_t first = 0; first < count; first += CHUNK) {
        const uint32_t *rows = batch->rows + first;
        PointChunk chunk = {count - first < CHUNK ? count - first : CHUNK, batch->x};
        for (size_t point = 0; point < chunk.count; point++)
            for (size_t feature = 0; feature < used; feature++)
                chunk.x[feature][point] = features->key[rows[point] * features->count + feature];
        double value[CHUNK] = {0};
        tree_add(&builder->tree, &chunk, value);
        for (size_t point = 0; point < chunk.count; point++)
            batch->total[rows[point]] += (WeightAndSum){1, value[point]};
    }
    return true;
}

bool forest_error(const SortedFeatures *features, const TreeRules *rules, size_t trees, bool out_of_bag,
                  const Context *context, double *error, Fault *fault)
{
    SCRATCH(scratch);
    BatchSums sums[SCORING_BATCHES];
    for (size_t batch = 0; batch < SCORING_BATCHES; batch++) {
        sums[batch] = (BatchSums){
            .out_of_bag = out_of_bag,
            .total = ARENA_NEW(&scratch, WeightAndSum, features->rows),
            .rows = ARENA_UNSET(&scratch, uint32_t, features->rows),
            .x = arena_zeroed(&scratch, rules->features, sizeof *sums->x),
        };
    }
    if (scratch.failed)
        return fault_no_memory(fault);
    TreeBatches batches = {features, rules, context, trees, SCORING_BATCHES, add_predictions, sums};
    if (!grow_batches(&batches, fault))
        return false;

    double squares = 0, judged = 0;
    for (size_t row = 0; row < features->rows; row++) {
        WeightAndSum total = {0};
        for (size_t batch = 0; batch < SCORING_BATCHES; batch++)
            total += sums[batch].total[row];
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
