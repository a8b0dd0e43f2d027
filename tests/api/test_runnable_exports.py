"""The C file and the FMU are compiled, loaded and driven. tests/deploy/exports does so with others' tools."""

import ctypes
import shutil
import subprocess

import numpy as np
import pytest
from driving import STRICT, Drive, Unit, download, train
from scipy.interpolate import RegularGridInterpolator
from synthetic_engine import friction_nm, willans_points


@pytest.fixture(scope="module")
def models(api):
    return {engine: train(api, engine) for engine in ("honda", "synthetic")}


def compiled(source, folder, compiler="gcc"):
    if not shutil.which(compiler):
        pytest.skip(f"there is no {compiler}")
    (folder / "map.c").write_bytes(source)
    subprocess.run(
        [compiler, *STRICT, "-nostdlib", "-shared", "-fPIC", "map.c", "-o", "map.so"], cwd=folder, check=True
    )
    library = ctypes.CDLL(str(folder / "map.so"))

    def function(name):
        return np.vectorize(ctypes.CFUNCTYPE(*[ctypes.c_double] * 3)((name, library)))

    return function


@pytest.mark.parametrize("engine, compiler", [("honda", "gcc"), ("synthetic", "gcc"), ("synthetic", "clang")])
def test_the_c_file_burns_what_the_cycle_does(api, models, tmp_path, engine, compiler):
    reply, drive = download(api, models[engine], "c"), Drive(api, models[engine])
    fuel = compiled(reply.body, tmp_path, compiler)("fuel_g_h")
    drive.check(f"C, {engine}", fuel(drive.speed, drive.torque))
    assert "#include" not in reply.text and reply.text.isascii()
    assert all(
        word in reply.text for word in ("[g/h]", "[r/min]", "[Nm]", "on average", models[engine]["id"])
    )
    with np.errstate(invalid="ignore"):
        assert np.isfinite(fuel([np.inf, 3000, 3000, np.nan], [50, np.inf, -np.inf, np.nan])).all()


def test_the_c_file_interpolates_any_quantity_with_its_interval(api, models, tmp_path):
    query = {
        "quantity": "bsfc_g_kwh",
        "intervals": "true",
        "x_values": "1500,2000,4000",
        "y_values": "20,50,70,120",
    }
    function = compiled(download(api, models["synthetic"], "c", label="be", **query).body, tmp_path)
    table = download(api, models["synthetic"], "json", outside="fill", **query).json
    at = np.random.default_rng(0).uniform([0, 1000], [150, 5000], (200, 2))
    for name, layer in [("be", "bsfc_g_kwh"), ("be_low", "bsfc_low_g_kwh"), ("be_high", "bsfc_high_g_kwh")]:
        expected = RegularGridInterpolator(
            (table["y"]["values"], table["x"]["values"]), np.array(table[layer])
        )
        np.testing.assert_allclose(
            function(name)(at[:, 1], at[:, 0]), expected(at.clip([20, 1500], [120, 4000]))
        )


def test_a_curve_in_c_ignores_y(api, models, tmp_path):
    reply = download(api, models["synthetic"], "c", speed_rpm=2000, label="curve")
    (point,) = api.predict(models["synthetic"], [{"speed_rpm": 2000, "torque_nm": 77}])
    assert compiled(reply.body, tmp_path)("curve")(77, [0, 1e9]) == pytest.approx(point["fuel_g_h"], rel=1e-3)
    assert "Fixed: speed_rpm at 2000" in reply.text


@pytest.mark.parametrize("format", ["c", "fmu"])
@pytest.mark.parametrize("label", ["a.b", "double", "bool", "main", "log", "y0", "printf"])
def test_a_label_must_be_able_to_name_a_function(api, models, format, label):
    api.get(f"/v1/models/{models['honda']['id']}/map", format=format, label=label).refused(422, "label")


@pytest.mark.parametrize("engine", ["honda", "synthetic"])
def test_the_fmu_burns_what_the_cycle_does(api, models, tmp_path, engine):
    unit = Unit(download(api, models[engine], "fmu").body, tmp_path / "a b%ü")
    assert unit.instantiate()
    drive = Drive(api, models[engine])
    drive.check(f"FMU, {engine}", [unit.read("fuel_g_h", *at) for at in zip(drive.speed, drive.torque)])


def test_the_fmu_gives_limits_and_builds_from_its_source(api, models, tmp_path):
    body = download(api, models["synthetic"], "fmu", label="diesel", y="power_kw").body
    assert body == download(api, models["synthetic"], "fmu", label="diesel", y="power_kw").body
    unit = Unit(body, tmp_path)
    assert (tmp_path / "binaries/win64/diesel.dll").read_bytes()[:2] == b"MZ"
    subprocess.run(
        ["gcc", *STRICT, "-shared", "-fPIC", "sources/fmu.c", "-o", "own.so"], cwd=tmp_path, check=True
    )
    assert unit.instantiate(tmp_path / "own.so")
    (point,) = api.predict(models["synthetic"], [{"speed_rpm": 2500, "torque_nm": 100}])
    assert unit.read("bsfc_g_kwh", 2500, 100) == pytest.approx(point["bsfc_g_kwh"], rel=1e-3)
    assert unit.read("bsfc_g_kwh", 2500, 0) == 0 and unit.read("max_torque_nm", 2500, 0) == 200
    assert unit.read("min_torque_nm", 3000, 0) == pytest.approx(-friction_nm(3000), rel=0.02)
    assert [unit.read("inside", *at) for at in [(2500, 100), (1000, 190), (6000, 100)]] == [
        True,
        False,
        False,
    ]
    tables = tmp_path / "resources/tables.bin"
    tables.write_bytes(tables.read_bytes()[8:])
    assert not unit.instantiate()


def test_the_fmu_has_every_response(api, tmp_path):
    points = [{**point, "nox_g_h": 5 + point["torque_nm"] / 4} for point in willans_points()]
    model = api.train(api.upload({"points": points}), targets=["bsfc_g_kwh", "nox_g_h"], method="gp")
    unit = Unit(download(api, model, "fmu").body, tmp_path)
    assert unit.instantiate() and unit.read("nox_g_h", 2500, 100) == pytest.approx(30, rel=0.01)
    assert unit.xml.find(".//ScalarVariable[@name='nox_g_h']/Real").get("unit") == "g/h"


def test_idling_below_the_measured_speeds_agrees_too(api, models, tmp_path):
    fuel = compiled(download(api, models["honda"], "c").body, tmp_path)("fuel_g_h")
    (point,) = api.predict(models["honda"], [{"speed_rpm": 700, "torque_nm": 3}])
    assert fuel(700, 3) == pytest.approx(point["fuel_g_h"], rel=0.003)
