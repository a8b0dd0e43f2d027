"""From a file to its map, and what can be done with the map."""

import math
import re

import numpy as np
import pytest
from driver import Page, csv_text, numbers, soon
from firefox import start_firefox
from harness import EXAMPLES, HONDA, KEY
from selenium.webdriver import ActionChains, Keys


def test_a_dropped_file_becomes_a_map(page, api, honda_points):
    page.drop(HONDA, ("curve.vfld", "speed_rpm,torque_nm\n1000,140\n2000,220\n5000,220\n"))
    traces = page.traces("Measured")
    model = page.model(api)
    assert KEY not in page.browser.current_url
    ordinary = np.delete(honda_points, np.array(model["validation"]["outliers"], int) - 1, axis=0)
    assert traces["Measured"]["x"] == ordinary[:, 0].tolist()
    assert traces["Full load"]["y"][0] == 140

    (best,) = api.post(f"/v1/models/{model['id']}/optimize", {"at": [{}]}).json["points"]
    assert page.figure("Best BSFC")[0] == pytest.approx(best["bsfc_g_kwh"], abs=0.2)
    curve = traces["Constant power"]
    assert np.ptp(np.multiply(curve["x"], curve["y"])) < 1e-6

    drawn = traces["Best operating line"]
    line = [{"speed_rpm": x, "torque_nm": y} for x, y in zip(drawn["x"], drawn["y"])][:-2]
    powers = [{"power_kw": at["speed_rpm"] * at["torque_nm"] * math.pi / 30000} for at in line]
    optima = api.post(f"/v1/models/{model['id']}/optimize", {"at": powers}).json["points"]
    excess = [
        own["bsfc_g_kwh"] / exact["bsfc_g_kwh"] - 1 for own, exact in zip(api.predict(model, line), optima)
    ]
    # Where the optimum leaps to another valley, the line has to cross the ridge between them.
    assert np.quantile(excess, 0.85) < 0.003 and max(excess) < 0.03
    page.click("Points")
    page.shows("bsfc_g_kwh in g/kWh")


def test_contour_labels_and_hovering_give_the_models_values(page, api, honda_model):
    page.go(f"#/models/{honda_model['id']}")
    page.traces("contour")
    annotations = page.run("return document.querySelector('.plot').layout.annotations")
    labels = [label for label in annotations if label["text"].isdigit()]
    places = [{"speed_rpm": label["x"], "torque_nm": label["y"]} for label in labels]
    for label, prediction in zip(labels, api.predict(honda_model, places), strict=True):
        assert prediction["inside"] and prediction["bsfc_g_kwh"] == pytest.approx(
            int(label["text"]), rel=0.02
        )
    levels = sorted({int(label["text"]) for label in labels})
    assert len(levels) >= 10 and levels[1] - levels[0] <= 3 and levels[-1] - levels[-2] >= 20

    label = page.hover(2750, 110, "95 % interval")
    value, low, high = map(float, re.findall(r"\d{3}(?:\.\d)?", label)[:3])
    (expected,) = api.predict(honda_model, [{"speed_rpm": 2750, "torque_nm": 110}])
    assert [value, low, high] == pytest.approx(
        [expected[f"bsfc{end}_g_kwh"] for end in ("", "_low", "_high")], abs=1
    )


def test_an_example_needs_only_the_keyboard(page):
    ActionChains(page.browser).send_keys(Keys.TAB * 3, Keys.ENTER).perform()
    page.traces("Measured")
    assert page.text("h1") == "Honda 1.5 L turbo"
    page.find("select[name=y]").send_keys(Keys.TAB, "3000", Keys.TAB, "140", Keys.ENTER)
    assert page.figure("BSFC")[0] == pytest.approx(224, rel=0.02)
    page.find("#tab-validation").send_keys(Keys.ENTER)
    assert len(page.traces("Point")["Point"]["x"]) > 160
    assert page.run("return document.activeElement.id") == "tab-validation"


