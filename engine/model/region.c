#include "engine/model/region.h"

#include <float.h>
#include <string.h>

/* Shares of the ranges. The tolerance is well above the error of the hulls' lattice. */
static const double TOLERANCE = 0.0025, FLAT_AREA = 0.01;

/* What tells a curve from a thin map, in shares of the highest load: the scatter at one speed, the mean
 * distance from the chord between neighbours, and each step's noise. */
static const double LINE_SCATTER = 0.04, LINE_BEND = 0.1, LINE_NOISE = 0.01;
enum { LINE_STRIPS = 256, MIN_LINE_POINTS = 4 };

typedef struct InputPair {
    uint32_t u, v, first_edge, end_edge;
} InputPair;

static double to_unit(const Region *region, size_t input, double value)
{
    return (value - region->min[input]) / (region->max[input] - region->min[input]);
}

typedef struct {
    size_t rows;
    uint16_t *snapped[MAX_INPUTS];
    InputPair *pairs;
    Edge *edges;  /* each pair's room starts at its `first_edge` */
    double *area; /* [pair] */
} Hulls;

static bool find_hull(void *argument, size_t index, Fault *fault)
{
    (void)fault;
    Hulls *hulls = argument;
    InputPair *pair = &hulls->pairs[index];
    pair->end_edge =
        pair->first_edge + hull_find(hulls->snapped[pair->u], hulls->snapped[pair->v], hulls->rows,
                                     hulls->edges + pair->first_edge, &hulls->area[index]);
    return true;
}

static bool keep_edges(Region *region, const Edge *found, Arena *arena)
{
    for (size_t i = 0; i < region->pair_count; i++)
        region->edge_count += region->pairs[i].end_edge - region->pairs[i].first_edge;
    region->edges = ARENA_UNSET(arena, Edge, region->edge_count);
    for (uint32_t i = 0, kept = 0; region->edges && i < region->pair_count; i++) {
        InputPair *pair = &region->pairs[i];
        uint32_t count = pair->end_edge - pair->first_edge;
        memcpy(region->edges + kept, found + pair->first_edge, count * sizeof *found);
        pair->first_edge = kept;
        pair->end_edge = kept += count;
    }
    return region->edges != NULL;
}

/* `flat` gets the first pair whose points lie on a straight line, or NULL. */
static bool find_hulls(Region *region, const Selection *all, const Context *context, Arena *arena,
                       const InputPair **flat, Fault *fault)
{
    SCRATCH(scratch);
    size_t max_pairs = all->inputs * (all->inputs - 1) / 2;
    size_t room = all->rows < MAX_EDGES ? all->rows : MAX_EDGES;
    Hulls hulls = {.rows = all->rows,
                   .pairs = region->pairs = ARENA_UNSET(arena, InputPair, max_pairs),
                   .edges = ARENA_UNSET(&scratch, Edge, max_pairs * room),
                   .area = ARENA_UNSET(&scratch, double, max_pairs)};
    for (uint32_t v = 0; v < all->inputs; v++) {
        if (!region->varies[v])
            continue;
        hulls.snapped[v] = ARENA_UNSET(&scratch, uint16_t, all->rows);
        if (scratch.failed || arena->failed)
            return fault_no_memory(fault);
        for (size_t i = 0; i < all->rows; i++)
            hulls.snapped[v][i] = (uint16_t)(to_unit(region, v, all->x[v][all->row[i]]) * LATTICE + 0.5);
        for (uint32_t u = 0; u < v; u++) {
            if (!region->varies[u])
                continue;
            hulls.pairs[region->pair_count] = (InputPair){u, v, (uint32_t)(region->pair_count * room), 0};
            region->pair_count++;
        }
    }
    if (!parallel_for(context, region->pair_count, find_hull, &hulls, fault))
        return false;
    for (size_t i = region->pair_count; i-- > 0;)
        if (hulls.area[i] < FLAT_AREA)
            *flat = &region->pairs[i];
    return keep_edges(region, hulls.edges, arena) || fault_no_memory(fault);
}

