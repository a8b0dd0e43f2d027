#include "server/api/export.h"

#include "server/web/report.h"

bool export_reply(Request *request, const MapFormat *format, const char *noun, const Cached *model, Map *map)
{
    map->model = model->model;
    map->model_id = request->id;
    map->document = model->document;
    g_autoptr(Cached) source = NULL;
    if (format->needs_dataset) {
        source = lookup_dataset(request, model);
        if (!source)
            return false;
        map->dataset_id = json_string_value(json_object_get(source->document, "id"));
        map->dataset_name = cached_name(source);
        map->measurements = source->dataset->table;
    }
    g_autoptr(GString) body = g_string_new(NULL);
    if (!format->write(body, map, &request->fault))
        return false;
    if (format->is_report)
        return report_map(request, model, source, body);
    g_autofree char *stem = g_strdup_printf("%s-%s", noun, request->id);
    return reply_download(request, format->media_type, stem, format->extension, g_steal_pointer(&body));
}
