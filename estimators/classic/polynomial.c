/* A polynomial in the inputs, scaled to -1..1, by least squares. Terms that the data cannot determine are
 * left out, the highest first. */
#include "base/vector.h"
#include "estimators/least_squares.h"
#include "estimators/method.h"
#include "estimators/monomials.h"

#include <string.h>

enum { DEGREE };
enum {
    MAX_DEGREE = 12,
    MAX_TERMS = 1000,
    LEVEL_BINS = 200,
    BINS_IN_A_LEVEL = 4, /* values within 2 % of an input's range are one level */
};

static const Param polynomial_params[] = {
    [DEGREE] = {.name = "degree",
                .help = "The highest total degree of a term.",
                .type = PARAM_INTEGER,
                .default_value.number = 3,
                .min = 1,
                .max = MAX_DEGREE},
};

typedef struct {
    size_t degree, terms;
    Monomial product[MAX_TERMS]; /* term t + 1; term 0 is the constant */
    double *coefficient;         /* [term] */
} Polynomial;

/* Never more terms than distinct points, unless even a plane has. */
static size_t degree_for(size_t groups, size_t inputs, const Params *params)
{
    return monomials_highest_degree(inputs, (size_t)params->at[DEGREE].number, groups - 1);
}

static bool polynomial_check(const Samples *samples, const Params *params, Fault *fault)
{
    size_t inputs = samples->points.inputs, degree = degree_for(samples->groups, inputs, params);
    size_t highest = monomials_highest_degree(inputs, degree, MAX_TERMS - 1);
    return degree <= highest ||
           fault_in_member(
               fault, "/params/degree",
               "Degree %zu in %zu inputs gives %zu terms, and a polynomial takes at most %d. Use a "
               "degree of at most %zu, or fewer inputs.",
               degree, inputs, monomials_count(inputs, degree) + 1, MAX_TERMS, highest);
}

static Cost polynomial_cost(size_t rows, size_t groups, size_t inputs, const Params *params)
{
    double terms = (double)monomials_count(inputs, degree_for(groups, inputs, params)) + 2;
    return (Cost){8 * terms * (terms + PREDICT_BLOCK), (double)rows * terms * (5e-9 + 2e-10 * terms)};
}

/* Fills design[term][row]. */
VECTOR_CLONES static void evaluate_terms(const Polynomial *polynomial, const Points *points, double *design)
{
    size_t count = points->rows;
    double *monomials = design + count;
    for (size_t row = 0; row < count; row++)
        design[row] = 1;
    for (size_t input = 0; input < points->inputs; input++)
        for (size_t row = 0; row < count; row++)
            monomials[input * count + row] = 2 * points->unit[input][row] - 1;
    for (size_t k = points->inputs; k + 1 < polynomial->terms; k++) {
        Monomial product = polynomial->product[k];
        for (size_t row = 0; row < count; row++)
            monomials[k * count + row] =
                monomials[product.parent * count + row] * monomials[product.factor * count + row];
    }
}

/* How many values can be told apart. Unlike a set point, a lone value counts. */
static size_t count_levels(const double *unit, size_t rows)
{
    bool occupied[LEVEL_BINS + 1] = {0};
    for (size_t row = 0; row < rows; row++)
        occupied[(size_t)(unit[row] * LEVEL_BINS + 0.5)] = true;
    size_t levels = 0;
    for (size_t bin = 0; bin <= LEVEL_BINS; bin += occupied[bin] ? BINS_IN_A_LEVEL : 1)
        levels += occupied[bin];
    return levels;
}

/* An input measured at n levels determines its powers below n. Higher ones would be fitted to the scatter
 * about the set points. */
