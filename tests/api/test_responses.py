"""Several responses in one model, their transforms, and what matters to them."""

import numpy as np
import pytest
from modelling import QUICK, at, column, grid, residuals, train_quickly
from pytest import approx

INPUTS = ["speed_rpm", "torque_nm", "egr_pct", "oil_c"]
TARGETS = ["bsfc_g_kwh", "soot_g_kwh", "exhaust_temp_c"]


def soot(point):
    return 0.02 * np.exp(0.08 * point["egr_pct"] + point["torque_nm"] / 200)


@pytest.fixture(scope="module")
def points():
    """Synthetic. Soot scatters in proportion, and the oil has no effect."""
    random, points = np.random.default_rng(0), []
    for point in grid(noise=0.003) * 2:
        point = {**point, "egr_pct": random.uniform(0, 40), "oil_c": random.uniform(70, 95)}
        point["soot_g_kwh"] = soot(point) * random.normal(1, 0.05)
        point["exhaust_temp_c"] = (
            200 + 2 * point["torque_nm"] + 0.03 * point["speed_rpm"] + random.normal(0, 2)
        )
        points.append(point)
    return points


@pytest.fixture(scope="module")
def dataset(api, points):
    return api.upload(points, inputs=",".join(INPUTS))


@pytest.fixture(scope="module")
def model(api, dataset):
    return api.train(dataset, targets=TARGETS)


def test_each_response_is_described(model):
    assert model["targets"] == [response["name"] for response in model["responses"]] == TARGETS
    assert [response["transform"] for response in model["responses"]] == ["none", "log", "none"]
    assert (model["target"], model["validation"]) == ("bsfc_g_kwh", model["responses"][0]["validation"])
    assert model["unused_columns"] == []


def test_a_response_is_what_it_would_be_alone(api, dataset, model):
    alone = api.train(dataset, target="soot_g_kwh")
    assert alone["responses"] == [model["responses"][1]]
    assert residuals(api, alone) == residuals(api, model, response="soot_g_kwh")
    api.get(f"/v1/models/{model['id']}/residuals", response="nox").refused(422, "soot_g_kwh")


def test_the_logarithm_finds_soot_and_its_interval(api, dataset, points):
    answers = api.predict(api.train(dataset, target="soot_g_kwh"), points)
    assert column(answers, "soot_g_kwh") == approx([soot(point) for point in points], rel=0.05)
    widths = column(answers, "soot_g_kwh_high") / column(answers, "soot_g_kwh")
    assert np.median(widths) == approx(1.11, abs=0.03)


def test_relevance_is_the_share_of_the_variance(model, points):
    parts = np.var([2 * column(points, "torque_nm"), 0.03 * column(points, "speed_rpm")], axis=1)
    expected = {"torque_nm": parts[0] / parts.sum(), "speed_rpm": parts[1] / parts.sum()}
    assert model["responses"][2]["relevance"] == approx({**expected, "egr_pct": 0, "oil_c": 0}, abs=0.015)


@pytest.mark.parametrize("method", [method for method in QUICK if method != "delaunay"])
def test_every_method_takes_several(api, dataset, method):
    model = train_quickly(api, dataset, method, targets=["soot_g_kwh", "bsfc_g_kwh"])
    assert model["targets"] == ["bsfc_g_kwh", "soot_g_kwh"]
    bsfc, soot = (response["relevance"] for response in model["responses"])
    assert (max(bsfc, key=bsfc.get), max(soot, key=soot.get)) == ("torque_nm", "egr_pct")
    assert sum(soot.values()) == approx(1)


def test_each_response_has_its_own_rows_and_outliers(api, points):
    changed = [
        {**point, "soot_g_kwh": None if row < 10 else point["soot_g_kwh"]} for row, point in enumerate(points)
    ]
    changed[40]["soot_g_kwh"] *= 10
    model = api.train(api.upload(changed, inputs=",".join(INPUTS)), targets=TARGETS[:2])
    found = [(r["validation"]["rows"], r["validation"]["outliers"]) for r in model["responses"]]
    assert found == [(126, []), (116, [41])]
    assert [len(residuals(api, model, response=name)) for name in TARGETS[:2]] == [126, 116]
    assert [warning for warning in model["warnings"] if "left out" in warning][0].startswith(
        "soot_g_kwh: 10 rows"
    )


