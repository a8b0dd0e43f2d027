/* A model as bytes. Format 1 is that of release 1.0.0, which had one response and no annotations. */
#include "engine/features.h"
#include "engine/model/predictor.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    MAGIC = 0x4d465342, /* "BSFM" */
    FORMAT_VERSION = 2,
    MAX_COLUMNS = 1 << 16, /* far more than a data set has; it bounds what a damaged count can allocate */
};

/* What release 1.0.0 was compiled with, and what its models have had since. These must never change. */
static const EdgePriors EDGE_PRIORS_V1 = {10, 0.3, 0.5, 0.03, 0.25};

/* Returns whether the bytes are a model's at all. */
static bool archive_header(char method[NAME_SIZE], Archive *archive)
{
    uint32_t magic = MAGIC;
    ARCHIVE_VALUE(archive, magic);
    ARCHIVE_VALUE(archive, archive->format_version);
    ARCHIVE_VALUE(archive, archive->method_version);
    archive_text(archive, method, NAME_SIZE);
    return archive_require(archive, magic == MAGIC);
}

static void archive_domain(Domain *domain, Archive *archive)
{
    int speed_input = NO_INPUT, load_input = NO_INPUT;
    archive_count(archive, &domain->inputs, 1, MAX_INPUTS);
    for (size_t input = 0; input < domain->inputs; input++) {
        size_t kind = domain->input[input].kind;
        archive_text(archive, domain->input[input].name, NAME_SIZE);
        archive_count(archive, &kind, INPUT_OTHER, INPUT_BMEP);
        ARCHIVE_VALUE(archive, domain->min[input]);
        ARCHIVE_VALUE(archive, domain->max[input]);
        speed_input = kind == INPUT_SPEED ? (int)input : speed_input;
        load_input = kind_is_load((InputKind)kind) ? (int)input : load_input;
        if (archive->loading)
            domain->input[input].kind = (InputKind)kind;
    }
    if (archive->loading) {
        domain->speed_input = speed_input;
        domain->load_input = load_input;
    }
    ARCHIVE_VALUE(archive, domain->min_load);
    ARCHIVE_VALUE(archive, domain->max_load);
    ARCHIVE_VALUE(archive, domain->min_speed_rpm);
    ARCHIVE_VALUE(archive, domain->max_speed_rpm);
    ARCHIVE_VALUE(archive, domain->min_torque_nm);
    ARCHIVE_VALUE(archive, domain->max_torque_nm);
    ARCHIVE_VALUE(archive, domain->fixed_speed_rpm);
}

static void archive_domain_annotations(Domain *domain, Archive *archive)
{
    for (Input *input = domain->input; input < domain->input + domain->inputs; input++) {
        archive_text(archive, input->unit, UNIT_SIZE);
        archive_flag(archive, &input->is_response);
    }
    archive_flag(archive, &domain->motoring_is_estimate);
    archive_count(archive, &domain->columns, 0, MAX_COLUMNS);
    if (archive->loading)
        domain->column = arena_zeroed(archive->arena, domain->columns, sizeof *domain->column);
    for (size_t i = 0; domain->column && i < domain->columns; i++)
        archive_text(archive, domain->column[i], NAME_SIZE);
}

static void archive_name(Response *response, Archive *archive)
{
    archive_text(archive, response->name, NAME_SIZE);
    archive_flag(archive, &response->is_bsfc);
}

