/* A method is one const descriptor and one line in registry.c. Request validation, /v1/methods, the page's
 * forms and the benchmark all read these tables. What methods share (scaling, load conversion, idle and
 * motoring, the measured region, validation) lives above them, in engine/model/. */
#pragma once

#include "base/archive.h"
#include "base/context.h"
#include "base/notes.h"

enum {
    MAX_INPUTS = 32,
    COVARIATES = 2,
    MAX_PARAMS = 16,
    MAX_PARAM_ITEMS = 8,
    PREDICT_BLOCK = 256, /* the most points that one call of `predict` gets */
    NO_INPUT = -1,
};

typedef enum {
    PARAM_INTEGER,
    PARAM_REAL,
    PARAM_FLAG,
    PARAM_CHOICE,   /* an index into `choices` */
    PARAM_INTEGERS, /* a list, each item within the range */
    PARAM_INPUT,    /* an input's index; the default, NO_INPUT, is resolved to the load, else the first */
} ParamType;

typedef struct {
    double number;
    size_t count, items[MAX_PARAM_ITEMS]; /* of PARAM_INTEGERS */
} ParamValue;

typedef struct {
    const char *name, *help;
    ParamType type;
    ParamValue default_value;
    double min, max;            /* inclusive; of numbers and lists */
    const char *const *choices; /* ends with NULL */
} Param;

/* Values in the order of the method's table, all within their ranges. */
typedef struct {
    ParamValue at[MAX_PARAMS];
} Params;

/* Places in the input space, as columns of finite numbers. Inputs that never vary are left out. */
typedef struct {
    size_t rows, inputs;
    const double *x[MAX_INPUTS];         /* [input][row], as measured */
    const double *unit[MAX_INPUTS];      /* the same, with the training range scaled to 0..1 */
    const double *covariate[COVARIATES]; /* all NULL, or further numbers that a Prior's formulas may use */
} Points;

/* For code that treats all columns alike. */
static inline size_t points_columns(const Points *points)
{
    return 2 * points->inputs + (points->covariate[0] ? COVARIATES : 0);
}

static inline const double **points_column(Points *points, size_t column)
{
    size_t input = column / 2;
    return input >= points->inputs ? &points->covariate[column - 2 * points->inputs]
                                   : &(column % 2 ? points->unit : points->x)[input];
}

/* Those from `first` on, but at most PREDICT_BLOCK. */
static inline Points points_block(const Points *points, size_t first)
{
    Points block = *points;
    block.rows = block.rows - first < PREDICT_BLOCK ? block.rows - first : PREDICT_BLOCK;
    for (size_t column = 0; column < points_columns(points); column++)
        *points_column(&block, column) += first;
    return block;
}

typedef struct {
    Points points;
    const double *y;
    /* For a method that `prefers_linear`, y may come in a form that is nearly linear in one input, and is an
     * amount for each unit of another. Each is NO_INPUT otherwise. */
    int linear_input, per_input;
    /* Repeats of one operating point share a group. Groups count from 0, in order of first appearance. */
    const size_t *group;
    size_t groups;
} Samples;

/* Each sample's prediction by the fit without that sample's group, in the units of y. */
typedef struct {
    double *mean, *margin; /* [row]; `margin` as from `predict` */
    bool *outlier;         /* [row], false at first: the fit judged this sample a bad measurement */
} HeldOut;

typedef struct {
    const Samples *samples;
    const Params *params;
    const struct Prior *prior; /* if the method `needs_prior` */
    const Context *context;
    Arena *arena;      /* owns all that the state points to, and nothing else */
    Notes *notes;      /* or NULL */
    HeldOut *held_out; /* to fill in; NULL unless the method `holds_out` and the caller wants it */
    double *evidence;  /* NULL, or gets the log probability of y, from a method that `needs_prior` */
} Fit;

/* A rough upper estimate for one fit on one core. It decides admission and queueing, and never a result. */
typedef struct {
    double bytes, seconds;
} Cost;

typedef struct {
    const char *name, *help;
    uint32_t version; /* of the stored state */
    const Param *params;
    size_t param_count;
    size_t state_size;
    bool prefers_linear;   /* see Samples */
    bool needs_prior;      /* see gp/prior.h */
    bool has_margin;       /* `predict` gives intervals */
    bool holds_out;        /* `fit` can fill in HeldOut in closed form */
    bool finds_outliers;   /* and its `outlier` too */
    bool likes_neighbours; /* `predict` is faster where consecutive points lie close together */

    /* Optional: refuses, before a job is queued, what `fit` could not do. */
    bool (*check)(const Samples *samples, const Params *params, Fault *fault);
    Cost (*cost)(size_t rows, size_t groups, size_t inputs, const Params *params);
    /* Fills in the zeroed state, which never changes afterwards. One seed gives the same bits with any
     * number of threads. */
    bool (*fit)(void *state, const Fit *fit, Fault *fault);
    /* `margin` is NULL, or gets half the width of the 95 % interval for a new measurement. Any thread may
     * call it at any time. Fails only when `scratch` does. */
    bool (*predict)(const void *state, const Points *at, double *mean, double *margin, Arena *scratch);
    /* Optional, where a prediction can take much over a microsecond: a rough estimate for one point. */
    double (*predict_seconds)(const void *state, bool margin);
    /* Saves the state, or loads it into a zeroed one; whatever loads must be safe to predict with. */
    void (*archive)(void *state, size_t inputs, Archive *archive);
    /* Optional, for choosing what to measure next: the covariance of the model's error between the points
     * of `a` and `b` (any number of each) as [a's row][b's row], and the variance of a new measurement's
     * own noise at each point of `b`. */
    bool (*covariance)(const void *state, const Points *a, const Points *b, double *covariance, double *noise,
                       Arena *scratch);
} Method;

size_t method_count(void);
const Method *method_at(size_t index);
/* NULL if there is none of that name. */
const Method *method_find(const char *name);
Params method_defaults(const Method *method);
