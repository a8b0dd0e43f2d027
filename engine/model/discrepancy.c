#include "engine/model/discrepancy.h"

#include <string.h>

/* These were chosen so that the protocols of tools/accuracy.py cover 95 %; docs/accuracy.md has the result.
 * Above the highest measured load the error grows fastest, since enrichment and smoke set in there. Nothing
 * is known of settings in general, so their gaps only widen the method's own variance. */
static const double SPEED_SLOPES[] = {0.13, 0.13, 0.13}, LOAD_SLOPES[] = {0.1, 0.05, 0.26};
/* Where the method does not see the speed or the load, these stand for its whole effect. */
static const double UNSEEN_SPEED_SLOPES[] = {0.3, 0, 0.25}, UNSEEN_LOAD_SLOPES[] = {1, 0, 0.3};
static const double WIDENING = 32;
/* Of the unit. A narrower gap seldom hides anything, so its slope falls in proportion. */
static const double WIDE_GAP = 0.2;

/* A narrower gap, as a share of the unit, would add under a thousandth to the error. */
static const double MIN_GAP = 0.02;
static const double MAX_DISTANCE = 10; /* keeps the arithmetic finite */
/* A response other than fuel may be zero, so its size is this many of its standard deviations. */
static const double SIZE_DEVIATIONS = 2;
/* No engine's fuel steps by over half: such a point is a mistake, wherever it lies. */
static const double MAX_REAL_ERROR = 0.5;
/* So that an overruled point lies within its interval, and not on the end. */
static const double CLEARANCE = 1.1;

/* Along an input or, past those, along the speed and the torque that a query may give beside them. */
static double coordinate(const Domain *domain, const Query *query, size_t row, int axis)
{
    if (axis == NO_INPUT)
        return 0;
    if (axis == domain->load_input)
        return fmax(query_load(domain, query, row, domain_linear_form(domain)), 0);
    if (axis < (int)domain->inputs)
        return query->x[axis][row];
    const double *beside = axis == (int)domain->inputs ? query->speed_rpm : query->torque_nm;
    return beside ? beside[row] : NAN;
}

/* By bins, since a gap that matters is wider than one. */
static void find_gaps(Gaps *gaps, const Selection *points, size_t input, Arena *arena)
{
    enum { BINS = 128 };
    double low[BINS + 1], high[BINS + 1], min = points->min[input], span = points->max[input] - min;
    for (size_t bin = 0; bin <= BINS; bin++)
        low[bin] = high[bin] = NAN;
    for (size_t i = 0; i < points->rows; i++) {
        double x = points->x[input][points->row[i]];
        size_t bin = (size_t)clamp(BINS * (x - min) / span, 0, BINS);
        low[bin] = fmin(low[bin], x);
        high[bin] = fmax(high[bin], x);
    }
    gaps->from = ARENA_UNSET(arena, double, BINS + 2);
    gaps->to = ARENA_UNSET(arena, double, BINS + 2);
    double last = -INFINITY;
    for (size_t bin = 0; !arena->failed && bin <= BINS + 1; bin++) {
        double next = bin <= BINS ? low[bin] : INFINITY;
        if (next - last > MIN_GAP * gaps->unit) {
            gaps->from[gaps->count] = last;
            gaps->to[gaps->count++] = next;
        }
        last = bin <= BINS ? fmax(last, high[bin]) : last;
    }
}

Discrepancy discrepancy_new(const Samples *samples, bool is_relative)
{
    double deviation =
        sqrt(moments_of(samples->y, samples->points.rows).squares / (double)samples->points.rows);
    return (Discrepancy){.widening = WIDENING,
                         .wide_gap = WIDE_GAP,
                         .is_relative = is_relative,
                         .size = SIZE_DEVIATIONS * deviation};
}

/* All is unknown outside the range, if there is one. */
static void find_unseen(Gaps *gaps, double min, double max, const double *slopes, Arena *arena)
{
    *gaps =
        (Gaps){max > 0 ? 2 : 0, ARENA_UNSET(arena, double, 2), ARENA_UNSET(arena, double, 2), .unit = max};
    if (arena->failed)
        return;
    memcpy(gaps->from, (double[]){-INFINITY, max}, 2 * sizeof(double));
    memcpy(gaps->to, (double[]){min, INFINITY}, 2 * sizeof(double));
    memcpy(gaps->slope, slopes, sizeof gaps->slope);
}

