/* The errors that a method's own intervals miss, because they come from where the points are not.
 *
 * A method judges itself by measured points, which say little of the gaps between measured levels: a bench
 * measures along speed lines, and users ask between them. So each gap along each input holds a Brownian
 * bridge, which is zero at the levels and greatest half way. And a method may overrule the highest load of
 * a speed line, though nothing beyond contradicts it and engines do change there. The interval then holds it.
 *
 * All of this is in the units of the method's y. A zeroed Discrepancy adds nothing. */
#pragma once

#include "engine/model/measured.h"

enum { AXES_BESIDE = 2 }; /* the speed and the torque, where they are no inputs */

typedef struct {
    size_t count;
    double *from, *to; /* [gap], rising; the first starts at -∞ and the last ends at ∞ */
    double unit;       /* of their lengths */
    /* The deviation for a unit of length, over y's size: below the measured range, within it and above it. */
    double slope[3];
} Gaps;

/* A measurement at full load that lies outside its interval. It counts less and less towards the speeds and
 * the load at which the next points were measured. */
typedef struct {
    double slower, speed, faster, lighter, load;
    double deviation;
} OverruledPoint;

typedef struct {
    Gaps gaps[MAX_INPUTS + AXES_BESIDE];
    double widening;  /* of the method's variance, for each unit of the bridges' */
    double wide_gap;  /* the length from which a gap has its full slope */
    bool is_relative; /* the size of y is its value at each point, and not `size` */
    double size;
    size_t overruled_count;
    OverruledPoint *overruled;
} Discrepancy;

/* Speed lines are told apart down to this fraction of the range. */
enum { SPEED_STRIPS = 48 };

/* For each speed, the point of the highest load. */
typedef struct {
    size_t count, sample[SPEED_STRIPS]; /* its index among the selected rows */
    OverruledPoint point[SPEED_STRIPS]; /* without a deviation as yet */
} FullLoadEdge;

/* As yet without gaps or overruled points. */
Discrepancy discrepancy_new(const Samples *samples, bool is_relative);
/* Both take the samples' rows, with the load in its linear form. False without memory. `unseen_only` leaves
 * out the inputs that vary. */
bool discrepancy_find_gaps(Discrepancy *discrepancy, const Domain *domain, const Selection *points,
                           bool unseen_only, Arena *arena);
void full_load_edge_find(FullLoadEdge *edge, const Domain *domain, const Selection *points);
/* `mean` and `margin` are the method's answers along the edge. False without memory. */
bool discrepancy_find_overruled(Discrepancy *discrepancy, const FullLoadEdge *edge, const double *y,
                                const double *mean, const double *margin, Arena *arena);

/* Widens the method's margin at one row of a query. */
double discrepancy_margin(const Discrepancy *discrepancy, const Domain *domain, const Query *query,
                          size_t row, double mean, double margin);
/* Does the same to its covariance and noise. False without memory. */
bool discrepancy_covariance(const Discrepancy *discrepancy, const Domain *domain, const Query *a,
                            const double *mean_a, const Query *b, const double *mean_b, double *covariance,
                            double *noise);
void discrepancy_archive(Discrepancy *discrepancy, size_t inputs, Archive *archive);
