/* Bytes to a table with canonical names and units:
 *
 *   delimited, xlsx, json             a format's bytes → a sheet of cells
 *   layout, list, matrix, blocks      where the table is in a sheet → a frame
 *   text, workbook                    both steps, for a file
 *   mat, variables                    a MAT file's arrays → a frame
 *   naming, rows                      what each column is, and which rows count
 *   values, assumed_units             the decimal mark, and the numbers → a table
 *
 * What is ambiguous is refused, never guessed. */
#pragma once

#include "formats/read/json.h"
#include "formats/read/options.h"
#include "schema/report.h"
#include "schema/table.h"

/* The table has every row of data, and a last column `source_line`. JSON is a list of points, or an object
 * with the member `points`. */
Table *read_file(const char *bytes, size_t size, const ReadOptions *options, Report *report);
/* The same from an array of objects, where a point's `source_line` is its place, from 1. */
Table *read_points(const json_t *points, const ReadOptions *options, Report *report);
/* The same from the points that `read_json` set aside. */
Table *read_point_sheet(const PointSheet *points, const ReadOptions *options, Report *report);
