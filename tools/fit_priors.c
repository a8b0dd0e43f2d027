/* Fits the priors of `gp` and `auto` to a folder of maps by empirical Bayes, and prints them as C:
 *
 *     build/fit_priors FOLDER | clang-format --assume-filename=engine/x.c > engine/fitted_priors.c
 *
 * Each *.csv has the columns speed_rpm,torque_nm,bsfc_g_kwh, in that order. The method is expectation
 * maximisation, with Laplace's approximation for each engine's hyperparameters. It takes a few seconds. */
#include "engine/priors.h"
#include "estimators/gp/tuning.h"

#include <cblas.h>
#include <glob.h>
#include <lapacke.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ROWS = 1000, ROUNDS = 12 /* more change no figure of accuracy */ };

/* The hyperprior, which also says which features each kernel has. It is rounded from an earlier fit to the 18
 * maps of docs/accuracy.md, and counts as that many engines. Without it, so few maps make the priors too sure
 * of themselves, and other engines are predicted worse. */
static const double START_WEIGHT = 18;
#define SPEED_STRETCHES                                                                                      \
    [OF_SPEED + ALONG] = {0.2, 0.8}, [OF_SPEED + LOW_END] = {-1, 1.3}, [OF_SPEED + HIGH_END] = {-0.5, 1}
#define LOAD_STRETCHES                                                                                       \
    [OF_LOAD + ALONG] = {0, 1}, [OF_LOAD + LOW_END] = {-0.3, 1}, [OF_LOAD + HIGH_END] = {-0.6, 1}

static const EnginePriors START = {
    {{0.105, 0.04},
     {-0.05, 0.05},
     {0.11, 0.06},
     {0.95, 0.1},
     {-0.32, 0.06},
     {0.32, 0.06},
     {0.06, 0.06},
     {0.035, 0.05},
     {0.035, 0.045},
     {0.06, 0.07}},
    {{{[FEATURE_ONE] = {-3.3, 1},
       [FEATURE_LOG_MAGNITUDE] = {0.4, 0.6},
       [FEATURE_SPEED_BY_LOAD] = {-0.2, 0.25},
       SPEED_STRETCHES,
       [OF_SPEED + TILT] = {0, 0.4},
       [OF_SPEED + BOW] = {0.5, 0.5},
       LOAD_STRETCHES,
       [OF_LOAD + BOW] = {0.8, 0.6}}},
     {{[FEATURE_ONE] = {-3.6, 0.8},
       [FEATURE_LOG_MAGNITUDE] = {0.9, 0.3},
       SPEED_STRETCHES,
       [OF_SPEED + BOW] = {0.3, 0.5},
       LOAD_STRETCHES,
       [OF_LOAD + TILT] = {0.3, 0.6}},
      {[FEATURE_ONE] = {-6, 1.5},
       [OF_SPEED + ALONG] = {0.7, 0.5},
       [OF_LOAD + LOW_END] = {0.3, 0.5},
       [OF_LOAD + TILT] = {-2.7, 1.3}}},
     {{[FEATURE_ONE] = {-3.5, 1}, [FEATURE_LOG_MAGNITUDE] = {0.7, 0.4}, SPEED_STRETCHES, LOAD_STRETCHES},
      {[FEATURE_ONE] = {-4.3, 1},
       [FEATURE_LOG_MAGNITUDE] = {0.4, 0.6},
       [FEATURE_SPEED_BY_LOAD] = {-0.2, 0.25},
       [OF_SPEED + ALONG] = {-0.7, 0.6},
       [OF_SPEED + TILT] = {0, 0.4},
       [OF_SPEED + BOW] = {0.5, 0.5},
       [OF_LOAD + ALONG] = {-1, 0.8},
       [OF_LOAD + LOW_END] = {-1.5, 1},
       [OF_LOAD + BOW] = {0.8, 0.6}}},
     {{[FEATURE_ONE] = {-2.5, 1},
       [FEATURE_LOG_MAGNITUDE] = {0.2, 0.3},
       [OF_SPEED + ALONG] = {-0.2, 0.4},
       [OF_LOAD + ALONG] = {-0.2, 0.4}}}}};

