"""Benchmarks, with their figures recomputed from their own predictions and by scikit-learn."""

import csv
import io

import numpy as np
import pytest
from sklearn import metrics
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from harness import EXAMPLES, eventually
import modelling

QUICK = {"epochs": 40, "trees": 5, "particles": 2, "iterations": 1}
SHORT_NETWORKS = {"epochs": 20, "head_epochs": 20}


def run(api, dataset, **request):
    benchmark = api.job("/v1/benchmarks", {"dataset": dataset["id"], **request})
    assert benchmark["status"] == "ready", benchmark.get("error")
    return benchmark


def predictions(api, benchmark, **query):
    return api.get(f"/v1/benchmarks/{benchmark['id']}/predictions", **query).expect(200).json["predictions"]


def points(api, dataset):
    return api.get(f"/v1/datasets/{dataset['id']}/points").json["points"]


def column(rows, name):
    return np.array([row[name] for row in rows])


def table(reply):
    return list(csv.DictReader(io.StringIO(reply.expect(200).body.decode("utf-8-sig"))))


def grid(copies=1):
    return [
        {"speed_rpm": speed, "torque_nm": torque, "bsfc_g_kwh": 220 + 3000 / torque + speed / 200 + copy}
        for copy in range(copies)
        for speed in range(1000, 6000, 1000)
        for torque in range(20, 180, 20)
    ]


@pytest.fixture(scope="module")
def forest_paper(api, honda):
    return run(api, honda, params=QUICK, repeats=3)


@pytest.fixture(scope="module")
def design(api):
    return [api.upload(EXAMPLES / f"synthetic_doe_{part}.csv") for part in ("train", "test")]


def test_the_default_is_the_forest_papers_protocol(api, honda, forest_paper):
    names = ["knn", "idw", "kriging", "mlp", "rf", "rf_pso", "auto"]
    assert [(row["holdout"], row["label"]) for row in forest_paper["results"]] == [
        (share, name) for share in (0.2, 0.3, 0.4) for name in names
    ]
    for row in forest_paper["results"]:
        assert row["error"] is None and row["repeats"] == 3
        assert row["inputs"] == (honda["inputs"] if row["method"] == "auto" else ["speed_rpm", "power_kw"])
    splits = run(api, honda, methods=["knn"])["splits"]
    assert [(split["holdout"], split["repeat"]) for split in splits] == [
        (share, repeat) for share in (0.2, 0.3, 0.4) for repeat in range(1, 11)
    ]
    assert len({tuple(split["test_rows"]) for split in splits}) == 30
    for split in splits:
        assert len(set(split["test_rows"])) == pytest.approx(split["holdout"] * honda["rows"], abs=1)


def test_all_methods_meet_the_same_splits(api, forest_paper):
    seen = {}
    for point in predictions(api, forest_paper):
        seen.setdefault((point["label"], point["holdout"], point["repeat"]), []).append(point["row"])
    assert seen == {
        (method["label"], split["holdout"], split["repeat"]): split["test_rows"]
        for method in forest_paper["methods"]
        for split in forest_paper["splits"]
    }


def test_a_sample_has_the_same_points_for_each_method(api, forest_paper):
    sample = predictions(api, forest_paper, holdout=0.2, repeat=1, sample=120)
    assert list(column(sample, "row")) == forest_paper["splits"][0]["test_rows"][::2] * 7


def test_a_split_depends_on_its_seed_share_and_repeat_alone(api, honda, forest_paper):
    request = {"methods": ["rf"], "params": {"trees": 5}, "holdout": [0.3], "repeats": 2}
    again = run(api, honda, **request)
    assert again["splits"] == forest_paper["splits"][3:5]
    assert predictions(api, again, repeat=2) == [
        {name: value for name, value in point.items() if name != "torque_nm"}
        for point in predictions(api, forest_paper, label="rf", holdout=0.3, repeat=2)
    ]
    assert run(api, honda, **request, seed=1)["splits"] != again["splits"]


