#include "schema/operations/cycle.h"

static const char *const STANDARDS[STANDARD_COUNT + 1] = {"iso8178_c1", "iso8178_d2", "iso8178_e2",
                                                          "iso8178_e3"};

/* A speed that is given for the whole cycle is the rated one. */
static Table *read_standard(Fields *options, Standard standard, const Domain *domain, Values *fixed)
{
    double max = variable_range(INPUT_SPEED).max;
    Rating rating = {fields_number(options, "rated_speed_rpm", fixed->of[INPUT_SPEED], 1, max),
                     fields_number(options, "rated_power_kw", NAN, 1e-6, max),
                     fields_number(options, "idle_rpm", NAN, 1, max)};
    fixed->of[INPUT_SPEED] = NAN;
    StandardModes modes;
    if (options->fault->kind != FAULT_NONE ||
        !standard_modes(standard, domain, rating, &modes, options->fault))
        return NULL;
    Table *table = table_new(modes.count);
    answer_add_copy(table, "speed_rpm", COLUMN_NUMBER, modes.speed_rpm);
    answer_add_copy(table, "power_kw", COLUMN_NUMBER, modes.power_kw);
    answer_add_copy(table, "weight", COLUMN_NUMBER, modes.weight);
    return table;
}

static bool read_hours(CycleRequest *request, Fields *options, const Table *table, Arena *arena)
{
    const double *time_s = table_numbers(table, "time_s"), *weight = table_numbers(table, "weight");
    request->hours = ARENA_UNSET(arena, double, table->rows);
    if (!request->hours)
        return fault_no_memory(options->fault);
    bool hold = fields_flag(options, "hold", false);
    if (time_s)
        return hours_of_trace(time_s, table->rows, hold, request->hours, options->fault);
    if (weight)
        return hours_of_modes(weight, table->rows, request->hours, options->fault);
    return fault_in_cell(options->fault, FAULT_UNUSABLE, 0, "time_s",
                         "A cycle needs the time of each sample, or the weight of each mode. Add a column "
                         "time_s or weight, or say which it is with col.time_s=HEADER or col.weight=HEADER.");
}

static bool bind_points(const Domain *domain, const Table *table, const Values *fixed, Fields *options,
                        Arena *arena, Query *at)
{
    for (size_t index = 0; index < table->columns->len; index++) {
        size_t column = name_bind(domain, table_column(table, index)->name).variable;
        for (size_t variable = INPUT_SPEED; variable < MAX_VARIABLES; variable++)
            if (!isnan(fixed->of[variable]) &&
                (variable == column || (variable_is_load(variable) && variable_is_load(column))))
                return fields_refuse(options, variable_describe(domain, variable).name,
                                     "is a column of the cycle too. Give it once.");
    }
    return query_of_table(domain, table, fixed, arena, at, options->fault);
}

/* The baseline shares the model's fixed values, and may have further ones. */
static bool read_baseline(CycleRequest *request, Fields *options, const Table *table, const Values *fixed,
                          Arena *arena)
{
    const Domain *domain = model_domain(request->model), *other = model_domain(request->baseline);
    Values shared = values_none();
    for (size_t variable = INPUT_SPEED; variable < FIRST_SETTING + domain->inputs; variable++) {
        if (isnan(fixed->of[variable]))
            continue;
        Input input = variable_describe(domain, variable);
        shared.of[variable_find(other, &input)] = fixed->of[variable];
    }
    return baseline_check(options, request->baseline, model_response(request->model, 0)) &&
           values_read(&shared, options, other) &&
           bind_points(other, table, &shared, options, arena, &request->baseline_at);
}

bool cycle_request_read(CycleRequest *request, Fields *options, const Table *table, ModelFinder finder,
                        Arena *arena)
{
    const Domain *domain = model_domain(request->model);
    Values fixed = values_none();
    if (!values_read(&fixed, options, domain))
        return false;
    int standard = fields_choice(options, "standard", STANDARDS, -1);
    if ((standard >= 0) == (table != NULL))
        return table
                   ? fields_refuse(options, "standard", "has its own modes. Send no table with it.")
                   : fault_set(options->fault, FAULT_UNREADABLE,
                               "The body holds no table. Send a cycle as a file or as {\"points\": […]}, or "
                               "name one with standard=iso8178_d2 or its kin.");
    if (!table)
        table = request->modes = read_standard(options, (Standard)standard, domain, &fixed);
    if (!table || !read_hours(request, options, table, arena))
        return false;
    const char *baseline = fields_text(options, "baseline", NULL);
    request->baseline = baseline ? finder.find(finder.argument, baseline) : NULL;
    return (!baseline || (request->baseline && read_baseline(request, options, table, &fixed, arena))) &&
           values_finish(options, domain, request->model) &&
           bind_points(domain, table, &fixed, options, arena, &request->at);
}