static const char *const FEATURE_NAMES[] = {
    [FEATURE_ONE] = "FEATURE_ONE", "FEATURE_LOG_MAGNITUDE", "FEATURE_LOG_FACTOR", "FEATURE_SPEED_BY_LOAD"};
static const char *const INPUT_FEATURE_NAMES[] = {"ALONG", "LOW_END", "HIGH_END", "TILT", "BOW"};

static void require(bool condition, const char *problem, const char *subject)
{
    if (!condition) {
        fprintf(stderr, "fit_priors: %s: %s\n", subject, problem);
        exit(EXIT_FAILURE);
    }
}

static Samples read_map(const char *path, Arena *arena)
{
    double(*column)[MAX_ROWS] = arena_unset(arena, 5, sizeof *column), bsfc;
    FILE *file = fopen(path, "r");
    int header = 0;
    require(column && file && fscanf(file, "speed_rpm,torque_nm,bsfc_g_kwh%n", &header) == 0 && header > 0,
            "it must start with speed_rpm,torque_nm,bsfc_g_kwh", path);
    size_t rows = 0;
    // NOLINTNEXTLINE(cert-err34-c): what is no number ends the loop, and is refused below
    for (; rows < MAX_ROWS && fscanf(file, "%lf,%lf,%lf", &column[0][rows], &column[1][rows], &bsfc) == 3;
         rows++)
        column[4][rows] = bsfc * column[1][rows];
    require(feof(file) && rows >= ENGINE_TRENDS, "it must have 10 to 999 rows of three numbers", path);
    fclose(file);
    for (size_t input = 0; input < 2; input++) {
        const double *x = column[input];
        double min = x[cblas_idmin(rows, x, 1)], max = x[cblas_idmax(rows, x, 1)];
        require(max > min, "speed and torque must both vary", path);
        for (size_t row = 0; row < rows; row++)
            column[2 + input][row] = (x[row] - min) / (max - min);
    }
    return (Samples){.points = {rows, 2, {column[0], column[1]}, {column[2], column[3]}},
                     .y = column[4],
                     .linear_input = 1,
                     .per_input = 0};
}

/* The sums hold the first moment as `mean`, and the second as `deviation`. */
static void add_posterior(Normal *sum, Normal prior, double score, double score_variance)
{
    double value = prior.mean + prior.deviation * score;
    sum->mean += value;
    sum->deviation += value * value + prior.deviation * prior.deviation * score_variance;
}

/* The Hessian comes from differences of the gradient. Where it is not positive, the prior's variance stands.
 */
static void add_hyperparameters(Normal sums[][ENGINE_FEATURES], Tuner *tuner)
{
    enum { MAX = (MAX_COMPONENTS + 1) * ENGINE_FEATURES };
    const double step = 1e-3;
    Hyperparameters *all = &tuner->hyperparameters;
    double loss, gradient[MAX], hessian[MAX][MAX];
    Fault fault = {0};
    tuner_loss(tuner, &(Context){0}, &loss, gradient, &fault);
    for (size_t i = 0; i < all->count; i++) {
        all->score[i] += step;
        hyperparameters_set(all, all->score);
        tuner_loss(tuner, &(Context){0}, &loss, hessian[i], &fault);
        all->score[i] -= step;
        for (size_t j = 0; j < all->count; j++)
            hessian[i][j] = (hessian[i][j] - gradient[j]) / step;
    }
    hyperparameters_set(all, all->score);
    bool inverted = LAPACKE_dpotrf(LAPACK_ROW_MAJOR, 'L', all->count, *hessian, MAX) == 0 &&
                    LAPACKE_dpotri(LAPACK_ROW_MAJOR, 'L', all->count, *hessian, MAX) == 0;
    for (size_t i = 0; i < all->count; i++) {
        const Hyperparameter *one = &all->at[i];
        if (one->component < all->kernel.count) /* the noise of published maps says nothing of benches */
            add_posterior(&sums[one->component][one->feature], one->prior, all->score[i],
                          inverted ? fmin(hessian[i][i], 1) : 1);
    }
}

