#include "engine/model/transfer.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_FORMER_POINTS = 2000 }; /* for each generation; they only have to outline the region */

/* The share of the former points within the new ranges, from which those count as spanning them. */
static const double SPANNED = 0.8;

const Predictor *transfer_source(const Model *prior, const char *name)
{
    for (size_t i = 0; prior && i < prior->responses; i++)
        if (strcmp(prior->predictor[i]->response.name, name) == 0)
            return prior->predictor[i];
    return NULL;
}

/* Engines of different sizes are alike at the same BMEP, or else at the same share of their peak torque. */
static bool match_load(Former *former, const Domain *domain, const Domain *old, Fault *fault)
{
    static const InputKind forms[] = {INPUT_BMEP, INPUT_TORQUE, INPUT_POWER};
    for (const InputKind *form = forms; form < forms + COUNT_OF(forms); form++) {
        if (isnan(domain->max_load[*form]) || isnan(old->max_load[*form]))
            continue;
        double size = *form == INPUT_BMEP ? domain_size_ratio(domain, old)
                                          : domain_peak_torque_nm(domain) / domain_peak_torque_nm(old);
        size = size > 0 && isfinite(size) ? size : 1;
        former->load_form = *form;
        former->load_factor = *form == INPUT_BMEP ? 1 : 1 / size;
        former->value_factor = strstr(former->source->response.unit, "/h") ? size : 1; /* a flow */
        return true;
    }
    return fault_in_member(
        fault, "/prior",
        "The prior's load is %s, and %s cannot be converted to that. State the displacement "
        "of both engines.",
        old->input[old->load_input].name, domain->input[domain->load_input].name);
}

bool transfer_match(Former *former, const Domain *domain, const Model *prior, const Predictor *source,
                    Fault *fault)
{
    const Domain *old = &prior->domain;
    *former = (Former){prior, source, .load_factor = 1, .value_factor = 1};
    for (size_t input = 0; input < old->inputs; input++) {
        int ours = domain_find_input(domain, &old->input[input]);
        if (ours == NO_INPUT)
            return fault_in_member(fault, "/prior",
                                   "The prior has other inputs: it needs %s, which is no input here. List it "
                                   "in \"inputs\", or name a "
                                   "model without it.",
                                   old->input[input].name);
        former->input[input] = (size_t)ours;
    }
    for (const Input *input = domain->input; input < domain->input + domain->inputs; input++)
        if (input->kind != INPUT_OTHER && domain_find_input(old, input) == NO_INPUT)
            return fault_in_member(
                fault, "/prior",
                "The prior has other inputs: it knows nothing of %s. Name a model that has it.", input->name);
    if (source->training.at.rows == 0)
        return fault_in_member(fault, "/prior",
                               "The prior does not say where it was measured. Train it again.");
    size_t generations = 1;
    for (const Predictor *older = source; older; older = older->former.source)
        generations++;
    if (generations > MAX_GENERATIONS)
        return fault_in_member(fault, "/prior",
                               "The prior ends a chain of %d models, each the prior of the next, and a chain "
                               "may be no longer. Name an earlier one.",
                               MAX_GENERATIONS);
    return old->load_input == NO_INPUT || match_load(former, domain, old, fault);
}

const Prior *transfer_prior(const Predictor *predictor, const Samples *space, Arena *arena)
{
    bool is_new[MAX_INPUTS];
    for (size_t a = 0; a < predictor->axis_count; a++)
        is_new[a] = domain_find_input(&predictor->former.model->domain,
                                      &predictor->domain->input[predictor->axes[a].input]) == NO_INPUT;
    return priors_of_change(space, is_new, arena);
}

static void *save_response(const Model *model, const Predictor *predictor, size_t *size, Fault *fault)
{
    Model one = *model;
    one.responses = 1;
    one.predictor[0] = (Predictor *)predictor;
    return model_save(&one, size, fault);
}

bool transfer_own(Former *former, Fault *fault)
{
    size_t size;
    void *bytes = save_response(former->model, former->source, &size, fault);
    former->model = former->owned = bytes ? model_load(bytes, size, fault) : NULL;
    former->source = former->model ? former->model->predictor[0] : NULL;
    free(bytes);
    return former->model != NULL;
}

