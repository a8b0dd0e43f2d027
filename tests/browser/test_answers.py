"""Plans, suggestions, comparisons, cycles, optima and exports: each shows what the API answers."""

import csv
import io
import json

import numpy as np
import openpyxl
import pytest
from driver import csv_text, numbers
from harness import HONDA

MODES = {"mode.speed_rpm": "1250 2000 2750", "mode.bmep_bar": "3 8 15", "mode.weight": "50 35 15"}
AT = [
    {"speed_rpm": n, "bmep_bar": p, "weight": w} for n, p, w in [(1250, 3, 50), (2000, 8, 35), (2750, 15, 15)]
]
CURVE = "speed_rpm,torque_nm\n1000,140\n2000,220\n5000,220\n"


def ask(api, model, route, body=None, **query):
    return api.post(f"/v1/models/{model['id']}/{route}", body, **query).expect(200).json


@pytest.fixture(scope="module")
def thirstier(api):
    points = np.loadtxt(HONDA, delimiter=",", skiprows=1) * [1, 1, 1.03]
    return api.train(api.upload(csv_text("speed_rpm,torque_nm,bsfc_g_kwh", points), name="Thirstier"))


def test_a_plan_is_measured_and_becomes_a_map(page, api):
    page.click("Plan the bench")
    page.shows("Give the engine")
    page.drop(("curve.csv", CURVE))
    page.shows("curve.csv")
    page.enter({"idle": 800, "count": 12})
    planned = (
        api.post("/v1/plans", {"count": 12, "full_load": CURVE, "idle_rpm": 800}).expect(200).json["points"]
    )
    traces = page.traces("Planned point")
    assert traces["Planned point"]["y"] == [point["torque_nm"] for point in planned]
    assert (traces["Full load"]["x"], traces["Full load"]["y"]) == ([1000, 2000, 5000], [140, 220, 220])
    assert openpyxl.load_workbook(page.download("Bench sheet for Excel", "xlsx")).active.max_row >= 13

    sheet = list(csv.DictReader(io.StringIO(page.download("Bench sheet CSV", "csv").read_text("utf-8-sig"))))
    for row in sheet:
        row["bsfc_g_kwh"] = 210 + 3000 / max(5, float(row["torque_nm"]))
    page.click("New map")
    page.find(".drop")
    page.drop(("measured plan.csv", csv_text(",".join(sheet[0]), [row.values() for row in sheet])))
    assert page.figure("Points")[0] == 12


def test_a_plan_with_settings_in_ranges(page):
    page.allow(422)
    page.go("#/plan?space=ranges")
    page.click("Add a setting")
    page.enter({"name.1": "Spark (deg)", "from.1": 10, "to.1": 30})
    page.enter({"from.speed_rpm": 1000, "to.speed_rpm": 4000, "from.torque_nm": 20, "to.torque_nm": 200})
    page.shows("Spark (deg)", "thead")
    column = page.rows("thead")[0].index("Spark (deg)")
    sparks = [float(row[column]) for row in page.rows()]
    assert len(sparks) == 20 and 10 <= min(sparks) < 14 and 26 < max(sparks) <= 30


def test_suggestions_have_a_count_limits_and_the_expected_error(page, api, honda_model):
    page.go(f"#/models/{honda_model['id']}/uncertainty")
    page.enter({"next.count": 3, "next.to.speed_rpm": 2000})
    expected = ask(api, honda_model, "suggest", {"count": 3, "bounds": {"speed_rpm": [None, 2000]}})
    assert [float(row[1]) for row in page.rows()] == pytest.approx(
        [p["speed_rpm"] for p in expected["points"]], abs=1
    )
    assert page.figure("Expected error now") == pytest.approx([expected["expected_mape_pct"]], rel=0.05)
    assert "predicted_bsfc_g_kwh" in page.download("Bench sheet", "csv").read_text()
    assert "bsfc_high_g_kwh" in page.download("Intervals CSV", "csv").read_text()


