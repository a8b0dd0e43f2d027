"""Benchmarks, as the two papers show them."""

import pytest
from driver import csv_text
from harness import EXAMPLES


def test_a_benchmark_runs_from_its_form(page, api, honda):
    page.go(f"#/datasets/{honda['id']}")
    page.click("Compare methods")
    for method in ("knn", "idw"):
        page.find(f"input[value={method}]").click()
    page.type("holdout", "20, 40")
    page.type("repeats", "3")
    page.click("Run")
    page.traces("knn")
    results = api.get(f"/v1/benchmarks/{page.shown_id('benchmarks')}").json["results"]
    knn = [result for result in results if result["label"] == "knn"]
    assert [result["holdout"] for result in knn] == [0.2, 0.4]

    bars = page.plot("MAPE")["knn"]
    assert bars["y"] == [result["mape_pct"]["mean"] for result in knn]
    assert bars["error_y"]["array"] == [result["mape_pct"]["sd"] for result in knn]
    assert len(page.plot("Predicted against measured")["knn"]["x"]) == round(0.2 * honda["rows"])

    page.choose("holdout", "40 % held out")
    assert page.plot("Error bands")["knn"]["y"] == knn[1]["relative_error"]["bands_pct"]
    (row,) = [row for row in page.rows(".stack:not(.paper-only) > .card tbody") if row[0] == "knn"]
    assert float(row[3].split()[0]) == pytest.approx(knn[1]["rmse"]["mean"], rel=0.01)
    assert page.download("Table CSV", "csv").read_text().count("knn") >= 2


def test_the_network_size_sweep(page, api):
    dataset = api.upload(EXAMPLES / "synthetic_doe_test.csv", inputs="all")
    request = {"dataset": dataset["id"], "preset": "network_size", "neurons": [4, 8], "epochs": [20, 50]}
    benchmark = api.job("/v1/benchmarks", request)
    page.go("#/benchmarks")
    page.find(f"a[href$='{benchmark['id']}']").click()
    line = page.plot("Fit to the held-out points")["50 epochs"]
    assert line["x"] == [4, 8]
    assert line["y"] == [
        result["r2"]["mean"] for result in benchmark["results"] if result["params"]["epochs"] == 50
    ]


@pytest.mark.parametrize(
    "typed, message", [("-20", "from 1 to 99"), ("abc", "not a number"), ("20,30", "for two")]
)
def test_a_hold_out_is_read_as_typed_or_refused(page, api, honda, typed, message):
    page.go(f"#/datasets/{honda['id']}")
    page.click("Compare methods")
    page.find("input[value=knn]").click()
    page.type("holdout", typed)
    page.click("Run")
    page.shows(message, "dialog .error")
    page.type("holdout", "12,5")
    page.click("Run")
    assert api.get(f"/v1/benchmarks/{page.shown_id('benchmarks')}").json["holdout"] == [0.125]


def test_methods_are_compared_on_a_sweep(page, api, diesel_model):
    page.go(f"#/datasets/{diesel_model['dataset']}")
    page.click("Compare methods")
    page.find("input[value=polynomial]").click()
    page.choose("target", "NOx")
    page.type("repeats", "1")
    page.click("Run")
    page.shows("comparison of NOx")
    assert "EGR" in page.rows()[0][1]


def test_each_method_has_its_own_inputs_repeats_heads_and_colour(page, api, honda):
    nets = [{"method": "psnn", "params": {"epochs": 20}}]
    neighbours = [{"label": f"k{k}", "method": "knn", "params": {"k": k}} for k in range(1, 11)]
    request = {"dataset": honda["id"], "methods": nets + neighbours, "holdout": [0.2, 0.5], "repeats": 2}
    benchmark = api.job("/v1/benchmarks", request)
    page.go(f"#/benchmarks/{benchmark['id']}")
    assert len({bars["marker"]["color"] for bars in page.plot("NMSE").values()}) == 11
    page.choose("holdout", "50 % held out")
    results = [result for result in benchmark["results"] if result["holdout"] == 0.5]
    shown = "main > .stack:not(.paper-only) > .card"
    for row, result in zip(page.rows(f"{shown} tbody"), results, strict=True):
        assert row[1].lower().split(", ") == [name.split("_")[0] for name in result["inputs"]]
        assert row[2] == str(result["repeats"])
    (heads,) = page.rows(f"{shown}:last-child tbody")
    assert [float(r2.replace("−", "-")) for r2 in heads[1:]] == pytest.approx(
        results[0]["fitted"]["head_r2"], abs=1e-4
    )


def test_tiny_errors_are_drawn_within_the_policy(page, api):
    exact = [
        (n, m, 300 - n / 100 - m / 10 + (n * m) % 7 / 1e3)
        for n in range(1000, 5000, 500)
        for m in range(20, 200, 20)
    ]
    dataset = api.upload(csv_text("speed_rpm,torque_nm,bsfc_g_kwh", exact))
    request = {"dataset": dataset["id"], "methods": ["gp"], "holdout": [0.2], "repeats": 1}
    page.go(f"#/benchmarks/{api.job('/v1/benchmarks', request)['id']}")
    assert page.plot("NMSE")["gp"]["y"][0] < 1e-3
