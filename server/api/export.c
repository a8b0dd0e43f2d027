#include "server/api/export.h"

#include "server/api/service.h"
#include "server/web/report.h"

/* What a cell takes in the longest of the formats. */
enum { NUMBER_BYTES = 24 };

bool export_reply(Request *request, const MapFormat *format, const char *subject, const Cached *model,
                  Map *map)
{
    map->model = model->model;
    map->model_id = request->id;
    map->name = cached_name(model);
    map->document = model->document;
    g_autoptr(Cached) source = NULL;
    /* A model that was made from its file has no data set. */
    if (format->needs_dataset && json_is_string(json_object_get(model->document, "dataset"))) {
        source = lookup_dataset(request, model);
        if (!source)
            return false;
        map->dataset_id = document_text(source->document, "id");
        map->dataset_name = cached_name(source);
        map->measurements = source->dataset->table;
    }
    g_autoptr(GString) body = g_string_new(NULL);
    if (!memory_expect(grid_cells(map->grid) * map->layers->columns->len * NUMBER_BYTES, &request->fault) ||
        !format->write(body, map, &request->fault))
        return false;
    g_autofree char *stem = map_file_stem(map, format, subject);
    if (format->is_report)
        return report_map(request, request->service->database, stem, model, source, map, body);
    return reply_download(request, format->media_type, stem, format->extension, g_steal_pointer(&body));
}
