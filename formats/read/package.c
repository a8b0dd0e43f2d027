#include "formats/read/package.h"

#include <expat.h>
#include <zip.h>

/* A workbook needs a small part of the parser's memory; endless names, tags or nesting would need more. */
enum { STEP_BYTES = 128 << 10, PARSER_BYTES = 16 << 20 };

struct Package {
    zip_t *zip;
    size_t inflated;
    Fault *fault;
};

static bool refuse_damaged(Fault *fault, const char *what)
{
    return fault_set(fault, FAULT_UNREADABLE,
                     "The file is not a valid XLSX workbook (%.200s). Save it again, as XLSX or CSV.", what);
}

Package *package_open(const char *bytes, size_t size, Fault *fault)
{
    zip_source_t *source = zip_source_buffer_create(bytes, size, 0, NULL);
    zip_t *zip = source ? zip_open_from_source(source, ZIP_RDONLY, NULL) : NULL;
    if (!zip) {
        zip_source_free(source);
        refuse_damaged(fault, "its ZIP archive is cut short or damaged");
        return NULL;
    }
    return g_memdup2(&(Package){.zip = zip, .fault = fault}, sizeof(Package));
}

void package_close(Package *package)
{
    zip_discard(package->zip);
    g_free(package);
}

static const char *without_prefix(const char *name)
{
    for (const char *at = name; *at; at++)
        if (*at == ':')
            return at + 1;
    return name;
}

const char *xml_attribute(const char **attributes, const char *name)
{
    for (; *attributes; attributes += 2)
        if (g_str_equal(without_prefix(*attributes), name))
            return attributes[1];
    return "";
}

/* expat gives its allocator no argument of the caller's. */
static _Thread_local size_t parser_bytes;

static void *budgeted_realloc(void *block, size_t size)
{
    parser_bytes += size;
    return parser_bytes > PARSER_BYTES ? NULL : realloc(block, size);
}

static void *budgeted_malloc(size_t size)
{
    return budgeted_realloc(NULL, size);
}

typedef struct {
    XML_Parser parser;
    XmlVisitor visitor;
    GString *text;
    Fault *fault;
} XmlVisit;

static void on_start(void *data, const char *name, const char **attributes)
{
    XmlVisit *visit = data;
    g_string_truncate(visit->text, 0);
    visit->visitor.start(visit->visitor.data, without_prefix(name), attributes);
}

static void on_end(void *data, const char *name)
{
    XmlVisit *visit = data;
    if (visit->visitor.end)
        visit->visitor.end(visit->visitor.data, without_prefix(name), visit->text);
    g_string_truncate(visit->text, 0);
}

/* Far longer than any cell may be. */
static void on_text(void *data, const char *text, int length)
{
    XmlVisit *visit = data;
    if (visit->text->len < STEP_BYTES)
        g_string_append_len(visit->text, text, length);
}

static void on_doctype(void *data, const char *name, const char *system_id, const char *public_id,
                       int has_subset)
{
    (void)name, (void)system_id, (void)public_id, (void)has_subset;
    XmlVisit *visit = data;
    refuse_damaged(visit->fault, "it declares an XML document type, which is not allowed");
    XML_StopParser(visit->parser, XML_FALSE);
}

static bool check_inflated(Package *package, zip_uint64_t more)
{
    return more <= MAX_INFLATED_BYTES - package->inflated ||
           fault_set(package->fault, FAULT_TOO_LARGE,
                     "The workbook inflates to more than %d MiB, which is the limit. Save its table as CSV.",
                     MAX_INFLATED_BYTES >> 20);
}

/* What is inflated is counted as it comes, as a ZIP's directory may lie. */
static void feed(Package *package, zip_file_t *file, XML_Parser parser)
{
    for (zip_int64_t size = 1; size > 0 && package->fault->kind == FAULT_NONE;) {
        void *buffer = XML_GetBuffer(parser, STEP_BYTES);
        size = buffer ? zip_fread(file, buffer, STEP_BYTES) : 0;
        if (size < 0)
            refuse_damaged(package->fault, zip_file_strerror(file));
        if (size < 0 || !check_inflated(package, (zip_uint64_t)size))
            return;
        package->inflated += (size_t)size;
        if (!buffer || XML_ParseBuffer(parser, (int)size, size == 0) != XML_STATUS_OK)
            refuse_damaged(package->fault, XML_ErrorString(XML_GetErrorCode(parser)));
    }
}

bool package_has(const Package *package, const char *path)
{
    return zip_name_locate(package->zip, path + 1, ZIP_FL_NOCASE) >= 0;
}

bool package_visit(Package *package, const char *path, XmlVisitor visitor)
{
    zip_stat_t entry;
    if (zip_stat(package->zip, path + 1, ZIP_FL_NOCASE, &entry) != 0) {
        g_autofree char *what = g_strconcat("it has no ", path + 1, NULL);
        return refuse_damaged(package->fault, what);
    }
    if (!check_inflated(package, entry.size))
        return false;
    zip_file_t *file = zip_fopen_index(package->zip, entry.index, 0);
    if (!file)
        return refuse_damaged(package->fault, zip_strerror(package->zip));

    parser_bytes = 0;
    const XML_Memory_Handling_Suite memory = {budgeted_malloc, budgeted_realloc, free};
    g_autoptr(GString) text = g_string_new(NULL);
    XmlVisit visit = {XML_ParserCreate_MM(NULL, &memory, NULL), visitor, text, package->fault};
    if (visit.parser) {
        XML_SetUserData(visit.parser, &visit);
        XML_SetElementHandler(visit.parser, on_start, on_end);
        XML_SetCharacterDataHandler(visit.parser, on_text);
        XML_SetStartDoctypeDeclHandler(visit.parser, on_doctype);
        feed(package, file, visit.parser);
        XML_ParserFree(visit.parser);
    } else {
        fault_no_memory(package->fault);
    }
    zip_fclose(file);
    return package->fault->kind == FAULT_NONE;
}
