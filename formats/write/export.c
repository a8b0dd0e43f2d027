#include "formats/write/export.h"

#include "engine/answers/simulator.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

/* MATLAB's limit is 63. */
enum { LONGEST_IDENTIFIER = 50 };

/* Line breaks would end a comment, and a spreadsheet would start a cell, or a formula, after a separator. */
PRINTF_LIKE(2) static void add_line(GPtrArray *lines, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *line = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar letter = g_utf8_get_char(at);
        bool plain =
            g_unichar_isprint(letter) && !g_unichar_isspace(letter) && letter != ',' && letter != ';';
        g_string_append_unichar(line, plain ? letter : ' ');
    }
    g_ptr_array_add(lines, g_string_free(line, FALSE));
}

double *export_motoring_nm(const Map *map, Fault *fault)
{
    g_autofree double *torque_nm = g_new(double, map->grid->x.count);
    (void)fault;
    for (size_t x = 0; x < map->grid->x.count; x++)
        torque_nm[x] = curve_torque_nm(&model_domain(map->model)->engine.motoring, map->grid->x.values[x]);
    return g_steal_pointer(&torque_nm);
}

GPtrArray *export_origin(const Map *map)
{
    GPtrArray *lines = g_ptr_array_new_null_terminated(0, g_free, TRUE);
    const char *name = map->dataset_name ? map->dataset_name : "";
    add_line(lines, "Made by bsfcd from model %s (method %s)", map->model_id, model_method(map->model)->name);
    add_line(lines, "Data set %s%s%s", map->dataset_id, *name ? ": " : "", name);
    if (map->baseline)
        add_line(lines, "Baseline: model %s", map->baseline);
    for (size_t fixed = 0; fixed < map->grid->fixed_count; fixed++)
        add_line(lines, "Fixed: %s at %.15g", map->grid->fixed[fixed].name, map->grid->fixed_value[fixed]);
    return lines;
}

void export_list_invalid(GPtrArray *lines, const Map *map)
{
    const Axis *x = &map->grid->x, *y = &map->grid->y;
    guint heading = lines->len;
    for (size_t row = 0; row < y->count; row++) {
        const double *valid = map->valid + row * x->count;
        for (size_t first = 0, last = 0; first < x->count; first = ++last) {
            if (valid[first] != 0)
                continue;
            while (last + 1 < x->count && valid[last + 1] == 0)
                last++;
            g_autofree char *level = grid_has_y(map->grid)
                                         ? g_strdup_printf(" at %s %g", y->input.name, y->values[row])
                                         : g_strdup("");
            add_line(lines, "  %s %g to %g%s", x->input.name, x->values[first], x->values[last], level);
        }
    }
    g_ptr_array_insert(
        lines, (gint)heading,
        g_strdup_printf("Cells that are %s:%s", map->invalid, lines->len > heading ? "" : " none"));
}

char *export_corner(const Grid *grid, const Column *layer)
{
    return g_strdup_printf("%s: %s \\ %s", layer->name, grid->y.input.name, grid->x.input.name);
}

char *export_identifier(const char *name)
{
    g_autofree char *ascii = g_strndup(name, LONGEST_IDENTIFIER);
    g_strcanon(ascii, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_", '_');
    const char *prefix = g_ascii_isalpha(ascii[0]) ? "" : "x";
    if (g_str_equal(ascii, name))
        return g_strconcat(prefix, ascii, NULL);
    return g_strdup_printf("%s%s_%08x", prefix, ascii, g_str_hash(name));
}

bool memory_file_open(MemoryFile *file, Fault *fault)
{
    file->descriptor = memfd_create("export", MFD_CLOEXEC);
    g_snprintf(file->path, sizeof file->path, "/proc/self/fd/%d", file->descriptor);
    return file->descriptor >= 0 ||
           fault_set(fault, FAULT_INTERNAL, "The export could not be started: %s.", g_strerror(errno));
}

bool memory_file_finish(MemoryFile *file, bool complete, GString *out, Fault *fault)
{
    g_autoptr(GMappedFile) mapped =
        complete ? g_mapped_file_new_from_fd(file->descriptor, FALSE, NULL) : NULL;
    close(file->descriptor);
    if (!mapped)
        return fault_set(fault, FAULT_INTERNAL, "The export could not be written.");
    g_string_append_len(out, g_mapped_file_get_contents(mapped), (gssize)g_mapped_file_get_length(mapped));
    return true;
}