def test_the_figures_follow_from_the_predictions(api, honda, forest_paper):
    measured = column(points(api, honda), "bsfc_g_kwh")
    scorers = {
        "rmse": lambda y, p: metrics.mean_squared_error(y, p) ** 0.5,
        "nmse": lambda y, p: metrics.mean_squared_error(y, p) / np.mean(y**2),
        "mae": metrics.mean_absolute_error,
        "mape_pct": lambda y, p: 100 * metrics.mean_absolute_percentage_error(y, p),
        "r2": metrics.r2_score,
    }
    for row in forest_paper["results"]:
        found = predictions(api, forest_paper, label=row["label"], holdout=row["holdout"])
        truth, predicted, repeat = (column(found, name) for name in ("measured", "predicted", "repeat"))
        assert (truth == measured[column(found, "row") - 1]).all()
        for name, scorer in scorers.items():
            scores = [scorer(truth[repeat == each], predicted[repeat == each]) for each in (1, 2, 3)]
            assert row[name] == pytest.approx({"mean": np.mean(scores), "sd": np.std(scores, ddof=1)})
        errors = predicted / truth - 1
        assert column(found, "error_pct") == pytest.approx(100 * errors)
        summary = row["relative_error"]
        assert summary["mean_pct"] == pytest.approx(100 * errors.mean())
        assert summary["variance_permille"] == pytest.approx(1000 * errors.var())
        counts = np.histogram(100 * abs(errors), [0, 1, 2, 3, 5, 8, 10, np.inf])[0]
        assert summary["bands_pct"] == pytest.approx(100 * counts / len(errors))


def test_scaling_is_learned_from_the_training_part(api, honda):
    benchmark = run(api, honda, methods=["knn"], holdout=[0.8], repeats=4)
    rows = points(api, honda)
    x, y = np.c_[column(rows, "speed_rpm"), column(rows, "power_kw")], column(rows, "bsfc_g_kwh")
    fits = []
    for split in benchmark["splits"]:
        test = np.array(split["test_rows"]) - 1
        training = np.delete(x, test, 0), np.delete(y, test)
        peer = make_pipeline(MinMaxScaler(), KNeighborsRegressor(3)).fit(*training)
        found = predictions(api, benchmark, repeat=split["repeat"])
        assert column(found, "predicted") == pytest.approx(peer.predict(x[test]))
        fits.append(peer.score(*training))
    assert benchmark["results"][0]["training_r2"]["mean"] == pytest.approx(np.mean(fits))


def test_no_method_learns_from_its_test_points(api):
    request = {"params": QUICK, "holdout": [0.3], "repeats": 1}
    honest = run(api, api.upload(grid()), **request)
    spoiled = grid()
    for row in honest["splits"][0]["test_rows"]:
        spoiled[row - 1]["bsfc_g_kwh"] *= 1.3
    other = run(api, api.upload(spoiled), **request)
    assert list(column(predictions(api, other), "predicted")) == list(
        column(predictions(api, honest), "predicted")
    )


def test_repeats_stay_together_and_idle_is_not_scored(api):
    idle = {"speed_rpm": 800, "torque_nm": 0, "fuel_g_h": 500}
    rows = [
        {
            **point,
            "bsfc_g_kwh": None,
            "fuel_g_h": point["bsfc_g_kwh"] * point["speed_rpm"] * point["torque_nm"] / 9549,
        }
        for point in grid(copies=3)
    ]
    rows = [{name: value for name, value in row.items() if value is not None} for row in rows]
    for split in run(api, api.upload([*rows, idle]), methods=["idw"], repeats=3)["splits"]:
        first = [row for row in split["test_rows"] if row <= 40]
        assert len(first) == round(40 * split["holdout"])
        assert split["test_rows"] == [row + 40 * copy for copy in range(3) for row in first]


def test_named_inputs_go_to_every_method(api, honda):
    benchmark = run(
        api, honda, methods=["knn", "knn"], inputs=["speed_rpm", "torque_nm"], holdout=[0.2], repeats=1
    )
    assert [(row["label"], row["inputs"], row["rmse"]["sd"]) for row in benchmark["results"]] == [
        (label, ["speed_rpm", "torque_nm"], None) for label in ("knn", "knn 2")
    ]