def test_validation_is_in_per_cent(page, api, diesel_model):
    page.go(f"#/models/{diesel_model['id']}/validation?show=nox_g_kwh")
    residuals = api.get(f"/v1/models/{diesel_model['id']}/residuals", response="nox_g_kwh").json["points"]
    assert page.traces("Point")["Point"]["y"] == [
        point["error_pct"] for point in residuals if not point["outlier"]
    ]


def test_errors_are_drawn_against_an_input_that_is_called_error(page, api):
    rows = [(n, m, e, 210 + 3000 / m + e) for n in (1500, 2500, 3500) for m in (40, 80, 160) for e in (5, 9)]
    dataset = api.upload(csv_text("speed_rpm,torque_nm,error,bsfc_g_kwh", rows))
    model = api.train(dataset, inputs=["speed_rpm", "torque_nm", "error"])
    page.go(f"#/models/{model['id']}/validation?against=error")
    assert set(page.traces("Point")["Point"]["x"]) == {5, 9}


def test_a_difference_in_per_cent_with_its_mean_and_its_exports(page, api, honda_model, thirstier):
    page.go(f"#/models/{thirstier['id']}/difference?baseline={honda_model['id']}")
    mean, low, high = page.figure("Mean difference")
    assert low < mean < high and mean == pytest.approx(3, abs=0.1)
    assert page.traces("heatmap")["heatmap"]["z"][45][50] == pytest.approx(3, abs=0.2)
    middle = page.download("Difference CSV", "csv").read_text().splitlines()[25].split(",")[25]
    assert float(middle) == pytest.approx(3, abs=0.2)
    picture = page.download("SVG", "svg").read_text()
    assert "Thirstier: Difference" in picture and "burns less than Honda" in picture

    page.browser.get(page.download("Comparison report", "html").as_uri())
    page.plot("Difference")
    page.shows("Difference from Honda")
    page.shows("In blue, this model burns less than Honda")


def test_identical_models_are_not_tinted(page, api, honda, honda_model):
    page.go(f"#/models/{api.train(honda)['id']}/difference?baseline={honda_model['id']}")
    page.traces("contour")
    fills = "return [...document.querySelectorAll('.contourbg path, .contourfill path[d*=M]')]"
    assert page.run(f"{fills}.at(-1).style.fill") == "rgb(247, 247, 247)"


def test_a_deleted_baseline_is_said_and_an_old_one_is_found(page, api, honda, honda_model, thirstier):
    page.allow(404)
    newer = [api.train(honda, method="knn", validate=False) for _ in range(32)]
    api.delete(f"/v1/models/{newer[0]['id']}")
    page.go(f"#/models/{honda_model['id']}/difference?baseline={newer[0]['id']}")
    page.shows("has been deleted")
    page.type("baseline.search", "thirst")
    page.pick("baseline", thirstier["id"])
    assert page.figure("Mean difference")[0] == pytest.approx(-2.9, abs=0.1)
    for model in newer[1:]:
        api.delete(f"/v1/models/{model['id']}")


def test_a_sweep_as_the_baseline_is_given_its_settings(page, api, diesel_model):
    plain = api.train({"id": diesel_model["dataset"]}, inputs=["speed_rpm", "bmep_bar"], method="polynomial")
    page.go(f"#/models/{plain['id']}/difference?baseline={diesel_model['id']}")
    before = page.figure("Mean difference")[0]
    page.enter({"egr_pct.typed": 2})
    assert page.figure("Mean difference")[0] > before


