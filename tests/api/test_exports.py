"""Each export is read back by other software, on a grid that is not square."""

import io

import numpy as np
import openpyxl
import pytest
from dcm import read_dcm
from harness import HONDA
from scipy.interpolate import LinearNDInterpolator
from scipy.io import loadmat
from synthetic_engine import FULL_LOAD, friction_nm, fuel_g_h, willans_points

HOSTILE = '=cmd|"/c calc"!A1,=1+1\r\nEND\n#@ 1,2,3\u2028</t></si>Größe'
GRID = {"nx": 23, "ny": 17}


@pytest.fixture(scope="module")
def engine(api):
    data = api.upload(
        {"name": HOSTILE, "points": willans_points(), "full_load": FULL_LOAD, "displacement_l": 2}
    )
    return api.train(data, method="gp")


@pytest.fixture(scope="module")
def motored(api):
    return api.train(
        api.upload({"points": willans_points(motoring=True), "full_load": FULL_LOAD}), method="gp"
    )


def export(api, model, format, **query):
    return api.get(f"/v1/models/{model['id']}/map", format=format, **query).expect(200)


def predicted(api, model, name, speeds, torques):
    points = [{"speed_rpm": n, "torque_nm": t} for n, t in zip(np.ravel(speeds), np.ravel(torques))]
    return np.array([point[name] for point in api.predict(model, points)], dtype=float).reshape(
        np.shape(speeds)
    )


def vecto_rows(reply):
    return np.array(
        [line.split(",") for line in reply.text.splitlines()[1:] if line[:2] != "# "], dtype=float
    )


def test_xlsx_holds_the_matrix_the_points_and_the_facts(api, engine):
    body = export(api, engine, "json", **GRID).json
    book = openpyxl.load_workbook(io.BytesIO(export(api, engine, "xlsx", **GRID).body))
    head, *rows = book["Map"].values
    np.testing.assert_allclose(head[1:], body["x"]["values"])
    np.testing.assert_allclose([row[0] for row in rows], body["y"]["values"])
    np.testing.assert_allclose(np.array(rows, dtype=float)[:, 1:], np.array(body["bsfc_g_kwh"], dtype=float))
    assert [rule.type for scale in book["Map"].conditional_formatting for rule in scale.rules] == [
        "colorScale"
    ]
    assert book["Points"].max_row == 1 + len(willans_points())
    facts = dict(book["Model"].values)
    assert facts["id"] == engine["id"] and facts["validation.rmse"] == pytest.approx(
        engine["validation"]["rmse"]
    )
    assert facts["dataset_name"].startswith("=cmd") and facts["dataset_name"].endswith("</t></si>Größe")
    assert all(cell.data_type != "f" for sheet in book for row in sheet for cell in row)


@pytest.mark.parametrize("load", ["torque_nm", "bmep_bar"])
def test_mat_serves_simulink_advisor_and_alpha(api, engine, load):
    mat = loadmat(io.BytesIO(export(api, engine, "mat", y=load, **GRID).body), simplify_cells=True)
    speed, torque, alpha = mat["speed_rpm"], mat["torque_nm"], mat["engine"]
    assert mat["fuel_g_s"].shape == (23, 17) and torque[0] < -20 and 0 in torque and 200 <= torque[-1] <= 201
    at = np.meshgrid(speed, torque, indexing="ij")
    np.testing.assert_allclose(mat["fuel_g_s"] * 3600, predicted(api, engine, "fuel_g_h", *at), rtol=1e-7)
    np.testing.assert_allclose(mat["bsfc_g_kwh"], predicted(api, engine, "bsfc_g_kwh", *at), rtol=1e-7)
    np.testing.assert_array_equal(mat["inside"], predicted(api, engine, "inside", *at))
    assert (mat["fuel_g_s"][:, 0] == 0).all() and (mat["fuel_g_s"][:, 1:] > 0).all()
    for radps in (mat["fc_map_spd"], alpha["fuel_map_speed_radps"], alpha["full_throttle_speed_radps"]):
        np.testing.assert_allclose(radps, speed * np.pi / 30)
    np.testing.assert_array_equal(alpha["fuel_map_torque_Nm"], torque)
    np.testing.assert_array_equal(alpha["fuel_map_gps"].T, mat["fuel_g_s"])
    np.testing.assert_array_equal(mat["fc_map_trq"], torque[torque >= 0])
    np.testing.assert_array_equal(mat["fc_fuel_map"], mat["fuel_g_s"][:, torque >= 0])
    for top in (mat["fc_max_trq"], alpha["full_throttle_torque_Nm"]):
        np.testing.assert_allclose(top, np.interp(speed, [1000, 2500, 5000], [120, 200, 160]))
    assert engine["id"] in mat["source"] and "Größe" in mat["source"]


