#include "engine/model/no_load.h"

#include "estimators/least_squares.h"

enum { STRIPS = 64 }; /* of the speeds: finer than any bench's lines */

/* Shares of the highest load: how far above the lightest a row's weight in the Willans line has fallen to a
 * sixteenth, how far from zero an idle row may be, and the least deviation of the loads that gives the line a
 * slope. */
static const double WEIGHT_REACH = 0.07, IDLE_SCATTER = 0.02, MIN_LOAD_SPREAD = 0.01;
/* The marginal consumption, as a share of the lowest BSFC. The usual one is the mechanical efficiency near
 * the best point, and what truck maps show between motoring and zero load (tools/motoring_accuracy.py). */
static const double MIN_MARGINAL = 0.3, USUAL_MARGINAL = 0.82;
/* Of the highest load: less friction than any engine has, where the fuel at zero load comes out too low. */
static const double MIN_FRICTION = 0.02;
/* Rows this far below the motoring curve are padding, and no scatter around it. */
static const double BEYOND_MOTORING = 1.1;

typedef struct {
    double speed, load, fuel; /* the speed is scaled to 0..1 */
    bool is_case;
} FuelPoint;

/* fuel = idle + per_speed × speed + per_load × load */
typedef struct {
    double idle, per_speed, per_load;
    double best_bsfc; /* of the rows that it was fitted to */
} Willans;

static double speed_rpm_at(const Measured *measured, double unit)
{
    int input = measured->domain.speed_input;
    const Selection *all = &measured->all;
    return input == NO_INPUT ? 0 : all->min[input] + unit * (all->max[input] - all->min[input]);
}

static bool speed_varies(const Measured *measured)
{
    int input = measured->domain.speed_input;
    return input != NO_INPUT && selection_varies(&measured->all, input);
}

static FuelPoint row_at(const Measured *measured, size_t index)
{
    const Selection *all = &measured->all;
    size_t row = all->row[index];
    int speed = measured->domain.speed_input;
    FuelPoint result = {0, all->x[measured->domain.load_input][row], measured->fuel[row],
                        measured->is_case[row]};
    if (speed_varies(measured))
        result.speed = (all->x[speed][row] - all->min[speed]) / (all->max[speed] - all->min[speed]);
    return result;
}

/* Least squares. Fuel is not straight over all loads, so a line that is followed to zero load weighs the
 * light ones most. The slope is fitted if it is NaN. */
static bool fit_willans(const Measured *measured, bool of_light_loads, double slope, Willans *line)
{
    SCRATCH(scratch);
    size_t rows = measured->all.rows;
    double *speed = ARENA_UNSET(&scratch, double, 4 * rows);
    if (!speed)
        return false;
    double *load = speed + rows, *fuel = load + rows, *weight = fuel + rows;
    double top = measured->all.max[measured->domain.load_input], lightest = top, best_bsfc = INFINITY;
    for (size_t i = 0; i < rows; i++) {
        FuelPoint point = row_at(measured, i);
        speed[i] = point.speed, load[i] = point.load, fuel[i] = point.fuel;
        lightest = point.fuel > 0 ? fmin(lightest, fabs(point.load)) : lightest;
        best_bsfc = point.is_case ? fmin(best_bsfc, point.fuel / point.load) : best_bsfc;
    }
    double total = 0, fitted[3];
    for (size_t i = 0; i < rows; i++) {
        double distance = of_light_loads ? (fabs(load[i]) - lightest) / top + WEIGHT_REACH : 1;
        total += weight[i] = fuel[i] > 0 ? 1 / (distance * distance * distance * distance) : 0;
    }
    const double *terms[] = {NULL, speed, load};
    double load_spread = sqrt(least_squares_fit(terms, 2, load, weight, rows, fitted) / total);
    line->per_load = isnan(slope) ? USUAL_MARGINAL * best_bsfc : slope;
    if (isnan(slope) && load_spread > MIN_LOAD_SPREAD * top &&
        !isnan(least_squares_fit(terms, 3, fuel, weight, rows, fitted)))
        line->per_load = clamp(fitted[2], MIN_MARGINAL * best_bsfc, best_bsfc);
    for (size_t i = 0; i < rows; i++)
        fuel[i] -= line->per_load * load[i];
    if (isnan(least_squares_fit(terms, 2, fuel, weight, rows, fitted)))
        return false;
    line->best_bsfc = best_bsfc;
    line->idle = fitted[0];
    line->per_speed = fitted[1];
    return true;
}

/* The rows without load at about one speed. */
typedef struct {
    double idle_rows, idle_speeds, idle_fuels; /* sums */
    FuelPoint unfuelled, fuelled;              /* under motoring: the highest load, and the lowest */
} Strip;

static void fill_strips(const Measured *measured, const Willans *line, Strip *strips)
{
    double top = measured->all.max[measured->domain.load_input];
    for (size_t i = 0; i < measured->all.rows; i++) {
        if (measured->is_case[measured->all.row[i]])
            continue;
        FuelPoint row = row_at(measured, i);
        Strip *strip = &strips[(size_t)(row.speed * STRIPS + 0.5)];
        if (row.fuel > 0 && fabs(row.load) <= IDLE_SCATTER * top) {
            strip->idle_rows++;
            strip->idle_speeds += row.speed;
            strip->idle_fuels += row.fuel - line->per_load * row.load;
        }
        if (row.fuel > 0 && row.load < fmin(strip->fuelled.load, -IDLE_SCATTER * top))
            strip->fuelled = row;
        if (row.fuel == 0 && (strip->unfuelled.load == 0 || row.load > strip->unfuelled.load))
            strip->unfuelled = row;
    }
}