/* What the engines have shown in one round. */
typedef struct {
    EnginePriors moments;
    /* The trends' shapes are much alike, so that averaging their posterior means would converge very slowly.
     * These are the normal equations of generalised least squares, for the step in their means. */
    double information[ENGINE_TRENDS][ENGINE_TRENDS], step[ENGINE_TRENDS];
} Statistics;

static void add_trends(Statistics *sums, const Normal *priors, Tuner *tuner)
{
    Process *process = &tuner->patch->process;
    const FeatureMatrix *features = &process->sites->features;
    size_t rows = features->rows;
    double whitened[ENGINE_TRENDS][MAX_ROWS];
    process_solve(process, &tuner->hyperparameters.kernel);
    for (size_t i = 0; i < ENGINE_TRENDS; i++) {
        double *own = whitened[i], score = cblas_ddot(rows, trend_column(features, i), 1, process->weight, 1);
        cblas_dcopy(rows, trend_column(features, i), 1, own, 1);
        cblas_dtrmv(CblasRowMajor, CblasLower, CblasNoTrans, CblasNonUnit, rows, process->matrix,
                    features->stride, own, 1);
        add_posterior(&sums->moments.trend[i], priors[i], score, 1 - cblas_ddot(rows, own, 1, own, 1));
        sums->step[i] += score / priors[i].deviation;
        for (size_t j = 0; j <= i; j++)
            sums->information[i][j] +=
                cblas_ddot(rows, own, 1, whitened[j], 1) / (priors[i].deviation * priors[j].deviation);
    }
}

/* The expectation step, for one engine. As in a model's fit, the first kernel decides on the outliers. */
static void add_engine(Statistics *sums, const EnginePriors *table, const Samples *map)
{
    SCRATCH(scratch);
    size_t rows = map->points.rows;
    const Prior *prior = priors_for(map, table, &scratch);
    double value[MAX_ROWS], scatter[MAX_ROWS] = {0};
    bool excluded[MAX_ROWS] = {0};
    Observations sites = {.value = value, .scatter = scatter, .excluded = excluded};
    Partition whole;
    require(prior && features_at(&sites.features, &prior->basis, &map->points, &scratch) &&
                partition_points(&whole, &map->points, NULL, rows, 1, &scratch),
            "there is too little", "memory");
    for (size_t row = 0; row < rows; row++)
        value[row] = map->y[row] / prior->basis.scale - feature_column(&sites.features, FEATURE_MEAN)[row];
    Fault fault = {0};
    Tuner *first = tuner_new(prior, 0, &sites, &whole, &scratch);
    require(first && tuner_run_first(first, true, &(Context){0}, &fault), "there is too little", "memory");
    add_hyperparameters(sums->moments.kernel[0], first);
    add_trends(sums, table->trend, first);
    sites.excluded = first->patch->sites.excluded;
    for (size_t k = 1; k < MAX_KERNELS; k++) {
        Tuner *tuner = tuner_new(prior, k, &sites, &whole, &scratch);
        require(tuner && tuner_run_after(tuner, first, &(Context){0}, &fault), "there is too little",
                "memory");
        add_hyperparameters(sums->moments.kernel[k], tuner);
    }
}

static Normal fit_normal(Normal sum, size_t engines, Normal start)
{
    double count = engines + START_WEIGHT, mean = (sum.mean + START_WEIGHT * start.mean) / count;
    double squares = sum.deviation - 2 * mean * sum.mean + engines * mean * mean;
    return (Normal){mean, sqrt((squares + START_WEIGHT * start.deviation * start.deviation) / count)};
}

