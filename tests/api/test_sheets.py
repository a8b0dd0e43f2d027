"""Sheets as engineers lay them out: in blocks, with totals, fillers and hidden rows."""

import csv
import datetime
import io
import math
import re
import zipfile

import numpy as np
import openpyxl
import pytest
from cases import (
    BASE,
    CASES,
    FUEL,
    HEAD,
    LINES,
    MEASURED,
    NAMES,
    RIGHT,
    SPEEDS,
    TORQUES,
    assert_points,
    base_without,
    case_rows,
    follow,
    text,
    warned,
)
from test_datasets import HEADER, ROWS, points
from test_files import as_workbook

SUM, MEAN, MAX = (rule(MEASURED, axis=0).round(2).tolist() for rule in (np.sum, np.mean, np.max))


@pytest.mark.parametrize(
    "head, tail",
    [
        (HEAD, ["", MEAN]),
        (HEAD, [[*MAX, "Max"], [1, 2, 3, "Std"]]),
        (HEAD + ",Remark", [[*MEAN, "Mean"], [*MAX, "max"]]),
        (HEAD, [SUM, "End of test"]),
    ],
)
def test_totals_are_no_points(api, head, tail):
    dataset = api.upload(text(head, *LINES, *tail))
    assert_points(api, dataset, BASE)
    assert warned(dataset, "totals")


def test_points_that_look_like_totals_stay(api):
    assert api.upload(text(HEAD, *LINES, MEAN))["rows"] == 31
    remarked = [line + (",max" if ",230," in line else ",") for line in LINES]
    assert api.upload(text(HEAD + ",Remark", *remarked))["rows"] == 30
    assert api.upload(text(HEAD, "999,30,1.02", "999,80,1.99", "400,30,0.5"))["rows"] == 3
    assert api.upload(text("BSFC [g/kWh]", "Nm \\ rpm,1000,2000", "5,999,450", "100,250,240"))["rows"] == 4


def test_a_filter_hides_rows_but_not_the_speed_that_they_head(api):
    def hide(book):
        book["Run 1"].auto_filter.ref = "A1:C31"
        book["Run 1"].row_dimensions[7].hidden = True

    rows = [[speed if torque == 30 else None, torque, fuel] for speed, torque, fuel in MEASURED]
    assert_points(api, api.upload(as_workbook([NAMES, *rows], change=hide)), base_without((1500, 30)))


def hiding(columns, rows):
    def hide(book):
        book["Run 1"].column_dimensions.group(columns[0], columns[-1], hidden=True)

    return as_workbook([[row] if isinstance(row, str) else row for row in rows], change=hide)


def test_hidden_columns_give_no_points(api):
    dataset = api.upload(hiding("CD", matrix([NAMES[2]])))
    assert_points(api, dataset, [point for point in BASE if point[0] not in (1500, 2000)])
    assert warned(dataset, "hides", "1500, 2000")
    blocks = case_rows("blocks_side_by_side.csv")
    for columns, speed in ("AB", 1500), ("EF", 3500):
        dataset = api.upload(hiding(columns, blocks))
        assert_points(
            api, dataset, [point for point in RIGHT["blocks_side_by_side.csv"][0] if point[0] != speed]
        )
        assert warned(dataset, "hides")


def test_a_hidden_column_gives_way_to_a_visible_one(api):
    rows = [[*NAMES, "BSFC [g/kWh]"], *([*row, 1.1 * point[2]] for row, point in zip(MEASURED, BASE))]
    shown = [(speed, torque, 1.1 * bsfc) for speed, torque, bsfc in BASE]
    assert_points(api, api.upload(hiding("C", rows)), shown)
    assert_points(api, api.upload(hiding("C", rows), **{"col.fuel_kg_h": 3}), BASE)
    dataset = api.upload(hiding("B", [NAMES, *MEASURED]))
    assert_points(api, dataset, BASE)
    assert warned(dataset, "hides", NAMES[1])


def test_a_gap_in_a_log_stays_a_gap(api):
    lines = [re.sub(r"^\d+", "", line) if number in (3, 4, 17) else line for number, line in enumerate(LINES)]
    assert api.upload(text(HEAD, *lines))["rows"] == 27


@pytest.mark.parametrize("more", [",", ",Oil [°C]"])
def test_decimal_commas_without_quotes_are_asked_about(api, more):
    body = text(
        HEAD + more,
        *(f"{speed:.0f},{torque:.0f},{fuel:.2f}".replace(".", ",") for speed, torque, fuel in MEASURED),
    )
    assert api.post("/v1/datasets", body).refused(422, '"1,02"')["option"] == "decimal"
    assert_points(api, api.upload(body, decimal="comma"), BASE)


