"""Training and validation."""

import csv
import io

import numpy as np
import pytest
from modelling import at, bsfc_g_kwh, column, grid, measured, residuals
from pytest import approx
from sklearn import metrics


@pytest.fixture(scope="module")
def smooth(api):
    return api.upload(grid(noise=0.003))


@pytest.fixture(scope="module")
def sweep(api):
    """Spark is varied at each operating point, and the cell's temperature drifts."""
    points = [
        {
            **measured(speed, torque, 1 + (spark - 20) ** 2 / 1000),
            "spark_deg": spark,
            "exhaust_temp_c": 400 + torque - 5 * spark,
            "barometer": 990,
        }
        for speed in (1500, 2500, 3500)
        for torque in (50, 100, 150)
        for spark in (5, 12, 20, 28)
    ]
    return api.upload(points)


def test_methods_list_their_parameters(api, smooth):
    methods = {method["name"]: method for method in api.get("/v1/methods").expect(200).json["items"]}
    defaults = {param["name"]: param["default"] for param in methods["rf"]["params"]}
    assert defaults == {"trees": 100, "feature_fraction": 1, "degree": 1, "min_leaf": 1, "bootstrap": True}
    assert api.train(smooth, method="rf", params={"trees": 7})["params"] == {**defaults, "trees": 7}


def test_a_model_says_how_it_was_made(honda, honda_model):
    assert honda_model["dataset"] == honda["id"] and honda_model["name"] == "Honda"
    assert (honda_model["method"], honda_model["target"], honda_model["seed"]) == ("auto", "bsfc_g_kwh", 0)
    assert honda_model["inputs"] == ["speed_rpm", "torque_nm"]
    assert honda_model["unused_columns"] == honda_model["exclude"] == []
    speeds = next(entry for entry in honda["columns"] if entry["name"] == "speed_rpm")
    assert honda_model["ranges"]["speed_rpm"] == {"min": speeds["min"], "max": speeds["max"]}
    assert honda_model["validation"]["scheme"] == "leave_one_out" and honda_model["validation"]["rows"] == 171


@pytest.mark.parametrize("method", ["gp", "rf", "knn", "polynomial"])
def test_metrics_agree_with_scikit_learn(api, honda, method):
    model = api.train(honda, method=method)
    points = residuals(api, model)
    true, predicted = column(points, "measured"), column(points, "predicted")
    squared = metrics.mean_squared_error(true, predicted)
    expected = {
        "rmse": squared**0.5,
        "nmse": squared / np.mean(true**2),
        "mae": metrics.mean_absolute_error(true, predicted),
        "mape_pct": 100 * metrics.mean_absolute_percentage_error(true, predicted),
        "r2": metrics.r2_score(true, predicted),
    }
    assert {name: model["validation"][name] for name in expected} == approx(expected, rel=1e-9)
    assert [point["row"] for point in points] == list(range(1, 172))
    assert column(points, "error_pct") == approx(100 * (predicted / true - 1))


@pytest.mark.parametrize("method", ["rf", "idw", "delaunay"])
def test_a_row_never_predicts_itself(api, method):
    answers = []
    for factor in (1, 1.1):
        points = grid()
        points[30]["bsfc_g_kwh"] *= factor
        answers.append(residuals(api, api.train(points, method=method))[30]["predicted"])
    assert answers[0] == approx(answers[1], rel=1e-9)


def test_leaving_a_level_out_is_training_without_it(api):
    random = np.random.default_rng(0)
    points = [
        measured(n, t + random.normal(0, 0.5)) for t in (40, 80, 120, 160) for n in range(1000, 4001, 500)
    ]
    dataset = api.upload(points)
    model = api.train(dataset, method="knn", validate={"by": "torque_nm"})
    assert [model["validation"][name] for name in ("scheme", "folds", "rows")] == ["leave_level_out", 2, 14]
    without = api.train(dataset, method="knn", exclude=list(range(8, 15)))
    expected = column(api.predict(without, points[7:14]), "bsfc_g_kwh")
    assert column(residuals(api, model)[:7], "predicted") == approx(expected, rel=1e-12)