def test_a_typed_point_gives_the_models_own_value(page, api, honda_model):
    page.go(f"#/models/{honda_model['id']}")
    page.enter({"at.speed_rpm": 2222, "at.torque_nm": "12,5"})
    (expected,) = api.predict(honda_model, [{"speed_rpm": 2222, "torque_nm": 12.5}])
    values = [expected[f"bsfc{end}_g_kwh"] for end in ("", "_low", "_high")]
    assert page.figure("BSFC") == pytest.approx(values, abs=0.051)
    assert page.figure("Efficiency") == pytest.approx([expected["efficiency_pct"]], abs=0.01)
    assert page.traces("Looked up")["Looked up"]["y"] == [12.5]
    page.enter({"at.speed_rpm": 7000})
    page.shows("outside the measured region")
    page.enter({"at.speed_rpm": "2,000"})
    page.shows("write 2.000 or 2000")
    page.traces("contour")


def test_the_main_flow_in_firefox(service, api, bench_file, tmp_path):
    (tmp_path / "downloads").mkdir()
    with start_firefox(tmp_path, tmp_path / "downloads") as firefox:
        page = Page(firefox, service.url, tmp_path / "downloads")
        page.open(f"#key={KEY}")
        page.attach(".drop input", *bench_file)
        first = page.model(api)
        page.enter({"at.speed_rpm": 2500, "at.torque_nm": 120})
        (expected,) = api.predict(first, [{"speed_rpm": 2500, "torque_nm": 120}])
        assert page.figure("BSFC")[0] == pytest.approx(expected["bsfc_g_kwh"], abs=0.051)
        text, _ = page.printed()
        assert "BSFC (g/kWh)" in text and "5000" in text

        page.click("Points")
        page.find("input[name='use.7']").click()
        page.click("Apply")
        second = page.model(api, first)
        assert api.get(f"/v1/datasets/{second['dataset']}").json["exclude"] == [7]
        page.click("Difference")
        page.pick("baseline", first["id"])
        assert abs(page.figure("Mean difference")[0]) < 0.5
        page.click("Files")
        assert "KENNFELD" in page.download("DCM", "dcm").read_text("latin-1")


def test_the_other_views_have_their_own_addresses(page, api, honda, honda_model):
    other = api.train(honda, method="polynomial")
    page.go(f"#/models/{honda_model['id']}/uncertainty")
    suggested = api.post(f"/v1/models/{honda_model['id']}/suggest", {"count": 5}).json["points"]
    assert page.traces("Measure next")["Measure next"]["x"] == [point["speed_rpm"] for point in suggested]

    page.click("Surface")
    page.traces("Surface")
    page.browser.back()
    page.traces("Measure next")

    page.open(
        f"#/models/{honda_model['id']}/difference?baseline={other['id']}&y=power_kw&difference=absolute"
    )
    shown = page.traces("heatmap")["heatmap"]
    cell = [{"speed_rpm": shown["x"][50], "power_kw": shown["y"][30]}]
    own, baseline = (api.predict(model, cell)[0]["bsfc_g_kwh"] for model in (honda_model, other))
    assert shown["z"][30][50] == pytest.approx(own - baseline, abs=0.01)


def test_the_surface_gives_the_models_values_and_turns(page, api, honda_model, honda_points):
    page.go(f"#/models/{honda_model['id']}/surface")
    traces = page.traces("Surface")
    vertices = np.array([numbers(text) for text in traces["Surface"]["text"]])
    places = [{"speed_rpm": speed, "torque_nm": torque} for _, speed, torque in vertices]
    expected = [point["bsfc_g_kwh"] for point in api.predict(honda_model, places)]
    assert len(vertices) > 1000 and vertices[:, 0] == pytest.approx(expected, rel=0.01)

    # One parallel projection places both the surface and the measurements that lie under its ceiling.
    on_screen = np.c_[traces["Surface"]["x"], traces["Surface"]["y"]]
    projection = np.linalg.lstsq(np.c_[vertices, np.ones(len(vertices))], on_screen, rcond=None)[0]
    shown = honda_points[honda_points[:, 2] <= 2.2 * min(expected)]
    dots = np.c_[traces["Measured"]["x"], traces["Measured"]["y"]]
    assert dots == pytest.approx(np.c_[shown[:, [2, 0, 1]], np.ones(len(shown))] @ projection, abs=0.002)

    ActionChains(page.browser, duration=0).drag_and_drop_by_offset(page.find(".plot"), 60, 0).perform()
    soon(lambda: page.traces("Surface")["Surface"]["x"] != traces["Surface"]["x"])


