#include "formats/read/workbook.h"

#include "formats/read/blocks.h"
#include "formats/read/xlsx.h"

static bool refuse_sheets(const Workbook *book, const char *reason, Report *report)
{
    g_autoptr(GString) list = g_string_new(NULL);
    json_t *names = json_array();
    for (size_t i = 0; i < book->count; i++) {
        g_string_append_printf(list, "%s\"%s\"", i > 0 ? ", " : "", book->tabs[i].name);
        json_array_append_new(names, json_text_or_null(book->tabs[i].name));
    }
    report_refuse(report, "sheet", "%s Choose one with sheet=NAME, or by its number, from: %.600s.", reason,
                  list->str);
    json_object_set_new(report->help, "choices", names);
    return false;
}

static const Tab *find_tab(const Workbook *book, const char *wanted)
{
    for (int exactly = 1; exactly >= 0; exactly--)
        for (const Tab *tab = book->tabs; tab < book->tabs + book->count; tab++)
            if (exactly ? g_str_equal(tab->name, wanted) : heading_is_called(tab->name, wanted))
                return tab;
    guint64 number = 0;
    bool numbered = book->count > 0 && g_ascii_string_to_unsigned(wanted, 10, 1, book->count, &number, NULL);
    return numbered ? &book->tabs[number - 1] : NULL;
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

static bool check_choice(const Choice *choice, const Workbook *book, Report *report)
{
    if (!choice->tab) {
        g_autofree char *reason = g_strdup_printf("No rows of numbers were found on the sheets that were "
                                                  "read. At most %d rows may stand above a header.",
                                                  MAX_PREAMBLE_ROWS);
        return refuse_sheets(book, reason, report);
    }
    if (choice->rival) {
        g_autofree char *reason = g_strdup_printf("The sheets \"%.60s\" and \"%.60s\" both hold a table.",
                                                  choice->tab->name, choice->rival->name);
        return refuse_sheets(book, reason, report);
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
    g_auto(Workbook) book = {0};
    if (!workbook_open(&book, bytes, size, pool, report))
        return NULL;
    const Tab *wanted = options->sheet ? find_tab(&book, options->sheet) : NULL;
    if (options->sheet && !wanted) {
        refuse_sheets(&book, "The workbook has no such sheet.", report);
        return NULL;
    }
    if (!wanted && options->earlier && options->earlier->sheet)
        wanted = find_tab(&book, options->earlier->sheet);

    Choice choice = {0};
    for (const Tab *tab = book.tabs; tab < book.tabs + book.count; tab++) {
        if (!tab->path || (wanted ? tab != wanted : tab->hidden) || report->fault->kind != FAULT_NONE)
            continue;
        g_autoptr(Sheet) sheet = sheet_new(pool, report->fault);
        if (workbook_read_sheet(&book, tab, sheet))
            consider(&choice, tab, g_steal_pointer(&sheet), options, report);
    }
    g_autoptr(Sheet) chosen = choice.sheet;
    if (report->fault->kind == FAULT_NONE && check_choice(&choice, &book, report) && choice.tab)
        return frame_of_sheet(chosen, &choice.layout, choice.tab->name, options, report);
    return NULL;
}
