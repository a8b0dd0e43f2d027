/* Limits on totals tie the entries together. They are untied by prices (column generation): at a price for
 * each limit, every entry is searched on its own; all the optima found so far are the options of a knapsack
 * problem; and its solution gives the next prices. A cell that no mode touches is searched at the last
 * prices, so that a whole table strikes one balance.
 *
 * What the knapsack plans is not quite what is delivered, as tables are smoothed and interpolated, and as a
 * total needs a margin. So the limits are held back by what was missed, and the plan is made again. */
#include "engine/answers/optimize.h"

#include "base/numeric.h"
#include "engine/answers/modes.h"
#include "engine/answers/search.h"
#include "estimators/knapsack.h"

#include <string.h>

enum {
    MAX_OPTIONS = 64, /* of an entry; then the dearest makes room */
    MAX_ROUNDS = 30,  /* of prices; two limits take about 12 */
    USUAL_ROUNDS = 15,
    ROUNDS_PER_FRONT_POINT = 4,
    MAX_PLANS = 8,       /* two nearly always do */
    LOOSENING_PLANS = 3, /* later ones only tighten the limits, so that they end */
    POLISHED = 2,        /* entries that take up what the knapsack leaves of the limits */
};
_Static_assert(2 * (MAX_STATED_CONSTRAINTS + 1) <= MAX_CAPACITIES, "each end of a limit is a capacity");

/* Pricing ends when a round gains less than this share of the objective: far below any model's error. A draft
 * only has to show how much the limits must be held back. A larger gain than the last says nothing more. */
static const double CONVERGED = 3e-4, DRAFTED = 2e-3, FAR_OFF = 0.1;
/* A total's margin moves with the optima by up to this share, which would call for one plan more. */
static const double MARGIN_DRIFT = 0.05;
/* A limit is held back by this share of its value more than was missed, and by twice as much each time. */
static const double FIRST_RESERVE = 2e-4;
/* A limit that was held back too far by this share of its value is loosened: less costs next to nothing. */
static const double SPARE = 0.01;
/* A front starts this share of its span above the least value, so that inputs which do not move that value
 * serve the objective. */
static const double FRONT_SLACK = 2e-3;
/* What the search itself spends on a point, as measured. */
static const double SEARCH_SECONDS = 0.5e-6;

typedef struct {
    Optimizer optimizer;
    const Optimization *problem;
    Limit limit[MAX_CONSTRAINTS];     /* on the totals: as stated, or for a point of the front */
    Limit held_back[MAX_CONSTRAINTS]; /* from each end */
    double *time, *power;             /* [entry]; see `entries_weigh` */
    size_t groups, *entry;            /* those that have a share, heaviest first */
    size_t *options;                  /* [group] */
    Optimum *option;                  /* [group][MAX_OPTIONS] */
    double *table;                    /* the knapsack's */
    bool is_draft;
    double cost_scale;
    size_t limited[MAX_CAPACITIES];   /* [capacity]: its constraint */
    double use_scale[MAX_CAPACITIES]; /* negative for a lower limit */
    Knapsack knapsack;
    Packing packing;
} Planner;

/* How much an entry counts in a response's mean, for each unit of its time. */
static double rate(const Planner *planner, size_t entry, Output output)
{
    return output.per_work ? planner->power[entry] : 1;
}

static double share(const Planner *planner, size_t entry, Output output)
{
    return planner->time[entry] * rate(planner, entry, output);
}

static void write_option(Planner *planner, size_t group, size_t option)
{
    const Optimum *optimum = &planner->option[group * MAX_OPTIONS + option];
    size_t entry = planner->entry[group], capacities = planner->knapsack.capacities;
    double *row = planner->table + (group * MAX_OPTIONS + option) * (1 + capacities);
    row[0] = share(planner, entry, planner->problem->objective) * optimum->score / planner->cost_scale;
    for (size_t k = 0; k < capacities; k++) {
        size_t index = planner->limited[k];
        row[1 + k] = share(planner, entry, planner->problem->constraint[index].output) *
                     optimum->value[index] / planner->use_scale[k];
    }
}

