#include "engine/plan/plan.h"

#include "base/numeric.h"
#include "estimators/design.h"

#include <string.h>

/* The work goes with the square of the points that are weighed up. More than these changed no plan's error.
 */
enum { MIN_SAMPLE = 800, MAX_SAMPLE = 2000, SAMPLE_PER_PICK = 8, MAX_FOCUS = 500 };
/* So many points show a model's gaps, and are fitted within a fraction of a second. */
enum { MAX_SURROGATE_POINTS = 1000 };

/* Where a model's candidates are given, accuracy matters at each of them, and over the whole space as much as
 * at so many of them: a short list does not stand for the map. */
static const double SPACE_WEIGHT = 10;

/* The true mean error over that of a normal distribution with the model's deviation, from
 * tools/expected_error.py. A fitted model's deviation is set by the rare large errors, which its intervals
 * must hold. Before any fit it is that of the likeliest surface, and rougher ones count for more in a mean.
 * With a prior it is right as it is.
 */
static const double FITTED_ERROR_RATIO = 0.74, UNFITTED_ERROR_RATIO = 2.7;

/* The points that can be measured come first, and then those where only accuracy matters. */
typedef struct {
    QueryBuffer candidates; /* in the form of the load that they are answered in */
    QueryBuffer all;
    double *weight; /* [point] of all */
} WeightedPoints;

static void add_points(WeightedPoints *points, const Domain *domain, const Query *query, double weight)
{
    for (size_t row = 0; row < query->rows; row++) {
        points->weight[points->all.query.rows] = weight;
        query_buffer_append(&points->all, domain, query, row);
    }
}

static size_t sample_size(const PlanRequest *request)
{
    return (size_t)clamp(SAMPLE_PER_PICK * (double)request->count, MIN_SAMPLE, MAX_SAMPLE);
}

/* Among many inputs no draw would come near the focus, so its own points are candidates too. */
static bool draw_candidates(const PlanRequest *request, Arena *arena, QueryBuffer *candidates, Fault *fault)
{
    const Space *space = &request->space;
    size_t max = sample_size(request);
    QueryBuffer drawn, focused;
    if (!space_sample(space, request->count, max, arena, &drawn, fault) ||
        !space_select(space, &request->focus, KEEP_IN_SPACE, MAX_FOCUS, arena, &focused, fault))
        return false;
    QueryBuffer both = query_buffer_new(space->domain, drawn.query.load_form, max + MAX_FOCUS, arena);
    if (arena->failed)
        return fault_no_memory(fault);
    for (size_t row = 0; row < drawn.query.rows; row++)
        query_buffer_append(&both, space->domain, &drawn.query, row);
    for (size_t row = 0; row < focused.query.rows; row++)
        query_buffer_append(&both, space->domain, &focused.query, row);
    return space_select(space, &(PointList){.query = both.query}, KEEP_ALL, both.capacity, arena, candidates,
                        fault) &&
           (candidates->query.rows > 0 ||
            fault_in_member(
                fault, "/bounds",
                "No point under load, and below any full-load curve, meets \"bounds\" and \"fixed\". "
                "An end that they leave open is the measured one. Widen them, or give \"candidates\"."));
}

static bool find_points(const PlanRequest *request, Arena *arena, WeightedPoints *points, Fault *fault)
{
    const Space *space = &request->space;
    bool listed = request->candidates.query.rows > 0, focused = request->focus.query.rows > 0;
    QueryBuffer others = {0};
    if (listed ? !space_select(space, &request->candidates, KEEP_IN_LIMITS, MAX_SAMPLE, arena,
                               &points->candidates, fault)
               : !draw_candidates(request, arena, &points->candidates, fault))
        return false;
    if (points->candidates.query.rows == 0)
        return fault_in_member(fault, "/candidates",
                               "No candidate is left: each is under motoring, above the full-load curve, or "
                               "outside \"bounds\" or \"fixed\".");
    if (focused ? !space_select(space, &request->focus, KEEP_ALL, MAX_FOCUS, arena, &others, fault)
                : listed && request->model && !space_sample(space, 1, MIN_SAMPLE, arena, &others, fault))
        return false;

    size_t count = points->candidates.query.rows + others.query.rows;
    points->all = query_buffer_new(space->domain, INPUT_OTHER, count, arena);
    points->weight = ARENA_UNSET(arena, double, count);
    if (arena->failed)
        return fault_no_memory(fault);
    add_points(points, space->domain, &points->candidates.query, focused ? 0 : 1);
    add_points(points, space->domain, &others.query, focused ? 1 : SPACE_WEIGHT / (double)others.query.rows);
    return true;
}

