#include "engine/model/decimal_slip.h"

#include "estimators/least_squares.h"

#include <float.h>

enum {
    MIN_POINTS = 8,     /* among fewer, a good row is blamed about as often as a slip is found */
    FEW_POINTS = 20,    /* up to here, they cannot show how the lines' slope changes with speed */
    MAX_FITTED = 1000,  /* so many, evenly spread, give the lines and their scatter */
    MAX_SLIPS = 8,      /* more are a part of the map */
    MAX_SUSPECTS = 200, /* and so are more of these, each of which is compared with all points */
    TERMS = 4,
    REWEIGHTINGS = 5, /* the fit has settled by then */
};

static const double FACTORS[] = {10, 0.1};
/* Relative: what Willans lines miss a usual point by. A point that is further off counts less and less. */
static const double USUAL_MISFIT = 0.05;
/* Of the highest load: more friction than engines have, so that no light point rules the first fit. */
static const double FIRST_FRICTION = 0.3;
/* A point is suspect if it is off by this ratio, and by so many times what nine in ten stay within. */
static const double SUSPECT_RATIO = 1.15, SUSPECT_SCATTERS = 1.5, SCATTER_QUANTILE = 0.9;
/* A turbocharged engine that scavenges at full load has the BSFC of a tenth of that load, burns up to 1.7
 * times the usual fuel, and gains up to a fifth in torque. Only a point beyond those is no such measurement.
 */
static const double IMPOSSIBLE_EXCESS = 2, IMPOSSIBLE_OVERLOAD = 1.25;
/* Published maps lie up to 1.5 times below their lines at light load. */
static const double IMPOSSIBLE_SHORTFALL = 1.6;
/* Under this share of the highest load, accessories or a cold engine can multiply the fuel. */
static const double NEAR_IDLE = 0.05;
/* Few points miss the highest load by chance, so the overload grows by this over their number. */
static const double CHANCE_OVERLOAD = 5;
/* The ratio within which a speed or a load counts as near another. */
static const double NEAR = 1.1;

/* The rows under load, in the order of the table. */
typedef struct {
    size_t count, *row;
    double *speed, *load, *fuel; /* fuel is BSFC × load */
    double *factor;              /* by which the load is best corrected, if the point is suspect; else 0 */
    double max_load;
    double willans[TERMS];
} FuelPoints;

static double expected_fuel(const FuelPoints *points, double speed, double load)
{
    const double *c = points->willans;
    return fmax(c[0] + c[1] * speed + (c[2] + c[3] * speed) * load, DBL_MIN);
}

/* The logarithm of a point's fuel over that of the lines at `factor` times its load. */
static double excess(const FuelPoints *points, size_t i, double factor)
{
    return log(points->fuel[i] / expected_fuel(points, points->speed[i], factor * points->load[i]));
}

/* A file has either the fuel flow, or the BSFC, and then the fuel is off along with the load. */
static double lesser_misfit(double log_ratio, double factor)
{
    return fmin(fabs(log_ratio), fabs(log_ratio + log(factor)));
}

static double misfit(const FuelPoints *points, size_t i, double factor)
{
    return lesser_misfit(excess(points, i, factor), factor);
}

static bool may_correct(const FuelPoints *points, size_t i, double factor)
{
    return factor * points->load[i] <= NEAR * points->max_load;
}

/* One Willans line for each speed, by least squares without the point `left_out`, if there is one. The first
 * pass weighs by the load, as a slip's own fuel could give it all the weight. Further ones take relative
 * errors with Cauchy's weights. */