def test_numbered_runs_are_no_decimals(api):
    rows = [(speed, torque, round(bsfc), f"{number:03}") for number, (speed, torque, bsfc) in enumerate(BASE)]
    body = text("rpm,Nm,g/kWh,Note", *rows).replace(".0", "")
    assert_points(api, api.upload(body), BASE)


def at(speed):
    return [(torque, FUEL[speed, torque]) for torque in TORQUES]


def matrix(title, factor=1):
    rows = [[torque, *(FUEL[speed, torque] * factor for speed in SPEEDS)] for torque in TORQUES]
    return [*title, ["Torque [Nm] \\ Speed [rpm]", *SPEEDS], *rows, ""]


@pytest.mark.parametrize("title", ["{:.0f} rpm", "n = {:.0f} 1/min", "Speed:,{:.0f},rpm", "# {:.0f}rpm"])
@pytest.mark.parametrize("repeated", [False, True])
def test_speeds_in_titles_become_a_column(api, title, repeated):
    header = [NAMES[1:]]
    blocks = [[title.format(speed), *header * repeated, *at(speed), ""] for speed in SPEEDS]
    assert_points(api, api.upload(text(*header * (not repeated), *sum(blocks, []))), BASE)


def test_titles_of_speeds_in_several_forms_are_refused(api):
    body = text(NAMES[1:], "1000 rpm", *at(1000), "Speed 157 rad/s", *at(1500))
    api.post("/v1/datasets", body).refused(422, "between the rows")


B100 = [(speed, torque, fuel * 1.14) for speed, torque, fuel in MEASURED]
TWO_FUELS = {
    "column": CASES / "two_fuels_text.csv",
    "subtitles": text(HEAD, "Diesel", *MEASURED, "B100", *B100),
    "titles": text("Fuel: Diesel", HEAD, *MEASURED, "", "Fuel: B100", HEAD, *B100),
    "beside": text(
        ",,Diesel,,B100",
        [*NAMES[:2], *[NAMES[2], "Oil"] * 2],
        *([*a, 90, b[2], 90] for a, b in zip(MEASURED, B100)),
    ),
    "matrices": text(*matrix(["Diesel", NAMES[2]]), *matrix(["B100", NAMES[2]], 1.14)),
    "over speeds": text(
        NAMES[1:],
        *(
            row
            for name, factor in (("Diesel", 1), ("B100", 1.14))
            for speed in SPEEDS
            for row in [name] * (speed == 1000) + [f"{speed:.0f} rpm", *np.multiply(at(speed), (1, factor))]
        ),
    ),
}


@pytest.mark.parametrize("layout", TWO_FUELS)
def test_fuels_stay_apart(api, layout):
    dataset = api.upload(TWO_FUELS[layout])
    assert {column["name"]: column["role"] for column in dataset["columns"]}["fuel_type"] == "group"
    for name, rows in ("Diesel", MEASURED), ("B100", B100):
        read = [point for point in points(api, dataset) if point["fuel_type"] == name]
        read = sorted((point["speed_rpm"], point["torque_nm"], point["fuel_g_h"] / 1000) for point in read)
        np.testing.assert_allclose(read, rows, rtol=5e-3)


def test_a_remark_between_the_rows_stops_nobody(api):
    model = api.train(text(HEAD, *LINES[:15], "Lunch break", *LINES[15:]), method="knn")
    assert model["status"] == "ready"


def test_matrices_on_the_same_edges_are_joined(api):
    dataset = api.upload(text(*matrix([NAMES[2]]), *matrix(["NOx [g/h]"], 10), "Max torque,200,290"))
    assert_points(api, dataset, BASE)
    assert all(point["nox_g_h"] == pytest.approx(point["fuel_g_h"] / 100) for point in points(api, dataset))
    assert warned(dataset, "below the matrix")


@pytest.mark.parametrize("cell", ["2OOO", "#REF!", "n/a", ""])
@pytest.mark.parametrize("line, column", [(2, 2), (2, 4), (5, 1)])
def test_a_damaged_edge_is_named(api, line, column, cell):
    rows = matrix([NAMES[2]])
    rows[line - 1][column - 1] = cell
    problem = api.post("/v1/datasets", text(*rows)).refused(422, f'"{cell}" in line {line}, column {column}')
    assert "option" not in problem


@pytest.mark.parametrize(
    "rows, cell",
    [
        (["Torque [Nm],1000 rpm,2000 rpm", "20,400,410", "70,300,310"], "1000 rpm"),
        (["Nm \\ rpm,1000,2000", "20 Nm,400,410", "70 Nm,300,310"], "20 Nm"),
        (["Nm \\ rpm,1000,2000", "20,400,410", "about 70,300,310", "120,250,260"], "about 70"),
    ],
)
def test_words_in_an_edge_are_named(api, rows, cell):
    api.post("/v1/datasets", text("BSFC [g/kWh]", *rows)).refused(422, "edge", cell)