static void find_excessive_powers(const Polynomial *polynomial, const Points *points, bool *excessive)
{
    size_t levels[MAX_INPUTS], power[MAX_TERMS]; /* of each monomial's last factor */
    for (size_t k = 0; k + 1 < polynomial->terms; k++) {
        Monomial product = polynomial->product[k];
        bool is_input = k < points->inputs;
        if (is_input)
            levels[k] = count_levels(points->unit[k], points->rows);
        power[k] = !is_input && polynomial->product[product.parent].factor == product.factor
                       ? power[product.parent] + 1
                       : 1;
        excessive[k + 1] = power[k] >= levels[product.factor] || (!is_input && excessive[product.parent + 1]);
    }
}

static bool polynomial_fit(void *state, const Fit *fit, Fault *fault)
{
    Polynomial *polynomial = state;
    const Points *points = &fit->samples->points;
    polynomial->degree = degree_for(fit->samples->groups, points->inputs, fit->params);
    size_t terms = polynomial->terms =
        1 + monomials_list(points->inputs, polynomial->degree, polynomial->product);
    polynomial->coefficient = ARENA_NEW(fit->arena, double, terms);
    SCRATCH(scratch);
    LeastSquares problem;
    double *block = ARENA_UNSET(&scratch, double, (terms + 1) * PREDICT_BLOCK);
    if (!least_squares_begin(&problem, terms, &scratch) || !polynomial->coefficient)
        return fault_no_memory(fault);
    for (size_t first = 0; first < points->rows; first += PREDICT_BLOCK) {
        if (!context_proceed(fit->context, fault))
            return false;
        Points some = points_block(points, first);
        evaluate_terms(polynomial, &some, block);
        memcpy(block + terms * some.rows, fit->samples->y + first, some.rows * sizeof *block);
        least_squares_add(&problem, block, some.rows);
        context_advance(fit->context, (double)some.rows / (double)points->rows);
    }
    bool left_out[MAX_TERMS] = {0};
    find_excessive_powers(polynomial, points, left_out);
    size_t kept = least_squares_solve(&problem, left_out, polynomial->coefficient);

    size_t asked = monomials_count(points->inputs, (size_t)fit->params->at[DEGREE].number) + 1;
    notes_number(fit->notes, "degree", (double)polynomial->degree);
    notes_number(fit->notes, "terms", (double)kept);
    if (kept < asked)
        notes_warn(fit->notes,
                   "The points determine only %zu of the polynomial's %zu terms, so the rest were left out. "
                   "Lower the degree, or measure at more levels.",
                   kept, asked);
    return true;
}

static bool polynomial_predict(const void *state, const Points *at, double *mean, double *margin,
                               Arena *scratch)
{
    (void)margin;
    const Polynomial *polynomial = state;
    double *design = ARENA_UNSET(scratch, double, polynomial->terms * at->rows);
    if (!design)
        return false;
    evaluate_terms(polynomial, at, design);
    memset(mean, 0, at->rows * sizeof *mean);
    for (size_t term = 0; term < polynomial->terms; term++)
        for (size_t row = 0; row < at->rows; row++)
            mean[row] += polynomial->coefficient[term] * design[term * at->rows + row];
    return true;
}

static void polynomial_archive(void *state, size_t inputs, Archive *archive)
{
    Polynomial *polynomial = state;
    archive_count(archive, &polynomial->degree, 1,
                  monomials_highest_degree(inputs, MAX_DEGREE, MAX_TERMS - 1));
    if (archive->loading && !archive->failed)
        polynomial->terms = 1 + monomials_list(inputs, polynomial->degree, polynomial->product);
    ARCHIVE_ARRAY(archive, polynomial->coefficient, polynomial->terms);
}

const Method polynomial_method = {
    .name = "polynomial",
    .help = "A polynomial in the inputs, by least squares.",
    .version = 1,
    .params = polynomial_params,
    .param_count = COUNT_OF(polynomial_params),
    .state_size = sizeof(Polynomial),
    .check = polynomial_check,
    .cost = polynomial_cost,
    .fit = polynomial_fit,
    .predict = polynomial_predict,
    .archive = polynomial_archive,
};