bool discrepancy_find_gaps(Discrepancy *discrepancy, const Domain *domain, const Selection *points,
                           bool unseen_only, Arena *arena)
{
    Gaps *gaps = discrepancy->gaps;
    for (int input = 0; input < (int)domain->inputs; input++, gaps++) {
        bool is_speed = input == domain->speed_input, is_operating = is_speed || input == domain->load_input;
        double min = points->min[input], max = points->max[input];
        /* Speed and load count from zero, so that a narrow range of them is known to be narrow. */
        gaps->unit = max - (is_operating ? 0 : min);
        if (is_operating)
            memcpy(gaps->slope, is_speed ? SPEED_SLOPES : LOAD_SLOPES, sizeof gaps->slope);
        bool is_seen = selection_varies(points, input) && gaps->unit > 0;
        if (is_seen && !unseen_only)
            find_gaps(gaps, points, input, arena);
        else if (!is_seen && is_operating)
            find_unseen(gaps, min, max, is_speed ? UNSEEN_SPEED_SLOPES : UNSEEN_LOAD_SLOPES, arena);
    }
    if (domain->speed_input == NO_INPUT)
        find_unseen(&gaps[0], domain->min_speed_rpm, domain->max_speed_rpm, UNSEEN_SPEED_SLOPES, arena);
    if (domain->load_input == NO_INPUT)
        find_unseen(&gaps[1], domain->min_torque_nm, domain->max_torque_nm, UNSEEN_LOAD_SLOPES, arena);
    return !arena->failed;
}

static size_t strip_of(const Selection *points, int speed, size_t row)
{
    if (speed == NO_INPUT || !selection_varies(points, speed))
        return 0;
    double share = (points->x[speed][row] - points->min[speed]) / (points->max[speed] - points->min[speed]);
    return (size_t)lround(share * (SPEED_STRIPS - 1));
}

void full_load_edge_find(FullLoadEdge *edge, const Domain *domain, const Selection *points)
{
    edge->count = 0;
    int speed = domain->speed_input;
    if (domain->load_input == NO_INPUT)
        return;
    const double *load = points->x[domain->load_input];
    size_t top[SPEED_STRIPS] = {0};
    double highest[SPEED_STRIPS] = {0}, lighter[SPEED_STRIPS] = {0};
    for (size_t i = 0; i < points->rows; i++) {
        size_t row = points->row[i], strip = strip_of(points, speed, row);
        top[strip] = load[row] > highest[strip] ? i : top[strip];
        highest[strip] = fmax(highest[strip], load[row]);
    }
    for (size_t i = 0; i < points->rows; i++) {
        size_t row = points->row[i], strip = strip_of(points, speed, row);
        if (load[row] < highest[strip] * (1 - 2 * SET_POINT_SCATTER))
            lighter[strip] = fmax(lighter[strip], load[row]);
    }
    for (size_t strip = 0; strip < SPEED_STRIPS; strip++) {
        if (highest[strip] == 0)
            continue;
        double at = speed == NO_INPUT ? 0 : points->x[speed][points->row[top[strip]]];
        OverruledPoint *point = &edge->point[edge->count];
        *point = (OverruledPoint){-INFINITY, at, INFINITY, lighter[strip], .load = highest[strip]};
        if (edge->count > 0) {
            point->slower = point[-1].speed;
            point[-1].faster = at;
        }
        edge->sample[edge->count++] = top[strip];
    }
}

bool discrepancy_find_overruled(Discrepancy *discrepancy, const FullLoadEdge *edge, const double *y,
                                const double *mean, const double *margin, Arena *arena)
{
    discrepancy->overruled = ARENA_UNSET(arena, OverruledPoint, edge->count);
    for (size_t i = 0; discrepancy->overruled && i < edge->count; i++) {
        double error = fabs(y[edge->sample[i]] - mean[i]);
        if (error > margin[i] && (!discrepancy->is_relative || error < MAX_REAL_ERROR * fabs(mean[i]))) {
            OverruledPoint *point = &discrepancy->overruled[discrepancy->overruled_count++];
            *point = edge->point[i];
            point->deviation = sqrt(pow(CLEARANCE * error, 2) - pow(margin[i], 2)) / NORMAL_95;
        }
    }
    return discrepancy->overruled != NULL;
}

/* Where a point lies along one input. Outside the measured range, both distances are to its end. */
typedef struct {
    size_t gap;
    double below, above; /* the distances to the gap's ends, in its unit; 0 if the point is in none */
} GapPosition;

static GapPosition locate(const Gaps *gaps, double x)
{
    size_t gap = 0;
    while (gap + 1 < gaps->count && x > gaps->to[gap])
        gap++;
    if (gaps->count == 0 || !(x >= gaps->from[gap]))
        return (GapPosition){0};
    double below = fmin((x - gaps->from[gap]) / gaps->unit, MAX_DISTANCE);
    double above = fmin((gaps->to[gap] - x) / gaps->unit, MAX_DISTANCE);
    return (GapPosition){gap, gap == 0 ? above : below, gap + 1 == gaps->count ? below : above};
}

typedef struct {
    double size;
    GapPosition along[MAX_INPUTS + AXES_BESIDE];
    double overruled[SPEED_STRIPS]; /* the deviation that each of them adds here */
} DiscrepancyAt;