def test_matrices_may_stand_side_by_side(api):
    blocks = matrix([[NAMES[2], *[""] * 6]]), matrix([["NOx [g/h]"]], 10)
    dataset = api.upload(text(*([*left, "", *right] for left, right in zip(*blocks) if left)))
    assert_points(api, dataset, BASE)
    assert all(point["nox_g_h"] == pytest.approx(point["fuel_g_h"] / 100) for point in points(api, dataset))


def test_unlike_blocks_are_a_choice(api):
    body = text(HEAD, *LINES, "", "Second day", "rpm,Nm,g/kWh", "1000,20,400", "2000,100,250")
    problem = api.post("/v1/datasets", body).refused(422, "second table", "from line 35")
    assert (problem["option"], problem["choices"]) == ("block", ["1", "2"])
    assert [api.upload(body, block=block)["rows"] for block in problem["choices"]] == [30, 2]
    api.post("/v1/datasets", body, block=3).refused(422, "no such block")
    with_curve = api.upload(text(HEAD, *LINES, "Full load", "rpm,Nm", "1000,250", "2000,300"))
    assert with_curve["rows"] == 30 and warned(with_curve, "Left out", "from line 34")


def test_a_blank_column_may_only_space_a_table_out(api):
    rows = [[*row, "", round(row[0] * row[1] * math.pi / 30000, 2), 90] for row in MEASURED]
    assert points(api, api.upload(text(HEAD + ",,Power [kW],Oil", *rows)))[0]["oil"] == 90


def test_another_table_does_not_lend_its_load(api):
    body = (CASES / "side_table.csv").read_text().replace("Q(nm)", "Brake")
    assert api.post("/v1/datasets", body).refused(422, "second table")["option"] == "block"
    assert_points(api, api.upload(body, **{"col.torque_nm": "Brake"}), RIGHT["side_table.csv"][0])


@pytest.mark.parametrize("axis", ["Altitude [ft]", "Speed [rpm]"])
def test_an_empty_load_is_not_filled_from_another_table(api, axis):
    header, *rows = case_rows("side_table.csv")
    body = text([axis, *header[1:]], *([*row[:-1], ""] for row in rows))
    assert api.post("/v1/datasets", body).refused(422, "second table")["option"] == "block"
    assert api.upload(body, block=2)["inputs"] == ["speed_rpm"]


def test_a_column_after_blocks_belongs_to_each(api):
    name = "blocks_side_by_side.csv"
    rows = [[*row, cell] for row, cell in zip(case_rows(name), ["", "Oil", *[90] * 5])]
    assert_points(api, api.upload(text(*rows)), RIGHT[name][0])


@pytest.mark.parametrize("header", ["g/kWh,rpm,Nm,rpm,Nm", "rpm,Nm,Fuel [kg/h],Oil,Fuel [kg/h],Oil"])
def test_two_sensors_are_no_blocks(api, header):
    api.post("/v1/datasets", text(header, [250] * len(header.split(",")))).refused(422, "Both")


def test_a_sum_is_found_under_either_mark_and_over_a_gap(api):
    german = (f"{n:,.0f};{t:,.0f};{f}".translate({44: 46, 46: 44}) for n, t, f in [*MEASURED, SUM])
    assert_points(api, api.upload(text(";".join(NAMES), *german)), BASE)
    assert_points(api, api.upload(text(HEAD, "n/a,30,1.02", *LINES[1:], SUM)), BASE[1:])


def test_an_unnamed_edge_is_asked_for_as_what_is_missing(api):
    rows = [[speed, *(fuel for _, fuel in at(speed))] for speed in SPEEDS]
    body = text(NAMES[2], ["", *TORQUES], *rows)
    assert_points(api, follow(api, body, {"col.torque_nm": "top edge"}), BASE)


def test_an_unnamed_edge_is_no_speed_in_rpm_if_it_is_too_slow(api):
    _, _, *rows = matrix([NAMES[2]])
    body = text(NAMES[2], [NAMES[1], *(round(speed * math.pi / 30, 2) for speed in SPEEDS)], *rows)
    api.post("/v1/datasets", body).refused(422, "top edge", "with its unit")
    assert_points(api, api.upload(body, **{"col.speed_rad_s": 2}), BASE)


