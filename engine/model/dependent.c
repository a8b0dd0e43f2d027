#include "engine/model/dependent.h"

enum { SIDE = 32, CELLS = SIDE * SIDE, NEIGHBOURS = 2 };

/* A dependent input keeps less than this share of its variance among neighbouring cells. */
static const double FREE_VARIANCE = 0.1;
/* A band is wider than its rows by this share of the input's range. */
static const double SLACK = 0.02;

typedef struct ValueBand {
    double min, max;
} ValueBand;

/* Of one input, in shares of its range. */
typedef struct {
    double rows, sum, squares;
    ValueBand band;
} CellSums;

static const CellSums NO_ROWS = {.band = {INFINITY, -INFINITY}};

typedef struct {
    const Selection *all;
    int *cell;                  /* [selected row] */
    int count, occupied[CELLS]; /* the cells that hold rows */
    int reach[CELLS];           /* the squared distance to a cell's furthest neighbour */
    CellSums sums[CELLS];       /* of the input in hand */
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

static void sums_add(CellSums *sums, CellSums more)
{
    *sums = (CellSums){sums->rows + more.rows,
                       sums->sum + more.sum,
                       sums->squares + more.squares,
                       {fmin(sums->band.min, more.band.min), fmax(sums->band.max, more.band.max)}};
}

static double variance_of(CellSums sums)
{
    return (sums.squares - sums.sum * sums.sum / sums.rows) / (sums.rows - 1);
}

static void sum_input(Lattice *lattice, size_t input)
{
    for (int cell = 0; cell < CELLS; cell++)
        lattice->sums[cell] = NO_ROWS;
    for (size_t i = 0; i < lattice->all->rows; i++) {
        double unit = unit_at(lattice->all, input, i);
        sums_add(&lattice->sums[lattice->cell[i]], (CellSums){1, unit, unit * unit, {unit, unit}});
    }
}

static CellSums sums_around(const Lattice *lattice, int cell)
{
    CellSums sums = NO_ROWS;
    for (int i = 0; i < lattice->count; i++)
        if (squared_distance(cell, lattice->occupied[i]) <= lattice->reach[cell])
            sums_add(&sums, lattice->sums[lattice->occupied[i]]);
    return sums;
}

static bool follows(const Lattice *lattice)
{
    CellSums whole = NO_ROWS;
    double nearby = 0;
    for (int i = 0; i < lattice->count; i++) {
        sums_add(&whole, lattice->sums[lattice->occupied[i]]);
        nearby += variance_of(sums_around(lattice, lattice->occupied[i])) / lattice->count;
    }
    return nearby < FREE_VARIANCE * variance_of(whole);
}

bool dependent_inputs_find(DependentInputs *dependent, const Measured *measured, Arena *arena, Notes *notes)
{
    const Selection *all = &measured->all;
    const Domain *domain = &measured->domain;
    *dependent = (DependentInputs){0};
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
        sum_input(&lattice, input);
        if (follows(&lattice))
            dependent->input[dependent->count++] = input;
    }
    dependent->bands = ARENA_UNSET(arena, ValueBand, (dependent->count * CELLS));
    for (size_t f = 0; dependent->bands && f < dependent->count; f++) {
        sum_input(&lattice, dependent->input[f]);
        for (int cell = 0; cell < CELLS; cell++)
            dependent->bands[f * CELLS + cell] = sums_around(&lattice, cell).band;
        notes_warn(
            notes,
            "%s mostly follows speed and load, so its own effect is hard to tell from theirs, and only "
            "values near those measured are inside the measured region. To calibrate it, measure "
            "several values at each speed and load.",
            domain->input[dependent->input[f]].name);
    }
    return dependent->bands != NULL;
}

double dependent_inputs_excess(const DependentInputs *dependent, const Domain *domain, const double *unit)
{
    double excess = 0;
    for (size_t f = 0; f < dependent->count; f++) {
        ValueBand band = dependent->bands[f * CELLS + cell_of(domain, unit)];
        double value = unit[dependent->input[f]];
        excess += fmax(fmax(band.min - value, value - band.max) - SLACK, 0);
    }
    return excess;
}

void dependent_inputs_archive(DependentInputs *dependent, size_t inputs, Archive *archive)
{
    archive_count(archive, &dependent->count, 0, inputs);
    for (size_t f = 0; f < dependent->count; f++)
        archive_count(archive, &dependent->input[f], 0, inputs - 1);
    ARCHIVE_ARRAY(archive, dependent->bands, dependent->count * CELLS);
}
