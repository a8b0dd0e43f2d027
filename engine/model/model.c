/* A model's life outside fitting and predicting: its facts, its stored form and its end. */
#include "engine/model/internal.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAGIC = 0x4d465342 /* "BSFM" */, FORMAT_VERSION = 2 };

void model_free(Model *model)
{
    if (model)
        arena_clear(&model->arena);
    free(model);
}

const Domain *model_domain(const Model *model)
{
    return &model->domain;
}

const Method *model_method(const Model *model)
{
    return model->method;
}

size_t model_response_count(const Model *model)
{
    (void)model;
    return 1;
}

const Response *model_response(const Model *model, size_t response)
{
    (void)response;
    return &model->response;
}

const TrainingPoints *model_training_points(const Model *model, size_t response)
{
    (void)response;
    return &model->training;
}

void model_set_validation(Model *model, size_t response, Metrics metrics)
{
    (void)response;
    model->response.validation = metrics;
}

bool model_is_annotated(const Model *model)
{
    return model->domain.columns > 0;
}

static bool keep_training_points(Model *model, const Measurements *data, const RowSet *rows, Fault *fault)
{
    SCRATCH(scratch);
    Measured measured;
    if (!measured_find(data, rows, &scratch, &measured, fault))
        return false;
    Selection *all = &measured.all;
    RowSet kept = {all->rows < MAX_TRAINING_POINTS ? all->rows : MAX_TRAINING_POINTS, all->row};
    double *number = ARENA_UNSET(&model->arena, double, kept.count);
    for (size_t i = 0; number && i < kept.count; i++) {
        all->row[i] = all->row[i * all->rows / kept.count];
        number[i] = (double)all->row[i] + 1;
    }
    model->training =
        (TrainingPoints){{.rows = kept.count}, rows_gather(data->target, &kept, &model->arena), number};
    for (size_t input = 0; input < data->inputs; input++)
        model->training.at.x[input] = rows_gather(data->x[input], &kept, &model->arena);
    return true;
}

bool model_annotate(Model *model, const Measurements *data, const RowSet *rows, char *const *columns,
                    Fault *fault)
{
    Domain *domain = &model->domain;
    while (columns[domain->columns])
        domain->columns++;
    domain->column = arena_zeroed(&model->arena, domain->columns, sizeof *domain->column);
    for (size_t i = 0; domain->column && i < domain->columns; i++)
        snprintf(domain->column[i], NAME_SIZE, "%s", columns[i]);
    memcpy(domain->input, data->input, sizeof domain->input);
    snprintf(model->response.unit, UNIT_SIZE, "%s", data->target_unit ? data->target_unit : "");
    return keep_training_points(model, data, rows, fault) && (!model->arena.failed || fault_no_memory(fault));
}

size_t model_bytes(const Model *model)
{
    return sizeof *model + model->arena.bytes;
}

const void *model_state(const Model *model)
{
    return model->state;
}

bool model_is_fuel(const Model *model)
{
    return model->is_fuel;
}

typedef struct {
    uint32_t magic, format_version, method_version;
    char method[NAME_SIZE];
} Header;

static void archive_header(Header *header, Archive *archive)
{
    ARCHIVE_VALUE(archive, header->magic);
    ARCHIVE_VALUE(archive, header->format_version);
    ARCHIVE_VALUE(archive, header->method_version);
    archive_text(archive, header->method, sizeof header->method);
    archive->format_version = header->format_version;
    archive->method_version = header->method_version;
}

static void archive_inputs(Domain *domain, Archive *archive)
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
}

static void archive_domain(Domain *domain, Archive *archive)
{
    archive_inputs(domain, archive);
    ARCHIVE_VALUE(archive, domain->min_load);
    ARCHIVE_VALUE(archive, domain->max_load);
    ARCHIVE_VALUE(archive, domain->min_speed_rpm);
    ARCHIVE_VALUE(archive, domain->max_speed_rpm);
    ARCHIVE_VALUE(archive, domain->min_torque_nm);
    ARCHIVE_VALUE(archive, domain->max_torque_nm);
    ARCHIVE_VALUE(archive, domain->fixed_speed_rpm);
}

