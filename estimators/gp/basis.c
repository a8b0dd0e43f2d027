#include "estimators/gp/basis.h"

#include "base/numeric.h"
#include "base/vector.h"

#include <assert.h>

static bool term_is_valid(const Basis *basis, size_t id)
{
    const Term *term = &basis->term[id];
    if (term->kind <= TERM_UNIT)
        return term->a < basis->inputs && term->b == 0;
    if (term->kind <= TERM_CONSTANT)
        return term->a < COVARIATES && term->b == 0;
    return term->kind <= TERM_PRODUCT && term->a < id && term->b < id;
}

TermId basis_add(Basis *basis, Term term)
{
    assert(basis->terms < MAX_TERMS);
    basis->term[basis->terms] = term;
    assert(term_is_valid(basis, basis->terms));
    return basis->terms++;
}

void basis_archive(Basis *basis, size_t inputs, Archive *archive)
{
    archive_count(archive, &basis->inputs, inputs, inputs);
    ARCHIVE_VALUE(archive, basis->offset);
    ARCHIVE_VALUE(archive, basis->scale);
    archive_count(archive, &basis->terms, 1, MAX_TERMS);
    for (size_t id = 0; id < basis->terms; id++) {
        Term *term = &basis->term[id];
        ARCHIVE_VALUE(archive, term->kind);
        ARCHIVE_VALUE(archive, term->a);
        ARCHIVE_VALUE(archive, term->b);
        ARCHIVE_VALUE(archive, term->p);
        ARCHIVE_VALUE(archive, term->q);
        archive_require(archive, term_is_valid(basis, id));
    }
    archive_count(archive, &basis->features, FEATURE_ONE + 1, MAX_FEATURES);
    for (size_t i = 0; i < basis->features; i++) {
        ARCHIVE_VALUE(archive, basis->feature[i]);
        ARCHIVE_VALUE(archive, basis->axis[i]);
        archive_require(archive, basis->feature[i] < basis->terms && basis->axis[i] >= NO_INPUT &&
                                     basis->axis[i] < (int)inputs);
    }
    archive_count(archive, &basis->trends, 1, MAX_TRENDS);
    for (size_t i = 0; i < basis->trends; i++) {
        ARCHIVE_VALUE(archive, basis->trend[i]);
        archive_require(archive, basis->trend[i] < basis->terms);
    }
}

#define EACH_LANE(expression) _Pragma("omp simd") for (size_t i = 0; i < LANES; i++) out[i] = (expression)

/* At `count` points from `first` on. The other lanes repeat the last of them. */
VECTOR_CLONES static void evaluate(const Basis *basis, const Points *at, size_t first, size_t count,
                                   double value[][LANES])
{
    for (size_t id = 0; id < basis->terms; id++) {
        const Term *term = &basis->term[id];
        const double *a = value[term->a], *b = value[term->b], p = term->p, q = term->q;
        double *out = value[id];
        // NOLINTBEGIN(bugprone-branch-clone): it cannot see into the loops
        switch ((TermKind)term->kind) {
        case TERM_INPUT:
        case TERM_UNIT:
        case TERM_COVARIATE:
            a = (term->kind == TERM_INPUT  ? at->x
                 : term->kind == TERM_UNIT ? at->unit
                                           : at->covariate)[term->a];
            for (size_t i = 0; i < LANES; i++)
                out[i] = a ? a[first + (i < count ? i : count - 1)] : 0;
            break;
        case TERM_CONSTANT:
            EACH_LANE(p);
            break;
        case TERM_LINEAR:
            EACH_LANE(p * a[i] + q);
            break;
        case TERM_CLAMP:
            EACH_LANE(clamp(a[i], p, q));
            break;
        case TERM_ABS:
            EACH_LANE(fabs(a[i]));
            break;
        case TERM_LOG:
            EACH_LANE(log(a[i]));
            break;
        case TERM_EXP:
            EACH_LANE(exp(a[i]));
            break;
        case TERM_SUM:
            EACH_LANE(a[i] + p * b[i]);
            break;
        case TERM_PRODUCT:
            EACH_LANE(a[i] * b[i]);
            break;
        }
        // NOLINTEND(bugprone-branch-clone)
    }
}

static size_t column_count(const Basis *basis)
{
    return basis->features + basis->trends;
}

static bool features_init(FeatureMatrix *features, const Basis *basis, size_t rows, Arena *arena)
{
    size_t length = padded(rows) * column_count(basis);
    *features = (FeatureMatrix){basis, rows, padded(rows), ARENA_NEW(arena, double, length)};
    return features->values != NULL;
}

bool features_at(FeatureMatrix *features, const Basis *basis, const Points *at, Arena *arena)
{
    if (!features_init(features, basis, at->rows, arena))
        return false;
    for (size_t first = 0; first < at->rows; first += LANES) {
        double value[MAX_TERMS][LANES];
        size_t count = at->rows - first < LANES ? at->rows - first : LANES;
        evaluate(basis, at, first, count, value);
        for (size_t column = 0; column < column_count(basis); column++) {
            TermId id =
                column < basis->features ? basis->feature[column] : basis->trend[column - basis->features];
            double *out = feature_column(features, column) + first;
            EACH_LANE(i < count ? value[id][i] : 0);
        }
    }
    return true;
}

bool features_subset(FeatureMatrix *subset, const FeatureMatrix *all, const size_t *rows, size_t count,
                     Arena *arena)
{
    if (!features_init(subset, all->basis, count, arena))
        return false;
    for (size_t column = 0; column < column_count(all->basis); column++)
        for (size_t i = 0; i < count; i++)
            feature_column(subset, column)[i] = feature_column(all, column)[rows[i]];
    return true;
}

void features_archive(FeatureMatrix *features, const Basis *basis, size_t max_rows, Archive *archive)
{
    archive_count(archive, &features->rows, 1, max_rows);
    if (archive->loading)
        *features = (FeatureMatrix){basis, features->rows, padded(features->rows), NULL};
    ARCHIVE_ARRAY(archive, features->values, features->stride * column_count(basis));
}