/* Adds an entry's present optimum to its options, and returns its place. */
static size_t add_option(Planner *planner, size_t group)
{
    size_t place = planner->options[group];
    double dearest = -INFINITY;
    for (size_t option = 0; planner->options[group] == MAX_OPTIONS && option < MAX_OPTIONS; option++) {
        double priced = knapsack_priced(&planner->knapsack, planner->packing.price, group, option);
        if (priced > dearest && option != planner->packing.option[group]) {
            dearest = priced;
            place = option;
        }
    }
    planner->options[group] += planner->options[group] < MAX_OPTIONS;
    planner->option[group * MAX_OPTIONS + place] = planner->optimizer.optima[planner->entry[group]];
    write_option(planner, group, place);
    return place;
}

static Limit planned_limit(const Planner *planner, size_t index)
{
    Limit limit = planner->limit[index], held = planner->held_back[index];
    return (Limit){limit.min + held.min, limit.max - held.max};
}

static void set_capacities(Planner *planner)
{
    Knapsack *knapsack = &planner->knapsack;
    *knapsack = (Knapsack){planner->groups, 0, planner->options, MAX_OPTIONS, planner->table, {0}};
    for (size_t end = 0; end < 2 * planner->problem->constraint_count; end++) {
        size_t index = end / 2, k = knapsack->capacities;
        double limit = end % 2 ? planned_limit(planner, index).max : planned_limit(planner, index).min;
        if (isinf(limit))
            continue;
        planner->limited[k] = index;
        planner->use_scale[k] = (end % 2 ? 1 : -1) * planner->optimizer.spread[index];
        knapsack->capacity[knapsack->capacities++] = limit / planner->use_scale[k];
    }
    for (size_t group = 0; group < planner->groups; group++)
        for (size_t option = 0; option < planner->options[group]; option++)
            write_option(planner, group, option);
}

static void set_prices(Planner *planner, size_t entry)
{
    const Optimization *problem = planner->problem;
    Goal *goal = &planner->optimizer.goals[entry];
    goal->pending = planner->optimizer.optima[entry].outcome == OUTCOME_FOUND;
    memset(goal->price, 0, sizeof goal->price);
    for (size_t k = 0; k < planner->knapsack.capacities; k++)
        goal->price[planner->limited[k]] +=
            planner->packing.price[k] * planner->cost_scale / planner->use_scale[k] *
            rate(planner, entry, problem->constraint[planner->limited[k]].output) /
            rate(planner, entry, problem->objective);
}

/* Searches every entry at the knapsack's prices. `gain` gets what that saved, in units of the prices. */
static bool add_priced_options(Planner *planner, double *gain, Fault *fault)
{
    const Knapsack *knapsack = &planner->knapsack;
    const double *price = planner->packing.price;
    *gain = 0;
    for (size_t group = 0; group < planner->groups; group++) {
        size_t entry = planner->entry[group], cheapest = knapsack_cheapest(knapsack, price, group);
        planner->optimizer.optima[entry] = planner->option[group * MAX_OPTIONS + cheapest];
        *gain += knapsack_priced(knapsack, price, group, cheapest);
        set_prices(planner, entry);
    }
    if (!optimizer_search(&planner->optimizer, fault))
        return false;
    for (size_t group = 0; group < planner->groups; group++)
        *gain -= knapsack_priced(knapsack, price, group, add_option(planner, group));
    double dearest = 1;
    for (size_t k = 0; k < knapsack->capacities; k++)
        dearest = fmax(dearest, price[k]);
    *gain /= dearest;
    return true;
}

static double planned_total(const Planner *planner, size_t index)
{
    double total = 0;
    for (size_t group = 0; group < planner->groups; group++) {
        size_t entry = planner->entry[group];
        total += share(planner, entry, planner->problem->constraint[index].output) *
                 planner->optimizer.optima[entry].value[index];
    }
    return total;
}

