/* The forest paper's method: a forest on monomials of the inputs, whose degree and feature fraction a
 * particle swarm chooses. Every candidate grows from the same seed, so they differ by their settings and
 * not by luck, and the forest that is kept is the very one that won. */
#include "estimators/forest/forest.h"
#include "estimators/forest/swarm.h"

enum { TREES, PARTICLES, ITERATIONS, MAX_DEGREE, OBJECTIVE };
enum { OUT_OF_BAG, TRAINING };
enum { DEGREE_AXIS, FRACTION_AXIS };

static const char *const objectives[] = {[OUT_OF_BAG] = "oob", [TRAINING] = "training", NULL};

static const Param pso_params[] = {
    [TREES] = {.name = "trees",
               .help = "How many trees each forest has.",
               .type = PARAM_INTEGER,
               .default_value.number = 100,
               .min = 1,
               .max = MAX_TREES},
    [PARTICLES] = {.name = "particles",
                   .help = "The size of the swarm.",
                   .type = PARAM_INTEGER,
                   .default_value.number = 10,
                   .min = 1,
                   .max = MAX_PARTICLES},
    [ITERATIONS] = {.name = "iterations",
                    .help = "How often the swarm moves.",
                    .type = PARAM_INTEGER,
                    .default_value.number = 10,
                    .min = 1,
                    .max = 1000},
    [MAX_DEGREE] = {.name = "max_degree",
                    .help = "The highest degree to try. It is lowered where it would give over 256 features.",
                    .type = PARAM_INTEGER,
                    .default_value.number = 6,
                    .min = 1,
                    .max = MAX_FOREST_DEGREE},
    [OBJECTIVE] = {.name = "objective",
                   .help = "The mean squared error to minimise: out of bag, or on the training points as the "
                           "paper has it, which rewards memorising.",
                   .type = PARAM_CHOICE,
                   .default_value.number = OUT_OF_BAG,
                   .choices = objectives},
};

/* What a position of the swarm rounds to. */
typedef struct {
    size_t degree, tried;
} ForestChoice;

typedef struct {
    SortedFeatures features;
    size_t inputs, max_degree, trees;
    bool out_of_bag;
    Context silent; /* the fit's, but it reports no progress */
    const Context *context;
    double round_share; /* of the fit's progress */
    size_t fitted;
    ForestChoice fresh[MAX_PARTICLES]; /* those that this round must fit */
    bool known[MAX_FOREST_DEGREE + 1][MAX_FOREST_FEATURES + 1];
    double error[MAX_FOREST_DEGREE + 1][MAX_FOREST_FEATURES + 1]; /* [degree][tried] */
} ForestTuning;

static ForestChoice candidate_at(const ForestTuning *tuning, const SwarmPosition *position)
{
    size_t degree = (size_t)lround(position->at[DEGREE_AXIS]);
    degree = degree < tuning->max_degree ? degree : tuning->max_degree;
    size_t features = monomials_count(tuning->inputs, degree);
    return (ForestChoice){degree, forest_features_tried(features, position->at[FRACTION_AXIS])};
}

static TreeRules rules_for(size_t inputs, ForestChoice candidate)
{
    return (TreeRules){monomials_count(inputs, candidate.degree), candidate.tried, .min_leaf = 1,
                       .bootstrap = true};
}

static bool fit_candidate(void *argument, size_t index, Fault *fault)
{
    ForestTuning *tuning = argument;
    ForestChoice candidate = tuning->fresh[index];
    TreeRules rules = rules_for(tuning->inputs, candidate);
    return forest_error(&tuning->features, &rules, tuning->trees, tuning->out_of_bag, &tuning->silent,
                        &tuning->error[candidate.degree][candidate.tried], fault);
}

static bool score_positions(void *argument, const SwarmPosition *positions, size_t count, double *scores,
                            Fault *fault)
{
    ForestTuning *tuning = argument;
    size_t fresh = 0;
    for (size_t p = 0; p < count; p++) {
        ForestChoice candidate = candidate_at(tuning, &positions[p]);
        if (!tuning->known[candidate.degree][candidate.tried])
            tuning->fresh[fresh++] = candidate;
        tuning->known[candidate.degree][candidate.tried] = true;
    }
    if (!parallel_for(tuning->context, fresh, fit_candidate, tuning, fault))
        return false;
    tuning->fitted += fresh;
    for (size_t p = 0; p < count; p++) {
        ForestChoice candidate = candidate_at(tuning, &positions[p]);
        scores[p] = tuning->error[candidate.degree][candidate.tried];
    }
    context_advance(tuning->context, tuning->round_share);
    return true;
}

