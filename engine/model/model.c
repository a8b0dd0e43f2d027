/* A model's life outside fitting and predicting: its facts, its stored form and its end. */
#include "engine/model/internal.h"

#include <stdio.h>
#include <stdlib.h>

enum { MAGIC = 0x4d465342 /* "BSFM" */, FORMAT_VERSION = 1 };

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
    archive_text(archive, domain->target_name, NAME_SIZE);
    archive_flag(archive, &domain->target_is_bsfc);
    engine_archive(&domain->engine, archive);
}

static void archive_model(Model *model, Archive *archive)
{
    archive_domain(&model->domain, archive);
    archive_flag(archive, &model->is_fuel);
    archive_count(archive, &model->axis_count, 1, model->domain.inputs);
    for (MethodAxis *axis = model->axes; axis < model->axes + model->axis_count; axis++) {
        archive_count(archive, &axis->input, 0, model->domain.inputs - 1);
        ARCHIVE_VALUE(archive, axis->min);
        ARCHIVE_VALUE(archive, axis->span);
        archive_require(archive, isfinite(axis->min + axis->span) && axis->span > 0);
    }
    archive_require(archive, !model->is_fuel || (domain_follows_fuel(&model->domain) &&
                                                 model_empty_points(model, 0).load_input != NO_INPUT));
    ARCHIVE_VALUE(archive, model->typical);
    ARCHIVE_VALUE(archive, model->floor);
    ARCHIVE_VALUE(archive, model->lightest);
    ARCHIVE_VALUE(archive, model->lightest_own);
    unloaded_archive(&model->unloaded, archive);
    region_archive(&model->region, model->domain.inputs, archive);
    if (!archive->failed)
        model->domain.method->archive(model->state, model->axis_count, archive);
}

void *model_save(const Model *model, size_t *size, Fault *fault)
{
    Archive archive = archive_for_saving();
    Header header = {MAGIC, FORMAT_VERSION, model->domain.method->version, ""};
    snprintf(header.method, sizeof header.method, "%s", model->domain.method->name);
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
        const Method *method = model->domain.method = method_find(header.method);
        if (header.format_version != FORMAT_VERSION || !method || header.method_version != method->version)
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