def test_dcm_holds_the_filled_map(api, engine):
    reply, body = (
        export(api, engine, "dcm", label="Kf_be", **GRID),
        export(api, engine, "json", outside="fill", **GRID).json,
    )
    ((label, block),) = read_dcm(reply.text).items()
    assert (label, block["EINHEIT_X"], block["EINHEIT_Y"], block["EINHEIT_W"]) == (
        "Kf_be",
        "rpm",
        "Nm",
        "g/kWh",
    )
    assert (block["x"], block["y"]) == (body["x"]["values"], body["y"]["values"])
    assert block["values"].tolist() == body["bsfc_g_kwh"]
    assert engine["id"] in reply.text and "extrapolated" in reply.text and "calc" in reply.text


@pytest.mark.parametrize(
    "name, load", [("engine", "torque_nm"), ("engine", "power_kw"), ("motored", "torque_nm")]
)
def test_a_vmap_covers_motoring_to_full_load(api, request, name, load):
    model = request.getfixturevalue(name)
    reply = export(api, model, "vmap", y=load, **GRID)
    rows, curve = vecto_rows(reply), vecto_rows(export(api, model, "vfld"))
    assert reply.text.startswith("engine speed [rpm],torque [Nm],fuel consumption [g/h]\n")
    assert len(np.unique(rows[:, :2].round(2), axis=0)) == len(rows) and (rows[:, 2] >= 0).all()
    assert (rows[:, 0].min(), rows[:, 0].max()) == (900, 5500) and rows[:, 1].max() >= 220
    assert all(list(point.values()) in curve[:, :2].tolist() for point in FULL_LOAD)
    np.testing.assert_allclose(curve[:, 2], -friction_nm(curve[:, 0]), rtol=0.1)

    lookup, random = LinearNDInterpolator(rows[:, :2], rows[:, 2], rescale=True), np.random.default_rng(2)
    speed = random.uniform(1000, 5000, 500)
    torque = random.uniform(*(np.interp(speed, curve[:, 0], curve[:, edge]) for edge in (2, 1)))
    loaded = torque > 10
    expected = predicted(api, model, "fuel_g_h", speed[loaded], torque[loaded])
    np.testing.assert_allclose(lookup(speed, torque)[loaded], expected, rtol=0.015)
    assert (
        abs(lookup(speed, torque) - fuel_g_h(speed, torque))[~loaded] < 0.12 * fuel_g_h(speed[~loaded], 0)
    ).all()


def test_a_vmap_of_narrow_breakpoints_still_covers_the_range(api, engine):
    rows = vecto_rows(export(api, engine, "vmap", x_values="2000,2000.001,3000", y_values="50,100"))
    assert sorted(set(rows[:, 0])) == [900, 1000, 2000, 3000, 5000, 5500]
    assert rows[rows[:, 0] == 2000][2:-1, 1].tolist() == [0, 50, 100, 200]


@pytest.mark.parametrize("format", ["vmap", "csv", "xlsx"])
def test_an_export_uploads_again_as_the_same_map(api, format):
    first = api.train(HONDA, method="gp")
    again = api.train(export(api, first, format, nx=23, ny=40).body, method="gp", validate=False)
    at = np.meshgrid(np.linspace(1500, 3800, 4), np.linspace(30, 140, 4))
    np.testing.assert_allclose(
        *(predicted(api, model, "bsfc_g_kwh", *at) for model in (first, again)), rtol=0.01
    )


def test_every_method_gives_finite_fuel_down_to_motoring(api):
    data, quick = api.upload({"points": willans_points(), "full_load": FULL_LOAD}), {
        "epochs": 300,
        "head_epochs": 100,
    }
    for method in api.get("/v1/methods").json["items"]:
        params = {name: quick[name] for name in quick if name in str(method)}
        model = api.train(data, method=method["name"], params=params, validate=False)
        rows, curve = (vecto_rows(export(api, model, format, **GRID)) for format in ("vmap", "vfld"))
        assert np.isfinite(rows).all() and (rows[rows[:, 1] >= 0, 2] > 0).all(), method["name"]
        below = rows[:, 1] <= np.interp(rows[:, 0], curve[:, 0], curve[:, 2]) - 0.01
        assert below.any() and (rows[below, 2] == 0).all() and (curve[:, 2] < 0).all(), method["name"]