/* The maximisation step. */
static void maximise(EnginePriors *table, Statistics *sums, size_t engines)
{
    for (size_t i = 0; i < ENGINE_TRENDS; i++) {
        double precision = pow(START.trend[i].deviation, -2);
        sums->information[i][i] += precision;
        sums->step[i] += precision * (START.trend[i].mean - table->trend[i].mean);
    }
    LAPACKE_dposv(LAPACK_ROW_MAJOR, 'L', ENGINE_TRENDS, 1, *sums->information, ENGINE_TRENDS, sums->step, 1);
    for (size_t i = 0; i < ENGINE_TRENDS; i++) {
        Normal own = {table->trend[i].mean, START.trend[i].deviation};
        table->trend[i] =
            (Normal){own.mean + sums->step[i], fit_normal(sums->moments.trend[i], engines, own).deviation};
    }
    for (size_t k = 0; k < MAX_KERNELS; k++)
        for (size_t c = 0; c < MAX_COMPONENTS; c++)
            for (size_t f = 0; f < ENGINE_FEATURES; f++)
                if (START.kernel[k][c][f].deviation > 0)
                    table->kernel[k][c][f] =
                        fit_normal(sums->moments.kernel[k][c][f], engines, START.kernel[k][c][f]);
}

static void print_table(const EnginePriors *table, size_t engines)
{
    printf(
        "/* Written by tools/fit_priors.c, from the maps of %zu engines. */\n#include \"engine/priors.h\"\n\n"
        "const EnginePriors FITTED_PRIORS = {\n.trend = {",
        engines);
    for (size_t i = 0; i < ENGINE_TRENDS; i++)
        printf("%s{%.3f, %.3f}", i ? ", " : "", table->trend[i].mean, table->trend[i].deviation);
    printf("},\n");
    for (size_t k = 0; k < MAX_KERNELS; k++) {
        for (size_t c = 0; c < MAX_COMPONENTS && table->kernel[k][c][FEATURE_ONE].deviation > 0; c++) {
            printf(".kernel[%zu][%zu] = {", k, c);
            for (size_t f = FEATURE_ONE; f < ENGINE_FEATURES; f++) {
                Normal normal = table->kernel[k][c][f];
                if (normal.deviation > 0)
                    printf("%s[%s%s] = {%.2f, %.2f}", f == FEATURE_ONE ? "" : ", ",
                           f < OF_SPEED  ? ""
                           : f < OF_LOAD ? "OF_SPEED + "
                                         : "OF_LOAD + ",
                           f < OF_SPEED ? FEATURE_NAMES[f]
                                        : INPUT_FEATURE_NAMES[(f - OF_SPEED) % INPUT_FEATURES],
                           normal.mean, normal.deviation);
            }
            printf("},\n");
        }
    }
    printf("};\n");
}

int main(int argc, char **argv)
{
    SCRATCH(arena);
    char pattern[4096];
    glob_t paths;
    require(argc == 2, "fit_priors FOLDER", "usage");
    snprintf(pattern, sizeof pattern, "%s/*.csv", argv[1]);
    require(glob(pattern, 0, NULL, &paths) == 0, "no such files", pattern);
    size_t engines = paths.gl_pathc;
    Samples *maps = ARENA_UNSET(&arena, Samples, engines);
    require(maps, "there is too little", "memory");
    for (size_t i = 0; i < engines; i++)
        maps[i] = read_map(paths.gl_pathv[i], &arena);
    globfree(&paths);

    openblas_set_num_threads(1);
    EnginePriors table = START;
    for (size_t round = 0; round < ROUNDS; round++) {
        Statistics sums = {0};
        for (size_t i = 0; i < engines; i++)
            add_engine(&sums, &table, &maps[i]);
        maximise(&table, &sums, engines);
    }
    print_table(&table, engines);
    return EXIT_SUCCESS;
}
