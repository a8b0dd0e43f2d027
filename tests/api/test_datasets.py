"""From a table to a data set: what is derived, kept, left out and refused."""

import csv
import io
import math
import re

import numpy as np
import pytest
from harness import EXAMPLES, HONDA, PROJECT, multipart

FILES = PROJECT / "tests" / "files"
HEADER = "speed_rpm,torque_nm,bsfc_g_kwh\n"
ROWS = "1000,20,400\n2000,100,250\n3000,150,240\n"
POINT = {"speed_rpm": 2000, "torque_nm": 100, "bsfc_g_kwh": 250}
POWER = 2000 * 100 * math.pi / 30000


def points(api, dataset, **query):
    return api.get(f"/v1/datasets/{dataset['id']}/points", **query).expect(200).json["points"]


def table(**columns):
    return (
        ",".join(columns) + "\n" + "".join(",".join(map(str, row)) + "\n" for row in zip(*columns.values()))
    )


def test_the_document_says_what_was_read(api):
    dataset = api.upload(FILES / "german_export.csv", name="Cell 3", displacement_l=1.5)
    columns = {column.pop("name"): column for column in dataset["columns"]}
    assert columns["speed_rpm"] == {
        "unit": "r/min",
        "role": "operating",
        "source": "Drehzahl",
        "source_unit": "r/min",
        "min": 1001,
        "max": 4999,
    }
    assert (columns["fuel_g_h"]["source_unit"], columns["öltemperatur"]["source_unit"]) == ("kg/h", "°C")
    assert columns["bmep_bar"]["source"] is None
    assert (dataset["dialect"]["delimiter"], dataset["dialect"]["decimal"]) == (";", "comma")
    assert (dataset["name"], dataset["strokes"], dataset["idle_rpm"]) == ("Cell 3", 4, 1001)
    assert dataset["inputs"] == ["speed_rpm", "torque_nm"] and dataset["warnings"] == []
    assert [(point["row"], point["source_line"]) for point in points(api, dataset, limit=2)] == [
        (1, 6),
        (2, 7),
    ]


@pytest.mark.parametrize("load", [{"torque_nm": 100}, {"power_kw": POWER}, {"bmep_bar": 2 * math.pi}])
@pytest.mark.parametrize(
    "fuel",
    [
        {"bsfc_g_kwh": 250},
        {"fuel_g_h": 250 * POWER},
        {"fuel_l_h": 250 * POWER / 800},
        {"efficiency_pct": 100 * 3600 / 250 / 40},
    ],
)
def test_any_load_and_fuel_give_the_rest(api, load, fuel):
    facts = {"displacement_l": 2, "fuel_density_kg_l": 0.8, "fuel_lhv_mj_kg": 40}
    [point] = points(api, api.upload({"points": [{"speed_rpm": 2000, **load, **fuel}], **facts}))
    expected = {**POINT, "power_kw": POWER, "bmep_bar": 2 * math.pi, "fuel_g_h": 250 * POWER}
    assert point == pytest.approx({"row": 1, "source_line": 1, **expected})


def test_what_cannot_be_derived_is_null(api):
    [point] = points(api, api.upload([{"speed_rpm": 2000, "bmep_bar": 8, "bsfc_g_kwh": 250}]))
    assert point["torque_nm"] is point["power_kw"] is point["fuel_g_h"] is None


def test_two_strokes_halve_the_bmep(api):
    [point] = points(api, api.upload([POINT], displacement_l=2, strokes=2))
    assert point["bmep_bar"] == pytest.approx(math.pi)


def test_idle_and_motoring_rows_are_kept(api):
    text = (
        "speed_rpm,torque_nm,fuel_g_h,bsfc_g_kwh\n800,0,500,inf\n2000,-30,-2,#DIV/0!\n0,0,0,\n2000,100,,250\n"
    )
    dataset = api.upload(text)
    assert [point["bsfc_g_kwh"] for point in points(api, dataset)] == [None, None, None, 250]
    assert [point["fuel_g_h"] for point in points(api, dataset)] == pytest.approx([500, 0, 0, 250 * POWER])
    assert dataset["idle_rpm"] == 800


