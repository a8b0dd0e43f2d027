#include "engine/model/unloaded.h"

enum { SPEED_STRIPS = 64 };

/* Shares of the highest load: how far above the lightest a row's weight in the Willans line has fallen to a
 * sixteenth, how far from zero an idle row may be, and the least deviation of the loads that gives the line a
 * slope. */
static const double LIGHT_LOAD = 0.07, IDLE_LOAD = 0.02, MIN_LOAD_SPREAD = 0.01;
/* The marginal consumption, as a share of the lowest BSFC. */
static const double MIN_MARGINAL = 0.3, USUAL_MARGINAL = 0.8;
static const double SPEED_RIDGE = 1e-3, BEYOND_MOTORING = 1.1;

typedef struct {
    double speed, load, fuel; /* the speed is scaled to 0..1 */
    bool is_case;
} Row;

/* fuel = idle + per_speed × speed + per_load × load */
typedef struct {
    double idle, per_speed, per_load;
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

static Row row_at(const Measured *measured, size_t index)
{
    const Selection *all = &measured->all;
    size_t row = all->row[index];
    int speed = measured->domain.speed_input;
    Row result = {0, all->x[measured->domain.load_input][row], measured->fuel[row], measured->is_case[row]};
    if (speed_varies(measured))
        result.speed = (all->x[speed][row] - all->min[speed]) / (all->max[speed] - all->min[speed]);
    return result;
}

/* Weighted least squares, mostly on the light loads. */
static Willans fit_willans(const Measured *measured)
{
    double top = measured->all.max[measured->domain.load_input], best_bsfc = INFINITY;
    double lightest = top;
    for (size_t i = 0; i < measured->all.rows; i++) {
        Row row = row_at(measured, i);
        lightest = row.fuel > 0 && fabs(row.load) < lightest ? fabs(row.load) : lightest;
    }
    double total = 0, n = 0, t = 0, y = 0, nn = 0, nt = 0, tt = 0, ny = 0, ty = 0;
    for (size_t i = 0; i < measured->all.rows; i++) {
        Row row = row_at(measured, i);
        if (row.fuel == 0)
            continue;
        if (row.is_case && row.fuel < best_bsfc * row.load)
            best_bsfc = row.fuel / row.load;
        double distance = (fabs(row.load) - lightest) / top + LIGHT_LOAD;
        double weight = 1 / (distance * distance * distance * distance);
        total += weight;
        n += weight * row.speed;
        t += weight * row.load;
        y += weight * row.fuel;
        nn += weight * row.speed * row.speed;
        nt += weight * row.speed * row.load;
        tt += weight * row.load * row.load;
        ny += weight * row.speed * row.fuel;
        ty += weight * row.load * row.fuel;
    }
    /* From sums to means and covariances. */
    n /= total, t /= total, y /= total;
    nn = nn / total - n * n + SPEED_RIDGE, nt = nt / total - n * t, tt = tt / total - t * t;
    ny = ny / total - n * y, ty = ty / total - t * y;

    double spread = tt - nt * nt / nn;
    Willans line = {.per_load = USUAL_MARGINAL * best_bsfc};
    if (spread > pow(MIN_LOAD_SPREAD * top, 2))
        line.per_load = clamp((ty - nt * ny / nn) / spread, MIN_MARGINAL * best_bsfc, best_bsfc);
    line.per_speed = (ny - line.per_load * nt) / nn;
    line.idle = y - line.per_speed * n - line.per_load * t;
    return line;
}

/* The rows without load at about one speed. */
typedef struct {
    double idle_rows, idle_speeds, idle_fuels; /* sums */
    Row unfuelled, fuelled;                    /* under motoring: the highest load, and the lowest */
} Strip;

static void fill_strips(const Measured *measured, const Willans *line, Strip *strips)
{
    double top = measured->all.max[measured->domain.load_input];
    for (size_t i = 0; i < measured->all.rows; i++) {
        if (measured->is_case[measured->all.row[i]])
            continue;
        Row row = row_at(measured, i);
        Strip *strip = &strips[(size_t)(row.speed * SPEED_STRIPS + 0.5)];
        if (row.fuel > 0 && fabs(row.load) <= IDLE_LOAD * top) {
            strip->idle_rows++;
            strip->idle_speeds += row.speed;
            strip->idle_fuels += row.fuel - line->per_load * row.load;
        }
        if (row.fuel > 0 && row.load < strip->fuelled.load)
            strip->fuelled = row;
        if (row.fuel == 0 && (strip->unfuelled.load == 0 || row.load > strip->unfuelled.load))
            strip->unfuelled = row;
    }
}

/* Through the idle rows, and beyond them parallel to the Willans line. */
static void trace_idle(Curve *idle, const Measured *measured, Willans line, const Strip *strips)
{
    double speed = 0;
    for (const Strip *strip = strips; strip <= strips + SPEED_STRIPS; strip++) {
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
    for (size_t i = 0; i <= SPEED_STRIPS; i++) {
        first = strips[i].unfuelled.load < 0 && i < first ? i : first;
        last = strips[i].unfuelled.load < 0 ? i : last;
    }
    for (size_t i = 0; i <= SPEED_STRIPS; i++) {
        Row row = first <= i && i <= last ? strips[i].unfuelled : strips[i].fuelled;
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

bool unloaded_find(Unloaded *unloaded, const Measured *measured, Arena *arena)
{
    Strip strips[SPEED_STRIPS + 1] = {{0}};
    unloaded->idle = curve_with_room(COUNT_OF(strips) + 2, arena);
    unloaded->motoring = curve_with_room(COUNT_OF(strips) + measured->domain.engine.motoring.count, arena);
    if (arena->failed)
        return false;
    Willans line = fit_willans(measured);
    fill_strips(measured, &line, strips);
    trace_idle(&unloaded->idle, measured, line, strips);
    convert_motoring(&unloaded->motoring, &measured->domain);
    if (unloaded->motoring.count == 0)
        trace_motoring(&unloaded->motoring, measured, &line, strips);
    return true;
}

void unloaded_archive(Unloaded *unloaded, Archive *archive)
{
    curve_archive(&unloaded->idle, archive);
    curve_archive(&unloaded->motoring, archive);
}

static double value_at(const Curve *curve, double speed_rpm)
{
    return curve_torque_nm(curve, isnan(speed_rpm) ? 0 : speed_rpm);
}

double unloaded_idle_fuel(const Unloaded *unloaded, double speed_rpm)
{
    return fmax(value_at(&unloaded->idle, speed_rpm), 0);
}

double unloaded_share(const Unloaded *unloaded, double speed_rpm, double load)
{
    double motoring = value_at(&unloaded->motoring, speed_rpm);
    return load > motoring ? 1 - load / motoring : 0;
}

bool unloaded_is_beyond(const Unloaded *unloaded, double speed_rpm, double load)
{
    return load < BEYOND_MOTORING * value_at(&unloaded->motoring, speed_rpm);
}