/* The mean load in each strip of speeds. False if some speed has several loads. */
static bool trace_line(const Region *region, const Selection *all, size_t speed, size_t load, double top,
                       Curve *line)
{
    struct {
        double rows, speeds, loads;
    } strips[LINE_STRIPS + 1] = {{0}}, *strip;
    for (size_t i = 0; i < all->rows; i++) {
        double n = all->x[speed][all->row[i]], t = all->x[load][all->row[i]];
        strip = &strips[(size_t)(to_unit(region, speed, n) * LINE_STRIPS + 0.5)];
        if (fabs(t * strip->rows - strip->loads) > LINE_SCATTER * top * strip->rows)
            return false;
        strip->rows++;
        strip->speeds += n;
        strip->loads += t;
    }
    for (strip = strips; strip <= strips + LINE_STRIPS; strip++)
        if (strip->rows > 0)
            curve_append(line, strip->speeds / strip->rows, strip->loads / strip->rows);
    return true;
}

/* Scattered points also have one load for each speed, but they zigzag. A curve rises and falls once. */
static bool is_smooth(const Curve *line, double load_range, double top)
{
    const double *n = line->speed_rpm, *t = line->torque_nm;
    double travel = 0, bend = 0, count = (double)line->count;
    for (size_t i = 1; i < line->count; i++)
        travel += fabs(t[i] - t[i - 1]);
    for (size_t i = 1; i + 1 < line->count; i++)
        bend += fabs(t[i] - t[i - 1] - (t[i + 1] - t[i - 1]) * (n[i] - n[i - 1]) / (n[i + 1] - n[i - 1]));
    return line->count >= MIN_LINE_POINTS && travel <= 2 * load_range + LINE_NOISE * top * count &&
           bend <= LINE_BEND * top * (count - 2);
}

static void find_line(Region *region, const Measured *measured, Arena *arena)
{
    const Selection *all = &measured->all;
    int speed = measured->domain.speed_input, load = measured->domain.load_input;
    if (speed == NO_INPUT || load == NO_INPUT || !region->varies[speed] || !region->varies[load])
        return;
    double top = fmax(all->max[load], -all->min[load]), furthest = 0;
    Curve line = curve_with_room(LINE_STRIPS + 1, arena);
    if (arena->failed || !trace_line(region, all, speed, load, top, &line) ||
        !is_smooth(&line, all->max[load] - all->min[load], top))
        return;
    for (size_t i = 0; i < all->rows; i++) {
        size_t row = all->row[i];
        furthest = fmax(furthest, fabs(all->x[load][row] - curve_torque_nm(&line, all->x[speed][row])));
    }
    region->line = line;
    region->line_reach = furthest + LINE_NOISE * top;
}

enum { SIDE = 32, CELLS = SIDE * SIDE }; /* finer than any bench's grid of speeds and loads */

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

/* A cell's neighbours are the two nearest that hold rows, itself included, and any others as near. */
static int reach_of(const Lattice *lattice, int cell)
{
    int first = 2 * CELLS, second = first;
    for (int i = 0; i < lattice->count; i++) {
        int distance = squared_distance(cell, lattice->occupied[i]);
        second = distance < first ? first : distance < second ? distance : second;
        first = distance < first ? distance : first;
    }
    return second;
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

/* Warns of those that it finds. Fails only for lack of memory. */
static bool find_dependent_inputs(Region *region, const Measured *measured, Arena *arena, Notes *notes)
{
    const Selection *all = &measured->all;
    const Domain *domain = &measured->domain;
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
            region->dependent[region->dependents++] = input;
    }
    region->bands = ARENA_UNSET(arena, ValueBand, (region->dependents * CELLS));
    for (size_t f = 0; region->bands && f < region->dependents; f++) {
        sum_input(&lattice, region->dependent[f]);
        for (int cell = 0; cell < CELLS; cell++)
            region->bands[f * CELLS + cell] = sums_around(&lattice, cell).band;
        notes_warn(
            notes,
            "%s mostly follows speed and load, so its own effect is hard to tell from theirs, and only "
            "values near those measured are inside the measured region. To calibrate it, measure "
            "several values at each speed and load.",
            domain->input[region->dependent[f]].name);
    }
    return region->bands != NULL;
}

static void warn_of_line(Notes *notes, const Input *one, const Input *other)
{
    notes_warn(notes,
               "The points lie on a line in %s and %s and give no map: whatever is off that line is outside "
               "the measured region. Measure several values of each at one value of the other.",
               one->name, other->name);
}