void cycle_request_clear(CycleRequest *request)
{
    table_free(request->modes);
}

double cycle_seconds(const CycleRequest *request)
{
    double seconds = model_predict_seconds(request->model, false) +
                     (request->baseline ? model_predict_seconds(request->baseline, false) : 0);
    return seconds * (double)request->at.rows;
}

/* A response's sum, in its own unit times hours or kWh, and how it differs from the baseline's. */
typedef struct {
    double value, margin;
    double baseline, ratio_margin; /* NaN if the baseline has no such response */
} CycleSum;

static bool add_up(const Cycle *cycle, const Cycle *baseline, size_t response, CycleSum *out,
                   const Context *context, Fault *fault)
{
    *out = (CycleSum){.baseline = NAN, .ratio_margin = NAN};
    LinearSum sum = cycle_sum(cycle, output_of(cycle->model, response));
    if (!sum_value(&sum, &out->value, context, fault) || !sum_margin(&sum, NULL, &out->margin, fault))
        return false;
    Output other;
    if (!baseline || !output_find(baseline->model, model_response(cycle->model, response)->name, &other))
        return true;
    LinearSum before = cycle_sum(baseline, other);
    if (!sum_value(&before, &out->baseline, context, fault))
        return false;
    /* The ratio a/b errs by (the error of a − a/b × that of b) / b. */
    SCRATCH(scratch);
    double *weight = ARENA_UNSET(&scratch, double, before.at.rows);
    if (!weight)
        return fault_no_memory(fault);
    for (size_t row = 0; row < before.at.rows; row++)
        weight[row] = before.weight[row] * out->value / out->baseline;
    before.weight = weight;
    bool done = sum_margin(&sum, &before, &out->ratio_margin, fault);
    out->ratio_margin /= out->baseline;
    return done;
}

static void add_fuel(Table *summary, const Cycle *cycle, const Cycle *baseline, CycleSum fuel, double grams)
{
    const Engine *engine = &model_domain(cycle->model)->engine;
    double fuel_g = grams * fuel.value, bsfc = fuel_g / cycle->total_work_kwh;
    summary_add_interval(summary, "fuel", "_g", fuel_g, grams * fuel.margin, 0);
    summary_add(summary, "fuel_l", fuel_g / 1000 / engine->fuel_density_kg_l);
    summary_add(summary, "bsfc_g_kwh", bsfc);
    summary_add(summary, "efficiency_pct", isfinite(bsfc) ? 100 * engine_efficiency(engine, bsfc) : NAN);
    if (!baseline)
        return;
    summary_add(summary, "baseline_fuel_g", grams * fuel.baseline);
    summary_add_change(summary, "difference", fuel.value / fuel.baseline, fuel.ratio_margin);
    double heat = heating_value_ratio(cycle->model, baseline->model);
    if (heat == 1)
        return;
    double bsfc_before = grams * fuel.baseline / baseline->total_work_kwh;
    summary_add(summary, "baseline_efficiency_pct",
                100 * engine_efficiency(&model_domain(baseline->model)->engine, bsfc_before));
    summary_add_change(summary, "energy_difference", heat * fuel.value / fuel.baseline,
                       heat * fuel.ratio_margin);
}

static void add_total(Table *totals, const Cycle *cycle, const Response *response, CycleSum sum)
{
    Rate rate = response_rate(response);
    g_autofree char *stem = g_strndup(response->name, rate.stem_length);
    const struct {
        const char *stem, *suffix;
        double factor;
    } forms[] = {
        {response->name, "", 1 / (rate.per_work ? cycle->total_work_kwh : cycle->duration_h)},
        {stem, rate.is_volume ? "_l" : "_g", rate.factor},
        {stem, rate.is_volume ? "_l_kwh" : "_g_kwh", rate.factor / cycle->total_work_kwh},
    };
    for (size_t form = 0; form < COUNT_OF(forms); form++) {
        g_autofree char *name = g_strconcat(forms[form].stem, forms[form].suffix, NULL);
        if (!table_find(totals, name))
            summary_add_interval(totals, name, "", forms[form].factor * sum.value,
                                 forms[form].factor * sum.margin, sum.value >= 0 ? 0 : -INFINITY);
    }
    g_autofree char *difference = g_strconcat(stem, "_difference", NULL);
    if (!isnan(sum.baseline) && !table_find(totals, difference))
        summary_add_change(totals, difference, sum.value / sum.baseline, sum.ratio_margin);
}

