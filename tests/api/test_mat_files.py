"""MAT files, as SciPy writes them."""

import io
import math
import struct
import zlib

import numpy as np
import pytest
from cases import BASE, CASES, MEASURED, SPEEDS, TORQUES, assert_points
from scipy.io import savemat
from test_datasets import points

SPEED, TORQUE, FUEL = np.array(MEASURED).T
GRID = FUEL.reshape(len(SPEEDS), len(TORQUES))
SQUARE = [point for point in BASE if point[0] < 3500]
STATED = {"col.speed_rpm": "n", "col.torque_nm": "T", "col.fuel_kg_h": "m"}


def mat(variables, **options):
    out = io.BytesIO()
    savemat(out, variables, **options)
    return out.getvalue()


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize(
    "variables, options",
    [
        ({"speed_rpm": SPEED.astype("i2"), "torque_nm": TORQUE[:, None], "fuel_kg_h": FUEL.astype("f4")}, {}),
        ({"note": "warm", "a": {"b": {"Speed_rpm": SPEED, "Torque_Nm": TORQUE, "Fuel_kg_h": FUEL}}}, {}),
        ({"n": SPEEDS, "T": TORQUES, "m": GRID, "cube": np.ones((2, 2, 2)), "z": 1j}, STATED),
        ({"n": SPEEDS, "T": TORQUES, "m": GRID.T}, STATED),
        ({"n": SPEED.reshape(6, 5), "T": TORQUE.reshape(6, 5).T, "m": GRID}, STATED),
        ({"n": SPEEDS, "T": TORQUE.reshape(6, 5), "m": GRID}, STATED),
        ({"d": np.array(MEASURED)}, {name: f"d(:,{column})" for column, name in enumerate(STATED, 1)}),
        (
            {"c": np.array([SPEED, TORQUE, FUEL, "x"], object)},
            {name: f"c{{{i}}}" for i, name in enumerate(STATED, 1)},
        ),
    ],
)
def test_vectors_matrices_and_fields(api, variables, options, compressed):
    dataset = api.upload(mat(variables, do_compression=compressed), **options)
    assert_points(api, dataset, BASE, rtol=1e-6)
    assert dataset["dialect"]["format"] == "mat"


def test_variables_are_listed_with_their_shapes(api):
    body = CASES / "matrix_in_struct.mat"
    choices = api.post("/v1/datasets", body).refused(422)["choices"]
    assert choices == ["ICE.w (1x6)", "ICE.T (1x5)", "ICE.m_dot (6x5)", "ICE.T_max (1x6)"]
    options = dict(zip(["col.speed_rad_s", "col.torque_nm", "col.fuel_g_s"], choices))
    assert_points(api, api.upload(body, **options), BASE)
    api.post("/v1/datasets", body, **{**options, "col.torque_nm": "ICE.T_max"}).refused(422, "does not fit")
    api.post("/v1/datasets", body, **{**options, "col.torque_nm": "T"}).refused(422, "no such array")


def test_a_square_matrix_is_not_guessed(api):
    for rows, grid in ("speed", GRID[:5]), ("load", GRID[:5].T):
        body = mat({"speed_rpm": SPEEDS[:5], "torque_nm": TORQUES, "fuel_kg_h": grid})
        problem = api.post("/v1/datasets", body).refused(422, "square")
        assert (problem["option"], problem["choices"]) == ("matrix_rows", ["speed", "load"])
        assert_points(api, api.upload(body, matrix_rows=rows), SQUARE)


def test_the_names_of_simulators_need_no_option(api):
    speed, fuel = np.array(SPEEDS[:5]) * math.pi / 30, GRID[:5] / 3.6
    advisor = {"fc_map_spd": speed, "fc_map_trq": TORQUES, "fc_fuel_map": fuel, "fc_max_trq": TORQUES}
    alpha = {"fuel_map_speed_radps": speed, "fuel_map_torque_Nm": TORQUES, "fuel_map_gps": fuel.T}
    for variables in advisor, {"engine": alpha}:
        assert_points(api, api.upload(mat(variables)), SQUARE)


