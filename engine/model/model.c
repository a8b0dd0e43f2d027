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

const ModelFacts *model_facts(const Model *model)
{
    return &model->facts;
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

static void archive_inputs(ModelFacts *facts, Archive *archive)
{
    int speed_input = NO_INPUT, load_input = NO_INPUT;
    archive_count(archive, &facts->inputs, 1, MAX_INPUTS);
    for (size_t input = 0; input < facts->inputs; input++) {
        size_t role = facts->input[input].role;
        archive_text(archive, facts->input[input].name, NAME_SIZE);
        archive_count(archive, &role, ROLE_OTHER, ROLE_BMEP);
        ARCHIVE_VALUE(archive, facts->least[input]);
        ARCHIVE_VALUE(archive, facts->most[input]);
        speed_input = role == ROLE_SPEED ? (int)input : speed_input;
        load_input = role_is_load((Role)role) ? (int)input : load_input;
        if (archive->loading)
            facts->input[input].role = (Role)role;
    }
    if (archive->loading) {
        facts->speed_input = speed_input;
        facts->load_input = load_input;
    }
}

static void archive_facts(ModelFacts *facts, Archive *archive)
{
    archive_inputs(facts, archive);
    ARCHIVE_VALUE(archive, facts->least_load);
    ARCHIVE_VALUE(archive, facts->most_load);
    ARCHIVE_VALUE(archive, facts->least_speed_rpm);
    ARCHIVE_VALUE(archive, facts->most_speed_rpm);
    ARCHIVE_VALUE(archive, facts->least_torque_nm);
    ARCHIVE_VALUE(archive, facts->most_torque_nm);
    ARCHIVE_VALUE(archive, facts->fixed_speed_rpm);
    archive_text(archive, facts->target_name, NAME_SIZE);
    archive_flag(archive, &facts->target_is_bsfc);
    engine_archive(&facts->engine, archive);
}

static void archive_model(Model *model, Archive *archive)
{
    archive_facts(&model->facts, archive);
    archive_flag(archive, &model->is_fuel);
    archive_count(archive, &model->axis_count, 1, model->facts.inputs);
    for (MethodAxis *axis = model->axes; axis < model->axes + model->axis_count; axis++) {
        archive_count(archive, &axis->input, 0, model->facts.inputs - 1);
        ARCHIVE_VALUE(archive, axis->least);
        ARCHIVE_VALUE(archive, axis->span);
        archive_require(archive, isfinite(axis->least + axis->span) && axis->span > 0);
    }
    archive_require(archive, !model->is_fuel || (facts_follow_fuel(&model->facts) &&
                                                 model_empty_points(model, 0).load_input != NO_INPUT));
    ARCHIVE_VALUE(archive, model->typical);
    ARCHIVE_VALUE(archive, model->floor);
    ARCHIVE_VALUE(archive, model->lightest);
    ARCHIVE_VALUE(archive, model->lightest_own);
    unloaded_archive(&model->unloaded, archive);
    region_archive(&model->region, model->facts.inputs, archive);
    if (!archive->failed)
        model->facts.method->archive(model->state, model->axis_count, archive);
}

void *model_save(const Model *model, size_t *size, Fault *fault)
{
    Archive archive = archive_for_saving();
    Header header = {MAGIC, FORMAT_VERSION, model->facts.method->version, ""};
    snprintf(header.method, sizeof header.method, "%s", model->facts.method->name);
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
        const Method *method = model->facts.method = method_find(header.method);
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