def test_rows_with_blanks_are_left_out_and_named(api):
    dataset = api.upload(HEADER + "n/a,n/a,n/a\n" + ROWS + "1500,,260\n1500,80,n/a\n1600,0,\n")
    assert [point["source_line"] for point in points(api, dataset)] == [3, 4, 5, 8]
    assert [warning.split('"', 1)[1] for warning in dataset["warnings"]] == [
        'speed_rpm": line 2.',
        'torque_nm": line 6.',
        'bsfc_g_kwh": line 7.',
    ]


def test_the_measured_quantity_wins_a_disagreement(api):
    dataset = api.upload([{**POINT, "power_kw": 1.05 * POWER, "fuel_g_h": 300 * POWER}])
    [point] = points(api, dataset)
    assert (point["power_kw"], point["bsfc_g_kwh"]) == pytest.approx((POWER, 300))
    assert ["torque was used" in dataset["warnings"][0], "fuel flow was used" in dataset["warnings"][1]] == [
        True
    ] * 2


def test_a_doubtful_efficiency_is_named(api):
    [warning] = api.upload(HEADER + ROWS + "1500,80,145\n")["warnings"]
    assert "55 %" in warning and "row 4 (line 5)" in warning


@pytest.mark.parametrize(
    "line, column, words",
    [
        ("1500,Inf,250", "torque_nm", "not a finite number"),
        ("1500,80,1e999", "bsfc_g_kwh", "not a finite number"),
        ("1500,80 Nm,250", "torque_nm", "not a finite number"),
        ("-1500,80,250", "speed_rpm", "negative speed"),
        ("1500,80,0", "bsfc_g_kwh", "above zero"),
        ("1500,1e200,250", "torque_nm", "beyond any engine"),
        ("1500,80", "bsfc_g_kwh", "ends before"),
        ("1500,80,5,250", None, "4 cells under 3 headings"),
    ],
)
def test_a_bad_row_is_refused_by_place(api, line, column, words):
    problem = api.post("/v1/datasets", HEADER + ROWS + line + "\n" + ROWS).refused(422, words, "line 5")
    assert (problem["row"], problem.get("column")) == (4, column)


@pytest.mark.parametrize(
    "body, pointer",
    [
        ({"points": []}, "/points"),
        ({"name": "no points"}, "/points"),
        ({"points": [POINT, 7]}, "/points/1"),
        ({"points": [POINT, {**POINT, "speed_rpm": -1}]}, "/points/1/speed_rpm"),
        ({"points": [{**POINT, "torque_nm": [1]}]}, "/points/0/torque_nm"),
        ({"points": [{**POINT, "torque_nm": True}]}, "/points/0/torque_nm"),
        ({"points": [POINT], "displacement": 2}, "/displacement"),
        ({"points": [POINT], "strokes": 3}, "/strokes"),
        ({"points": [POINT], "fuel_density_kg_l": 745}, "/fuel_density_kg_l"),
        ({"points": [POINT], "col.torque_stones": 2}, "/col.torque_stones"),
        ({"points": [POINT], "full_load": [{"speed_rpm": 1000, "torque_nm": 90}]}, "/full_load"),
        ({"points": [POINT], "motoring": [{"speed_rpm": n, "torque_nm": 9} for n in (1, 2)]}, "/motoring"),
    ],
)
def test_bad_json_is_refused_by_member(api, body, pointer):
    assert api.post("/v1/datasets", body).refused(422)["pointer"] == pointer