/* Searches one entry under what the others leave of the limits. */
static bool polish(Planner *planner, size_t entry, Fault *fault)
{
    const Optimization *problem = planner->problem;
    Goal *goal = &planner->optimizer.goals[entry];
    for (size_t index = 0; index < problem->constraint_count; index++) {
        if (!problem->constraint[index].is_total)
            continue;
        double own = planner->optimizer.optima[entry].value[index], total = planned_total(planner, index);
        double weight = share(planner, entry, problem->constraint[index].output);
        Limit limit = planned_limit(planner, index);
        goal->limit[index] = (Limit){own + (limit.min - total) / weight, own + (limit.max - total) / weight};
        goal->price[index] = 0;
    }
    goal->pending = true;
    bool done = optimizer_search(&planner->optimizer, fault);
    for (size_t index = 0; index < problem->constraint_count; index++)
        if (problem->constraint[index].is_total)
            goal->limit[index] = (Limit){-INFINITY, INFINITY};
    return done;
}

/* Leaves the optimizer's optima at the best that keeps the planned limits, or at the nearest miss. */
static bool plan(Planner *planner, Fault *fault)
{
    bool is_draft = planner->is_draft;
    const Optimization *problem = planner->problem;
    Optimizer *optimizer = &planner->optimizer;
    set_capacities(planner);
    if (!knapsack_solve(&planner->knapsack, &planner->packing, optimizer->context, fault))
        return false;
    double enough = is_draft ? DRAFTED : CONVERGED, gain = planner->packing.excess > 0 ? INFINITY : enough;
    bool settled = planner->knapsack.capacities == 0;
    for (size_t round = 0; round < MAX_ROUNDS && !settled; round++) {
        /* While the prices are still far off, so may the searches be. Only a close search can end it. */
        optimizer->tolerance = clamp(gain, enough, FAR_OFF) / 10;
        if (!add_priced_options(planner, &gain, fault) ||
            !knapsack_solve(&planner->knapsack, &planner->packing, optimizer->context, fault))
            return false;
        settled = gain <= enough && optimizer->tolerance < enough / 5;
    }
    optimizer->tolerance = is_draft ? DRAFTED / 10 : FINE_TOLERANCE;
    for (size_t group = 0; group < planner->groups; group++)
        optimizer->optima[planner->entry[group]] =
            planner->option[group * MAX_OPTIONS + planner->packing.option[group]];
    /* A table would show a polished cell as a bump. */
    for (size_t group = 0; !problem->grid && !is_draft && planner->knapsack.capacities > 0 &&
                           group < POLISHED && group < planner->groups;
         group++)
        if (!polish(planner, planner->entry[group], fault))
            return false;
    for (size_t entry = 0; entry < problem->entries; entry++)
        if (planner->time[entry] == 0)
            set_prices(planner, entry);
    return optimizer_search(optimizer, fault);
}

static bool check_totals(const Planner *planner, TotalCheck *checks, Fault *fault)
{
    const Optimization *problem = planner->problem;
    SCRATCH(scratch);
    ModePoints points;
    if (!modes_place(&points, problem, planner->optimizer.optima, &scratch, fault))
        return false;
    for (size_t index = 0; index < problem->constraint_count; index++) {
        const Constraint *constraint = &problem->constraint[index];
        TotalCheck *check = &checks[index];
        *check = (TotalCheck){NAN, constraint->margin, constraint->is_total ? NAN : 0};
        if (!constraint->is_total || !points.complete)
            continue;
        LinearSum mean = modes_mean(&points, problem, constraint->output);
        if (!sum_value(&mean, &check->value, planner->optimizer.context, fault) ||
            (isnan(check->margin) && !sum_margin(&mean, NULL, &check->margin, fault)))
            return false;
        Limit limit = planner->limit[index];
        double beyond = fmax(limit.min - check->value, check->value - limit.max) + fmax(check->margin, 0);
        check->excess = beyond < 0 ? 0 : beyond;
    }
    return true;
}