/* For a method that does not know the covariance of its errors, a Gaussian process on the same points stands
 * in. */
static Model *fit_surrogate(const Model *model, const Context *context, Fault *fault)
{
    const Domain *domain = model_domain(model);
    const Response *response = model_response(model, 0);
    const TrainingPoints *training = model_training_points(model, 0);
    Measurements data = {.rows = training->at.rows,
                         .inputs = domain->inputs,
                         .target_name = response->name,
                         .target = training->value,
                         .target_is_bsfc = response->is_bsfc,
                         .target_amount = response->amount,
                         .speed_rpm =
                             domain->speed_input == NO_INPUT ? NULL : training->at.x[domain->speed_input],
                         .engine = &domain->engine};
    memcpy(data.input, domain->input, sizeof data.input);
    memcpy(data.x, training->at.x, sizeof data.x);
    size_t index[MAX_SURROGATE_POINTS];
    RowSet rows = rows_spread(NULL, data.rows, MAX_SURROGATE_POINTS, index);
    const Method *gp = method_find("gp");
    return model_fit(&data, &rows, &(Recipe){gp, method_defaults(gp), .transform = response->transform},
                     context, NULL, fault);
}

static Model *model_before_measuring(const PlanRequest *request, const Query *points, Fault *fault)
{
    Domain domain = *request->space.domain;
    domain_set_ranges(&domain, points, NULL);
    return model_unmeasured(&domain, request->prior, fault);
}

/* Makes the weights those of a mean relative error, and says whether there is one. BSFC has none without
 * load. */
static bool weigh_in_proportion(double *weight, const double *value, size_t count)
{
    double total = 0;
    bool positive = true;
    for (size_t point = 0; point < count; point++) {
        weight[point] = isnan(value[point]) ? 0 : weight[point];
        total += weight[point];
        positive &= weight[point] == 0 || value[point] > 0;
    }
    for (size_t point = 0; positive && point < count; point++)
        weight[point] = weight[point] > 0 ? weight[point] / total / value[point] : 0;
    return positive;
}

/* In shares of the range over which accuracy matters. Returns the number of inputs that vary there. */
static size_t scale_inputs(const WeightedPoints *points, size_t inputs, const double **unit, Arena *arena)
{
    const Query *all = &points->all.query;
    size_t varying = 0;
    for (size_t input = 0; input < inputs; input++) {
        double min = INFINITY, max = -INFINITY, *scaled = ARENA_UNSET(arena, double, all->rows);
        for (size_t row = 0; row < all->rows; row++) {
            min = points->weight[row] > 0 ? fmin(min, all->x[input][row]) : min;
            max = points->weight[row] > 0 ? fmax(max, all->x[input][row]) : max;
        }
        for (size_t row = 0; scaled && min < max && row < all->rows; row++)
            scaled[row] = (all->x[input][row] - min) / (max - min);
        unit[varying] = scaled;
        varying += min < max;
    }
    return varying;
}

/* NaN for a method that does not know its errors: its surrogate's would flatter it. */
static double error_ratio(const PlanRequest *request)
{
    if (request->model)
        return model_method(request->model)->covariance ? FITTED_ERROR_RATIO : NAN;
    return request->prior ? 1 : UNFITTED_ERROR_RATIO;
}