@pytest.mark.parametrize(
    "text, option, remedy",
    [
        ("speed_rpm,torque_nm,fuel_l_h\n2000,100,7\n", "fuel_density_kg_l", 0.75),
        ("speed_rpm,bmep_bar,fuel_kg_h\n2000,8,5\n", "displacement_l", 1.5),
        ("a,b,bsfc_g_kwh\n1,2,250\n2,1,260\n", "col.speed_rpm", None),
        ("speed_rpm,torque_nm,fuel_g_h\n2000,100,5.2\n", "col.fuel_g_h", None),
        ("speed_rpm,torque_nm,fuel_kg_h\n2000,100,5200\n", "col.fuel_g_h", None),
        ("speed_rpm,torque_nm,bsfc_g_kwh\n2.5,100,250\n", "col.speed_rpm", None),
    ],
)
def test_a_refusal_names_the_option(api, text, option, remedy):
    problem = api.post("/v1/datasets", text).refused(422)
    assert (problem["option"], problem["columns"]) == (option, text.split("\n")[0].split(","))
    if remedy:
        assert api.upload(text, **{option: remedy})["rows"] == 1


def test_inputs(api):
    text = "rpm,Power [kW],Spark [deg],cr,Fuel,BSFC [g/kWh],Power [hp]\n"
    text += "1000,10,20,11,2.6,260,13.4\n2000,30,25,11,7.5,250,40.2\n3000,50,,11,12,240,67\n"
    assert api.upload(text)["inputs"] == ["speed_rpm", "power_kw"]
    assert api.upload(text, inputs="all")["inputs"] == ["speed_rpm", "power_kw", "spark_deg"]
    chosen = api.upload(text, inputs="torque_nm,Spark [deg]")
    assert (chosen["inputs"], chosen["rows"]) == (["torque_nm", "spark_deg"], 2)
    assert api.upload(HEADER + "2000,20,400\n2000,100,250\n")["inputs"] == ["torque_nm"]
    assert api.upload("a,b,bsfc_g_kwh\n1,2,250\n2,1,260\n", inputs="all")["inputs"] == ["a", "b"]
    for inputs in "spark", "bsfc_g_kwh", "cr,cr", "torque_nm,power_kw", "bmep_bar":
        assert api.post("/v1/datasets", text, inputs=inputs).refused(422)["option"] == "inputs"


def repeats(seed, effect):
    """A synthetic map of 12 points, each measured 8 times, where spark has this effect."""
    random = np.random.default_rng(seed)
    speed = np.repeat([1500, 2500, 3500], 32) + random.normal(0, 2, 96)
    torque = np.tile(np.repeat([20, 60, 100, 140], 8), 3) * random.normal(1, 0.003, 96)
    spark = random.uniform(10, 30, 96)
    bsfc = (
        (220 + 3000 / torque) * random.normal(1, 0.006, 96) * (1 + effect * (spark - 26 + torque / 14) ** 2)
    )
    others = {f"sensor_{i}": random.normal(90, 2, 96) for i in range(6)}
    co2 = 3.1 * bsfc * speed * torque / 9549
    return table(speed_rpm=speed, torque_nm=torque, bsfc_g_kwh=bsfc, spark_deg=spark, co2_g_h=co2, **others)


@pytest.mark.parametrize("seed", range(10))
def test_a_sweep_is_told_from_repeats(api, seed):
    assert api.upload(repeats(seed, 0))["inputs"] == ["speed_rpm", "torque_nm"]
    sweep = api.upload(repeats(seed, 0.001))
    assert sweep["inputs"] is None and "spark_deg" in sweep["settings"]


def test_a_sweep_is_not_averaged_unasked(api):
    sweep = api.upload(EXAMPLES / "synthetic_doe_train.csv")
    assert sweep["settings"] == ["ivo_deg", "evc_deg", "spark_deg", "compression_ratio"]
    api.post("/v1/models", {"dataset": sweep["id"]}).refused(422, *sweep["settings"])
    spark = np.arange(10, 31, 4)
    one_point = table(
        speed_rpm=[2000] * 6, torque_nm=[80] * 6, spark_deg=spark, bsfc_g_kwh=250 + (spark - 22) ** 2 / 9
    )
    assert api.upload(one_point)["settings"] == ["spark_deg"]


