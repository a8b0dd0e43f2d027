#include "formats/write/xlsx.h"

#include "formats/write/points.h"
#include "formats/write/zip.h"

#include <math.h>

#define SCHEMAS "http://schemas.openxmlformats.org/"
#define MAIN "xmlns='" SCHEMAS "spreadsheetml/2006/main'"
#define RELATIONS SCHEMAS "officeDocument/2006/relationships"
#define RELATIONSHIPS XML_DECLARATION "<Relationships xmlns='" SCHEMAS "package/2006/relationships'>"
#define PART_TYPE "application/vnd.openxmlformats-officedocument.spreadsheetml."

enum { LONGEST_TEXT = 16000 }; /* characters; Excel takes 32,767 UTF-16 units */

/* The cell formats are in the order of XlsxStyle. */
static const char STYLES[] = XML_DECLARATION
    "<styleSheet " MAIN "><numFmts count='1'><numFmt numFmtId='164' formatCode='0.0#'/></numFmts>"
    "<fonts count='3'><font><sz val='11'/><name val='Calibri'/></font>"
    "<font><b/><sz val='11'/><name val='Calibri'/></font>"
    "<font><i/><sz val='11'/><name val='Calibri'/></font></fonts>"
    "<fills count='2'><fill><patternFill patternType='none'/></fill>"
    "<fill><patternFill patternType='gray125'/></fill></fills>"
    "<borders count='1'><border/></borders><cellStyleXfs count='1'><xf/></cellStyleXfs>"
    "<cellXfs count='5'><xf xfId='0'/><xf xfId='0' fontId='1' applyFont='1'/>"
    "<xf xfId='0' fontId='1' numFmtId='164' applyFont='1' applyNumberFormat='1'/>"
    "<xf xfId='0' numFmtId='164' applyNumberFormat='1'/>"
    "<xf xfId='0' fontId='2' numFmtId='164' applyFont='1' applyNumberFormat='1'/></cellXfs>"
    "<cellStyles count='1'><cellStyle name='Normal' xfId='0' builtinId='0'/></cellStyles></styleSheet>";

/* Pale steps from blue to red that colour-blind readers can tell apart. It ends at the 90th percentile, since
 * light loads' BSFC runs away, and would leave the rest of a map one colour. */
static const char COLOUR_SCALE[] =
    "<cfRule type='colorScale' priority='1'><colorScale><cfvo type='min'/><cfvo type='percentile' val='50'/>"
    "<cfvo type='percentile' val='90'/><color rgb='FF74ADD1'/><color rgb='FFFFFFBF'/><color rgb='FFF46D43'/>"
    "</colorScale></cfRule>";

static const struct {
    const char *pane, *columns;
} LAYOUTS[] = {
    [XLSX_LIST] = {"<pane ySplit='1' topLeftCell='A2' activePane='bottomLeft' state='frozen'/>",
                   "max='1024' width='18'"},
    [XLSX_MATRIX] = {"<pane xSplit='1' ySplit='1' topLeftCell='B2' activePane='bottomRight' state='frozen'/>",
                     "max='1' width='36'"},
    [XLSX_PAIRS] = {"", "max='2' width='36'"},
};

static GString *last_sheet(const XlsxBook *book)
{
    return book->sheets->pdata[book->sheets->len - 1];
}

/* A, B, … Z, AA, … for a column from 1. */
static void column_append(GString *out, size_t column)
{
    if (column > 26)
        column_append(out, (column - 1) / 26);
    g_string_append_c(out, (char)('A' + (column - 1) % 26));
}

static void end_sheet(const XlsxBook *book)
{
    GString *xml = g_string_append(last_sheet(book), book->row > 0 ? "</row></sheetData>" : "</sheetData>");
    if (book->layout == XLSX_MATRIX) {
        column_append(g_string_append(xml, "<conditionalFormatting sqref='B2:"), book->column);
        g_string_append_printf(xml, "%zu'>%s</conditionalFormatting>", book->row, COLOUR_SCALE);
    }
    g_string_append(xml, "</worksheet>");
}

static void free_string(void *string)
{
    g_string_free(string, TRUE);
}

void xlsx_add_sheet(XlsxBook *book, const char *name, XlsxLayout layout)
{
    if (book->sheets)
        end_sheet(book);
    else
        *book =
            (XlsxBook){.sheets = g_ptr_array_new_with_free_func(free_string), .names = g_string_new(NULL)};
    g_ptr_array_add(book->sheets, g_string_new(XML_DECLARATION));
    g_string_append_printf(last_sheet(book),
                           "<worksheet " MAIN
                           "><sheetViews><sheetView workbookViewId='0'>%s</sheetView></sheetViews>"
                           "<cols><col min='1' %s customWidth='1'/></cols><sheetData>",
                           LAYOUTS[layout].pane, LAYOUTS[layout].columns);
    xml_append_text(g_string_append(book->names, "<sheet name=\""), name);
    g_string_append_printf(book->names, "\" sheetId='%u' r:id='rId%u'/>", book->sheets->len,
                           book->sheets->len);
    book->layout = layout;
    book->row = 0;
}