bool region_find(Region *region, const Measured *measured, const Context *context, Arena *arena, Notes *notes,
                 Fault *fault)
{
    const Domain *domain = &measured->domain;
    *region = (Region){.inputs = domain->inputs};
    for (size_t input = 0; input < region->inputs; input++) {
        region->min[input] = measured->all.min[input];
        region->max[input] = measured->all.max[input];
        region->varies[input] = selection_varies(&measured->all, input);
    }
    const InputPair *flat = NULL;
    if (!find_hulls(region, &measured->all, context, arena, &flat, fault))
        return false;
    find_line(region, measured, arena);
    if (region->line.count > 0)
        warn_of_line(notes, &domain->input[domain->speed_input], &domain->input[domain->load_input]);
    else if (flat)
        warn_of_line(notes, &domain->input[flat->u], &domain->input[flat->v]);
    return (find_dependent_inputs(region, measured, arena, notes) && !arena->failed) ||
           fault_no_memory(fault);
}

static double positive_part(double value)
{
    return value <= 0 ? 0 : value; /* NaN stays */
}

double region_excess(const Region *region, const Domain *domain, const double *point, bool summed)
{
    double unit[MAX_INPUTS], excess = 0;
    for (size_t input = 0; input < region->inputs; input++) {
        double min = region->min[input], max = region->max[input];
        double scale = region->varies[input] ? max - min : fabs(max);
        double distance = point[input] < min ? min - point[input] : point[input] - max;
        excess += positive_part(distance / (scale > 0 ? scale : DBL_EPSILON) - TOLERANCE);
        unit[input] = to_unit(region, input, point[input]);
    }
    for (size_t i = 0; i < region->pair_count && (summed || excess == 0); i++) {
        const InputPair *pair = &region->pairs[i];
        for (const Edge *edge = region->edges + pair->first_edge; edge < region->edges + pair->end_edge;
             edge++) {
            double distance = unit[pair->u] * edge->normal_u + unit[pair->v] * edge->normal_v - edge->offset;
            if (distance > TOLERANCE)
                excess += distance - TOLERANCE;
        }
    }
    int speed = domain->speed_input, load = domain->load_input;
    if (region->line.count > 0 && speed != NO_INPUT && load != NO_INPUT) {
        double distance = fabs(point[load] - curve_torque_nm(&region->line, point[speed]));
        excess += positive_part(distance - region->line_reach) / (region->max[load] - region->min[load]);
    }
    for (size_t d = 0; d < region->dependents; d++) {
        ValueBand band = region->bands[d * CELLS + cell_of(domain, unit)];
        double value = unit[region->dependent[d]];
        excess += fmax(fmax(band.min - value, value - band.max) - SLACK, 0);
    }
    return excess < DBL_MAX ? excess : DBL_MAX;
}

void region_archive(Region *region, size_t inputs, Archive *archive)
{
    archive_count(archive, &region->inputs, inputs, inputs);
    for (size_t input = 0; input < region->inputs; input++) {
        ARCHIVE_VALUE(archive, region->min[input]);
        ARCHIVE_VALUE(archive, region->max[input]);
        archive_flag(archive, &region->varies[input]);
    }
    archive_count(archive, &region->pair_count, 0, inputs * inputs);
    archive_count(archive, &region->edge_count, 0, UINT32_MAX);
    ARCHIVE_ARRAY(archive, region->pairs, region->pair_count);
    ARCHIVE_ARRAY(archive, region->edges, region->edge_count);
    for (size_t i = 0; !archive->failed && i < region->pair_count; i++) {
        const InputPair *pair = &region->pairs[i];
        archive_require(archive, pair->u < inputs && pair->v < inputs && pair->first_edge <= pair->end_edge &&
                                     pair->end_edge <= region->edge_count);
    }
    curve_archive(&region->line, archive);
    ARCHIVE_VALUE(archive, region->line_reach);
    archive_count(archive, &region->dependents, 0, inputs);
    for (size_t d = 0; d < region->dependents; d++)
        archive_count(archive, &region->dependent[d], 0, inputs - 1);
    ARCHIVE_ARRAY(archive, region->bands, region->dependents * CELLS);
}
