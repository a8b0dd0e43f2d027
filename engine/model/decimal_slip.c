#include "engine/model/decimal_slip.h"

#include "estimators/least_squares.h"

#include <float.h>

enum {
    MIN_POINTS = 21,   /* a first plan of up to 20 has too few to contradict one of them */
    MAX_POINTS = 2000, /* nobody types a longer table */
    MAX_SLIPS = 8,     /* more are a part of the map */
    TERMS = 4,
    REWEIGHTINGS = 5, /* the fit has settled by then */
};

static const double FACTORS[] = {10, 0.1};
/* Relative: what Willans lines miss a usual point by. A point that is further off counts less and less. */
static const double USUAL_MISFIT = 0.05;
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
static double misfit(const FuelPoints *points, size_t i, double factor)
{
    return fmin(fabs(excess(points, i, factor)), fabs(excess(points, i, factor) + log(factor)));
}

/* One Willans line for each speed, by least squares on relative errors with Cauchy's weights. */
static bool fit_willans_lines(FuelPoints *points, Arena *arena)
{
    double *product = ARENA_UNSET(arena, double, points->count);
    double *weight = ARENA_UNSET(arena, double, points->count);
    if (arena->failed)
        return false;
    const double *terms[TERMS] = {NULL, points->speed, points->load, product};
    for (int pass = 0; pass < REWEIGHTINGS; pass++) {
        for (size_t i = 0; i < points->count; i++) {
            double fuel = points->fuel[i];
            double expected = pass ? expected_fuel(points, points->speed[i], points->load[i]) : fuel;
            product[i] = points->speed[i] * points->load[i];
            weight[i] = 1 / (fuel * fuel + pow((fuel - expected) / USUAL_MISFIT, 2));
        }
        if (isnan(least_squares_fit(terms, TERMS, points->fuel, weight, points->count, points->willans)))
            return false;
    }
    return true;
}

/* The suspect points are those that a correction brings over half way to the lines. */
static void find_factors(FuelPoints *points, double least_misfit)
{
    for (size_t i = 0; i < points->count; i++) {
        double own = misfit(points, i, 1);
        for (const double *factor = FACTORS; factor < FACTORS + COUNT_OF(FACTORS); factor++)
            if (own > least_misfit && *factor * points->load[i] <= NEAR * points->max_load &&
                misfit(points, i, *factor) < own / 2)
                points->factor[i] = *factor;
    }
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
    if (rows->count > MAX_POINTS)
        return true;
    if (!gather(&points, data, speed, load, rows, &scratch))
        return false;
    if (points.count < MIN_POINTS)
        return true;
    double *misfits = ARENA_UNSET(&scratch, double, points.count);
    if (!fit_willans_lines(&points, &scratch))
        return false;
    for (size_t i = 0; i < points.count; i++)
        misfits[i] = misfit(&points, i, 1);
    double scatter = SUSPECT_SCATTERS * quantile(misfits, points.count, SCATTER_QUANTILE);
    find_factors(&points, fmax(log(SUSPECT_RATIO), scatter));
    size_t slips = 0;
    for (size_t i = 0; i < points.count; i++)
        if (points.factor[i] != 0 &&
            (is_impossible(&points, i, scatter) || is_overload(&points, i) || breaks_sweep(&points, i)))
            points.row[slips++] = points.row[i];
    for (size_t i = 0; slips <= MAX_SLIPS && i < slips; i++)
        is_slip[points.row[i]] = true;
    return true;
}
