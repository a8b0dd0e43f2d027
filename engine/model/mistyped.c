#include "engine/model/mistyped.h"

#include "engine/model/decimal_slip.h"

enum {
    ROWS_PER_MISTAKE = 50, /* more rows beyond a gap are a part of the map */
    MAX_MISTAKES = 8,      /* and so are more than these, however large the table */
};

/* How many times the next value a mistyped one is at least. Benches do measure at half the next speed, and at
 * idle a little below. Few rows leave wide gaps by chance, so each ratio grows by CHANCE_GAP / rows. */
static const double RATIO_ABOVE = 1.5, RATIO_BELOW = 2, RATIO_BELOW_AT_IDLE = 3, CHANCE_GAP = 30;
/* Under this share of the highest load a row may be an idle point, whose speed stands apart by nature. */
static const double IDLE_LOAD = 0.1;
/* No heat engine comes near it. */
static const double IMPOSSIBLE_EFFICIENCY = 0.75;
/* The ratio within which a speed belongs to a speed line, or to the one beside it. */
static const double NEXT_LINE = 1.15;
/* Benches overshoot a stated full-load curve by a few percent. */
static const double FULL_LOAD_TOLERANCE = 1.1;

/* The largest of some positive values, falling. */
typedef struct {
    size_t count;
    double value[MAX_MISTAKES + 1];
} Largest;

static void largest_add(Largest *largest, double value)
{
    if (!(value > 0))
        return;
    largest->count++;
    for (size_t rank = COUNT_OF(largest->value); rank-- > 0 && value > largest->value[rank];)
        largest->value[rank] =
            rank > 0 && value > largest->value[rank - 1] ? largest->value[rank - 1] : value;
}

/* The largest value that is not beyond a gap. */
static double largest_credible(const Largest *largest, double ratio)
{
    size_t rank = 1 + largest->count / ROWS_PER_MISTAKE;
    ratio += CHANCE_GAP / (double)largest->count;
    for (rank = rank < MAX_MISTAKES ? rank : MAX_MISTAKES; rank > 0; rank--)
        if (largest->value[rank] > 0 && largest->value[rank - 1] > ratio * largest->value[rank])
            break;
    return largest->value[rank];
}

typedef struct {
    const Measurements *data;
    const double *speed, *load; /* NULL unless it is an input; the load is torque where that is known */
    double max_load, max_speed;
    double max_period[2];      /* 1 / speed: of all rows that give power, and of those under load */
    double max_period_in_line; /* of a row amid others of ten times its speed */
    bool fuel_is_known;        /* the heating value suits most rows, so that efficiency means something */
} Credible;

static double at(const double *column, size_t row)
{
    return column ? column[row] : NAN;
}

static bool is_too_efficient(const Measurements *data, size_t row)
{
    double bsfc = at(data->fuel_g_h, row) / power_kw(at(data->speed_rpm, row), at(data->torque_nm, row));
    return bsfc > 0 && engine_efficiency(data->engine, bsfc) > IMPOSSIBLE_EFFICIENCY;
}

static bool is_loaded(const Credible *credible, size_t row)
{
    return at(credible->load, row) > IDLE_LOAD * credible->max_load;
}

/* NaN where the engine stands, or gives no power. */
static double period_at(const Credible *credible, size_t row)
{
    double speed = at(credible->speed, row);
    return speed > 0 && !(at(credible->load, row) <= 0) ? 1 / speed : NAN;
}

static Credible find_credible(const Measurements *data, const RowSet *rows)
{
    Credible credible = {.data = data};
    for (size_t input = 0; input < data->inputs; input++) {
        if (data->input[input].kind == INPUT_SPEED)
            credible.speed = data->x[input];
        if (kind_is_load(data->input[input].kind))
            credible.load = data->torque_nm ? data->torque_nm : data->x[input];
    }
    Largest loads = {0}, speeds = {0}, periods[2] = {{0}};
    size_t too_efficient = 0;
    for (size_t i = 0; i < rows->count; i++) {
        largest_add(&loads, fabs(at(credible.load, rows->index[i])));
        largest_add(&speeds, at(credible.speed, rows->index[i]));
        too_efficient += is_too_efficient(data, rows->index[i]);
    }
    credible.max_load = largest_credible(&loads, RATIO_ABOVE);
    credible.max_speed = largest_credible(&speeds, RATIO_ABOVE);
    for (size_t i = 0; i < rows->count; i++)
        for (int loaded = 0; loaded <= is_loaded(&credible, rows->index[i]); loaded++)
            largest_add(&periods[loaded], period_at(&credible, rows->index[i]));
    credible.max_period[false] = largest_credible(&periods[false], RATIO_BELOW_AT_IDLE);
    credible.max_period[true] = largest_credible(&periods[true], RATIO_BELOW);
    credible.max_period_in_line = largest_credible(&periods[false], RATIO_ABOVE);
    credible.fuel_is_known = too_efficient <= 1 + rows->count / ROWS_PER_MISTAKE;
    return credible;
}

static bool is_under_full_load(const Measurements *data, size_t row)
{
    const Curve *curve = &data->engine->full_load;
    double speed = at(data->speed_rpm, row);
    return curve->count > 0 && speed * FULL_LOAD_TOLERANCE >= curve->speed_rpm[0] &&
           speed <= FULL_LOAD_TOLERANCE * curve->speed_rpm[curve->count - 1] &&
           fabs(at(data->torque_nm, row)) <= FULL_LOAD_TOLERANCE * curve_torque_nm(curve, speed);
}

static bool is_amid_tenfold_speed(const Credible *credible, size_t row)
{
    if (row == 0 || row + 1 == credible->data->rows)
        return false;
    const double *speed = credible->speed + row;
    return fmin(speed[-1], speed[1]) > 10 * *speed / NEXT_LINE &&
           fmax(speed[-1], speed[1]) < 10 * *speed * NEXT_LINE;
}

static bool stands_apart(const Credible *credible, size_t row)
{
    double speed = at(credible->speed, row), period = period_at(credible, row);
    bool loaded = is_loaded(credible, row);
    bool isolated = fabs(at(credible->load, row)) > credible->max_load || speed > credible->max_speed ||
                    period > credible->max_period[loaded] ||
                    (period > credible->max_period_in_line && is_amid_tenfold_speed(credible, row));
    return (isolated && !is_under_full_load(credible->data, row)) ||
           (loaded && credible->fuel_is_known && is_too_efficient(credible->data, row));
}

bool mistyped_split(const Measurements *data, const RowSet *rows, Arena *arena, RowSet *kept,
                    RowSet *mistyped)
{
    size_t count = rows_count(rows, data->rows);
    size_t *good = ARENA_UNSET(arena, size_t, count), *bad = ARENA_UNSET(arena, size_t, count);
    bool *is_mistyped = ARENA_NEW(arena, bool, data->rows);
    if (arena->failed)
        return false;
    for (size_t i = 0; i < count; i++)
        good[i] = rows_at(rows, i);
    RowSet all = {count, good};
    Credible credible = find_credible(data, &all);
    if (credible.load && !decimal_slips_mark(data, credible.speed, credible.load, &all, is_mistyped))
        return false;
    *kept = (RowSet){0, good};
    *mistyped = (RowSet){0, bad};
    for (size_t i = 0; i < count; i++) {
        size_t row = good[i];
        *(is_mistyped[row] || stands_apart(&credible, row) ? &bad[mistyped->count++] : &good[kept->count++]) =
            row;
    }
    return true;
}