static bool fit_willans_lines(FuelPoints *points, int passes, size_t left_out)
{
    size_t count = points->count < MAX_FITTED ? points->count : MAX_FITTED;
    double speed[MAX_FITTED], load[MAX_FITTED], product[MAX_FITTED], fuel[MAX_FITTED], weight[MAX_FITTED];
    const double *terms[TERMS] = {NULL, speed, load, product};
    for (int pass = 0; pass < passes; pass++) {
        for (size_t k = 0; k < count; k++) {
            size_t i = k * points->count / count;
            speed[k] = points->speed[i], load[k] = points->load[i], fuel[k] = points->fuel[i];
            product[k] = speed[k] * load[k];
            double miss = (fuel[k] - expected_fuel(points, speed[k], load[k])) / USUAL_MISFIT;
            double size = load[k] + FIRST_FRICTION * points->max_load;
            weight[k] = i == left_out ? 0 : 1 / (pass ? fuel[k] * fuel[k] + miss * miss : size * size);
        }
        if (isnan(least_squares_fit(terms, TERMS - (count <= FEW_POINTS), fuel, weight, count,
                                    points->willans)))
            return false;
    }
    return true;
}

/* Among few points, the lines bend to a slip and blame another. So each is left out in turn, and the one with
 * whose correction all fit best is the only suspect. */
static bool find_sole_suspect(FuelPoints *points, size_t *suspect)
{
    double least = INFINITY;
    for (size_t out = 0; out < points->count; out++) {
        if (!fit_willans_lines(points, 1, out))
            return false;
        double own = misfit(points, out, 1), squares = 0;
        for (const double *factor = FACTORS; factor < FACTORS + COUNT_OF(FACTORS); factor++)
            own = may_correct(points, out, *factor) ? fmin(own, misfit(points, out, *factor)) : own;
        for (size_t i = 0; i < points->count; i++)
            squares += pow(i == out ? own : excess(points, i, 1), 2);
        *suspect = squares < least ? out : *suspect;
        least = fmin(least, squares);
    }
    return true;
}

/* The misfit that usual points stay within. The worst has no say in it. */
static double find_scatter(const FuelPoints *points)
{
    size_t count = points->count < MAX_FITTED ? points->count : MAX_FITTED;
    double misfits[MAX_FITTED];
    for (size_t k = 0; k < count; k++)
        misfits[k] = misfit(points, k * points->count / count, 1);
    return SUSPECT_SCATTERS * quantile(misfits, count, fmin(SCATTER_QUANTILE, 1 - 1 / (double)(count - 1)));
}

/* The suspect points are those that a correction brings over half way to the lines. Returns their number. */
static size_t find_factors(FuelPoints *points, double least_misfit)
{
    size_t suspects = 0;
    for (size_t i = 0; i < points->count; i++) {
        double own = misfit(points, i, 1), to_beat = own / 2;
        for (const double *factor = FACTORS; factor < FACTORS + COUNT_OF(FACTORS); factor++) {
            if (own > least_misfit && may_correct(points, i, *factor) &&
                misfit(points, i, *factor) < to_beat) {
                points->factor[i] = *factor;
                to_beat = misfit(points, i, *factor);
            }
        }
        suspects += points->factor[i] != 0;
    }
    return suspects;
}

static bool is_impossible(const FuelPoints *points, size_t i, double scatter)
{
    double error = excess(points, i, 1);
    return fabs(error) > 2 * scatter &&
           (error < -log(IMPOSSIBLE_SHORTFALL) ||
            (error > log(IMPOSSIBLE_EXCESS) && points->load[i] > NEAR_IDLE * points->max_load));
}

static bool share_speed(const FuelPoints *points, size_t i, size_t other)
{
    return fabs(points->speed[other] - points->speed[i]) <= 2 * SET_POINT_SCATTER * points->speed[i];
}

/* Faster points say nothing of it, since a bench's power limits their load. Suspects of one speed vouch for
 * each other. */
static bool is_overload(const FuelPoints *points, size_t suspect)
{
    double highest = 0, count = 0;
    for (size_t i = 0; i < points->count; i++) {
        if (i == suspect || points->speed[i] > NEAR * points->speed[suspect] ||
            (points->factor[i] != 0 && !share_speed(points, suspect, i)))
            continue;
        highest = fmax(highest, points->load[i]);
        count++;
    }
    return count > 0 && points->load[suspect] > (IMPOSSIBLE_OVERLOAD + CHANCE_OVERLOAD / count) * highest;
}

static bool is_between(double value, double one, double other)
{
    return (one - value) * (other - value) < 0;
}

