/* A report is the page's own drawing modules, Plotly and the data, in one file. Its policy lets those scripts
 * run and nothing load. */
#include "server/web/report.h"

#include "formats/write/json.h"
#include "formats/write/points.h"
#include "schema/quantity.h"
#include "server/store/resources.h"
#include "server/system/embedded.h"
#include "server/web/page.h"

#define MODULES "assets/draw/"

/* More would only cover each other, and make the file too large to mail. */
enum { MAX_POINTS = 4000 };

static void append_embedded(GString *html, const char *name)
{
    const Embedded *file = embedded_find(name);
    g_string_append_len(html, file->bytes, file->end - file->bytes);
}

/* A module at a data: address has no directory, so its siblings are imported by bare name. */
static void append_import_map(GString *html)
{
    const char *separator = "{\"imports\":{";
    for (const Embedded *file = embedded_files; file->name; file++) {
        if (!g_str_has_prefix(file->name, MODULES))
            continue;
        g_autoptr(GString) source = g_string_new(file->bytes);
        g_string_replace(source, "from \"./", "from \"", 0);
        g_autofree char *encoded = g_base64_encode((const guchar *)source->str, source->len);
        g_string_append_printf(html, "%s\"%s\":\"data:text/javascript;base64,%s\"", separator,
                               file->name + strlen(MODULES), encoded);
        separator = ",";
    }
    g_string_append(html, "}}");
}

/* In JSON, a "<" can stand only within a string, where its escape means the same and ends no element. */
static void append_data(GString *html, const GString *json)
{
    g_auto(GStrv) pieces = g_strsplit(json->str, "<", -1);
    g_autofree char *escaped = g_strjoinv("\\u003c", pieces);
    g_string_append(html, escaped);
}

static bool reply_report(Request *request, const char *stem, const GString *data)
{
    /* The data cannot hold its own hash, so it cannot forge the nonce; and equal data gives an equal file. */
    g_autofree char *nonce = g_compute_checksum_for_string(G_CHECKSUM_SHA256, data->str, (gssize)data->len);
    g_autofree char *policy = g_strdup_printf(
        POLICY_COMMON "script-src 'nonce-%s'; style-src 'nonce-%s' " EMPTY_STYLE "; img-src data: blob:",
        nonce, nonce);

    GString *html = g_string_new("<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n");
    g_string_append_printf(html, "<meta http-equiv=\"Content-Security-Policy\" content=\"%s\">\n", policy);
    g_string_append(html, "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                          "<title>bsfcd report</title>\n<link rel=\"icon\" href=\"data:,\">\n");
    g_string_append_printf(html, "<style nonce=\"%s\">\n", nonce);
    append_embedded(html, "assets/style/base.css");
    g_string_append(html,
                    "</style>\n<noscript>Open this report in a browser that runs its scripts.</noscript>\n"
                    "<script type=\"application/json\" id=\"data\">");
    append_data(html, data);
    g_string_append(html, "</script>\n<!-- Plotly.js:\n");
    append_embedded(html, "plotly-licence.txt");
    g_string_append_printf(html, "-->\n<script nonce=\"%s\">\n", nonce);
    append_embedded(html, "assets/vendor/plotly-cartesian.min.js");
    g_string_append_printf(html, "</script>\n<script type=\"importmap\" nonce=\"%s\">", nonce);
    append_import_map(html);
    g_string_append_printf(
        html, "</script>\n<script type=\"module\" nonce=\"%s\">import \"report.js\";</script>\n</html>\n",
        nonce);

    reply_header(request, "Content-Security-Policy", policy);
    return reply_download(request, TYPE_HTML, stem, "html", html);
}

/* Opens a report's data with what gives its names their units. */
static GString *data_open(void)
{
    GString *data = g_string_new("{");
    g_autoptr(json_t) suffixes = suffixes_json();
    json_append(json_key(data, "suffixes"), suffixes);
    return data;
}

/* Adds the document of a resource that the report must name, unless `id` is NULL. */
static bool append_resource(GString *data, Database *database, const char *member, Kind kind, const char *id,
                            Fault *fault)
{
    if (!id)
        return true;
    g_autoptr(json_t) document = store_describe(database, kind, id, fault);
    if (document)
        json_append(json_key(data, member), document);
    return document != NULL;
}

/* A bench logs hundreds of channels that a map never shows. */
static void keep_drawn_columns(Table *points, const Model *model)
{
    const Domain *domain = model_domain(model);
    for (size_t index = points->columns->len; index-- > 0;) {
        const Column *column = table_column(points, index);
        bool drawn = !column->source || column->role == ROLE_GROUP || quantity_named(column->name).quantity;
        for (size_t i = 0; i < domain->inputs; i++)
            drawn |= g_str_equal(column->name, domain->input[i].name);
        for (size_t i = 0; i < model_response_count(model); i++)
            drawn |= g_str_equal(column->name, model_response(model, i)->name);
        if (!drawn)
            table_remove(points, column->name);
    }
}

bool report_map(Request *request, Database *database, const char *stem, const Cached *model,
                const Cached *source, const Map *map, const GString *map_json)
{
    g_autoptr(GString) data = data_open();
    json_append(json_key(data, "model"), model->document);
    json_append_text(json_key(data, "quantity"), map->shown[0]->name);
    if (source) {
        size_t rows = source->dataset->table->rows;
        g_autoptr(Table) points = dataset_points(source->dataset, 0, rows, MIN(rows, MAX_POINTS));
        keep_drawn_columns(points, model->model);
        json_append(json_key(data, "dataset"), source->document);
        points_append_json(json_key(data, "points"), points, 0, points->rows);
    }
    if (!append_resource(data, database, "baseline", KIND_MODEL, map->baseline, &request->fault))
        return false;
    g_string_append_printf(json_key(data, "map"), "%s}", map_json->str);
    return reply_report(request, stem, data);
}

bool report_benchmark(Request *request, Database *database, const json_t *benchmark,
                      const Table *first_repeat)
{
    g_autoptr(GString) data = data_open();
    json_append(json_key(data, "benchmark"), benchmark);
    const char *test_id = document_text(benchmark, "test_dataset");
    if (!append_resource(data, database, "test_dataset", KIND_DATASET, test_id, &request->fault))
        return false;
    g_string_append_c(json_key(data, "first_repeat"), '{');
    points_append_json(json_key(data, "predictions"), first_repeat, 0, first_repeat->rows);
    g_autofree char *stem = g_strdup_printf("benchmark-%s", request->id);
    return reply_report(request, stem, g_string_append(data, "}}"));
}