def test_a_failure_stays_in_its_row(api):
    wild = {"label": "wild", "method": "mlp", "params": {"learning_rate": 1000, "epochs": 20}}
    dataset = api.upload([{**point, "egr_pct": row % 7} for row, point in enumerate(grid())], inputs="all")
    benchmark = run(api, dataset, methods=[wild, "delaunay", "idw"], holdout=[0.2], repeats=2)
    diverged, refused, sound = benchmark["results"]
    assert "diverged" in diverged["error"] and refused["error"] in benchmark["warnings"][0]
    assert diverged["repeats"] == 0 and diverged["rmse"] == {"mean": None, "sd": None}
    assert sound["error"] is None and sound["rmse"]["mean"] > 0
    assert set(column(predictions(api, benchmark), "label")) == {"idw"}
    rows = table(api.get(f"/v1/benchmarks/{benchmark['id']}", format="csv"))
    assert (rows[0]["rmse_mean"], rows[0]["error"]) == ("", diverged["error"])


def test_the_network_papers_protocol(api, design):
    training, test = design
    benchmark = run(
        api, training, preset="partially_shared", test_dataset=test["id"], params=SHORT_NETWORKS, seed=7
    )
    assert benchmark["splits"] == [{"holdout": None, "repeat": 1, "test_rows": list(range(1, 116))}]
    assert benchmark["inputs"] == ["bmep_bar", "ivo_deg", "evc_deg", "spark_deg", "compression_ratio"]
    plain, *variants = benchmark["results"]
    assert plain["method"] == "mlp"
    assert [tuple(row["params"][name] for name in ("sampling", "shared", "blend")) for row in variants] == [
        (sampling, shared, False) for sampling in ("bounds", "gaussian") for shared in ("frozen", "fine_tune")
    ]
    assert all(len(row["fitted"]["head_r2"]) == 8 for row in variants)

    chosen = variants[2]
    model = api.train(training, method="psnn", inputs="all", params=chosen["params"], seed=7, validate=False)
    found = predictions(api, benchmark, label=chosen["label"])
    served = api.predict(model, [{name: point[name] for name in benchmark["inputs"]} for point in found])
    assert column(served, "bsfc_g_kwh") == pytest.approx(column(found, "predicted"))
    api.delete(f"/v1/datasets/{test['id']}").refused(409)


def test_the_size_sweep(api, honda):
    benchmark = run(api, honda, preset="network_size", neurons=[4, 20], epochs=[5, 400])
    rows = benchmark["results"]
    assert [(row["params"]["hidden"], row["params"]["epochs"]) for row in rows] == [
        ([units, units], epochs) for units in (4, 20) for epochs in (5, 400)
    ]
    assert len(benchmark["splits"]) == 1
    assert rows[2]["training_r2"]["mean"] < 0.5 and rows[3]["training_r2"]["mean"] > 0.9


def test_csv_agrees_with_json(api, forest_paper):
    path = f"/v1/benchmarks/{forest_paper['id']}"
    for row, result in zip(table(api.get(path, format="csv")), forest_paper["results"], strict=True):
        assert (row["label"], float(row["holdout"])) == (result["label"], result["holdout"])
        assert float(row["nmse_sd"]) == pytest.approx(result["nmse"]["sd"])
        assert float(row["band_3_5_pct"]) == pytest.approx(result["relative_error"]["bands_pct"][3])
    rows = table(api.get(path + "/predictions", format="csv"))
    assert [float(row["predicted"]) for row in rows] == list(
        column(predictions(api, forest_paper), "predicted")
    )


def test_a_label_stays_text(api, honda):
    label = '=1+1,"</script>'
    benchmark = run(api, honda, methods=[{"label": label, "method": "knn"}], holdout=[0.2], repeats=1)
    path = f"/v1/benchmarks/{benchmark['id']}"
    assert predictions(api, benchmark, label=label)[0]["label"] == label
    for cell in (table(api.get(each, format="csv"))[0]["label"] for each in (path, path + "/predictions")):
        assert cell.endswith(label) and not cell.startswith("=")
    assert '"</script>' not in api.get(path, format="html").expect(200).text


def test_a_running_benchmark_shows_progress_and_can_be_cancelled(api, honda):
    request = {"dataset": honda["id"], "methods": ["knn", "mlp"], "params": {"epochs": 1000000}, "repeats": 1}
    path = api.post("/v1/benchmarks", request).expect(202).headers["Location"]
    eventually(lambda: 0 < api.get(path).json["progress"] < 1)
    api.get(path, format="csv").refused(409, "running")
    api.get(path + "/predictions").refused(409, "running")
    api.delete(path).expect(204)
    api.get(path).refused(404)


