"""The steps of docs/operations.md, and the dumps of releases, which every later release must open.

To add a release's dump: python3 tests/api/test_backup.py tests/api/releases/VERSION
"""

import csv
import gzip
import hashlib
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from harness import EXAMPLES, HONDA, PROJECT, Client, Service
from operations import QUICK, predict, sql
from synthetic_engine import FULL_LOAD, doe_peak_pressure, friction_nm, willans_points

RELEASES = sorted(path for path in (Path(__file__).parent / "releases").glob("*"))
MANUAL = (PROJECT / "docs" / "operations.md").read_text()
POINTS = [
    {"speed_rpm": speed, "torque_nm": torque} for speed in (1200, 2600, 9000) for torque in (-20, 0, 35, 140)
]


def follow_manual(program, service, folder):
    command = re.search(f"^{program} .*", MANUAL, re.MULTILINE)[0]
    env = {**os.environ, "DB": service.database_url}
    subprocess.run(command, shell=True, cwd=folder, env=env, check=True, stdout=subprocess.DEVNULL)


def restore(service, folder):
    follow_manual("psql", service, folder)
    service.stop()
    return service.start().api


def test_backup_upgrade_and_restore(new_service, tmp_path):
    service = new_service().start()
    model = service.api.train(HONDA)
    key = service.api.post("/v1/keys", {"name": "tool", "role": "read"}).json["key"]
    answer, version = predict(service.api, model).body, sql(service, "SHOW server_version_num")
    follow_manual("pg_dump", service, tmp_path)
    service.stop()
    (service.data_dir / "postgres").rename(service.data_dir / "postgres.old")
    if newer := os.environ.get("BSFCD_TEST_NEWER_POSTGRES"):
        service.flags = [f"--postgres-bin={newer}"]
    predict(service.start().api, model).refused(404)

    api = restore(service, tmp_path)
    assert predict(Client(api.url, key), model).expect(200).body == answer
    assert (sql(service, "SHOW server_version_num") > version) == bool(newer)
    latest = api.train(HONDA, **QUICK)
    assert [item["id"] for item in api.get("/v1/models").json["items"]] == [latest["id"], model["id"]]


def assert_holds(now, then, tolerance):
    """All that was there is still there; a release may add members."""
    if isinstance(then, dict):
        for name in then:
            assert_holds(now[name], then[name], tolerance)
    elif isinstance(then, list):
        for pair in zip(now, then, strict=True):
            assert_holds(*pair, tolerance)
    else:
        assert now == (pytest.approx(then, rel=tolerance) if isinstance(then, float) else then)


def check_overrun_apart(api, model, points, predictions, of_bsfc):
    """Checks the answers that have changed since 1.0.0, and takes them out of `predictions`."""
    for point, old, new in zip(points, predictions, api.predict(model, points)):
        # Release 1.0.0 cut the fuel off at zero torque where it knew no motoring curve.
        if point.get("torque_nm", 0) < 0 and old.get("fuel_g_h") == 0 and not old["inside"]:
            idle = api.predict(model, [{**point, "torque_nm": 0}])[0]["fuel_g_h"]
            assert 0 <= new["fuel_g_h"] <= idle
            del old["fuel_g_h"]
        # Nor had a model of fuel flow any rule of overrun. `of_bsfc` is of the same data.
        elif point.get("torque_nm", 0) < 0 and model["target"] == "fuel_g_h":
            pair = [point, {**point, "torque_nm": 0}]
            own, other = (api.predict(one, pair) for one in (model, of_bsfc))
            assert new["fuel_g_h"] / own[1]["fuel_g_h"] == pytest.approx(
                other[0]["fuel_g_h"] / other[1]["fuel_g_h"]
            )
            del old["fuel_g_h"], old["fuel_g_h_low"], old["fuel_g_h_high"]


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_what_a_release_stored_opens_whole(new_service, tmp_path, release):
    (tmp_path / "backup.sql").write_bytes(gzip.decompress((release / "backup.sql.gz").read_bytes()))
    then = json.loads(gzip.decompress((release / "answers.json.gz").read_bytes()))
    writer = restore(new_service().start(), tmp_path)
    api = Client(writer.url, then["key"])
    for path, answer in then["answers"].items():
        assert_holds(api.get(path).expect(200).json, answer, 0)
    for benchmark in api.get("/v1/benchmarks").json["items"]:
        rows = csv.DictReader(api.get(f"/v1/benchmarks/{benchmark['id']}", format="csv").text.splitlines())
        assert "splits" not in benchmark and [(row["label"], float(row["rmse_mean"])) for row in rows] == [
            (result["label"], result["rmse"]["mean"]) for result in benchmark["results"]
        ]
    assert len({model["method"] for model, *_ in then["predictions"]}) >= 11
    for model, points, predictions in then["predictions"]:
        now = api.predict(model, points)
        copy = writer.post("/v1/models", api.get(f"/v1/models/{model['id']}/file").body).expect(201).json
        assert api.predict(copy, points) == now
        if release.name == "1.0.0":
            check_overrun_apart(api, model, points, predictions, then["predictions"][0][0])
        assert_holds(now, predictions, 1e-4 if model["method"] in ("mlp", "psnn") else 1e-6)
    for name, (points, predictions) in then.get("model_files", {}).items():
        moved = writer.post("/v1/models", (release / name).read_bytes()).expect(201).json
        assert_holds(api.predict(moved, points), predictions, 1e-6)
    for path, digest in then.get("downloads", {}).items():
        assert hashlib.sha256(api.get(path).expect(200).body).hexdigest() == digest