static void archive_annotations(Model *model, Archive *archive)
{
    Domain *domain = &model->domain;
    TrainingPoints *training = &model->training;
    Metrics *metrics = &model->response.validation;
    archive_count(archive, &domain->columns, 0, archive->loading ? archive->size : SIZE_MAX);
    if (archive->loading)
        domain->column = arena_zeroed(archive->arena, domain->columns, sizeof *domain->column);
    for (size_t i = 0; domain->column && i < domain->columns; i++)
        archive_text(archive, domain->column[i], NAME_SIZE);
    archive_text(archive, model->response.unit, UNIT_SIZE);
    ARCHIVE_VALUE(archive, *metrics);
    archive_count(archive, &training->at.rows, 0, MAX_TRAINING_POINTS);
    for (size_t input = 0; input < domain->inputs; input++) {
        archive_text(archive, domain->input[input].unit, UNIT_SIZE);
        ARCHIVE_ARRAY(archive, training->at.x[input], training->at.rows);
    }
    ARCHIVE_ARRAY(archive, training->value, training->at.rows);
    ARCHIVE_ARRAY(archive, training->row, training->at.rows);
}

static void archive_model(Model *model, Archive *archive)
{
    archive_domain(&model->domain, archive);
    archive_text(archive, model->response.name, NAME_SIZE);
    archive_flag(archive, &model->response.is_bsfc);
    engine_archive(&model->domain.engine, archive);
    if (archive->format_version >= 2)
        archive_annotations(model, archive);
    archive_flag(archive, &model->is_fuel);
    archive_count(archive, &model->axis_count, 1, model->domain.inputs);
    for (MethodAxis *axis = model->axes; axis < model->axes + model->axis_count; axis++) {
        archive_count(archive, &axis->input, 0, model->domain.inputs - 1);
        ARCHIVE_VALUE(archive, axis->min);
        ARCHIVE_VALUE(archive, axis->span);
        archive_require(archive, isfinite(axis->min + axis->span) && axis->span > 0);
    }
    archive_require(archive, !model->is_fuel || (follows_fuel(model) &&
                                                 model_empty_points(model, 0).load_input != NO_INPUT));
    ARCHIVE_VALUE(archive, model->typical);
    ARCHIVE_VALUE(archive, model->floor);
    ARCHIVE_VALUE(archive, model->lightest);
    ARCHIVE_VALUE(archive, model->lightest_own);
    unloaded_archive(&model->unloaded, archive);
    region_archive(&model->region, model->domain.inputs, archive);
    if (!archive->failed)
        model->method->archive(model->state, model->axis_count, archive);
}

void *model_save(const Model *model, size_t *size, Fault *fault)
{
    Archive archive = archive_for_saving();
    Header header = {MAGIC, FORMAT_VERSION, model->method->version, ""};
    snprintf(header.method, sizeof header.method, "%s", model->method->name);
    archive_header(&header, &archive);
    archive_model((Model *)model, &archive);
    if (archive.failed) {
        free(archive.output);
        fault_no_memory(fault);
        return NULL;
    }
    *size = archive.size;
    return archive.output;
}

static bool load(Model *model, const void *bytes, size_t size, Fault *fault)
{
    Archive archive = archive_for_loading(bytes, size, &model->arena);
    Header header = {0};
    archive_header(&header, &archive);
    if (archive_require(&archive, header.magic == MAGIC)) {
        const Method *method = model->method = method_find(header.method);
        if (header.format_version > FORMAT_VERSION || !method || header.method_version > method->version)
            return fault_set(fault, FAULT_CONFLICT,
                             "The model was stored by a release that this one cannot read. Train it again.");
        model->state = arena_zeroed(&model->arena, 1, method->state_size);
        if (model->state)
            archive_model(model, &archive);
    }
    if (model->arena.failed)
        return fault_no_memory(fault);
    return archive_require(&archive, archive.size == 0) ||
           fault_set(fault, FAULT_INTERNAL, "The stored model is damaged. Train it again.");
}

Model *model_load(const void *bytes, size_t size, Fault *fault)
{
    Model *model = calloc(1, sizeof *model);
    if (model ? load(model, bytes, size, fault) : fault_no_memory(fault))
        return model;
    model_free(model);
    return NULL;
}