/* Holds a limit back by what a plan left out of its total. True if that calls for another plan. */
static bool hold_back(Planner *planner, size_t index, const TotalCheck *check, double planned, int plans)
{
    double drift = isnan(planner->problem->constraint[index].margin) ? MARGIN_DRIFT : 0;
    double needed = (1 + drift) * fmax(check->margin, 0) + ldexp(FIRST_RESERVE * fabs(check->value), plans);
    Limit *held = &planner->held_back[index], limit = planner->limit[index];
    Limit wanted = {needed + planned - check->value, needed + check->value - planned};
    double spare =
        fmax(isinf(limit.min) ? 0 : held->min - wanted.min, isinf(limit.max) ? 0 : held->max - wanted.max);
    bool may_loosen = plans < LOOSENING_PLANS, is_loose = may_loosen && spare > SPARE * fabs(check->value);
    if (isnan(check->value) || (!is_loose && check->excess == 0 && !planner->is_draft))
        return false;
    *held = may_loosen ? wanted : (Limit){fmax(held->min, wanted.min), fmax(held->max, wanted.max)};
    return true;
}

static bool calibrate(Planner *planner, Calibration *calibration, Fault *fault)
{
    const Optimization *problem = planner->problem;
    bool again = true;
    for (int plans = 0; again && plans < MAX_PLANS; plans++) {
        double planned[MAX_CONSTRAINTS];
        if (planner->groups > 0 && !plan(planner, fault))
            return false;
        for (size_t index = 0; index < problem->constraint_count; index++)
            planned[index] = planned_total(planner, index);
        if ((problem->smoothing > 0 && !optimizer_smooth(&planner->optimizer, fault)) ||
            (problem->modes.count > 0 && !check_totals(planner, calibration->total, fault)))
            return false;
        again = planner->is_draft;
        for (size_t index = 0; planner->packing.excess == 0 && index < problem->constraint_count; index++)
            if (!limit_is_open(planner->limit[index]))
                again |= hold_back(planner, index, &calibration->total[index], planned[index], plans);
        planner->is_draft = false;
    }
    memcpy(calibration->optima, planner->optimizer.optima, problem->entries * sizeof(Optimum));
    return true;
}

static void list_groups(Planner *planner)
{
    for (size_t entry = 0; entry < planner->problem->entries; entry++) {
        if (planner->time[entry] == 0)
            continue;
        size_t place = planner->groups++;
        for (; place > 0 && planner->time[planner->entry[place - 1]] < planner->time[entry]; place--)
            planner->entry[place] = planner->entry[place - 1];
        planner->entry[place] = entry;
        planner->cost_scale +=
            share(planner, entry, planner->problem->objective) * fabs(planner->optimizer.optima[entry].score);
    }
    if (planner->cost_scale == 0)
        planner->cost_scale = 1;
}

static bool planner_start(Planner *planner, const Optimization *problem, const Context *context, Arena *arena,
                          Fault *fault)
{
    size_t entries = problem->entries, totals = 0;
    *planner = (Planner){.problem = problem,
                         .time = ARENA_UNSET(arena, double, entries),
                         .power = ARENA_UNSET(arena, double, entries),
                         .entry = ARENA_UNSET(arena, size_t, entries)};
    for (size_t index = 0; index < problem->constraint_count; index++) {
        const Constraint *constraint = &problem->constraint[index];
        planner->limit[index] = constraint->is_total ? constraint->limit : (Limit){-INFINITY, INFINITY};
        totals += constraint->is_total;
        planner->is_draft |= !limit_is_open(planner->limit[index]);
    }
    double tolerance = planner->is_draft ? DRAFTED / 10 : FINE_TOLERANCE;
    if (!optimizer_start(&planner->optimizer, problem, tolerance, context, arena, fault))
        return false;
    if (totals == 0)
        return true;
    if (!entries_weigh(problem, planner->optimizer.optima, planner->time, planner->power, fault))
        return false;
    list_groups(planner);
    size_t groups = planner->groups;
    planner->options = ARENA_NEW(arena, size_t, groups);
    planner->packing.option = ARENA_NEW(arena, size_t, groups);
    planner->option = ARENA_UNSET(arena, Optimum, groups * MAX_OPTIONS);
    planner->table = ARENA_UNSET(arena, double, groups *MAX_OPTIONS *(1 + 2 * totals));
    for (size_t group = 0; !arena->failed && group < groups; group++)
        add_option(planner, group);
    return !arena->failed || fault_no_memory(fault);
}