def test_a_difference_of_amounts_keeps_its_sign(api):
    points = [{**point, "nox_change_ppm": point["torque_nm"] - 150} for point in grid()]
    model = api.train(points, method="polynomial", target="nox_change_ppm")
    assert api.predict(model, [at(2000, 50)])[0]["nox_change_ppm"] == approx(-100)


@pytest.mark.parametrize("method", ["auto", "polynomial"])
def test_an_amount_is_never_negative_and_a_temperature_may_be(api, method):
    points = [
        {**point, "co_g_kwh": max(point["torque_nm"] - 100, -0.1) / 10, "air_temp_c": point["torque_nm"] - 39}
        for point in grid()
    ]
    dataset, asked = api.upload(points), [at(2000, torque) for torque in range(0, 120, 5)]
    answers = api.predict(api.train(dataset, method=method, target="co_g_kwh"), asked)
    assert min(column(answers, "co_g_kwh")) >= 0 and not (column(answers, "co_g_kwh_low") < 0).any()
    assert api.predict(api.train(dataset, method=method, target="air_temp_c"), asked)[0]["air_temp_c"] < 0


@pytest.mark.parametrize(
    "members, word",
    [
        ({"targets": []}, "from 1"),
        ({"targets": ["soot_g_kwh", "soot_g_kwh"]}, "twice"),
        ({"targets": ["bsfc_g_kwh", "fuel_g_h"]}, "follows from BSFC"),
        ({"targets": ["bsfc_g_kwh", "nox"]}, "nox"),
        ({"targets": "all", "target": "soot_g_kwh"}, "one of the two"),
    ],
)
def test_bad_targets_are_refused(api, dataset, members, word):
    assert (
        api.post("/v1/models", {"dataset": dataset["id"], **members}).refused(422, word)["pointer"]
        == "/targets"
    )


def test_a_benchmark_takes_any_target(api, dataset, points):
    request = {"target": "soot_g_kwh", "methods": ["gp"], "holdout": [0.2], "repeats": 1}
    benchmark = api.job("/v1/benchmarks", {"dataset": dataset["id"], **request})
    assert benchmark["target"] == "soot_g_kwh" and benchmark["results"][0]["mape_pct"]["mean"] < 6
    for point in api.get(f"/v1/benchmarks/{benchmark['id']}/predictions").json["predictions"]:
        assert point["measured"] == points[point["row"] - 1]["soot_g_kwh"]


def test_all_is_bsfc_and_every_response(api, points):
    model = api.train(points, inputs="all", targets="all", method="knn")
    assert (model["inputs"], model["targets"]) == (INPUTS, TARGETS)


def test_without_bsfc_the_target_is_what_was_measured(api, points):
    emissions = [{name: point[name] for name in (*INPUTS, "soot_g_kwh")} for point in points]
    assert api.train(emissions, inputs="all", method="knn")["targets"] == ["soot_g_kwh"]
    boat = api.train([{"speed_rpm": n, "fuel_g_h": 500 + (n / 100) ** 3} for n in range(800, 3601, 200)])
    assert api.predict(boat, [{"speed_rpm": 2100}])[0]["fuel_g_h"] == approx(500 + 21**3, rel=0.005)


@pytest.mark.parametrize("targets", [["rail", "rail_low"], ["rail_high", "rail"]])
def test_a_target_cannot_be_named_as_the_interval_of_another(api, targets):
    rows = [{**point, **dict.fromkeys(targets, point["torque_nm"] + 5)} for point in grid()]
    request = {"dataset": api.upload(rows)["id"], "targets": targets}
    api.post("/v1/models", request).refused(422, max(targets), "interval")
