/* The file is a signature, a version, the sizes of three sections, those sections (the document as JSON, the
 * model and its residuals, each with a version of its own) and the SHA-256 of all that. */
#include "formats/model_file.h"

#include "base/memory.h"
#include "schema/dataset.h"
#include "schema/model.h"
#include "schema/residuals.h"

#include <math.h>

/* As in PNG, the first byte is no text, and the line endings show a transfer that changed them. */
static const char SIGNATURE[] = "\211bsfcd\r\n\032\n";

enum {
    VERSION = 1,
    NAME_BYTES = 6,               /* of the signature: what tells the file, even if the rest was changed */
    MAX_DOCUMENT_BYTES = 4 << 20, /* several times the longest list of excluded rows */
};

enum { SECTION_DOCUMENT, SECTION_MODEL, SECTION_RESIDUALS, SECTIONS };

typedef struct {
    char signature[sizeof SIGNATURE - 1];
    uint32_t version;
    uint64_t size[SECTIONS];
} FileHeader;

static void archive_header(FileHeader *header, Archive *archive)
{
    ARCHIVE_VALUE(archive, header->signature);
    ARCHIVE_VALUE(archive, header->version);
    ARCHIVE_VALUE(archive, header->size);
}

static void find_checksum(const void *bytes, size_t size, guint8 digest[MODEL_FILE_CHECKSUM_SIZE])
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, bytes, (gssize)size);
    g_checksum_get_digest(checksum, digest, &(gsize){MODEL_FILE_CHECKSUM_SIZE});
}

GString *model_file_write(const json_t *document, const Model *model, GBytes *residuals, Fault *fault)
{
    g_autoptr(json_t) own = model_document_detached(document);
    g_autofree char *json = json_dumps(own, JSON_COMPACT);
    size_t size = 0;
    g_autofree void *stored = model_save(model, &size, fault);
    if (!stored)
        return NULL;
    FileHeader header = {.version = VERSION, .size = {strlen(json), size, g_bytes_get_size(residuals)}};
    memcpy(header.signature, SIGNATURE, sizeof header.signature);
    Archive archive = archive_for_saving();
    archive_header(&header, &archive);
    g_autofree void *head = archive.output;
    size_t total = archive.size + header.size[SECTION_DOCUMENT] + size + header.size[SECTION_RESIDUALS] +
                   MODEL_FILE_CHECKSUM_SIZE;
    if (!(archive.failed ? fault_no_memory(fault) : memory_expect(total, fault)))
        return NULL;
    GString *file = g_string_append_len(g_string_sized_new(total), head, (gssize)archive.size);
    const void *section[SECTIONS] = {json, stored, g_bytes_get_data(residuals, NULL)};
    for (size_t i = 0; i < SECTIONS; i++)
        g_string_append_len(file, section[i], (gssize)header.size[i]);
    guint8 digest[MODEL_FILE_CHECKSUM_SIZE];
    find_checksum(file->str, file->len, digest);
    return g_string_append_len(file, (const char *)digest, sizeof digest);
}

bool is_model_file(const void *bytes, size_t size)
{
    return size >= NAME_BYTES && memcmp(bytes, SIGNATURE, NAME_BYTES) == 0;
}

static bool refuse_damaged(Fault *fault, const char *how)
{
    *fault = (Fault){0};
    return fault_set(
        fault, FAULT_UNUSABLE,
        "The model file is damaged: %s. Download it again, and send it unchanged, as binary data.", how);
}

static bool refuse_newer(Fault *fault)
{
    *fault = (Fault){0};
    return fault_set(fault, FAULT_UNUSABLE,
                     "The model file is from a newer release of bsfcd than this one, " BSFCD_VERSION
                     ". Upgrade the service.");
}

static bool split_sections(const void *bytes, size_t size, GBytes *section[SECTIONS], Fault *fault)
{
    FileHeader header;
    Archive archive = archive_for_loading(bytes, size, NULL);
    archive_header(&header, &archive);
    if (!archive.failed && memcmp(header.signature, SIGNATURE, sizeof header.signature) != 0)
        return refuse_damaged(fault, "it was changed on its way, as if it were text");
    if (header.version > VERSION)
        return refuse_newer(fault);
    const uint8_t *next = archive.input;
    size_t left = archive.size;
    for (size_t i = 0; i < SECTIONS && archive_require(&archive, header.size[i] <= left); i++) {
        section[i] = g_bytes_new_static(next, header.size[i]);
        next += header.size[i];
        left -= header.size[i];
    }
    if (archive.failed || left != MODEL_FILE_CHECKSUM_SIZE)
        return refuse_damaged(fault, "it is not as long as it says");
    guint8 digest[MODEL_FILE_CHECKSUM_SIZE];
    find_checksum(bytes, size - sizeof digest, digest);
    return memcmp(digest, next, sizeof digest) == 0 || refuse_damaged(fault, "its checksum is wrong");
}

/* The rest of the service relies on what follows of every model that it trained itself. */