def test_fuel_over_a_dropped_cycle(page, api, honda_model, thirstier):
    page.allow(422)
    lap = csv_text("time_s,speed_rpm,torque_nm", [(0, 1500, 40), (60, 2500, 120), (90, 2000, 30)])
    page.go(f"#/models/{thirstier['id']}/cycle?baseline={honda_model['id']}")
    page.shows("Drop a cycle")
    page.drop(("lap.csv", lap))
    totals = ask(api, thirstier, "cycle", lap)
    assert page.figure("Fuel") == pytest.approx(
        [totals[f"fuel{end}_g"] for end in ("", "_low", "_high")], rel=1e-3
    )
    assert page.figure("Against Honda")[0] == pytest.approx(3, abs=0.1)
    page.find("input[name=hold]").click()
    assert page.figure("Fuel")[0] == pytest.approx(
        ask(api, thirstier, "cycle", lap, hold="true")["fuel_g"], rel=1e-3
    )

    page.drop(("odd.csv", "time_s;speed_rpm;torque_nm\n0;1.500;40\n60;2.500;120\n"))
    page.click("Say how to read it")
    page.choose("decimal", "Comma: 1.234,5")
    page.click("Read the file")
    page.shows("Duration120 s")


def test_a_cycles_unknown_headers_are_settled_from_menus(page, api, honda_model):
    page.allow(422)
    rows = [(0, 1500, 40), (60, 2500, 120), (90, 2000, 30)]
    page.go(f"#/models/{honda_model['id']}/cycle")
    page.shows("Drop a cycle")
    page.drop(("lap.csv", csv_text("Kanal A,Kanal B,torque_nm", rows)))
    page.click("Say how to read it")
    page.pick("column.1", "time_s")
    page.pick("column.2", "speed_rpm")
    page.click("Read the file")
    totals = ask(api, honda_model, "cycle", csv_text("time_s,speed_rpm,torque_nm", rows))
    assert page.figure("Fuel")[0] == pytest.approx(totals["fuel_g"], rel=1e-3)


def test_a_standard_cycle(page, api, honda_model):
    page.allow(422)
    page.go(f"#/models/{honda_model['id']}/cycle?standard=iso8178_d2")
    page.enter({"cycle.rated_power_kw": 40, "cycle.rated_speed_rpm": 3000})
    totals = ask(api, honda_model, "cycle", standard="iso8178_d2", rated_power_kw=40, rated_speed_rpm=3000)
    assert page.figure("Cycle BSFC")[0] == pytest.approx(totals["bsfc_g_kwh"], rel=1e-3)


def test_what_matters(page, diesel_model):
    page.go(f"#/models/{diesel_model['id']}/relevance")
    (nox,) = [response for response in diesel_model["responses"] if response["name"] == "nox_g_kwh"]
    assert page.traces("NOx")["NOx"]["y"] == pytest.approx(
        [100 * nox["relevance"][name] for name in diesel_model["inputs"]]
    )


def test_the_best_settings_at_a_load_and_under_a_limit(page, api, diesel_model):
    page.go(f"#/models/{diesel_model['id']}/optimum")
    page.enter({"mode.speed_rpm": 2000, "mode.bmep_bar": 8})
    page.unfold("Limits at each point")
    page.enter({"limit.to.nox_g_kwh": "1,5"})
    request = {
        "at": [{"speed_rpm": 2000, "bmep_bar": 8}],
        "constraints": [{"response": "nox_g_kwh", "max": 1.5}],
    }
    (best,) = ask(api, diesel_model, "optimize", request)["points"]
    assert page.figure("BSFC")[0] == pytest.approx(best["bsfc_g_kwh"], rel=1e-3)
    assert numbers(" ".join(page.rows()[0][1:7])) == pytest.approx(
        [best[name] for name in diesel_model["inputs"]], rel=1e-3
    )
    page.enter({"limit.to.nox_g_kwh": "0.001"})
    page.shows("NOx", ".alert")