static void add_times(Table *summary, const Cycle *cycle, const Cycle *baseline, Report *report)
{
    const Domain *domain = model_domain(cycle->model);
    double percent = 100 / cycle->duration_h;
    summary_add(summary, "samples", (double)cycle->at.rows);
    /* To the microsecond, which hides the rounding of the hours. */
    summary_add(summary, "duration_s", round(cycle->duration_h * 3600e6) / 1e6);
    summary_add(summary, "work_kwh", cycle->total_work_kwh);
    const struct {
        const char *name;
        double hours;
    } shares[] = {{"outside_time_pct", cycle->outside_h},
                  {"unreachable_time_pct", domain->engine.full_load.count > 0 ? cycle->unreachable_h : NAN},
                  {"overrun_time_pct", cycle->overrun_h},
                  {"engine_off_time_pct", cycle->engine_off_h},
                  {"baseline_outside_time_pct", baseline ? baseline->outside_h : 0}};
    for (size_t index = 0; index < COUNT_OF(shares) - !baseline; index++)
        summary_add(summary, shares[index].name, round(shares[index].hours * percent * 1e9) / 1e9);
    answer_add(summary, "motoring_is_estimate", COLUMN_FLAG)->values[0] = domain->motoring_is_estimate;
    if (domain->motoring_is_estimate && cycle->overrun_h > 0)
        report_warn(report,
                    "No motoring curve was measured, so the fuel under negative torque is an estimate.");
}

static bool measure(Cycle *cycle, const double *hours, const Context *context, Arena *arena, Fault *fault)
{
    if (!cycle_measure(cycle, hours, context, arena, fault))
        return false;
    Output first = output_of(cycle->model, 0);
    if (first.per_work && model_domain(cycle->model)->load_input == NO_INPUT)
        return fault_set(fault, FAULT_UNUSABLE, "A cycle needs a model of %s with a load among its inputs.",
                         output_response(first)->is_bsfc ? "BSFC" : output_response(first)->name);
    return !first.per_work || isfinite(cycle->total_work_kwh) ||
           fault_set(fault, FAULT_UNUSABLE,
                     "Fuel and work need the engine's power. Give speed_rpm, and for a load in BMEP upload "
                     "the data set with displacement_l.");
}

bool cycle_answer(const CycleRequest *request, CycleAnswer *answer, const Context *context, Report *report)
{
    Fault *fault = report->fault;
    SCRATCH(scratch);
    Cycle cycle = {.model = request->model, .at = request->at};
    Cycle other = {.model = request->baseline, .at = request->baseline_at};
    const Cycle *baseline = request->baseline ? &other : NULL;
    if (!measure(&cycle, request->hours, context, &scratch, fault) ||
        (baseline && !measure(&other, request->hours, context, &scratch, fault)))
        return false;
    *answer = (CycleAnswer){table_new(1), table_new(1)};
    add_times(answer->summary, &cycle, baseline, report);
    bool has_fuel = false;
    for (size_t index = 0; index < model_response_count(cycle.model); index++) {
        const Response *response = model_response(cycle.model, index);
        Rate rate = response_rate(response);
        CycleSum sum;
        if (isnan(rate.factor) || (rate.per_work && isnan(cycle.total_work_kwh)))
            continue;
        if (!add_up(&cycle, baseline, index, &sum, context, fault))
            return false;
        bool is_fuel = !has_fuel && (response->is_bsfc || g_str_equal(response->name, "fuel_g_h"));
        if (is_fuel)
            add_fuel(answer->summary, &cycle, baseline, sum, rate.factor);
        else
            add_total(answer->totals, &cycle, response, sum);
        has_fuel |= is_fuel;
        if (cycle.no_load_h > 0)
            warn_of_idling(report, output_of(cycle.model, index));
    }
    if (!has_fuel)
        add_fuel(answer->summary, &cycle, NULL, (CycleSum){.value = NAN, .margin = NAN}, 1);
    return has_fuel || answer->totals->columns->len > 0 ||
           fault_set(fault, FAULT_UNUSABLE,
                     "A cycle needs a model of BSFC, or of a response per kWh or per unit of time, such as "
                     "nox_g_kwh or nox_g_h.");
}

void cycle_answer_clear(CycleAnswer *answer)
{
    table_free(answer->summary);
    table_free(answer->totals);
}
