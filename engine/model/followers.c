#include "engine/model/followers.h"

enum { SIDE = 32, CELLS = SIDE * SIDE, NEIGHBOURS = 2 };

/* A follower keeps less than this share of its variance among neighbouring cells. */
static const double FREE_VARIANCE = 0.1;
/* A band is wider than its rows by this share of the input's range. */
static const double SLACK = 0.02;

typedef struct Band {
    double min, max;
} Band;

/* Of one input, in shares of its range. */
typedef struct {
    double rows, sum, squares;
    Band band;
} Tally;

static const Tally NO_ROWS = {.band = {INFINITY, -INFINITY}};

typedef struct {
    const Selection *all;
    int *cell;                  /* [selected row] */
    int count, occupied[CELLS]; /* the cells that hold rows */
    int reach[CELLS];           /* the squared distance to a cell's furthest neighbour */
    Tally tally[CELLS];         /* of the input in hand */
} Lattice;

static int strip_of(const double *unit, int input)
{
    return input == NO_INPUT ? 0 : (int)clamp(unit[input] * SIDE, 0, SIDE - 1);
}

static int cell_of(const Domain *domain, const double *unit)
{
    return strip_of(unit, domain->speed_input) * SIDE + strip_of(unit, domain->load_input);
}

static int squared_distance(int cell, int other)
{
    int speed = cell / SIDE - other / SIDE, load = cell % SIDE - other % SIDE;
    return speed * speed + load * load;
}

static double unit_at(const Selection *all, size_t input, size_t i)
{
    return (all->x[input][all->row[i]] - all->min[input]) / (all->max[input] - all->min[input]);
}

/* A cell's neighbours are the nearest that hold rows, itself included, and any others as near. */
static int reach_of(const Lattice *lattice, int cell)
{
    int nearest[NEIGHBOURS];
    for (int rank = 0; rank < NEIGHBOURS; rank++)
        nearest[rank] = 2 * CELLS;
    for (int i = 0; i < lattice->count; i++) {
        int distance = squared_distance(cell, lattice->occupied[i]);
        for (int rank = NEIGHBOURS - 1; rank >= 0 && distance < nearest[rank]; rank--)
            nearest[rank] = rank > 0 && distance < nearest[rank - 1] ? nearest[rank - 1] : distance;
    }
    return nearest[NEIGHBOURS - 1];
}

static void place_rows(Lattice *lattice, const Domain *domain)
{
    const Selection *all = lattice->all;
    bool holds_rows[CELLS] = {false};
    for (size_t i = 0; i < all->rows; i++) {
        double unit[MAX_INPUTS];
        for (size_t input = 0; input < all->inputs; input++)
            unit[input] = all->kind[input] == INPUT_OTHER ? 0 : unit_at(all, input, i);
        lattice->cell[i] = cell_of(domain, unit);
        holds_rows[lattice->cell[i]] = true;
    }
    for (int cell = 0; cell < CELLS; cell++)
        if (holds_rows[cell])
            lattice->occupied[lattice->count++] = cell;
    for (int cell = 0; cell < CELLS; cell++)
        lattice->reach[cell] = reach_of(lattice, cell);
}

static void tally_add(Tally *tally, Tally more)
{
    *tally = (Tally){tally->rows + more.rows,
                     tally->sum + more.sum,
                     tally->squares + more.squares,
                     {fmin(tally->band.min, more.band.min), fmax(tally->band.max, more.band.max)}};
}

static double variance_of(Tally tally)
{
    return (tally.squares - tally.sum * tally.sum / tally.rows) / (tally.rows - 1);
}

static void tally_input(Lattice *lattice, size_t input)
{
    for (int cell = 0; cell < CELLS; cell++)
        lattice->tally[cell] = NO_ROWS;
    for (size_t i = 0; i < lattice->all->rows; i++) {
        double unit = unit_at(lattice->all, input, i);
        tally_add(&lattice->tally[lattice->cell[i]], (Tally){1, unit, unit * unit, {unit, unit}});
    }
}

static Tally tally_around(const Lattice *lattice, int cell)
{
    Tally tally = NO_ROWS;
    for (int i = 0; i < lattice->count; i++)
        if (squared_distance(cell, lattice->occupied[i]) <= lattice->reach[cell])
            tally_add(&tally, lattice->tally[lattice->occupied[i]]);
    return tally;
}

static bool follows(const Lattice *lattice)
{
    Tally whole = NO_ROWS;
    double nearby = 0;
    for (int i = 0; i < lattice->count; i++) {
        tally_add(&whole, lattice->tally[lattice->occupied[i]]);
        nearby += variance_of(tally_around(lattice, lattice->occupied[i])) / lattice->count;
    }
    return nearby < FREE_VARIANCE * variance_of(whole);
}

bool followers_find(Followers *followers, const Measured *measured, Arena *arena, Notes *notes)
{
    const Selection *all = &measured->all;
    const Domain *domain = &measured->domain;
    *followers = (Followers){0};
    size_t settings = all->inputs - (domain->speed_input != NO_INPUT) - (domain->load_input != NO_INPUT);
    if (settings == 0)
        return true;
    SCRATCH(scratch);
    Lattice lattice = {.all = all, .cell = ARENA_UNSET(&scratch, int, all->rows)};
    if (scratch.failed)
        return false;
    place_rows(&lattice, domain);
    for (size_t input = 0; input < all->inputs; input++) {
        if (all->kind[input] != INPUT_OTHER || !selection_varies(all, input))
            continue;
        tally_input(&lattice, input);
        if (follows(&lattice))
            followers->input[followers->count++] = input;
    }
    followers->bands = ARENA_UNSET(arena, Band, (followers->count * CELLS));
    for (size_t f = 0; followers->bands && f < followers->count; f++) {
        tally_input(&lattice, followers->input[f]);
        for (int cell = 0; cell < CELLS; cell++)
            followers->bands[f * CELLS + cell] = tally_around(&lattice, cell).band;
        notes_warn(
            notes,
            "%s mostly follows speed and load, so its own effect is hard to tell from theirs, and only "
            "values near those measured are inside the measured region. To calibrate it, measure "
            "several values at each speed and load.",
            domain->input[followers->input[f]].name);
    }
    return followers->bands != NULL;
}

double followers_excess(const Followers *followers, const Domain *domain, const double *unit)
{
    double excess = 0;
    for (size_t f = 0; f < followers->count; f++) {
        Band band = followers->bands[f * CELLS + cell_of(domain, unit)];
        double value = unit[followers->input[f]];
        excess += fmax(fmax(band.min - value, value - band.max) - SLACK, 0);
    }
    return excess;
}

void followers_archive(Followers *followers, size_t inputs, Archive *archive)
{
    archive_count(archive, &followers->count, 0, inputs);
    for (size_t f = 0; f < followers->count; f++)
        archive_count(archive, &followers->input[f], 0, inputs - 1);
    ARCHIVE_ARRAY(archive, followers->bands, followers->count * CELLS);
}