/* What format 1 lacks of a response. */
static void archive_annotations(Predictor *predictor, Archive *archive)
{
    TrainingPoints *training = &predictor->training;
    archive_text(archive, predictor->response.unit, UNIT_SIZE);
    bool logarithm = predictor->response.transform == TRANSFORM_LOG;
    size_t amount = predictor->response.amount;
    archive_flag(archive, &logarithm);
    archive_count(archive, &amount, FUEL_NONE, predictor->response.is_bsfc ? FUEL_NONE : FUEL_AS_EFFICIENCY);
    if (archive->loading) {
        predictor->response.transform = logarithm ? TRANSFORM_LOG : TRANSFORM_NONE;
        predictor->response.amount = (FuelAmount)amount;
    }
    ARCHIVE_VALUE(archive, predictor->edge); /* doubles, without padding */
    archive_require(archive, predictor->edge.reach >= 0 && isfinite(predictor->edge.reach));
    ARCHIVE_VALUE(archive, predictor->log_offset);
    discrepancy_archive(&predictor->discrepancy, predictor->domain->inputs, archive);
    metrics_archive(&predictor->response.validation, archive);
    archive_count(archive, &training->at.rows, 0, MAX_TRAINING_POINTS);
    for (size_t input = 0; input < predictor->domain->inputs; input++)
        ARCHIVE_ARRAY(archive, training->at.x[input], training->at.rows);
    ARCHIVE_ARRAY(archive, training->value, training->at.rows);
    ARCHIVE_ARRAY(archive, training->row, training->at.rows);
}

static Model *load_generation(Archive archive, size_t generation, Fault *fault);

/* The former model is a whole stored model, with its own method and versions. */
static void archive_former(Predictor *predictor, size_t generation, Archive *archive)
{
    Former *former = &predictor->former;
    const Domain *domain = predictor->domain;
    size_t size = 0, form = former->load_form;
    void *saved = former->model ? model_save(former->model, &size, &(Fault){0}) : NULL;
    archive_require(archive, saved || !former->model);
    archive_count(archive, &size, 0, archive->loading ? archive->size : SIZE_MAX);
    if (size == 0)
        return;
    if (!archive->loading) {
        archive_bytes(archive, saved, size);
        free(saved);
    } else if (archive_require(archive, size <= archive->size && generation < MAX_GENERATIONS &&
                                            predictor->method->needs_prior)) {
        former->model = former->owned =
            load_generation(archive_part(archive, size), generation + 1, &(Fault){0});
        former->source = former->model ? former->model->predictor[0] : NULL;
    }
    if (!archive_require(archive, former->model && former->model->domain.inputs <= domain->inputs) ||
        !former->model)
        return;
    for (size_t input = 0; input < former->model->domain.inputs; input++) {
        archive_count(archive, &former->input[input], 0, domain->inputs - 1);
        for (size_t earlier = 0; earlier < input; earlier++)
            archive_require(archive, former->input[earlier] != former->input[input]);
        archive_require(archive, input_matches(&former->model->domain.input[input],
                                               &domain->input[former->input[input]]));
    }
    archive_count(archive, &form, INPUT_OTHER, INPUT_BMEP);
    if (archive->loading)
        former->load_form = (InputKind)form;
    ARCHIVE_VALUE(archive, former->load_factor);
    ARCHIVE_VALUE(archive, former->value_factor);
    archive_require(archive, isfinite(former->load_factor + former->value_factor) &&
                                 former->load_factor > 0 && former->source->training.at.rows > 0 &&
                                 (domain->load_input == NO_INPUT ||
                                  !isnan(domain->max_load[form] + former->model->domain.max_load[form])));
}

static void archive_predictor(Predictor *predictor, size_t generation, Archive *archive)
{
    size_t inputs = predictor->domain->inputs;
    archive->arena = &predictor->arena;
    if (archive->format_version > 1) {
        archive_name(&predictor->response, archive);
        archive_annotations(predictor, archive);
        archive_former(predictor, generation, archive);
    } else
        predictor->edge = EDGE_PRIORS_V1;
    archive_flag(archive, &predictor->is_fuel);
    archive_count(archive, &predictor->axis_count, 1, inputs);
    for (MethodAxis *axis = predictor->axes; axis < predictor->axes + predictor->axis_count; axis++) {
        archive_count(archive, &axis->input, 0, inputs - 1);
        ARCHIVE_VALUE(archive, axis->min);
        ARCHIVE_VALUE(archive, axis->span);
        archive_require(archive, isfinite(axis->min + axis->span) && axis->span > 0);
    }
    archive_require(archive, !predictor->is_fuel ||
                                 (follows_fuel(predictor) &&
                                  predictor_fuel_axis(predictor, predictor->domain->load_input) != NO_INPUT));
    ARCHIVE_VALUE(archive, predictor->typical);
    ARCHIVE_VALUE(archive, predictor->floor);
    ARCHIVE_VALUE(archive, predictor->lightest);
    ARCHIVE_VALUE(archive, predictor->lightest_own);
    no_load_archive(&predictor->no_load, archive);
    region_archive(&predictor->region, inputs, archive);
    if (archive->loading)
        predictor->state = arena_zeroed(archive->arena, 1, predictor->method->state_size);
    if (!archive_require(archive, predictor->state != NULL))
        return;
    if (predictor->method->needs_prior && archive->method_version == 1)
        features_load_v1(predictor->state, predictor->axis_count, archive);
    predictor->method->archive(predictor->state, predictor->axis_count, archive);
}

