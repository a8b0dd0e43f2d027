"""Reading a file, correcting it later, and telling the results apart."""

import gzip
import math

import numpy as np
import pytest
import scipy.io
from driver import csv_text, soon
from harness import EXAMPLES, HONDA, KEY
from selenium.webdriver import ActionChains
from test_backup import RELEASES, restore

HEADER = "speed_rpm,torque_nm,bsfc_g_kwh"
HIGH_LOAD = EXAMPLES / "epa_honda_1p5t_l15b7_highload.csv"


def fuel_g_h(points):
    return points[:, 2] * points[:, 0] * points[:, 1] * math.pi / 30000


def dataset_of(api, model):
    return api.get(f"/v1/datasets/{model['dataset']}").json


def bsfc_of(api, model):
    return [
        point["bsfc_g_kwh"] for point in api.get(f"/v1/datasets/{model['dataset']}/points").json["points"]
    ]


def test_an_ambiguous_file_is_settled_from_menus(page, api, honda_points):
    page.allow(422)
    rows = np.c_[honda_points[:, :2], fuel_g_h(honda_points) / 3600]
    page.drop(("bench.csv", csv_text("speed_rpm,torque_nm,fuel", rows)))
    page.shows('"fuel"', "dialog")
    assert str(rows[0, 0]) in page.text("dialog .samples") and "=" not in page.text("dialog")
    page.choose("column.3", "Fuel flow in kg/s")
    page.click("Read the file")
    page.shows("a unit is wrong", "dialog")
    page.choose("column.3", "Fuel flow in g/s")
    page.click("Read the file")
    assert bsfc_of(api, page.model(api)) == pytest.approx(honda_points[:, 2])


@pytest.mark.parametrize("flow_factor", [1.05, 2])
def test_a_chosen_bsfc_column_wins_over_fuel_flow(page, api, honda_points, flow_factor):
    """A flow that is twice too large is refused at once, and one that is 5 % off is used."""
    page.allow(422)
    rows = np.c_[honda_points, flow_factor * fuel_g_h(honda_points)]
    page.drop((f"both {flow_factor}.csv", csv_text(f"{HEADER},fuel_g_h", rows)))
    first = page.model(api) if flow_factor < 2 else None
    if first:
        page.click("Correct…")
    page.pick("column.3", "bsfc_g_kwh")
    page.click("Correct it" if first else "Read the file")
    assert bsfc_of(api, page.model(api, first)) == pytest.approx(honda_points[:, 2])


def test_a_data_set_is_corrected_after_a_reload_extended_and_deleted(page, api, bench_file):
    page.drop(bench_file)
    first = page.model(api)
    page.browser.refresh()
    page.click("Correct…")
    page.type("displacement_l", "1,5")
    page.attach(
        "dialog input[name=full_load]", "curve.csv", "speed_rpm,torque_nm\n1000,140\n2000,220\n5000,220\n"
    )
    page.click("Correct it")
    second = page.model(api, first)
    page.traces("Full load")

    page.go(f"#/datasets/{second['dataset']}")
    for words in ("BMEP (bar)", "Displacement (L)1.5", "reaching 220 Nm", "Corrected: displacement, curves"):
        page.shows(words)
    page.find("header input[type=file]").send_keys(str(HIGH_LOAD))
    third = page.model(api)
    extended = dataset_of(api, third)
    assert (extended["rows"], extended["displacement_l"]) == (171 + 65, 1.5)
    page.click("Correct…")
    page.find("input[name='remove.full_load']").click()
    page.click("Correct it")
    assert dataset_of(api, page.model(api, third))["full_load"] is None

    page.go(f"#/datasets?q={first['name']}")
    page.shows("revision 4", ".items")
    assert page.run("return document.querySelectorAll('.items li').length") == 1
    page.click("Delete")
    page.shows("All 4 revisions go, with 4 models and 0 benchmarks", "dialog")
    page.click("Delete")
    page.shows("No name or tag holds that")
    api.get(f"/v1/models/{first['id']}").expect(404)


def test_an_outlier_is_left_out_once_and_stays_out(page, api, honda_points):
    row = int(np.argmin(np.hypot(honda_points[:, 0] - 3000, 10 * (honda_points[:, 1] - 100))))
    honda_points[row, 2] *= 1.3
    page.drop(("clicked twice.csv", csv_text(HEADER, honda_points)))
    assert row + 1 in page.traces("Outlier")["Outlier"]["customdata"]
    first = page.model(api)
    page.hover(*honda_points[row, :2], f"Row {row + 1}")
    ActionChains(page.browser).double_click().perform()
    assert page.traces("Left out")["Left out"]["y"] == [honda_points[row, 1]]
    second = page.model(api, first)
    assert len(api.get("/v1/models", q="clicked twice").json["items"]) == 2

    page.find("header input[type=file]").send_keys(str(HIGH_LOAD))
    third = page.model(api, second)
    assert page.traces("Left out")["Left out"]["y"] == [honda_points[row, 1]]

    page.click("Points")
    page.find(f"input[name='use.{row + 1}']").click()
    page.find("input[name='use.5']").click()
    page.click("Apply")
    assert dataset_of(api, page.model(api, third))["exclude"] == [5]


def test_a_mistyped_torque_does_not_stretch_the_axes(page, api, honda_points):
    honda_points[80, 1] *= 10
    model = api.train(api.upload(csv_text(HEADER, honda_points)), exclude=[81])
    page.go(f"#/models/{model['id']}")
    page.traces("Left out")
    assert page.run("return document.querySelector('.plot').layout.yaxis.range[1]") < 210