/* Fills in the front before its last point, which is known, by limits at even steps on the traded total. */
static bool trace_front(Planner *planner, Calibration *front, Fault *fault)
{
    Optimization reversed = *planner->problem;
    size_t last = reversed.front - 1, traded = reversed.constraint_count - 1;
    reversed.objective = reversed.constraint[traded].output;
    SCRATCH(scratch);
    Planner other;
    if (!planner_start(&other, &reversed, planner->optimizer.context, &scratch, fault) ||
        !calibrate(&other, &front[0], fault))
        return false;
    double highest = front[last].total[traded].value, lowest = fmin(front[0].total[traded].value, highest);
    lowest += FRONT_SLACK * (highest - lowest);
    for (size_t point = last; point-- > 0;) {
        planner->held_back[traded] = (Limit){0, 0};
        planner->limit[traded].max =
            isnan(lowest) ? INFINITY : lowest + (highest - lowest) * (double)point / (double)last;
        if (!calibrate(planner, &front[point], fault))
            return false;
    }
    return true;
}

static double output_seconds(Output output)
{
    return model_predict_seconds(output.model, false) / (double)model_response_count(output.model);
}

/* Each round solves a knapsack, and adds an option to each entry. */
static double pricing_seconds(const Optimization *problem, double rounds)
{
    size_t capacities = problem->front > 0;
    for (const Constraint *at = problem->constraint; at < problem->constraint + problem->constraint_count;
         at++)
        capacities += at->is_total ? !isinf(at->limit.min) + !isinf(at->limit.max) : 0;
    return rounds * knapsack_seconds((double)problem->entries * fmin(rounds / 2, MAX_OPTIONS), capacities);
}

double optimize_seconds(const Optimization *problem)
{
    double seconds = SEARCH_SECONDS + output_seconds(problem->objective);
    double first = 1, later = 0;
    for (size_t index = 0; index < problem->constraint_count; index++) {
        seconds += output_seconds(problem->constraint[index].output);
        if (problem->constraint[index].is_total)
            later = USUAL_ROUNDS + ROUNDS_PER_FRONT_POINT * (double)problem->front;
        else
            first = 2;
    }
    return seconds * (first * optimizer_evaluations(problem, true) +
                      later * optimizer_evaluations(problem, false)) +
           pricing_seconds(problem, later);
}

Calibration *optimize(const Optimization *problem, const Context *context, Arena *arena, Fault *fault)
{
    size_t count = problem->front > 0 ? problem->front : 1;
    Calibration *calibrations = ARENA_NEW(arena, Calibration, count);
    for (size_t index = 0; calibrations && index < count; index++)
        calibrations[index].optima = ARENA_UNSET(arena, Optimum, problem->entries);
    if (!calibrations || arena->failed) {
        fault_no_memory(fault);
        return NULL;
    }
    SCRATCH(scratch);
    Planner planner;
    bool done = planner_start(&planner, problem, context, &scratch, fault) &&
                calibrate(&planner, &calibrations[count - 1], fault) &&
                (count == 1 || trace_front(&planner, calibrations, fault));
    return done ? calibrations : NULL;
}