def test_cells_shown_in_per_cent_need_a_basis(api):
    def as_shares(book):
        for cell in book["Run 1"]["B"][1:]:
            cell.number_format = "0%"

    rows = [["Speed", "Torque", NAMES[2]], *((speed, torque / 250, fuel) for speed, torque, fuel in MEASURED)]
    written = text(rows[0], *((speed, f"{share:.0%}", fuel) for speed, share, fuel in rows[1:]))
    for body in as_workbook(rows, change=as_shares), written:
        option = api.post("/v1/datasets", body).refused(422)["option"]
        assert option in ("full_load", "rated_power_kw", "reference_torque_nm")
        assert_points(api, api.upload(body, reference_torque_nm=250), BASE)


@pytest.mark.parametrize("line", ["# a comment", "Channel,name,unit", "Setting,5"])
def test_a_thousand_lines_may_stand_above_the_header(api, line):
    assert api.upload(text(*[line] * 1000, HEAD, *LINES))["rows"] == 30
    api.post("/v1/datasets", text(*[line] * 1001, HEAD, *LINES)).refused(422, "1000 lines", "limit")


def rezipped(workbook, change):
    out = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(workbook)) as old, zipfile.ZipFile(out, "w") as new:
        for name in old.namelist():
            new.writestr(change(name), change(old.read(name).decode()))
    return out.getvalue()


def test_a_workbook_is_found_through_its_relationships(api):
    def move(part):
        return part.replace("xl/", "book/").replace("workbook.xml", "main.xml")

    assert_points(api, api.upload(rezipped(as_workbook([NAMES, *MEASURED]), move)), BASE)


@pytest.mark.parametrize("format_id", [31, 57])
def test_east_asian_dates_are_dates(api, format_id):
    def dress(book):
        for cell in book["Run 1"]["D"][1:]:
            cell.number_format = "mm-dd-yy"

    rows = [[*NAMES, "日期"], *([*row, datetime.date(2026, 3, 1 + day)] for day, row in enumerate(MEASURED))]
    body = rezipped(
        as_workbook(rows, change=dress), lambda part: part.replace('numFmtId="14"', f'numFmtId="{format_id}"')
    )
    assert points(api, api.upload(body))[13]["日期"] == "2026-03-14"


def test_a_clock_serves_a_cycle(api, honda_model):
    def total(times, pack=lambda rows: as_workbook(rows)):
        rows = [["Time", "rpm", "Nm"], *([time, 2000, 50 + step] for step, time in enumerate(times))]
        return api.post(f"/v1/models/{honda_model['id']}/cycle", pack(rows)).expect(200).json

    def from_1904(book):
        book.epoch = openpyxl.utils.datetime.CALENDAR_MAC_1904

    seconds = [0, 0.5, 2, 3, 60]
    stamps = [datetime.datetime(2026, 3, 14, 23, 59, 58) + datetime.timedelta(seconds=s) for s in seconds]
    expected = total(seconds, lambda rows: text("time_s,rpm,Nm", *rows[1:]))
    for read in (
        total(stamps),
        total(stamps, lambda rows: as_workbook(rows, change=from_1904)),
        total([stamp.time() for stamp in stamps]),
        total([datetime.timedelta(seconds=s, days=1) for s in seconds]),
        total(stamps, lambda rows: text(*rows)),
    ):
        assert (read["duration_s"], read["fuel_g"]) == pytest.approx((60, expected["fuel_g"]))


def test_columns_pass_through_a_batch_as_they_were_sent(api, honda_model):
    sent = [
        ["id", "stamp", "time_s", "trim", "Time [ms]", "speed_rpm", "torque_nm"],
        ["007", "20260314120000001", "1773489600.001", "-1.50", "8", "2000", "50"],
        ["010", "20260314120000002", "1773489600.002", "", "1e3", "2000", "60"],
    ]
    path = f"/v1/models/{honda_model['id']}/predict"
    back = list(csv.reader(api.post(path, text(*sent)).expect(200).text.splitlines()))
    assert [row[:7] for row in back[1:]] == sent[1:]
    assert back[0][:5] == ["id", "stamp", "time_s", "trim", "time_ms"]
    dated = as_workbook([["at", "rpm", "Nm"], [datetime.datetime(2026, 3, 14, 12, 0, 1), 2000, 50]])
    assert "\n2026-03-14 12:00:01,2000,50," in api.post(path, dated).expect(200).text


def test_nan_is_missing_only_in_a_file(api):
    assert api.upload(HEADER + ROWS + "1500,NaN,250\n")["rows"] == ROWS.count("\n")
    point = {"speed_rpm": 1500, "torque_nm": "NaN", "bsfc_g_kwh": 250}
    api.post("/v1/datasets", {"points": [{**point, "torque_nm": 9}, point]}).refused(
        422, "not a finite number"
    )