static void describe(DiscrepancyAt *at, const Discrepancy *discrepancy, const Domain *domain,
                     const Query *query, size_t row, double mean)
{
    at->size = discrepancy->is_relative ? fabs(mean) : discrepancy->size;
    for (int input = 0; input < (int)domain->inputs + AXES_BESIDE; input++)
        at->along[input] = locate(&discrepancy->gaps[input], coordinate(domain, query, row, input));
    for (size_t i = 0; i < discrepancy->overruled_count; i++) {
        const OverruledPoint *point = &discrepancy->overruled[i];
        double step = coordinate(domain, query, row, domain->speed_input) - point->speed;
        double load = coordinate(domain, query, row, domain->load_input);
        at->overruled[i] =
            point->deviation * clamp((load - point->lighter) / (point->load - point->lighter), 0, 1) *
            clamp(1 - step / ((step < 0 ? point->slower : point->faster) - point->speed), 0, 1);
    }
}

/* Takes the method's covariance of two points, and returns the whole. */
static double widen(const Discrepancy *discrepancy, size_t inputs, const DiscrepancyAt *a,
                    const DiscrepancyAt *b, double covariance)
{
    double factor = 1, added = 0;
    for (size_t input = 0; input < inputs + AXES_BESIDE; input++) {
        const GapPosition *p = &a->along[input], *q = &b->along[input];
        const Gaps *gaps = &discrepancy->gaps[input];
        if (p->gap != q->gap || p->below == 0)
            continue;
        size_t side = (p->gap > 0) + (p->gap + 1 == gaps->count);
        double bridge =
            (p->below < q->below ? p->below : q->below) * (p->above < q->above ? p->above : q->above);
        double slope = gaps->slope[side], width = p->below + p->above;
        if (side == 1) {
            factor += discrepancy->widening * bridge;
            slope *= width < discrepancy->wide_gap ? width / discrepancy->wide_gap : 1;
        }
        added += slope * slope * bridge * a->size * b->size;
    }
    for (size_t i = 0; i < discrepancy->overruled_count; i++)
        added += a->overruled[i] * b->overruled[i];
    return factor * covariance + added;
}

double discrepancy_margin(const Discrepancy *discrepancy, const Domain *domain, const Query *query,
                          size_t row, double mean, double margin)
{
    if (discrepancy->widening == 0)
        return margin;
    DiscrepancyAt at;
    describe(&at, discrepancy, domain, query, row, mean);
    double deviation = margin / NORMAL_95;
    return NORMAL_95 * sqrt(widen(discrepancy, domain->inputs, &at, &at, deviation * deviation));
}

bool discrepancy_covariance(const Discrepancy *discrepancy, const Domain *domain, const Query *a,
                            const double *mean_a, const Query *b, const double *mean_b, double *covariance,
                            double *noise)
{
    if (discrepancy->widening == 0)
        return true;
    SCRATCH(scratch);
    size_t inputs = domain->inputs;
    DiscrepancyAt at_a, *at_b = ARENA_UNSET(&scratch, DiscrepancyAt, b->rows);
    for (size_t j = 0; at_b && j < b->rows; j++) {
        describe(&at_b[j], discrepancy, domain, b, j, mean_b[j]);
        noise[j] = widen(discrepancy, inputs, &at_b[j], &at_b[j], noise[j]) -
                   widen(discrepancy, inputs, &at_b[j], &at_b[j], 0);
    }
    for (size_t i = 0; at_b && i < a->rows; i++) {
        describe(&at_a, discrepancy, domain, a, i, mean_a[i]);
        for (size_t j = 0; j < b->rows; j++)
            covariance[i * b->rows + j] =
                widen(discrepancy, inputs, &at_a, &at_b[j], covariance[i * b->rows + j]);
    }
    return at_b != NULL;
}

void discrepancy_archive(Discrepancy *discrepancy, size_t inputs, Archive *archive)
{
    for (Gaps *gaps = discrepancy->gaps; gaps < discrepancy->gaps + inputs + AXES_BESIDE; gaps++) {
        archive_count(archive, &gaps->count, 0, SIZE_MAX);
        ARCHIVE_ARRAY(archive, gaps->from, gaps->count);
        ARCHIVE_ARRAY(archive, gaps->to, gaps->count);
        ARCHIVE_VALUE(archive, gaps->unit);
        ARCHIVE_VALUE(archive, gaps->slope);
    }
    ARCHIVE_VALUE(archive, discrepancy->widening);
    ARCHIVE_VALUE(archive, discrepancy->wide_gap);
    archive_flag(archive, &discrepancy->is_relative);
    ARCHIVE_VALUE(archive, discrepancy->size);
    archive_count(archive, &discrepancy->overruled_count, 0, SPEED_STRIPS);
    ARCHIVE_ARRAY(archive, discrepancy->overruled,
                  discrepancy->overruled_count); /* doubles, without padding */
}