static bool is_text(const char *text)
{
    return g_utf8_validate(text, -1, NULL);
}

static bool is_name(const char *name)
{
    bool valid = *name && is_text(name);
    for (const char *at = name; valid && *at; at++)
        valid = g_ascii_isalnum(*at) || *at == '_' || *at & 0x80;
    return valid;
}

/* Or unknown, unless it is `required`. */
static bool is_range(double min, double max, bool required)
{
    return (min <= max && isfinite(max - min)) || (!required && isnan(min) && isnan(max));
}

static bool is_curve(const Curve *curve)
{
    bool valid = true;
    for (size_t i = 0; valid && i < curve->count; i++)
        valid = isfinite(curve->speed_rpm[i] + curve->torque_nm[i]) &&
                (i == 0 || curve->speed_rpm[i] > curve->speed_rpm[i - 1]);
    return valid;
}

static bool is_domain(const Domain *domain)
{
    Domain same;
    bool valid = domain_init(&same, domain->input, domain->inputs, &domain->engine, &(Fault){0}) &&
                 is_curve(&domain->engine.full_load) && is_curve(&domain->engine.motoring) &&
                 is_range(domain->min_speed_rpm, domain->max_speed_rpm, domain->speed_input != NO_INPUT);
    for (InputKind form = INPUT_TORQUE; form <= INPUT_BMEP; form++)
        valid = valid &&
                is_range(domain->min_load[form], domain->max_load[form], form == domain_load_form(domain));
    for (size_t i = 0; i < domain->inputs; i++) {
        const Input *input = &domain->input[i];
        valid = valid && is_name(input->name) && is_text(input->unit) &&
                input->kind == input_kind_of(input->name) && is_range(domain->min[i], domain->max[i], true);
        for (size_t earlier = 0; earlier < i; earlier++)
            valid = valid && !g_str_equal(input->name, domain->input[earlier].name);
    }
    for (size_t i = 0; i < domain->columns; i++)
        valid = valid && is_text(domain->column[i]);
    return valid;
}

static bool is_response(const Model *model, size_t index)
{
    const Response *response = model_response(model, index);
    const Query *points = &model_training_points(model, index)->at;
    bool valid = is_name(response->name) && is_text(response->unit) && points->rows > 0 &&
                 response->is_bsfc == g_str_equal(response->name, "bsfc_g_kwh") &&
                 (index == 0 || !response->is_bsfc);
    for (size_t input = 0; input < model_domain(model)->inputs; input++)
        for (size_t row = 0; row < points->rows; row++)
            valid = valid && isfinite(points->x[input][row]);
    return valid;
}

static bool read_model(ModelFile *file, Fault *fault)
{
    file->model = model_load(g_bytes_get_data(file->stored, NULL), g_bytes_get_size(file->stored), fault);
    if (fault->kind == FAULT_CONFLICT)
        return refuse_newer(fault);
    if (!file->model && fault->kind != FAULT_INTERNAL)
        return false;
    bool valid = file->model && model_is_annotated(file->model) && is_domain(model_domain(file->model));
    for (size_t i = 0; valid && i < model_response_count(file->model); i++)
        valid = is_response(file->model, i);
    return valid || refuse_damaged(fault, "it holds no model");
}

static bool read_residuals(const ModelFile *file, Fault *fault)
{
    g_autoptr(Table) table = table_load(file->residuals, fault);
    if (!table && fault->kind != FAULT_INTERNAL && fault->kind != FAULT_CONFLICT)
        return false;
    bool valid = table && residuals_are_valid(table, model_response_count(file->model));
    for (size_t i = 0; valid && i < table->columns->len; i++)
        valid = is_name(table_column(table, i)->name);
    return valid || refuse_damaged(fault, "its residuals are not the model's");
}

static bool read_document(ModelFile *file, GBytes *json, Fault *fault)
{
    size_t size = g_bytes_get_size(json);
    g_autoptr(json_t) document =
        size <= MAX_DOCUMENT_BYTES ? json_loadb(g_bytes_get_data(json, NULL), size, 0, NULL) : NULL;
    if (!model_document_fits(document, file->model))
        return refuse_damaged(fault, "its description is not the model's");
    file->document = model_document_detached(document);
    return true;
}

bool model_file_read(ModelFile *file, const void *bytes, size_t size, Fault *fault)
{
    GBytes *section[SECTIONS] = {0};
    bool whole = split_sections(bytes, size, section, fault);
    g_autoptr(GBytes) json = section[SECTION_DOCUMENT];
    file->stored = section[SECTION_MODEL];
    file->residuals = section[SECTION_RESIDUALS];
    return whole && read_model(file, fault) && read_residuals(file, fault) &&
           read_document(file, json, fault);
}

void model_file_clear(ModelFile *file)
{
    json_decref(file->document);
    g_clear_pointer(&file->stored, g_bytes_unref);
    g_clear_pointer(&file->residuals, g_bytes_unref);
    model_free(file->model);
}
