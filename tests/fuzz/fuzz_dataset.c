/* A stored data set: whatever loads is safe to use, and saves again. */
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Fault fault = {0};
    g_autoptr(GBytes) bytes = g_bytes_new_static(data, size);
    g_autoptr(Dataset) dataset = dataset_load(bytes, &fault);
    require(!dataset == (fault.kind != FAULT_NONE));
    if (!dataset)
        return 0;
    g_strfreev(dataset_all_inputs(dataset));
    table_free(dataset_points(dataset, 0, dataset->table->rows, dataset->table->rows));
    curve_torque_nm(&dataset->engine.full_load, 2000);
    g_autoptr(GBytes) again = dataset_save(dataset);
    require(again);
    return 0;
}