void xlsx_add_row(XlsxBook *book)
{
    g_string_append_printf(last_sheet(book), "%s<row r='%zu'>", book->row > 0 ? "</row>" : "", book->row + 1);
    book->row++;
    book->column = 0;
}

/* Leaves the tag open. */
static GString *begin_cell(const XlsxBook *book, XlsxStyle style)
{
    GString *xml = g_string_append(last_sheet(book), "<c r='");
    column_append(xml, book->column);
    number_append(xml, (double)book->row);
    return g_string_append_c(g_string_append_c(g_string_append(xml, "' s='"), (char)('0' + style)), '\'');
}

void xlsx_add_number(XlsxBook *book, double value, XlsxStyle style)
{
    book->column++;
    if (!isfinite(value))
        return;
    GString *xml = g_string_append(begin_cell(book, style), "><v>");
    number_append(xml, value);
    g_string_append(xml, "</v></c>");
}

void xlsx_add_text(XlsxBook *book, const char *text, XlsxStyle style)
{
    book->column++;
    if (!text)
        return;
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    if (g_utf8_strlen(valid, -1) > LONGEST_TEXT)
        *g_utf8_offset_to_pointer(valid, LONGEST_TEXT) = '\0';
    GString *xml = g_string_append(begin_cell(book, style), " t='inlineStr'><is><t xml:space='preserve'>");
    xml_append_text(xml, valid);
    g_string_append(xml, "</t></is></c>");
}

void xlsx_add_table(XlsxBook *book, const char *name, const Table *table)
{
    xlsx_add_sheet(book, name, XLSX_LIST);
    xlsx_add_row(book);
    g_auto(GStrv) names = table_distinct_names(table, NULL);
    for (size_t index = 0; names[index]; index++)
        xlsx_add_text(book, names[index], XLSX_HEADING);
    for (size_t row = 0; row < table->rows; row++) {
        xlsx_add_row(book);
        for (size_t index = 0; names[index]; index++) {
            const Column *column = table_column(table, index);
            if (column->values)
                xlsx_add_number(book, column->values[row], XLSX_PLAIN);
            else
                xlsx_add_text(book, column->texts[row], XLSX_PLAIN);
        }
    }
}

bool xlsx_finish(XlsxBook *book, GString *out, Fault *fault)
{
    static const char root[] = RELATIONSHIPS "<Relationship Id='rId1' Type='" RELATIONS
                                             "/officeDocument' Target='xl/workbook.xml'/></Relationships>";
    end_sheet(book);
    g_autoptr(GPtrArray) sheets = book->sheets;
    g_autoptr(GString) workbook =
        g_string_prepend(book->names, XML_DECLARATION "<workbook " MAIN " xmlns:r='" RELATIONS
                                                      "'><bookViews><workbookView/></bookViews><sheets>");
    g_autoptr(GString) links = g_string_new(RELATIONSHIPS "<Relationship Id='styles' Type='" RELATIONS
                                                          "/styles' Target='styles.xml'/>");
    g_autoptr(GString) types = g_string_new(
        XML_DECLARATION
        "<Types xmlns='" SCHEMAS "package/2006/content-types'>"
        "<Default Extension='rels' ContentType='application/vnd.openxmlformats-package.relationships+xml'/>"
        "<Override PartName='/xl/workbook.xml' ContentType='" PART_TYPE "sheet.main+xml'/>"
        "<Override PartName='/xl/styles.xml' ContentType='" PART_TYPE "styles+xml'/>");
    enum { OWN_PARTS = 5 };
    g_autofree ZipMember *members = g_new(ZipMember, OWN_PARTS + sheets->len);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (guint number = 1; number <= sheets->len; number++) {
        const GString *sheet = sheets->pdata[number - 1];
        char *path = g_strdup_printf("xl/worksheets/sheet%u.xml", number);
        g_ptr_array_add(paths, path);
        members[OWN_PARTS + number - 1] = (ZipMember){path, sheet->str, sheet->len};
        g_string_append_printf(types, "<Override PartName='/%s' ContentType='" PART_TYPE "worksheet+xml'/>",
                               path);
        g_string_append_printf(links, "<Relationship Id='rId%u' Type='" RELATIONS "/worksheet' Target='%s'/>",
                               number, path + strlen("xl/"));
    }
    g_string_append(types, "</Types>");
    g_string_append(links, "</Relationships>");
    g_string_append(workbook, "</sheets></workbook>");
    members[0] = (ZipMember){"[Content_Types].xml", types->str, types->len};
    members[1] = (ZipMember){"_rels/.rels", root, strlen(root)};
    members[2] = (ZipMember){"xl/workbook.xml", workbook->str, workbook->len};
    members[3] = (ZipMember){"xl/_rels/workbook.xml.rels", links->str, links->len};
    members[4] = (ZipMember){"xl/styles.xml", STYLES, strlen(STYLES)};
    return zip_append(out, members, OWN_PARTS + sheets->len, fault);
}

bool points_write_xlsx(GString *out, const char *sheet, const Table *table, Fault *fault)
{
    XlsxBook book = {0};
    xlsx_add_table(&book, sheet, table);
    return xlsx_finish(&book, out, fault);
}