SMALL = {
    "rf": {"trees": 10},
    "rf_pso": {"trees": 10},
    "mlp": {"hidden": [8, 8]},
    "psnn": {"hidden": [8, 8]},
}


def example_rows(name, step):
    with (EXAMPLES / name).open() as lines:
        return [
            {key: float(text) for key, text in row.items()} for row in list(csv.DictReader(lines))[::step]
        ]


def models_with_settings(api):
    """Of BSFC and of another target, at one speed; and with a setting that depends on speed and load."""
    names = ["bmep_bar", "ivo_deg", "evc_deg", "spark_deg", "compression_ratio"]
    rows = example_rows("synthetic_doe_train.csv", 30)
    rows = [{**row, "peak_bar": doe_peak_pressure(*(row[name] for name in names))} for row in rows]
    sweep = api.upload(rows, displacement_l=1.5, inputs=",".join(names))
    at = [{name: row[name] for name in names} for row in example_rows("synthetic_doe_test.csv", 15)]
    at += [{**at[0], "bmep_bar": 0.5}, {**at[0], "spark_deg": 90}]
    for target in ("bsfc_g_kwh", "peak_bar"):
        for method in ("auto", "gp", "rf", "psnn", "kriging"):
            yield api.train(sweep, method=method, target=target, params=SMALL.get(method, {})), at

    def with_spark(point):
        return {**point, "spark_deg": 20 + point["speed_rpm"] / 300 - point["torque_nm"] / 10}

    controlled = api.upload([with_spark(point) for point in willans_points()])
    yield api.train(controlled, inputs="all"), [with_spark(point) for point in POINTS]


def models_of_formulas(api):
    """Noise-free data, which get the freeform surface, or a Willans line of their own."""
    grid = [(speed, torque) for speed in range(1000, 5001, 800) for torque in range(20, 201, 30)]
    bowl = [
        {"speed_rpm": n, "torque_nm": t, "bsfc_g_kwh": 220 + ((n - 2500) / 400) ** 2 + ((t - 140) / 15) ** 2}
        for n, t in grid
    ]
    freeform = api.train(bowl)
    assert "freeform_share" in freeform["fitted"]
    yield freeform, POINTS
    yield api.train([{"speed_rpm": n, "torque_nm": t, "bsfc_g_kwh": 200 + 4000 / t} for n, t in grid]), POINTS


def models_with_curves(api):
    """With both curves stated, and with rows at idle and under motoring instead."""
    motoring = [{"speed_rpm": speed, "torque_nm": -friction_nm(speed)} for speed in (1000, 5000)]
    curves = {"full_load": json.dumps(FULL_LOAD), "motoring": json.dumps(motoring)}
    stated = api.upload(willans_points(), idle_rpm=800, fuel_density_kg_l=0.84, fuel_lhv_mj_kg=42, **curves)
    for dataset in (stated, api.upload(willans_points(motoring=True))):
        for method in ("auto", "idw"):
            yield api.train(dataset, method=method), POINTS