def test_two_engines_in_one_file_are_a_choice(api):
    engine = {"speed_rpm": SPEED, "torque_nm": TORQUE, "fuel_kg_h": FUEL}
    body = mat({"old": {**engine, "fuel_kg_h": FUEL * 1.1}, "new": {**engine, "oil_c": SPEED / 30}})
    option = api.post("/v1/datasets", body).refused(422, "Both")["option"]
    dataset = api.upload(body, **{option: "new.fuel_kg_h"})
    assert_points(api, dataset, BASE)
    assert points(api, dataset)[0]["new_oil_c"] == pytest.approx(1000 / 30)


def test_nan_is_a_cell_without_a_measurement(api):
    grid = np.where(GRID > 15, np.nan, GRID)
    assert api.upload(mat({"n": SPEEDS, "T": TORQUES, "m": grid}), **STATED)["rows"] == (GRID <= 15).sum()


@pytest.mark.parametrize("nx, ny", [(9, 9), (7, 11)])
def test_our_own_export_uploads_again(api, honda_model, nx, ny):
    body = api.get(f"/v1/models/{honda_model['id']}/map", format="mat", nx=nx, ny=ny).expect(200).body
    read = [point for point in points(api, api.upload(body)) if point["torque_nm"] > 0]
    asked = [{name: point[name] for name in ("speed_rpm", "torque_nm")} for point in read]
    pairs = [
        (a["fuel_g_h"], b["fuel_g_h"]) for a, b in zip(read, api.predict(honda_model, asked)) if b["inside"]
    ]
    assert len(pairs) > 20
    np.testing.assert_allclose(*zip(*pairs), rtol=1e-5)


def test_level_4(api):
    body = mat({"note": "warm", "z": [1j, 2], "n": SPEEDS, "T": np.int16(TORQUES), "m": GRID}, format="4")
    assert_points(api, api.upload(body, **STATED), BASE)
    api.post("/v1/datasets", body[:-1], **STATED).refused(400, "cut short")


def test_the_other_byte_order(api):
    def element(kind, data):
        return struct.pack(">II", kind, len(data)) + data + bytes(-len(data) % 8)

    body = b"MATLAB 5.0 MAT-file".ljust(124) + b"\1\0MI"
    for name, values in ("n", SPEED), ("T", TORQUE), ("m", FUEL):
        head = element(6, struct.pack(">II", 6, 0)) + element(5, struct.pack(">II", 30, 1))
        body += element(14, head + element(1, name.encode()) + element(9, values.astype(">f8").tobytes()))
    assert_points(api, api.upload(body, **STATED), BASE)


def test_what_cannot_be_read_says_how_to_save_it(api):
    whole = mat({"n": SPEED, "T": TORQUE, "m": FUEL}, do_compression=True)
    script = "% An engine\nfc_map_spd = [1000 2000 3000]*pi/30;\nfc_fuel_map = [\n1 2 3\n4 5 6];\n"
    for body in whole[:-9], whole[:-1] + b"?", whole[:124] + b"\0\2IM" + bytes(400), script:
        api.post("/v1/datasets", body).refused(400, "save('engine.mat', '-v7')")


def test_limits(api):
    packed = zlib.compress(struct.pack("<II", 14, 257 << 20))
    api.post("/v1/datasets", mat({}) + struct.pack("<II", 15, len(packed)) + packed).refused(413, "256 MiB")
    api.post("/v1/datasets", mat({f"v{number}": 1 for number in range(4097)})).refused(422, "4096")
    wide = {"n": np.arange(1001), "T": np.arange(1000), "m": np.ones((1001, 1000), "u1")}
    api.post("/v1/datasets", mat(wide, do_compression=True), **STATED).refused(422, "1000000 rows")


def test_empty_cells_count_towards_a_limit(api):
    count = 1_000_000
    head = struct.pack("<8I2H4s", 6, 8, 1, 0, 5, 8, count, 1, 1, 1, b"c")
    cells = head + struct.pack("<II", 14, 0) * count
    packed = zlib.compress(struct.pack("<II", 14, len(cells)) + cells, 1)
    body = mat({}) + struct.pack("<II", 15, len(packed)) + packed
    api.post("/v1/datasets", body).refused(422, "1000000 variables, cells and fields")