def test_a_role_is_changed(page, api):
    page.drop(("roles.csv", (EXAMPLES / "synthetic_diesel.csv").read_text()))
    first = page.model(api)
    assert "nox_g_kwh" in first["targets"] and "egr_pct" in first["inputs"]
    assert "=" not in page.text("main") and "sweep" not in page.text("main")
    page.click("Correct…")
    page.choose("role.oil_c", "Response")
    page.click("Correct it")
    assert "oil_c" in page.model(api, first)["targets"]


def test_two_fuels_are_not_averaged(page, api, honda_points):
    page.allow(422)
    rows = [
        (n, m, factor * bsfc, fuel)
        for fuel, factor in (("Diesel", 1), ("B100", 1.14))
        for n, m, bsfc in honda_points
    ]
    page.drop(("fuels.csv", csv_text(f"{HEADER},fuel_type", rows)))
    page.choose("where.fuel_type", "B100")
    assert "where" not in page.text("body")
    page.click("Train")
    assert page.model(api)["where"] == {"fuel_type": "B100"}
    assert len(page.traces("Measured")["Measured"]["x"]) <= len(honda_points)
    page.shows("B100", "header.heading")


def test_a_mat_files_variables_are_chosen_from_menus(page, api, tmp_path):
    page.allow(422)
    speeds, torques = np.arange(1000.0, 4000, 500), np.arange(30.0, 240, 50)
    bsfc = 210 + np.add.outer(speeds / 200, 3000 / torques)
    scipy.io.savemat(tmp_path / "ice.mat", {"ICE": {"a": speeds, "b": torques, "c": bsfc}})
    page.find(".drop input").send_keys(str(tmp_path / "ice.mat"))
    for position, name in enumerate(HEADER.split(","), 1):
        page.pick(f"column.{position}", name)
    page.click("Read the file")
    assert sorted(bsfc_of(api, page.model(api))) == pytest.approx(sorted(bsfc.flat))


def test_a_bad_curve_is_forgotten(page, api, bench_file):
    page.allow(422)
    page.drop(bench_file)
    first = page.model(api)
    page.click("Correct…")
    page.attach("dialog input[name=full_load]", "bad.csv", "no,curve\nat,all\n")
    page.click("Correct it")
    page.shows("curve", "dialog .error")
    assert page.text("dialog td code") == "speed_rpm"
    page.click("Cancel")
    page.click("Correct…")
    page.type("displacement_l", "1.5")
    page.click("Correct it")
    assert dataset_of(api, page.model(api, first))["displacement_l"] == 1.5


@pytest.mark.parametrize("kind", ["datasets", "models"])
def test_cancelling_just_after_sending_leaves_nothing(page, api, honda, kind):
    page.allow(422)
    if kind == "datasets":
        page.drop(("cancelled.csv", HONDA.read_text().replace("torque_nm", "Torque [foo]")))
        page.choose("column.2", "Torque in Nm")
    else:
        page.go(f"#/datasets/{honda['id']}")
        page.click("Train a model")
    page.find("dialog")
    before, address = api.get(f"/v1/{kind}").json["items"], page.browser.current_url
    page.run("performance.clearResourceTimings()")
    page.run("[...document.querySelectorAll('dialog .end button')].reverse().forEach((b) => b.click())")
    deleted = (
        f"return performance.getEntriesByType('resource').some((entry) => entry.name.includes('/{kind}/'))"
    )
    soon(lambda: page.run(deleted))
    assert api.get(f"/v1/{kind}").json["items"] == before and page.browser.current_url == address


def test_lists_rename_search_and_fit_a_phone(page, api, honda):
    model = api.train(honda, method="knn", name="A name that goes on and on " * 8)
    page.browser.set_window_size(380, 800)
    try:
        page.when_settled("return innerWidth < 600")
        page.go("#/models")
        page.shows("method knn · of Honda", ".items li")
        assert page.run("return document.documentElement.scrollWidth <= innerWidth")
        assert page.run(
            "return document.querySelector('.items .danger').getBoundingClientRect().right < innerWidth"
        )
    finally:
        page.browser.set_window_size(1400, 1000)
    page.when_settled("return innerWidth > 1000")
    page.find(".items li button").click()
    page.type("name", "Winter map")
    page.type("tags", "cold, rig 7")
    page.click("Rename")
    page.shows("Winter map", ".items li")
    page.type("q", "RIG 7")
    page.when_settled("return document.querySelectorAll('.items li').length == 1")
    page.click("Delete")
    page.click("Delete")
    page.shows("No name or tag holds that")
    api.get(f"/v1/models/{model['id']}").expect(404)


def test_what_the_first_release_stored_is_shown_and_corrected(new_service, page, tmp_path):
    (tmp_path / "backup.sql").write_bytes(gzip.decompress((RELEASES[0] / "backup.sql.gz").read_bytes()))
    own = new_service().start()
    api = restore(own, tmp_path)
    models = api.get("/v1/models").json["items"]
    old = next(model for model in models if model["method"] == "auto" and len(model["inputs"]) == 2)
    page.url = own.url
    page.open(f"#key={KEY}")
    page.find(".drop")
    page.go(f"#/datasets/{old['dataset']}")
    page.shows("Operating point")
    page.go(f"#/models/{old['id']}/points")
    page.click("Correct…")
    page.type("fuel_density_kg_l", "0,75")
    page.click("Correct it")
    new = page.model(api, old)
    assert new["inputs"] == old["inputs"] and dataset_of(api, new)["fuel_density_kg_l"] == 0.75