@pytest.mark.parametrize(
    "request_, pointer",
    [
        ({"dataset": None}, "/dataset"),
        ({"preset": "other"}, "/preset"),
        ({"repeat": 3}, "/repeat"),
        ({"repeats": 0}, "/repeats"),
        ({"holdout": [20]}, "/holdout"),
        ({"holdout": []}, "/holdout"),
        ({"holdout": [0.2, 0.2]}, "/holdout"),
        ({"methods": []}, "/methods"),
        ({"methods": ["knn", "svm"]}, "/methods/1/method"),
        ({"methods": [3]}, "/methods/0"),
        ({"methods": [{"label": "a"}]}, "/methods/0/method"),
        ({"methods": [{"method": "knn", "k": 2}]}, "/methods/0/k"),
        ({"methods": [{"method": "knn", "params": {"k": 0}}]}, "/methods/0/params/k"),
        ({"methods": [{"method": "knn", "params": 3}]}, "/methods/0/params"),
        ({"methods": ["knn", {"method": "rf", "label": "knn"}]}, "/methods/1/label"),
        ({"params": {"epochs": 0}}, "/params/epochs"),
        ({"params": {"sigma": 2}}, "/params/sigma"),
        ({"neurons": [10]}, "/neurons"),
        ({"preset": "network_size", "neurons": [2.5]}, "/neurons"),
        ({"inputs": ["speed_rpm", "boost"]}, "/inputs"),
    ],
)
def test_a_bad_request_names_its_member(api, honda, request_, pointer):
    assert api.post("/v1/benchmarks", {"dataset": honda["id"], **request_}).refused(422)["pointer"] == pointer


def test_what_cannot_be_run_is_refused(api, honda, design, forest_paper):
    def post(dataset, **request):
        return api.post("/v1/benchmarks", {"dataset": dataset["id"], **request})

    post(design[0]).refused(422, "inputs")
    post(design[0], inputs="all", test_dataset=honda["id"]).refused(422, "test data set")
    post(honda, test_dataset=honda["id"], holdout=[0.2]).refused(422, "test_dataset")
    post(honda, holdout=[0.99]).refused(422, "No method")
    post(honda, methods=["knn"] * 64, repeats=100).refused(422, "fewer repeats")
    post(design[0], inputs="all", repeats=100).refused(422, "predictions")
    post({"id": "none"}).refused(404)
    for query in ({"label": "svm"}, {"holdout": 0.5}, {"repeat": 4}, {"format": "html"}):
        api.get(f"/v1/benchmarks/{forest_paper['id']}/predictions", **query).refused(422, *query)


def test_only_the_benchmark_itself_lists_its_splits(api, honda):
    benchmark = run(api, honda, methods=["knn"], repeats=2)
    assert len(benchmark["splits"]) == 6 and api.get(f"/v1/benchmarks/{benchmark['id']}").json == benchmark
    del benchmark["splits"]
    assert benchmark in api.get("/v1/benchmarks").json["items"]


def test_too_high_a_prediction_of_a_negative_value_is_a_positive_error(api):
    rows = [{**point, "vacuum_kpa": -point["bsfc_g_kwh"] / 9} for point in modelling.grid()]
    request = {
        "dataset": api.upload(rows)["id"],
        "target": "vacuum_kpa",
        "inputs": ["speed_rpm", "torque_nm"],
    }
    benchmark = api.job("/v1/benchmarks", {**request, "methods": ["knn"], "holdout": [0.2], "repeats": 2})
    tested = api.get(f"/v1/benchmarks/{benchmark['id']}/predictions").expect(200).json["predictions"]
    for found in tested, modelling.residuals(api, api.job("/v1/models", {**request, "method": "knn"})):
        measured = column(found, "measured")
        assert column(found, "error_pct") == pytest.approx(
            100 * (column(found, "predicted") - measured) / -measured
        )
    mean_pct = benchmark["results"][0]["relative_error"]["mean_pct"]
    assert mean_pct == pytest.approx(column(tested, "error_pct").mean())
