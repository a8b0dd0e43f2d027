/* A stored model: whatever loads is safe to predict with. */
#include "engine/model/model.h"
#include "tests/fuzz/fuzz.h"

enum { ROWS = 4 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const double speeds[ROWS] = {0, 1500, 3000, 1e5}, others[ROWS] = {0, 80, -30, 1e4};
    Fault fault = {0};
    Model *model = model_load(data, size, &fault);
    require(!model == (fault.kind != FAULT_NONE));
    if (!model)
        return 0;
    Query query = {.rows = ROWS};
    for (size_t input = 0; input < model_domain(model)->inputs; input++)
        query.x[input] = input == 0 ? speeds : others;
    double out[7][ROWS];
    Predictions predictions = {.value = out[0],
                               .low = out[1],
                               .high = out[2],
                               .fuel_g_h = out[3],
                               .inside = out[4],
                               .reachable = out[5],
                               .beyond = out[6]};
    model_predict(model, &query, &predictions, &(Context){0}, &fault);
    model_free(model);
    return 0;
}