def test_settings_that_follow_speed_and_load_are_no_sweep(api, reference_data):
    dataset = api.upload(reference_data / "calibration" / "epa_honda_1p5t_l15b7_controls.csv")
    assert dataset["inputs"] == ["speed_rpm", "bmep_bar"]


def test_curves(api):
    full_load = [{"speed_rpm": 600, "torque_nm": 250}, {"speed_rpm": 1500, "torque_nm": 420}]
    motoring = [{"speed_rpm": 600, "torque_nm": -40}, {"speed_rpm": 1500, "torque_nm": -60}]
    vmap, vfld = (
        (name, (FILES / name).read_bytes()) for name in ("synthetic_truck.vmap", "synthetic_truck.vfld")
    )
    for fields in {"full_load": vfld}, {"curve": vfld}:
        body, headers = multipart(file=vmap, **fields)
        dataset = api.upload(body, headers=headers)
        assert (dataset["full_load"], dataset["motoring"], dataset["name"]) == (full_load, motoring, vmap[0])
    dataset = api.upload({"points": [POINT], "full_load": full_load[::-1]})
    assert (dataset["full_load"], dataset["motoring"]) == (full_load, None)
    dataset = api.upload([POINT], full_load="rpm;Leistung [kW]\n1000;10,472\n2000;31,4159\n")
    assert [point["torque_nm"] for point in dataset["full_load"]] == pytest.approx([100, 150], rel=1e-4)
    body, headers = multipart(file=vmap, other=vmap)
    api.post("/v1/datasets", body, headers=headers).refused(422, "other")


def test_extends(api):
    base = api.upload(HONDA, displacement_l=1.5)
    more = api.upload(EXAMPLES / "epa_honda_1p5t_l15b7_highload.csv", extends=base["id"])
    assert (more["rows"], more["displacement_l"], more["extends"]) == (171 + 65, 1.5, base["id"])
    assert points(api, more)[:171] == points(api, base)
    most = api.upload([{"speed_rpm": 700, "bmep_bar": 2, "fuel_g_s": 0.2, "oil_c": 90}], extends=more["id"])
    assert (most["inputs"], most["idle_rpm"]) == (["speed_rpm", "torque_nm"], 700)
    assert [point["oil_c"] for point in points(api, most)[-2:]] == [None, 90]
    api.post("/v1/datasets", [POINT], extends=base["id"], displacement_l=2).refused(422, "another engine")
    api.post("/v1/datasets", [{"torque_nm": 9, "bsfc_g_kwh": 500}], extends=base["id"]).refused(
        422, "speed_rpm"
    )
    api.post("/v1/datasets", [POINT], extends="ds_none").refused(404)


def test_a_later_displacement_completes_the_older_rows(api):
    point = {"speed_rpm": 2000, "bmep_bar": 2 * math.pi, "bsfc_g_kwh": 250}
    dataset = api.upload([POINT], extends=api.upload([point])["id"], displacement_l=2)
    assert [point["fuel_g_h"] for point in points(api, dataset)] == pytest.approx([250 * POWER] * 2)


def test_points_come_in_pages(api):
    dataset = api.upload(HEADER + ROWS * 4000)
    path = f"/v1/datasets/{dataset['id']}/points"
    first = api.get(path).json
    second = api.get(path, cursor=first["next"]).json
    assert [point["row"] for point in first["points"] + second["points"]] == list(range(1, 12001))
    assert (len(first["points"]), second["next"]) == (10000, None)
    assert [point["row"] for point in points(api, dataset, sample=3)] == [1, 4001, 8001]
    assert len(list(csv.DictReader(io.StringIO(api.get(path, format="csv").text)))) == 12000