// NOLINTNEXTLINE(misc-no-recursion): at most MAX_GENERATIONS deep
bool transfer_points(const Former *former, const Domain *domain, Arena *arena, Query *points)
{
    const Domain *old = &former->model->domain;
    Query parts[] = {former->source->training.at, {0}};
    if (former->source->former.model && !transfer_points(&former->source->former, old, arena, &parts[1]))
        return false;
    size_t own = parts[0].rows < MAX_FORMER_POINTS ? parts[0].rows : MAX_FORMER_POINTS;
    *points = (Query){.rows = own + parts[1].rows};
    for (int input = 0; input < (int)old->inputs; input++) {
        double *x = ARENA_UNSET(arena, double, points->rows);
        for (size_t i = 0; x && i < points->rows; i++) {
            const Query *part = &parts[i >= own];
            size_t row = i < own ? i * part->rows / own : i - own;
            assert(part->x[input]);
            x[i] = part->x[input][row];
            if (input == old->load_input)
                x[i] = engine_convert_load(
                    &domain->engine,
                    old->speed_input == NO_INPUT ? domain->fixed_speed_rpm : part->x[old->speed_input][row],
                    query_load(old, part, row, former->load_form) / former->load_factor, former->load_form,
                    domain_load_form(domain));
        }
        points->x[former->input[input]] = x;
    }
    /* In the middle of a setting that the former model lacks, its points widen the region least. */
    for (size_t input = 0; input < domain->inputs; input++) {
        double *x = points->x[input] ? NULL : ARENA_UNSET(arena, double, points->rows);
        for (size_t row = 0; x && row < points->rows; row++)
            x[row] = (domain->min[input] + domain->max[input]) / 2;
        points->x[input] = x ? x : points->x[input];
    }
    return !arena->failed;
}

/* A column followed by `count` more values, which are NaN as yet. NULL stays. */
static double *lengthen(const double **column, size_t rows, size_t count, Arena *arena)
{
    double *longer = ARENA_UNSET(arena, double, rows + count);
    if (!longer)
        return NULL;
    for (size_t row = 0; row < rows + count; row++)
        longer[row] = *column && row < rows ? (*column)[row] : NAN;
    *column = *column ? longer : NULL;
    return longer + rows;
}

static bool is_spanned(const Domain *domain, const Query *points)
{
    size_t within = 0;
    for (size_t row = 0; row < points->rows; row++) {
        bool inside = true;
        for (size_t input = 0; input < domain->inputs; input++) {
            double x = points->x[input][row],
                   slack = SET_POINT_SCATTER * (domain->max[input] - domain->min[input]);
            inside &= x >= domain->min[input] - slack && x <= domain->max[input] + slack;
        }
        within += inside;
    }
    return (double)within >= SPANNED * (double)points->rows;
}

bool transfer_extend(ExtendedMeasurements *extended, const Former *former, const Measurements *data,
                     const RowSet *rows, const Measured *measured, Arena *arena, Fault *fault)
{
    const Domain *domain = &measured->domain;
    Query points;
    if (!transfer_points(former, domain, arena, &points))
        return fault_no_memory(fault);
    for (size_t input = 0; input < domain->inputs; input++)
        assert(points.x[input]);
    size_t count = points.rows, first = data->rows, given = rows_count(rows, first);
    *extended = (ExtendedMeasurements){*data, .is_superseded =
                                                  measured->cases >= count && is_spanned(domain, &points)};
    Measurements *all = &extended->data;
    all->rows += count;
    all->left_out = NULL; /* the index omits them */
    all->source_line = NULL;
    size_t *index = ARENA_UNSET(arena, size_t, given + count);
    double *target = lengthen(&all->target, first, count, arena),
           *speed = lengthen(&all->speed_rpm, first, count, arena);
    double *torque = lengthen(&all->torque_nm, first, count, arena);
    lengthen(&all->fuel_g_h, first, count, arena);
    all->fuel_g_h = data->fuel_g_h == data->target ? all->target : all->fuel_g_h;
    for (size_t input = 0; input < data->inputs; input++) {
        double *x = lengthen(&all->x[input], first, count, arena);
        if (x && points.x[input])
            memcpy(x, points.x[input], count * sizeof *x);
    }
    if (arena->failed || !former_predict(former, domain, &points, target, NULL))
        return fault_no_memory(fault);
    size_t kept = 0;
    for (size_t i = 0; i < given; i++) {
        index[kept] = rows_at(rows, i);
        kept += !(data->left_out && data->left_out[index[kept]]);
    }
    for (size_t i = 0; i < count; i++) {
        speed[i] = query_speed_rpm(domain, &points, i);
        torque[i] = query_load(domain, &points, i, INPUT_TORQUE);
        if (isfinite(target[i]))
            index[kept++] = first + i;
    }
    extended->rows = (RowSet){kept, index};
    return true;
}

bool transfer_is_former(const Former *former, const Model *model, const Predictor *predictor)
{
    if (!former->model || !predictor || former->load_factor != 1 || former->value_factor != 1)
        return false;
    Fault fault = {0}; /* without memory the two count as independent, which errs on the wide side */
    size_t size, other_size;
    void *bytes = save_response(former->model, former->source, &size, &fault);
    void *other = save_response(model, predictor, &other_size, &fault);
    bool same = bytes && other && size == other_size && memcmp(bytes, other, size) == 0;
    free(bytes);
    free(other);
    return same;
}