/* Whether the rows before and after it are of its speed, and only the corrected load lies between theirs. */
static bool breaks_sweep(const FuelPoints *points, size_t i)
{
    const double *load = points->load + i;
    return i > 0 && i + 1 < points->count && share_speed(points, i, i - 1) && share_speed(points, i, i + 1) &&
           is_between(points->factor[i] * *load, load[-1], load[1]) && !is_between(*load, load[-1], load[1]);
}

static bool is_at_load(const FuelPoints *points, size_t i, double load)
{
    return fabs(points->load[i] - load) <= SET_POINT_SCATTER * load;
}

/* A sweep in tenths of full load has a point at ten times its lightest. If that one burns other fuel than the
 * suspect, the suspect is no repeat of it. */
static bool is_contradicted(const FuelPoints *points, size_t suspect)
{
    double factor = points->factor[suspect], load = factor * points->load[suspect];
    for (size_t i = 0; i < points->count; i++) {
        if (!share_speed(points, suspect, i) || !is_at_load(points, i, load))
            continue;
        if (lesser_misfit(log(points->fuel[suspect] / points->fuel[i]), factor) > USUAL_MISFIT)
            return true;
    }
    return false;
}

/* If two other points of its load burn much the same, the map really is so there. */
static bool is_corroborated(const FuelPoints *points, size_t suspect)
{
    size_t alike = 0;
    for (size_t i = 0; i < points->count; i++)
        alike += i != suspect && is_at_load(points, i, points->load[suspect]) &&
                 fabs(log(points->fuel[i] / points->fuel[suspect])) < log(SUSPECT_RATIO);
    return alike >= 2;
}

/* Positive, and of a size that keeps the fit's arithmetic finite. */
static bool is_measurement(double value)
{
    return value >= FLT_MIN && value <= FLT_MAX;
}

static bool gather(FuelPoints *points, const Measurements *data, const double *speed, const double *load,
                   const RowSet *rows, Arena *arena)
{
    *points = (FuelPoints){.row = ARENA_UNSET(arena, size_t, rows->count),
                           .speed = ARENA_UNSET(arena, double, rows->count),
                           .load = ARENA_UNSET(arena, double, rows->count),
                           .fuel = ARENA_UNSET(arena, double, rows->count),
                           .factor = ARENA_NEW(arena, double, rows->count)};
    for (size_t i = 0; !arena->failed && i < rows->count; i++) {
        size_t row = rows->index[i], next = points->count;
        points->row[next] = row;
        points->speed[next] = speed ? speed[row] : 1;
        points->load[next] = load[row];
        points->fuel[next] = measurements_bsfc(data, row) * load[row];
        if (is_measurement(points->speed[next]) && is_measurement(load[row]) &&
            is_measurement(points->fuel[next])) {
            points->max_load = fmax(points->max_load, load[row]);
            points->count++;
        }
    }
    return !arena->failed;
}

bool decimal_slips_mark(const Measurements *data, const double *speed, const double *load, const RowSet *rows,
                        bool *is_slip)
{
    SCRATCH(scratch);
    FuelPoints points;
    if (!gather(&points, data, speed, load, rows, &scratch))
        return false;
    if (points.count < MIN_POINTS)
        return true;
    size_t sole = SIZE_MAX, slips = 0;
    if ((points.count <= FEW_POINTS && !find_sole_suspect(&points, &sole)) ||
        !fit_willans_lines(&points, REWEIGHTINGS, sole))
        return false;
    double scatter = find_scatter(&points);
    if (find_factors(&points, fmax(log(SUSPECT_RATIO), scatter)) > MAX_SUSPECTS)
        return true;
    for (size_t i = 0; i < points.count; i++)
        if (points.factor[i] != 0 && (sole == SIZE_MAX || i == sole) && !is_contradicted(&points, i) &&
            !is_corroborated(&points, i) &&
            (is_impossible(&points, i, scatter) || is_overload(&points, i) || breaks_sweep(&points, i)))
            points.row[slips++] = points.row[i];
    for (size_t i = 0; slips <= MAX_SLIPS && i < slips; i++)
        is_slip[points.row[i]] = true;
    return true;
}
