#include "formats/read/workbook.h"

#include "formats/read/blocks.h"
#include "formats/read/worksheet.h"

enum { MAX_SHEETS = 128, LONGEST_NAME = 200 };

typedef struct {
    char *name, *id;
    char *path; /* NULL for a chart */
    bool hidden;
} Tab;

typedef struct {
    Tab tabs[MAX_SHEETS];
    size_t count;
    char *strings_path, *styles_path; /* or NULL */
    Fault *fault;
} Contents;

static void contents_clear(Contents *contents)
{
    for (Tab *tab = contents->tabs; tab < contents->tabs + contents->count; tab++) {
        g_free(tab->name);
        g_free(tab->id);
        g_free(tab->path);
    }
    g_free(contents->strings_path);
    g_free(contents->styles_path);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Contents, contents_clear)

static void on_tab(void *data, const char *name, const char **attributes)
{
    Contents *contents = data;
    if (!g_str_equal(name, "sheet"))
        return;
    if (contents->count == MAX_SHEETS) {
        fault_set(contents->fault, FAULT_UNUSABLE,
                  "The workbook has more than %d sheets. Save the table on its own.", MAX_SHEETS);
        return;
    }
    const char *title = xml_attribute(attributes, "name"), *state = xml_attribute(attributes, "state");
    contents->tabs[contents->count++] = (Tab){
        .name = g_utf8_make_valid(title, (gssize)strnlen(title, LONGEST_NAME)),
        .id = g_strndup(xml_attribute(attributes, "id"), LONGEST_NAME),
        .hidden = *state && !g_str_equal(state, "visible"),
    };
}

static void on_relationship(void *data, G_GNUC_UNUSED const char *name, const char **attributes)
{
    Contents *contents = data;
    const char *type = xml_attribute(attributes, "Type"), *target = xml_attribute(attributes, "Target");
    char **path = NULL;
    if (g_str_has_suffix(type, "/sharedStrings"))
        path = &contents->strings_path;
    else if (g_str_has_suffix(type, "/styles"))
        path = &contents->styles_path;
    else if (g_str_has_suffix(type, "/worksheet"))
        for (size_t i = 0; i < contents->count && !path; i++)
            path = g_str_equal(contents->tabs[i].id, xml_attribute(attributes, "Id"))
                       ? &contents->tabs[i].path
                       : NULL;
    if (path && !*path)
        *path = *target == '/' ? g_strdup(target + 1) : g_strconcat("xl/", target, NULL);
}

static bool read_contents(Package *package, Contents *contents, SharedParts *shared)
{
    return package_visit(package, "xl/workbook.xml", (XmlVisitor){on_tab, NULL, contents}) &&
           package_visit(package, "xl/_rels/workbook.xml.rels",
                         (XmlVisitor){on_relationship, NULL, contents}) &&
           (!contents->strings_path || shared_parts_read_strings(shared, package, contents->strings_path)) &&
           (!contents->styles_path || shared_parts_read_styles(shared, package, contents->styles_path));
}

static bool refuse_sheets(const Contents *contents, const char *reason, Report *report)
{
    g_autoptr(GString) list = g_string_new(NULL);
    json_t *names = json_array();
    for (size_t i = 0; i < contents->count; i++) {
        g_string_append_printf(list, "%s\"%s\"", i > 0 ? ", " : "", contents->tabs[i].name);
        json_array_append_new(names, json_text_or_null(contents->tabs[i].name));
    }
    report_refuse(report, "sheet", "%s Choose one with sheet=NAME, or by its number, from: %.600s.", reason,
                  list->str);
    json_object_set_new(report->help, "choices", names);
    return false;
}

static const Tab *find_tab(const Contents *contents, const char *wanted)
{
    for (int exactly = 1; exactly >= 0; exactly--)
        for (const Tab *tab = contents->tabs; tab < contents->tabs + contents->count; tab++)
            if (exactly ? g_str_equal(tab->name, wanted) : heading_is_called(tab->name, wanted))
                return tab;
    guint64 number = 0;
    bool numbered =
        contents->count > 0 && g_ascii_string_to_unsigned(wanted, 10, 1, contents->count, &number, NULL);
    return numbered ? &contents->tabs[number - 1] : NULL;
}

/* The sheet that is most like a table of measurements, so far. */
typedef struct {
    Sheet *sheet;
    const Tab *tab, *rival; /* the rival is as good */
    const Tab *also;        /* a matrix beside the chosen list */
    Layout layout;
} Choice;

/* A matrix beside a list of points is as a rule made from it. */
static size_t merit(const Layout *layout)
{
    return 2 * layout->families + !layout->is_matrix;
}

static void consider(Choice *choice, const Tab *tab, Sheet *sheet, const ReadOptions *options, Report *report)
{
    Layout layout = layout_find(sheet, options);
    if (layout.families < 2)
        layout_note_rows(sheet, 0, MAX_PREAMBLE_ROWS, report);
    if (layout.first != NO_ROW && (!choice->tab || merit(&layout) > merit(&choice->layout))) {
        sheet_free(choice->sheet);
        *choice =
            (Choice){sheet, tab, .also = choice->layout.is_matrix ? choice->tab : NULL, .layout = layout};
        return;
    }
    if (layout.first != NO_ROW && merit(&layout) == merit(&choice->layout))
        choice->rival = tab;
    else if (layout.is_matrix)
        choice->also = tab;
    sheet_free(sheet);
}

static bool check_choice(const Choice *choice, const Contents *contents, Report *report)
{
    if (!choice->tab)
        return refuse_sheets(contents, "No rows of numbers were found on the sheets that were read.", report);
    if (choice->rival) {
        g_autofree char *reason = g_strdup_printf("The sheets \"%.60s\" and \"%.60s\" both hold a table.",
                                                  choice->tab->name, choice->rival->name);
        return refuse_sheets(contents, reason, report);
    }
    if (choice->also)
        report_warn(report,
                    "The sheet \"%s\" was read. For the matrix on \"%s\" instead, name it with sheet=.",
                    choice->tab->name, choice->also->name);
    report_dialect(report, "sheet", choice->tab->name);
    return true;
}

Frame *workbook_frame(const char *bytes, size_t size, GString *pool, const ReadOptions *options,
                      Report *report)
{
    report_dialect(report, "format", "xlsx");
    g_autoptr(Package) package = package_open(bytes, size, report->fault);
    g_auto(Contents) contents = {.fault = report->fault};
    g_auto(SharedParts) shared = shared_parts_new(pool, report);
    if (!package || !read_contents(package, &contents, &shared))
        return NULL;
    const Tab *wanted = options->sheet ? find_tab(&contents, options->sheet) : NULL;
    if (options->sheet && !wanted) {
        refuse_sheets(&contents, "The workbook has no such sheet.", report);
        return NULL;
    }

    Choice choice = {0};
    for (const Tab *tab = contents.tabs; tab < contents.tabs + contents.count; tab++) {
        if (!tab->path || (wanted ? tab != wanted : tab->hidden) || report->fault->kind != FAULT_NONE)
            continue;
        g_autoptr(Sheet) sheet = sheet_new(pool, report->fault);
        if (worksheet_read(package, tab->path, &shared, sheet))
            consider(&choice, tab, g_steal_pointer(&sheet), options, report);
    }
    g_autoptr(Sheet) chosen = choice.sheet;
    if (report->fault->kind == FAULT_NONE && check_choice(&choice, &contents, report) && choice.tab)
        return frame_of_sheet(chosen, &choice.layout, choice.tab->name, options, report);
    return NULL;
}