static bool choose(const PlanRequest *request, const Model *model, const WeightedPoints *points, Plan *plan,
                   const Context *context, Arena *arena, Fault *fault)
{
    SCRATCH(scratch);
    const Domain *domain = request->space.domain;
    const Query *all = &points->all.query;
    size_t candidates = points->candidates.query.rows,
           count = request->count < candidates ? request->count : candidates;
    double *covariance = ARENA_UNSET(&scratch, double, (all->rows * all->rows));
    double *noise = ARENA_UNSET(&scratch, double, all->rows),
           *value = ARENA_UNSET(&scratch, double, all->rows);
    Pick *picks = ARENA_UNSET(&scratch, Pick, count);
    QueryBuffer chosen = query_buffer_new(domain, points->candidates.query.load_form, count, arena);
    plan->gain_pct = ARENA_UNSET(arena, double, count);
    plan->mape_pct = ARENA_UNSET(arena, double, count);
    if (scratch.failed || arena->failed)
        return fault_no_memory(fault);
    if (!model_predict(model, all, &(Predictions){.value = value}, context, fault) ||
        !model_covariance(model, 0, false, all, all, covariance, noise, fault))
        return false;
    double percent = weigh_in_proportion(points->weight, value, all->rows) ? 100 * error_ratio(request) : NAN;
    const double *unit[MAX_INPUTS];
    Design design = {all->rows, candidates,     covariance,
                     noise,     points->weight, scale_inputs(points, domain->inputs, unit, &scratch),
                     unit};
    if (scratch.failed)
        return fault_no_memory(fault);
    if (!(design_error(&design) > 0))
        return fault_in_member(fault, request->focus.query.rows > 0 ? "/focus" : "/candidates",
                               "None of those points has a BSFC. Give some with load.");
    if (!design_choose(&design, count, picks, context, fault))
        return false;

    plan->present_mape_pct = request->model || request->prior ? percent * design_error(&design) : NAN;
    for (size_t i = 0; i < count; i++) {
        query_buffer_append(&chosen, domain, &points->candidates.query, picks[i].candidate);
        plan->gain_pct[i] = 100 * picks[i].gain;
        plan->mape_pct[i] = percent * picks[i].error;
    }
    plan->points = chosen.query;
    return true;
}

double plan_seconds(const PlanRequest *request)
{
    const double pair_seconds = 3e-9;      /* for each pick, with its exchanges */
    const double covariance_picks = 10;    /* the covariance takes as long as so many picks */
    const double predictions = 4;          /* of each point: its value, and both sides of the covariance */
    const double surrogate_seconds = 1e-3; /* for each of its points */
    double listed = (double)request->candidates.query.rows,
           focus = fmin((double)request->focus.query.rows, MAX_FOCUS);
    double points =
        listed > 0 ? fmin(listed, MAX_SAMPLE) + MIN_SAMPLE : (double)sample_size(request) + 2 * focus;
    double seconds = pair_seconds * points * points * (covariance_picks + (double)request->count);
    const Model *model = request->model, *known = model ? model : request->prior;
    if (model && !model_method(model)->covariance)
        seconds +=
            surrogate_seconds * fmin((double)model_training_points(model, 0)->at.rows, MAX_SURROGATE_POINTS);
    return seconds + (known ? predictions * points * model_predict_seconds(known, true) : 0);
}

bool plan_choose(const PlanRequest *request, Plan *plan, const Context *context, Arena *arena, Fault *fault)
{
    SCRATCH(scratch);
    WeightedPoints points = {0};
    if (!find_points(request, &scratch, &points, fault))
        return false;
    const Model *model = request->model;
    if (model && model_method(model)->covariance)
        return choose(request, model, &points, plan, context, arena, fault);
    Model *own = model ? fit_surrogate(model, context, fault)
                       : model_before_measuring(request, &points.all.query, fault);
    bool chosen = own && choose(request, own, &points, plan, context, arena, fault);
    model_free(own);
    return chosen;
}
