/* BFGS with a backtracking line search, projected on the box (Nocedal and Wright, chapters 3, 6 and 18). */
#include "estimators/newton.h"

#include "base/arena.h"
#include "base/numeric.h"

#include <cblas.h>
#include <lapacke.h>
#include <string.h>

enum { MAX_STEPS = 60, MAX_BACKTRACKS = 5 }; /* these only bound the time where nothing converges */

static const double MAX_DAMPING = 1e15; /* beside which a double keeps nothing of a curvature of 1 */

typedef struct {
    double *x, *gradient, loss;
} Iterate;

typedef struct {
    const NewtonProblem *problem;
    Iterate now, next;
    double *hessian, *factor, *step;
} Descent;

static double longest(const double *step, size_t count)
{
    return fabs(step[cblas_idamax(count, step, 1)]);
}

static bool evaluate(const NewtonProblem *problem, Iterate *at, Fault *fault)
{
    return problem->evaluate(problem->argument, at->x, &at->loss, at->gradient, fault);
}

/* Newton's step for the variables that no bound holds, damped until it is short enough (Levenberg). Returns
 * the loss's slope along it. */
static double choose_step(Descent *descent)
{
    const NewtonProblem *problem = descent->problem;
    const Iterate *now = &descent->now;
    size_t count = problem->count;
    double damping = 0;
    while (damping < MAX_DAMPING) {
        memcpy(descent->factor, descent->hessian, count * count * sizeof(double));
        for (size_t i = 0; i < count; i++) {
            bool held = now->gradient[i] < 0 ? now->x[i] >= problem->max[i] : now->x[i] <= problem->min;
            descent->factor[i * count + i] += held ? MAX_DAMPING * MAX_DAMPING : damping;
            descent->step[i] = -now->gradient[i];
        }
        if (LAPACKE_dposv_work(LAPACK_COL_MAJOR, 'L', count, 1, descent->factor, count, descent->step,
                               count) == 0 &&
            longest(descent->step, count) <= problem->max_step)
            return cblas_ddot(count, descent->step, 1, now->gradient, 1);
        damping = 3 * damping + 1;
    }
    return 0;
}

/* `next` becomes the first point that is lower than `now`, or the last that was tried. */
static bool search_line(Descent *descent, double slope, Fault *fault)
{
    const NewtonProblem *problem = descent->problem;
    Iterate *now = &descent->now, *next = &descent->next;
    double share = 1;
    for (size_t tries = 0; tries < MAX_BACKTRACKS; tries++) {
        for (size_t i = 0; i < problem->count; i++)
            next->x[i] = clamp(now->x[i] + share * descent->step[i], problem->min, problem->max[i]);
        if (!evaluate(problem, next, fault))
            return false;
        if (next->loss < now->loss)
            break;
        /* To the lowest point of the parabola through both ends. */
        share *= clamp(-share * slope / (2 * (next->loss - now->loss - share * slope)), 0.1, 0.5);
    }
    return true;
}

/* With Powell's damping, which keeps the Hessian positive definite. Leaves the step that was taken. */
static void update_hessian(Descent *descent)
{
    size_t count = descent->problem->count;
    double *moved = descent->step, *change = descent->factor, *expected = change + count;
    for (size_t i = 0; i < count; i++) {
        moved[i] = descent->next.x[i] - descent->now.x[i];
        change[i] = descent->next.gradient[i] - descent->now.gradient[i];
    }
    cblas_dsymv(CblasColMajor, CblasLower, count, 1, descent->hessian, count, moved, 1, 0, expected, 1);
    double assumed = cblas_ddot(count, moved, 1, expected, 1), seen = cblas_ddot(count, moved, 1, change, 1);
    double trust = seen >= 0.2 * assumed ? 1 : 0.8 * assumed / (assumed - seen);
    for (size_t i = 0; i < count; i++)
        change[i] = trust * change[i] + (1 - trust) * expected[i];
    cblas_dsyr(CblasColMajor, CblasLower, count, -1 / assumed, expected, 1, descent->hessian, count);
    cblas_dsyr(CblasColMajor, CblasLower, count, 1 / cblas_ddot(count, moved, 1, change, 1), change, 1,
               descent->hessian, count);
}

bool newton_minimize(const NewtonProblem *problem, double *x, double *loss, Fault *fault)
{
    SCRATCH(scratch);
    size_t count = problem->count;
    Descent descent = {problem,
                       {x, ARENA_UNSET(&scratch, double, count), INFINITY},
                       {ARENA_UNSET(&scratch, double, count), ARENA_UNSET(&scratch, double, count), INFINITY},
                       .hessian = ARENA_UNSET(&scratch, double, count *count),
                       .factor = ARENA_UNSET(&scratch, double, count *(count + 1)),
                       .step = ARENA_UNSET(&scratch, double, count)};
    Iterate *now = &descent.now, *next = &descent.next;
    if (scratch.failed)
        return fault_no_memory(fault);
    if (!evaluate(problem, now, fault))
        return false;
    double moved = INFINITY; /* since the caller was asked for the curvature */
    for (size_t steps = 0; steps < MAX_STEPS && isfinite(now->loss); steps++) {
        if (moved > problem->max_step / 2) {
            moved = 0;
            if (!problem->curvature(problem->argument, descent.hessian, fault))
                return false;
        }
        double slope = choose_step(&descent);
        if (!(-slope / 2 >= problem->min_gain))
            break;
        if (!search_line(&descent, slope, fault))
            return false;
        if (!(next->loss < now->loss))
            break;
        update_hessian(&descent);
        moved += longest(descent.step, count);
        memcpy(now->x, next->x, count * sizeof *x);
        memcpy(now->gradient, next->gradient, count * sizeof *x);
        now->loss = next->loss;
    }
    *loss = now->loss;
    return true;
}