/* Through the idle rows, and beyond them parallel to the Willans line. */
static void trace_idle(Curve *idle, const Measured *measured, Willans line, const Strip *strips)
{
    double speed = 0;
    for (const Strip *strip = strips; strip <= strips + STRIPS; strip++) {
        if (strip->idle_rows == 0)
            continue;
        double fuel = strip->idle_fuels / strip->idle_rows;
        speed = strip->idle_speeds / strip->idle_rows;
        line.idle = fuel - line.per_speed * speed;
        if (idle->count == 0 && speed > 0)
            curve_append(idle, speed_rpm_at(measured, 0), line.idle);
        curve_append(idle, speed_rpm_at(measured, speed), fuel);
    }
    if (idle->count == 0)
        curve_append(idle, speed_rpm_at(measured, 0), line.idle);
    if (speed < 1 && speed_varies(measured))
        curve_append(idle, speed_rpm_at(measured, 1), line.idle + line.per_speed);
}

/* Through the rows that burn nothing. At speeds beyond those, where the Willans line from the lowest load
 * ends. */
static void trace_motoring(Curve *motoring, const Measured *measured, const Willans *line,
                           const Strip *strips)
{
    size_t first = SIZE_MAX, last = 0;
    for (size_t i = 0; i <= STRIPS; i++) {
        first = strips[i].unfuelled.load < 0 && i < first ? i : first;
        last = strips[i].unfuelled.load < 0 ? i : last;
    }
    for (size_t i = 0; i <= STRIPS; i++) {
        FuelPoint row = first <= i && i <= last ? strips[i].unfuelled : strips[i].fuelled;
        if (row.load < 0)
            curve_append(motoring, speed_rpm_at(measured, row.speed), row.load - row.fuel / line->per_load);
    }
}

static void convert_motoring(Curve *motoring, const Domain *domain)
{
    const Curve *given = &domain->engine.motoring;
    for (size_t i = 0; i < given->count; i++) {
        double load = engine_convert_load(&domain->engine, given->speed_rpm[i], given->torque_nm[i],
                                          INPUT_TORQUE, domain_linear_form(domain));
        if (!isnan(load))
            curve_append(motoring, given->speed_rpm[i], load);
    }
}

/* Where a Willans line from the lightest loads reaches zero fuel. Real ones grow flatter towards motoring, so
 * the measured slope would give too little friction: it is only a bound, for data that lack the best point.
 */
bool no_load_estimate_motoring(NoLoad *no_load, const Measured *measured, Arena *arena)
{
    Willans line;
    no_load->motoring = curve_with_room(2, arena);
    if (arena->failed || !fit_willans(measured, false, NAN, &line) ||
        !fit_willans(measured, true, fmin(line.per_load, USUAL_MARGINAL * line.best_bsfc), &line))
        return false;
    double top = measured->all.max[measured->domain.load_input];
    for (int speed = 0; speed <= speed_varies(measured); speed++) {
        double friction = (line.idle + line.per_speed * speed) / line.per_load;
        curve_append(&no_load->motoring, speed_rpm_at(measured, speed), -fmax(friction, MIN_FRICTION * top));
    }
    no_load->is_estimate = true;
    return true;
}

bool no_load_find(NoLoad *no_load, const Measured *measured, Arena *arena)
{
    Strip strips[STRIPS + 1] = {{0}};
    no_load->idle = curve_with_room(COUNT_OF(strips) + 2, arena);
    no_load->motoring = curve_with_room(COUNT_OF(strips) + measured->domain.engine.motoring.count, arena);
    Willans line;
    if (arena->failed || !fit_willans(measured, true, NAN, &line))
        return false;
    fill_strips(measured, &line, strips);
    trace_idle(&no_load->idle, measured, line, strips);
    convert_motoring(&no_load->motoring, &measured->domain);
    if (no_load->motoring.count == 0)
        trace_motoring(&no_load->motoring, measured, &line, strips);
    return no_load->motoring.count > 0 || no_load_estimate_motoring(no_load, measured, arena);
}

void no_load_archive(NoLoad *no_load, Archive *archive)
{
    curve_archive(&no_load->idle, archive);
    curve_archive(&no_load->motoring, archive);
    if (archive->format_version > 1)
        archive_flag(archive, &no_load->is_estimate);
}

static double value_at(const Curve *curve, double speed_rpm)
{
    return curve_torque_nm(curve, isnan(speed_rpm) ? 0 : speed_rpm);
}

double no_load_idle_fuel(const NoLoad *no_load, double speed_rpm)
{
    return fmax(value_at(&no_load->idle, speed_rpm), 0);
}

double no_load_share(const NoLoad *no_load, double speed_rpm, double load)
{
    double motoring = value_at(&no_load->motoring, speed_rpm);
    return load > motoring ? 1 - load / motoring : 0;
}

bool no_load_is_beyond(const NoLoad *no_load, double speed_rpm, double load)
{
    return load < BEYOND_MOTORING * value_at(&no_load->motoring, speed_rpm);
}
