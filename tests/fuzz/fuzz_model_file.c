/* A model file, less its checksum: whatever is taken is safe to ask. */
#include "formats/model_file.h"
#include "schema/operations/map.h"
#include "schema/operations/predict.h"
#include "schema/residuals.h"
#include "tests/fuzz/fuzz.h"

enum { BREAKPOINTS = 4 };

static void ask(const Model *model)
{
    Fault fault = {0};
    Query points = model_training_points(model, 0)->at;
    points.rows = MIN(points.rows, BREAKPOINTS);
    g_autoptr(Table) predictions = predict_table(model, &points, &(Context){0}, &fault);
    for (Span span = 0; span <= SPAN_RUNNING; span++) {
        SCRATCH(arena);
        fault = (Fault){0};
        Fields fields = fields_of_query(NULL, &fault);
        MapRequest request = {.model = model, .fill = true, .intervals = true};
        g_auto(MapAnswer) answer = {0};
        if (map_request_read(&request, &fields, span, BREAKPOINTS, &arena))
            map_answer(&request, &answer, &(Context){0}, &fault);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, data, (gssize)size);
    g_autofree uint8_t *bytes = g_malloc(size + MODEL_FILE_CHECKSUM_SIZE);
    memcpy(bytes, data, size);
    g_checksum_get_digest(checksum, bytes + size, &(gsize){MODEL_FILE_CHECKSUM_SIZE});

    Fault fault = {0};
    g_auto(ModelFile) file = {0};
    bool taken = model_file_read(&file, bytes, size + MODEL_FILE_CHECKSUM_SIZE, &fault);
    require(fault.kind == (taken ? FAULT_NONE : FAULT_UNUSABLE));
    if (!taken)
        return 0;
    ask(file.model);
    g_autoptr(Table) residuals = table_load(file.residuals, &fault);
    residuals_select(residuals, 0, model_response_count(file.model), BREAKPOINTS);
    return 0;
}