def test_validation_on_another_data_set_skips_the_training_rows(api, smooth):
    points = grid((1250, 2750), (50, 130))
    other = api.upload(points, extends=smooth["id"])
    model = api.train(smooth, method="rf", validate={"dataset": other["id"]})
    tested = residuals(api, model)
    assert [point["row"] for point in tested] == [64, 65, 66, 67]
    assert list(column(tested, "predicted")) == list(column(api.predict(model, points), "bsfc_g_kwh"))
    api.delete(f"/v1/datasets/{other['id']}").refused(409)


def test_validation_can_be_skipped(api, smooth):
    model = api.train(smooth, validate=False)
    assert model["validation"] is None
    api.get(f"/v1/models/{model['id']}/residuals").refused(409, "validate")


def test_folds_that_are_too_small_leave_a_warning(api):
    model = api.train(grid([2000], (50, 100, 150)), method="rf")
    assert model["validation"]["rmse"] is None
    assert any("validation is incomplete" in warning for warning in model["warnings"])


def test_excluded_rows_leave_no_trace(api):
    points = grid(noise=0.003)
    dataset = api.upload(points[:10] + [measured(6000, 100, 1.5)] + points[10:])
    excluding, clean = api.train(dataset, exclude=[11, 11]), api.train(points)
    assert excluding["exclude"] == [11] and excluding["validation"] == clean["validation"]
    assert api.predict(excluding, [at(4500, 100)]) == api.predict(clean, [at(4500, 100)])
    assert 11 not in column(residuals(api, excluding), "row")


def test_residuals_as_csv_and_as_a_sample(api):
    points = grid(noise=0.003)
    points[31]["bsfc_g_kwh"] *= 1.3
    model = api.train(points)
    rows = list(
        csv.DictReader(io.StringIO(api.get(f"/v1/models/{model['id']}/residuals", format="csv").text))
    )
    assert list(column(rows, "predicted")) == list(column(residuals(api, model), "predicted"))
    assert list(column(residuals(api, model, sample=3), "row")) == [1, 22, 32, 43]


def test_outliers_are_found_in_data_too_large_for_a_second_fit(api):
    random = np.random.default_rng(1)
    x = random.uniform((1000, 40, 0, 0), (4000, 200, 1, 1), (30000, 4))
    y = bsfc_g_kwh(x[:, 0], x[:, 1]) * random.normal(1, 0.003, len(x))
    y[12345] *= 1.3
    text = io.StringIO()
    np.savetxt(text, np.c_[x, y], "%.3f", ",", header="speed_rpm,torque_nm,a,b,bsfc_g_kwh", comments="")
    model = api.train(api.upload(text.getvalue(), inputs="all"), method="polynomial")
    assert model["validation"]["outliers"] == [12346]


def test_a_sweep_needs_its_inputs(api, sweep):
    api.post("/v1/models", {"dataset": sweep["id"]}).refused(422, "spark_deg", "inputs")
    model = api.train(sweep, inputs=["speed_rpm", "torque_nm", "spark_deg"])
    assert model["unused_columns"] == ["exhaust_temp_c"]
    assert api.train(sweep, method="knn", inputs="all")["unused_columns"] == ["exhaust_temp_c"]


@pytest.mark.parametrize("method", ["auto", "polynomial"])
def test_another_target(api, sweep, method):
    params = {"degree": 1} if method == "polynomial" else {}
    model = api.train(sweep, method=method, params=params, inputs="all", target="exhaust_temp_c")
    assert model["inputs"] == ["speed_rpm", "torque_nm", "spark_deg"]
    (answer,) = api.predict(model, [at(2500, 75, spark_deg=16)])
    assert answer["exhaust_temp_c"] == approx(395, abs=4)
    assert set(answer) == {
        "exhaust_temp_c",
        "exhaust_temp_c_low",
        "exhaust_temp_c_high",
        "inside",
        "reachable",
    }


def test_32_inputs_and_no_more(api):
    random = np.random.default_rng(2)
    points = [{**point, **{f"s{i}": random.random() for i in range(31)}} for point in grid()]
    dataset = api.upload(points)
    api.post("/v1/models", {"dataset": dataset["id"], "inputs": "all"}).refused(422, "32")
    model = api.train(dataset, method="rf", inputs=["speed_rpm", "torque_nm", *(f"s{i}" for i in range(30))])
    assert all(answer["inside"] for answer in api.predict(model, points))
    assert api.get(f"/v1/models/{model['id']}/predict", **points[0]).expect(200).json["inside"]


