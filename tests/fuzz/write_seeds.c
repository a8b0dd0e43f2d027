/* write_seeds CORPUS FILE…: the seeds that are in our own formats, and so cannot be kept as files. */
#include "formats/model_file.h"
#include "schema/model.h"
#include "schema/residuals.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/synthetic.h"

#include <zip.h>

static void write_seed(const char *corpus, const char *fuzzer, const char *name, const void *bytes,
                       size_t size)
{
    g_autofree char *base = g_path_get_basename(name), *path = g_build_filename(corpus, fuzzer, base, NULL);
    require(g_file_set_contents(path, bytes, (gssize)size, NULL));
}

static void write_models(const char *corpus)
{
    Bench *bench = bench_new(16, 2, 1);
    for (size_t i = 0; i < method_count(); i++) {
        Fault fault = {0};
        size_t size = 0;
        Model *model = fit_quickly(bench, method_at(i), &(Context){0});
        void *bytes = model_save(model, &size, &fault);
        write_seed(corpus, "model", method_at(i)->name, bytes, size);
        free(bytes);
        model_free(model);
    }
    bench_free(bench);
}

/* Less its checksum, which the fuzzer adds. */
static void write_model_file(const char *corpus, const Dataset *dataset, const char *method)
{
    Fault fault = {0};
    g_autoptr(json_t) body = json_pack("{ss ss ss}", "dataset", "", "method", method, "targets", "all");
    TrainingRequest request = {.dataset = dataset};
    require(training_request_begin(&request, body, &fault) && training_request_finish(&request));
    for (size_t i = 0; i < request.responses; i++)
        request.each[i].recipe = quick_recipe(method_find(method));
    Assessment assessment[MAX_RESPONSES] = {0};
    Model *model = training_run_all(request.each, request.responses, &(Context){0}, assessment, &fault);
    require(model);
    g_autoptr(json_t) document = model_document_new(&request);
    json_object_update_new(document, model_document_results(&request, model, assessment));
    g_autoptr(Table) table = residuals_new(request.each, assessment, request.responses);
    g_autoptr(GBytes) residuals = table_save(table);
    g_autoptr(GString) file = model_file_write(document, model, residuals, &fault);
    write_seed(corpus, "model_file", method, file->str, file->len - MODEL_FILE_CHECKSUM_SIZE);
    for (size_t i = 0; i < request.responses; i++)
        assessment_clear(&assessment[i]);
    model_free(model);
    training_request_clear(&request);
}

static void write_model_files(const char *corpus)
{
    g_autoptr(GString) text = g_string_new("speed_rpm,torque_nm,bsfc_g_kwh,nox_g_kwh\n");
    for (int speed = 1000; speed <= 4000; speed += 1000)
        for (int torque = 30; torque <= 150; torque += 40)
            g_string_append_printf(text, "%d,%d,%d,%g\n", speed, torque, 210 + 3000 / torque + speed / 200,
                                   exp(torque / 60.0));
    g_autoptr(GBytes) stored = upload(text->str, text->len, 0);
    g_autoptr(Dataset) dataset = dataset_load(stored, &(Fault){0});
    for (size_t i = 0; i < method_count(); i++)
        write_model_file(corpus, dataset, method_at(i)->name);
}

static void write_workbook(const char *corpus, const char *path)
{
    static const char *const parts[] = {WORKBOOK_PARTS};
    zip_t *zip = zip_open(path, ZIP_RDONLY, NULL);
    g_autoptr(GString) seed = g_string_new(NULL);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        zip_file_t *file = zip_fopen(zip, parts[i], 0);
        char block[4096];
        for (zip_int64_t size; file && (size = zip_fread(file, block, sizeof block)) > 0;)
            g_string_append_len(seed, block, size);
        g_string_append_c(seed, PART_SEPARATOR);
        g_clear_pointer(&file, zip_fclose);
    }
    zip_discard(zip);
    write_seed(corpus, "workbook", path, seed->str, seed->len);
}

int main(int count, char **arguments)
{
    const char *corpus = arguments[1];
    write_models(corpus);
    write_model_files(corpus);
    for (int i = 2; i < count; i++) {
        g_autofree char *bytes = NULL;
        size_t size = 0;
        require(g_file_get_contents(arguments[i], &bytes, &size, NULL));
        write_seed(corpus, "file", arguments[i], bytes, size);
        g_autoptr(GBytes) stored = upload(bytes, size, 0);
        if (stored)
            write_seed(corpus, "dataset", arguments[i], g_bytes_get_data(stored, NULL),
                       g_bytes_get_size(stored));
        if (mat_is_file(bytes, size))
            write_seed(corpus, "mat", arguments[i], bytes + MAT_HEADER_BYTES, size - MAT_HEADER_BYTES);
        if (g_str_has_suffix(arguments[i], ".xlsx"))
            write_workbook(corpus, arguments[i]);
    }
    return 0;
}