def test_points_upload_again(api):
    dataset = api.upload(FILES / "synthetic_truck.vmap")
    again = api.upload(api.get(f"/v1/datasets/{dataset['id']}/points", format="csv").body)
    assert again["warnings"] == []
    for before, after in zip(points(api, dataset), points(api, again), strict=True):
        assert {**before, "source_line": 0} == {**after, "source_line": 0}


def test_maps_upload_again(api, honda_model):
    path, size = f"/v1/models/{honda_model['id']}/map", {"nx": 7, "ny": 5}
    grid = api.get(path, **size).json
    expected = [
        (speed, torque, bsfc)
        for torque, row in zip(grid["y"]["values"], grid["bsfc_g_kwh"])
        for speed, bsfc in zip(grid["x"]["values"], row)
        if bsfc is not None
    ]
    for form, options in ("csv", {}), ("csv_long", {}), ("xlsx", {"sheet": "Map"}):
        again = points(api, api.upload(api.get(path, format=form, **size).body, **options))
        read = [(point["speed_rpm"], point["torque_nm"], point["bsfc_g_kwh"]) for point in again]
        np.testing.assert_allclose(sorted(read), sorted(expected), rtol=1e-9, err_msg=form)
    workbook = api.upload(api.get(path, format="xlsx", **size).body)
    assert (workbook["rows"], workbook["dialect"]["sheet"]) == (171, "Points")
    assert "Map" in workbook["warnings"][0]


@pytest.mark.parametrize(
    "header, row, count, words",
    [
        (HEADER, "900,9,300\n", 1_000_001, "1000000 rows"),
        (HEADER[:-1] + ",x" * 510 + "\n", "900,9,300" + ",1" * 510 + "\n", 1, "512 columns"),
        (HEADER[:-1] + ",x" * 497 + "\n", "900,9,300\n", 40_001, "20000000 cells"),
    ],
    ids=["rows", "columns", "cells"],
)
def test_limits(api, header, row, count, words):
    api.post("/v1/datasets", header + row * count).refused(422, words)


def test_the_most_rows_are_taken(api):
    dataset = api.upload("A title\n" + HEADER + "900,9,300\n" * 1_000_000)
    assert dataset["rows"] == 1_000_000
    api.post("/v1/datasets", [POINT], extends=dataset["id"]).refused(422, "1000000 rows")
    api.delete(f"/v1/datasets/{dataset['id']}").expect(204)


def test_a_long_sweep_is_seen_in_a_sample(api):
    speed, torque, spark = np.mgrid[1000:4000:20, 20:220:10, 10:34:2].reshape(3, -1)
    bsfc = np.round(220 + 3000 / torque + (spark - 22) ** 2 / 9, 2)
    dataset = api.upload(table(speed_rpm=speed, torque_nm=torque, spark_deg=spark, bsfc_g_kwh=bsfc))
    assert dataset["settings"] == ["spark_deg"]


@pytest.mark.parametrize("load", ["torque_nm", "power_kw", "bmep_bar"])
@pytest.mark.parametrize("fuel", ["bsfc_g_kwh", "fuel_g_h"])
@pytest.mark.parametrize("more", ["", "\n800,0,700\n0,0,0\n900,-9,0\n"])
def test_derived_columns_come_back_exactly_from_storage(api, load, fuel, more):
    rows = "1001.3,9.1,2900.7\n" if fuel == "fuel_g_h" else "1001.3,9.1,290.7\n"
    for row in rows, rows.replace("1001.3", "1234.5"):
        dataset = api.upload(f"speed_rpm,{load},{fuel}\n{rows}{row}{more}", displacement_l=1.3)
        stored = points(api, dataset)
        assert [point["source_line"] for point in stored] == ([2, 3, 5, 6, 7] if more else [2, 3])
        for column in dataset["columns"]:
            values = [point[column["name"]] for point in stored if point[column["name"]] is not None]
            assert (min(values), max(values)) == (column["min"], column["max"])


