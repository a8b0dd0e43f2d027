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
    return (dependent_inputs_find(&region->dependent, measured, arena, notes) && !arena->failed) ||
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
    excess += dependent_inputs_excess(&region->dependent, domain, unit);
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
    dependent_inputs_archive(&region->dependent, inputs, archive);
}