def models_of_a_campaign(api, former):
    """Of a revised data set, of one group, with a prior, and last of several responses with a prior."""
    points = willans_points()
    first = api.upload([{**point, "remark": f"run {row}"} for row, point in enumerate(points)], tags="a,b")
    revision = {"revises": first["id"], "displacement_l": 2, "exclude": [3]}
    revised = api.post("/v1/datasets", revision).expect(201).json
    api.request("PATCH", f"/v1/datasets/{revised['id']}", {"name": "Renamed"}).expect(200)
    yield api.train(revised), POINTS
    yield api.train(points[::5], prior=former["id"]), POINTS
    fuels = api.upload(PROJECT / "tests" / "cases" / "two_fuels_text.csv")
    yield api.train(fuels, where={"fuel_type": "B100"}), POINTS

    header, *lines = (EXAMPLES / "synthetic_diesel.csv").read_bytes().splitlines(keepends=True)
    inputs = ["speed_rpm", "bmep_bar", "soi_deg", "egr_pct", "rail_bar"]
    older, newer = (
        api.upload(header + b"".join(part), displacement_l=2) for part in (lines[:70], lines[70:90])
    )
    at = [dict(zip(inputs, map(float, line.split(b",")))) for line in lines[90:98]]
    yield api.train(older, method="rf", params=SMALL["rf"], inputs=inputs, targets="all"), at
    diesel = api.train(older, inputs=inputs, targets="all")
    yield diesel, at
    yield api.train(newer, inputs=inputs, targets="all", prior=diesel["id"]), at


def record_release(service, folder):
    api = service.api
    curve = [{"speed_rpm": 1000, "torque_nm": 150}, {"speed_rpm": 5000, "torque_nm": 220}]
    honda = api.upload(HONDA, name="Honda", displacement_l=1.498, full_load=json.dumps(curve))
    extended = api.upload(EXAMPLES / "epa_honda_1p5t_l15b7_highload.csv", extends=honda["id"])
    methods = [method["name"] for method in api.get("/v1/methods").json["items"]]
    models = [api.train(honda, method=method, params=SMALL.get(method, {})) for method in methods]
    models += [
        api.train(extended),
        api.train(extended, exclude=[1, 2, 180], validate={"by": "speed_rpm"}),
        api.train(honda, inputs=["speed_rpm", "power_kw"], validate={"dataset": extended["id"]}),
        api.train(honda, method="knn", inputs=["speed_rpm", "bmep_bar"], validate=False),
        api.train(honda, target="fuel_g_h"),
    ]
    asked = [(model, POINTS) for model in models]
    asked += [*models_with_settings(api), *models_of_formulas(api), *models_with_curves(api)]
    asked += models_of_a_campaign(api, models[0])
    model_file = api.get(f"/v1/models/{asked[-1][0]['id']}/file").expect(200).body
    asked.append((api.post("/v1/models", model_file).expect(201).json, asked[-1][1]))
    benchmark = api.job("/v1/benchmarks", {"dataset": honda["id"], "methods": ["knn", "gp"], "repeats": 2})
    paths = [
        "/v1/datasets",
        "/v1/models",
    ]
    paths += [f"/v1/datasets/{item['id']}/points" for item in api.get("/v1/datasets").json["items"]]
    paths += [
        f"/v1/models/{model['id']}/residuals"
        for model, _ in asked
        if model["method"] == "auto" and model["validation"] and model["dataset"]
    ]
    paths += [f"/v1/benchmarks/{benchmark['id']}{route}" for route in ("", "/predictions")]
    record = {
        "key": api.post("/v1/keys", {"name": "fixture", "role": "read"}).json["key"],
        "answers": {path: api.get(path).expect(200).json for path in paths},
        "predictions": [(model, points, api.predict(model, points)) for model, points in asked],
    }
    record["model_files"] = {"model.bsfcd": record["predictions"][-1][1:]}
    upload = f"/v1/datasets/{honda['id']}/file"
    record["downloads"] = {upload: hashlib.sha256(api.get(upload).expect(200).body).hexdigest()}
    folder.mkdir(parents=True)
    (folder / "model.bsfcd").write_bytes(model_file)
    (folder / "answers.json.gz").write_bytes(gzip.compress(json.dumps(record).encode()))
    follow_manual("pg_dump", service, folder)
    subprocess.run(["gzip", "-9n", folder / "backup.sql"], check=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        recorder = Service(scratch).start()
        try:
            record_release(recorder, Path(sys.argv[1]))
        finally:
            recorder.stop()