@pytest.mark.parametrize("places, levels", [(1, 4), (2, 3), (4, 2), (4, 3)])
def test_a_small_sweep_is_told_from_a_few_repeats(api, places, levels):
    random, count = np.random.default_rng(0), places * levels
    speed = np.repeat(1500 + 500 * np.arange(places), levels) + random.normal(0, 2, count)
    spark = np.tile(np.linspace(10, 28, levels), places)
    columns = dict(speed_rpm=speed, torque_nm=random.normal(80, 0.2, count), spark_deg=spark)
    columns |= {f"sensor_{i}": random.normal(90, 2, count) for i in range(5)}
    bsfc = random.normal(250, 1, count)
    assert api.upload(table(**columns, bsfc_g_kwh=bsfc))["settings"] is None
    assert "spark_deg" in api.upload(table(**columns, bsfc_g_kwh=bsfc + (spark - 24) ** 2 / 8))["settings"]


@pytest.mark.parametrize("counter", ["", "Unnamed: 0", "No.", "Test point", "Run Nr", "序号", "Time [s]"])
def test_all_inputs_leave_out_counters_and_clocks(api, counter):
    text = f"{counter},spark_deg,{HEADER}1,10,1000,20,400\n2,11,2000,100,250\n"
    assert api.upload(text, inputs="all")["inputs"] == ["spark_deg", "speed_rpm", "torque_nm"]


def test_all_inputs_keep_the_first_column_of_a_file_without_a_header(api):
    dataset = api.upload("1,5,400\n2,7,250\n", inputs="all", **{"col.bsfc_g_kwh": 3})
    assert dataset["inputs"] == ["column_1", "column_2"]


def test_fillers_are_no_measurements(api):
    dataset = api.upload(HEADER + ROWS + "2000,-9999,250\n2000,80,1e10\n")
    assert dataset["rows"] == 3 and sum("filler" in warning for warning in dataset["warnings"]) == 2
    assert api.upload(HEADER + "1000,-999,\n1000,2000,200\n")["rows"] == 2


def test_a_script_may_write_any_bsfc_without_load(api):
    dataset = api.upload(HEADER + "800,0,Inf\n900,0,NaN\n" + ROWS)
    assert [point["bsfc_g_kwh"] for point in points(api, dataset)] == [None, None, 400, 250, 240]
    api.post("/v1/datasets", HEADER + "800,10,Inf\n" + ROWS).refused(422, "Row 1", "not a finite number")


def test_a_fuel_flow_far_from_the_bsfc_is_refused(api):
    text = f"Fuel B [g/h],{HEADER}{250 * POWER / 2},2000,100,250\n"
    api.post("/v1/datasets", text).refused(422, "Fuel B", "col.unused")
    assert points(api, api.upload(text, **{"col.unused": 1}))[0]["bsfc_g_kwh"] == 250


def test_a_stated_idle_speed_survives_extends(api):
    slower = [{**POINT, "speed_rpm": 700}]
    assert api.upload(slower, extends=api.upload([POINT], idle_rpm=2000)["id"])["idle_rpm"] == 2000
    assert api.upload(slower, extends=api.upload([POINT])["id"])["idle_rpm"] == 700


def test_a_header_gives_its_unit_to_a_calibration_file(api):
    spark, rail = np.mgrid[5:30:5, 60:160:20].reshape(2, -1)
    text = table(
        **{"ZZP [°KW]": spark, "p_rail [MPa]": rail, "bsfc_g_kwh": 250 + (spark - 20) ** 2 - rail / 9}
    )
    model = api.train(api.upload(text, inputs="all"), method="knn", validate=False)
    dcm = api.get(f"/v1/models/{model['id']}/map", format="dcm", x="zzp_kw", y="p_rail_mpa").expect(200).body
    assert re.search(rb'EINHEIT_X "(deg|\xb0)KW"\s+EINHEIT_Y "MPa"\s+EINHEIT_W "g/kWh"', dcm), dcm[:600]