@pytest.mark.parametrize(
    "request_members, pointer, word",
    [
        ({"dataset": None}, "/dataset", "required"),
        ({"dataset": 7}, "/dataset", "text"),
        ({"method": "svm"}, "/method", "rf_pso"),
        ({"metod": "rf"}, "/metod", "unknown"),
        ({"params": {"trees": 5}}, "/params/trees", "unknown"),
        ({"params": [1]}, "/params", "object"),
        ({"method": "rf", "params": {"trees": 0}}, "/params/trees", "from 1"),
        ({"method": "rf", "params": {"trees": 1.5}}, "/params/trees", "whole"),
        ({"method": "rf", "params": {"bootstrap": 1}}, "/params/bootstrap", "true"),
        ({"method": "mlp", "params": {"hidden": []}}, "/params/hidden", "one or more"),
        ({"method": "mlp", "params": {"hidden": [2.5]}}, "/params/hidden", "whole"),
        ({"method": "mlp", "params": {"activation": "step"}}, "/params/activation", "tanh"),
        ({"method": "psnn", "params": {"condition": "spark"}}, "/params/condition", "torque_nm"),
        ({"inputs": []}, "/inputs", "at least one"),
        ({"inputs": ["boost"]}, "/inputs", "boost"),
        ({"inputs": ["speed_rpm", "speed_rpm"]}, "/inputs", "twice"),
        ({"inputs": ["torque_nm", "power_kw"]}, "/inputs", "two forms"),
        ({"inputs": ["speed_rpm", "fuel_g_h"]}, "/inputs", "predicts"),
        ({"target": "nox"}, "/target", "nox"),
        ({"seed": -1}, "/seed", "whole"),
        ({"exclude": [0]}, "/exclude", "from 1 to 63"),
        ({"exclude": [64]}, "/exclude", "from 1 to 63"),
        ({"exclude": [1.5]}, "/exclude", "row numbers"),
        ({"exclude": list(range(3, 64))}, None, "too few points"),
        ({"exclude": list(range(1, 64))}, None, "too few points"),
        ({"validate": "yes"}, "/validate", "true, false"),
        ({"validate": {}}, "/validate", "true, false"),
        ({"validate": {"by": "spark"}}, "/validate/by", "speed_rpm"),
        ({"validate": {"folds": 3}}, "/validate/folds", "unknown"),
        ({"validate": {"by": "speed_rpm"}, "exclude": list(range(19, 64))}, "/validate/by", "3 levels"),
    ],
)
def test_a_bad_request_is_refused_before_it_is_queued(api, smooth, request_members, pointer, word):
    before = api.get("/v1/models", limit=1).json["items"]
    problem = api.post("/v1/models", {"dataset": smooth["id"], **request_members}).refused(422, word)
    assert problem.get("pointer") == pointer
    after = api.get("/v1/models", limit=1).json["items"]
    assert [model["id"] for model in after] == [model["id"] for model in before]


def test_an_absurd_value_is_named(api):
    points = [{**point, "nox_ppm": 1e200 if row == 4 else row} for row, point in enumerate(grid())]
    dataset = api.upload(points)
    for members in ({"target": "nox_ppm"}, {"inputs": ["speed_rpm", "torque_nm", "nox_ppm"]}):
        problem = api.post("/v1/models", {"dataset": dataset["id"], **members}).refused(422, "too large")
        assert (problem["row"], problem["column"]) == (5, "nox_ppm")


def test_unknown_data_sets_and_a_test_on_the_training_data(api, smooth):
    api.post("/v1/models", {"dataset": "nothing"}).refused(404)
    api.post("/v1/models", {"dataset": smooth["id"], "validate": {"dataset": "nothing"}}).refused(404)
    api.post("/v1/models", {"dataset": smooth["id"], "validate": {"dataset": smooth["id"]}}).refused(
        422, "no test"
    )
    api.post("/v1/models", "{").refused(400)