def test_a_cycles_limit_and_its_trade_off(page, api, diesel_model):
    page.go(f"#/models/{diesel_model['id']}/optimum?" + "&".join(map("=".join, MODES.items())))
    page.unfold("Limits over the cycle")
    page.enter({"total.nox_g_kwh": 1.5})
    totals = ask(
        api, diesel_model, "optimize", {"at": AT, "totals": [{"response": "nox_g_kwh", "max": 1.5}]}
    )["totals"]
    assert page.figure("BSFC over")[0] == pytest.approx(totals["bsfc_g_kwh"], rel=1e-3)
    assert page.figure("NOx over")[0] <= 1.5

    page.enter({"total.nox_g_kwh": ""})
    page.click("Trade-off")
    front = page.traces("Front")["Front"]
    assert (
        len(front["x"]) == 12
        and front["x"] == sorted(front["x"])
        and front["y"] == sorted(front["y"], reverse=True)
    )
    page.find("#front-0").click()
    page.shows("The settings of no. 1")


def test_tables_of_settings(page, api, diesel_model):
    page.go(
        f"#/models/{diesel_model['id']}/tables?grid.speed_rpm=1500 2000 2500&grid.bmep_bar=5 10&smoothing=1"
    )
    request = {"grid": {"speed_rpm": [1500, 2000, 2500], "bmep_bar": [5, 10]}, "smoothing": 1}
    expected = ask(api, diesel_model, "optimize", request)["tables"]["soi_deg"]
    assert numbers(" ".join(page.rows()[0])) == pytest.approx([10, *expected[1]], rel=1e-3)
    assert page.download("Tables as DCM", "dcm").read_text("latin-1").count("KENNFELD") >= 4


def test_exports_have_the_chosen_breakpoints(page, api, honda_model):
    path = f"/v1/models/{honda_model['id']}/map"
    page.go(f"#/models/{honda_model['id']}/files")
    page.choose("spacing", "My own")
    page.enter({"values.speed_rpm": "1500, 2500, 3500", "values.torque_nm": "50 87,5"})
    own = {"x_values": "1500,2500,3500", "y_values": "50,87.5"}
    for caption, format in [("CSV matrix", "csv"), ("DCM", "dcm"), ("VECTO map", "vmap")]:
        assert page.download(caption, format).read_bytes() == api.get(path, format=format, **own).body

    page.choose("spacing", "Placed for the least error")
    best = api.get(path, nx=12, ny=12, breakpoints="best").json
    assert page.figure("Mean error")[0] == pytest.approx(best["table_error_pct"]["mean"], rel=0.05)
    assert json.loads(page.download("JSON", "json").read_text())["x"] == best["x"]
    page.choose("spacing", "Evenly spaced")
    for caption, extension in [
        ("C source", "c"),
        ("FMU", "fmu"),
        ("ADVISOR", "m"),
        ("ALPHA", "m"),
        ("FASTSim", "json"),
        ("MATLAB", "mat"),
        ("Excel", "xlsx"),
    ]:
        page.download(caption, extension)


def test_a_report_shows_the_chosen_response(page, api, diesel_model):
    page.go(f"#/models/{diesel_model['id']}/files?show=nox_g_kwh&soi_deg=6&egr_pct=20&rail_bar=1100&oil_c=90")
    page.browser.get(page.download("HTML report", "html").as_uri())
    drawn = page.plot("Map")["heatmap"]
    row, column = len(drawn["y"]) // 2, len(drawn["x"]) // 2
    cell = {"speed_rpm": drawn["x"][column], "bmep_bar": drawn["y"][row]}
    (expected,) = api.predict(diesel_model, [dict(cell, soi_deg=6, egr_pct=20, rail_bar=1100, oil_c=90)])
    assert drawn["z"][row][column] == pytest.approx(expected["nox_g_kwh"], rel=1e-4)
    page.shows("NOx (g/kWh)", ".plot")


def test_a_model_file_opens_as_a_model(page, api, honda_model):
    page.go(f"#/models/{honda_model['id']}/files")
    saved = page.download("Model file", "bsfcd")
    page.go("#/")
    page.find(".drop input").send_keys(str(saved))
    assert page.model(api)["id"] != honda_model["id"]
    page.traces("contour")
    page.shows("from a model file")