/* Loading starts with one empty predictor. */
static void archive_model(Model *model, size_t generation, Archive *archive)
{
    size_t responses = model->responses;
    archive_domain(&model->domain, archive);
    if (archive->format_version == 1)
        archive_name(&model->predictor[0]->response, archive);
    engine_archive(&model->domain.engine, archive);
    if (archive->format_version > 1) {
        ARCHIVE_VALUE(archive, model->domain.engine.rated_power_kw);
        archive_domain_annotations(&model->domain, archive);
        archive_count(archive, &model->row_bytes, 0, SIZE_MAX);
        ARCHIVE_ARRAY(archive, model->chosen, model->row_bytes);
        archive_count(archive, &responses, 1, MAX_RESPONSES);
    }
    for (size_t i = 0; i < responses && archive_require(archive, !model->arena.failed); i++)
        if (i < model->responses || archive_require(archive, model_add_predictor(model, model_method(model))))
            archive_predictor(model->predictor[i], generation, archive);
}

static bool save(const Model *model, Archive *archive, Fault *fault)
{
    char method[NAME_SIZE];
    snprintf(method, sizeof method, "%s", model_method(model)->name);
    archive->format_version = FORMAT_VERSION;
    archive->method_version = model_method(model)->version;
    archive_header(method, archive);
    archive_model((Model *)model, 1, archive);
    return !archive->failed || fault_no_memory(fault);
}

void *model_save(const Model *model, size_t *size, Fault *fault)
{
    Archive archive = archive_for_saving();
    if (!save(model, &archive, fault)) {
        free(archive.output);
        return NULL;
    }
    *size = archive.size;
    return archive.output;
}

bool model_write(const Model *model, Stream *stream, Fault *fault)
{
    return save(model, &(Archive){.stream = stream}, fault);
}

static bool load(Model *model, Archive archive, size_t generation, Fault *fault)
{
    archive.arena = &model->arena;
    char name[NAME_SIZE];
    if (archive_header(name, &archive) &&
        archive_require(&archive, archive.format_version > 0 && archive.method_version > 0)) {
        const Method *method = method_find(name);
        if (archive.format_version > FORMAT_VERSION || !method || archive.method_version > method->version)
            return fault_set(
                fault, FAULT_CONFLICT,
                "The model was made by a later release of bsfcd. Upgrade this service, or train it again.");
        if (!model_add_predictor(model, method))
            return fault_no_memory(fault);
        archive_model(model, generation, &archive);
    }
    if (archive.arena->failed)
        return fault_no_memory(fault);
    return archive_require(&archive, archive.size == 0) ||
           fault_set(fault, FAULT_INTERNAL, "The stored model is damaged. Train it again.");
}

static Model *load_generation(Archive archive, size_t generation, Fault *fault)
{
    Model *model = calloc(1, sizeof *model);
    if (model ? load(model, archive, generation, fault) : fault_no_memory(fault))
        return model;
    model_free(model);
    return NULL;
}

Model *model_load(const void *bytes, size_t size, Fault *fault)
{
    return load_generation(archive_for_loading(bytes, size, NULL), 1, fault);
}

Model *model_read(Stream *stream, Fault *fault)
{
    return load_generation((Archive){.loading = true, .stream = stream, .size = stream->size}, 1, fault);
}