def test_the_surface_hides_the_dots_behind_it(page, honda_model):
    def share_shown():
        return np.mean(page.traces("Measured")["Measured"]["marker"]["opacity"])

    page.open(f"#/models/{honda_model['id']}/surface")  # the camera would stay as another test left it
    assert share_shown() > 0.9
    # From the other side and from lower down, the wall of light loads stands before the rest.
    drag = ActionChains(page.browser, duration=0).move_to_element_with_offset(page.find(".plot"), -250, 0)
    drag.click_and_hold().move_by_offset(500, -60).release().perform()
    soon(lambda: 0.4 < share_shown() < 0.8)  # the dots on the wall itself stay


def test_a_slider_moves_the_slice(page, sweep_model):
    model = sweep_model
    page.go(f"#/models/{model['id']}")
    before = page.traces("heatmap")["heatmap"]["z"]
    page.find("input[name=spark_deg]").send_keys(Keys.ARROW_RIGHT * 3)
    spark = page.find("input[name=spark_deg]").get_property("value")
    page.shows(f"Spark {spark} deg", "figcaption")
    assert page.browser.current_url.endswith(f"/map?spark_deg={spark}")
    soon(lambda: page.traces("heatmap")["heatmap"]["z"] != before)


def test_a_load_sweep_is_drawn_as_a_curve(page, api, tmp_path):
    sweep = [(2000, torque, 200 + 2900 / torque) for torque in range(10, 150, 10)]
    page.drop(("sweep.csv", csv_text("speed_rpm,torque_nm,bsfc_g_kwh", sweep)))
    on_page = page.traces("Model")["Model"]
    report = tmp_path / "report.html"
    report.write_bytes(api.get(f"/v1/models/{page.shown_id('models')}/map", format="html").body)
    page.browser.get(report.as_uri())
    for curve in (on_page, page.plot("Map")["Model"]):
        assert curve["y"] == pytest.approx([200 + 2900 / torque for torque in curve["x"]], rel=0.01)


def test_an_empty_slice_says_which_slider_to_move(page, sweep_model):
    page.go(f"#/models/{sweep_model['id']}/map?spark_deg=200")
    page.shows("Move Spark towards")


def test_a_file_of_one_row_is_stored_and_explained(page):
    page.allow(422)
    page.drop(("one.csv", "speed_rpm,torque_nm,bsfc_g_kwh\n2000,100,240\n"))
    page.find("dialog .error")
    page.click("Cancel")
    page.shows("1 point ·")


def test_a_file_dropped_twice_is_stored_once(page, api, bench_file):
    page.drop(bench_file, times=2)
    model = page.model(api)
    page.go("#/")
    page.find(".drop")
    page.drop(bench_file)
    page.remarks("here already")
    assert page.model(api) == model
    assert len(api.get("/v1/datasets", q=model["name"]).json["items"]) == 1


def test_of_many_points_a_sample_is_drawn(page, api):
    speed, torque = np.random.default_rng(1).uniform((1000, 10), (5000, 200), (20_000, 2)).T
    model = api.train(
        csv_text("speed_rpm,torque_nm,bsfc_g_kwh", zip(speed, torque, 210 + speed / 200 + 3000 / torque)),
        method="polynomial",
    )
    page.go(f"#/models/{model['id']}")
    page.shows("of 20,000 points", "figcaption")
    assert 1000 < len(page.traces("Measured")["Measured"]["x"]) < 10_000


def test_a_data_set_that_tests_anothers_model_is_drawn(page, api, honda):
    test_set = api.upload(EXAMPLES / "epa_ford_2p7t_ecoboost.csv")
    api.train(honda, validate={"dataset": test_set["id"]})
    page.go(f"#/datasets/{test_set['id']}")
    assert len(page.traces("Measured")["Measured"]["x"]) == test_set["rows"]