static size_t max_degree_for(size_t inputs, const Params *params)
{
    return monomials_highest_degree(inputs, (size_t)params->at[MAX_DEGREE].number, MAX_FOREST_FEATURES);
}

static Cost pso_cost(size_t rows, size_t groups, size_t inputs, const Params *params)
{
    (void)groups;
    size_t max_degree = max_degree_for(inputs, params);
    double candidates = 0, visits = params->at[PARTICLES].number * (params->at[ITERATIONS].number + 1);
    for (size_t degree = 1; degree <= max_degree; degree++)
        candidates += (double)monomials_count(inputs, degree);
    TreeRules largest = rules_for(inputs, (ForestChoice){max_degree, monomials_count(inputs, max_degree)});
    Cost cost = forest_cost(rows, (size_t)params->at[TREES].number, &largest);
    cost.seconds *= 1 + fmin(candidates, visits) / 16; /* a swarm meets few, and most are smaller */
    return cost;
}

static bool pso_fit(void *state, const Fit *fit, Fault *fault)
{
    Forest *forest = state;
    const Points *points = &fit->samples->points;
    const ParamValue *param = fit->params->at;
    SCRATCH(scratch);
    ForestTuning *tuning = ARENA_NEW(&scratch, ForestTuning, 1);
    if (!tuning)
        return fault_no_memory(fault);
    tuning->inputs = points->inputs;
    tuning->max_degree = max_degree_for(points->inputs, fit->params);
    tuning->trees = forest->trees = (size_t)param[TREES].number;
    tuning->out_of_bag = param[OBJECTIVE].number == OUT_OF_BAG;
    tuning->context = fit->context;
    tuning->silent = *fit->context;
    tuning->silent.share = 0;
    tuning->round_share = 1 / (param[ITERATIONS].number + 1);

    Swarm swarm = {
        .particles = (size_t)param[PARTICLES].number,
        .iterations = (size_t)param[ITERATIONS].number,
        .min.at = {[DEGREE_AXIS] = 0.5, [FRACTION_AXIS] = 0}, /* so each degree has the same width */
        .max.at = {[DEGREE_AXIS] = (double)tuning->max_degree + 0.5, [FRACTION_AXIS] = 1},
        .seed = random_stream(fit->context->seed, MAX_TREES).state,
        .score = score_positions,
        .argument = tuning,
    };
    FeatureMap all = feature_map_for(points, tuning->max_degree);
    ScoredPosition best;
    if (!features_sort(&tuning->features, fit->samples, &all, fit->context, &scratch, fault) ||
        !swarm_minimize(&swarm, &best, fault))
        return false;

    ForestChoice winner = candidate_at(tuning, &best.position);
    TreeRules rules = rules_for(points->inputs, winner);
    notes_number(fit->notes, "degree", (double)winner.degree);
    notes_number(fit->notes, "feature_fraction", (double)rules.tried / (double)rules.features);
    notes_number(fit->notes, "objective_mse", best.score);
    notes_number(fit->notes, "max_degree", (double)tuning->max_degree);
    notes_number(fit->notes, "forests_fitted", (double)tuning->fitted);
    forest->map = feature_map_for(points, winner.degree);
    Fit last = *fit;
    last.context = &tuning->silent;
    return forest_grow(forest, &tuning->features, &rules, &last, fault);
}

const Method rf_pso_method = {
    .name = "rf_pso",
    .help = "A random forest on products of the inputs, with their degree and the share tried at each split "
            "chosen by a particle swarm.",
    .version = 1,
    .params = pso_params,
    .param_count = COUNT_OF(pso_params),
    .state_size = sizeof(Forest),
    .likes_neighbours = true,
    .check = forest_check,
    .cost = pso_cost,
    .fit = pso_fit,
    .predict = forest_predict,
    .predict_seconds = forest_predict_seconds,
    .archive = forest_archive,
};
