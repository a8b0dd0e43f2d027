"""Loads and fuels that a file gives in other terms. The files of `tests/cases` are synthetic."""

import pytest
from harness import multipart
from test_datasets import points
from test_revisions import column
from test_roles import CASES

CURVE = (CASES / "share_full_load.csv").read_text()


def option(api, body, **options):
    return api.post("/v1/datasets", body, **options).refused(422)["option"]


def assert_is_base(api, dataset, names=("speed_rpm", "torque_nm", "bsfc_g_kwh")):
    base = api.upload(CASES / "base.csv")
    for name in names:
        assert column(api, dataset, name) == pytest.approx(column(api, base, name), rel=0.006)


@pytest.mark.parametrize("name", ["share_list.csv", "share_matrix.csv", "share_torque_pct.csv"])
def test_per_cent_of_the_full_load_curve(api, name):
    assert option(api, CASES / name) == "full_load"
    body, headers = multipart(
        file=(name, (CASES / name).read_bytes()), full_load=("curve.csv", CURVE.encode())
    )
    dataset = api.upload(body, headers=headers)
    rows = points(api, dataset)
    assert [row["torque_nm"] for row in rows if (row["speed_rpm"], row["load_pct"]) == (2000, 50)] == [160]
    bsfc = [row["bsfc_g_kwh"] for row in rows]
    assert (min(bsfc), max(bsfc)) == pytest.approx((209, 474), abs=0.6)
    assert (dataset["inputs"], dataset["warnings"]) == (["speed_rpm", "torque_nm"], [])


def test_per_cent_of_a_reference_torque(api):
    text = "Engine Speed (rpm),Actual Engine - Percent Torque (%),BSFC [g/kWh]\n1000,20,300\n1500,80,200\n"
    assert option(api, text) == option(api, text, full_load=CURVE) == "reference_torque_nm"
    dataset = api.upload(text, reference_torque_nm=2000)
    assert column(api, dataset, "torque_nm") == [400, 1600] and "friction" in dataset["warnings"][0]
    api.post("/v1/datasets", text, reference_torque_nm=2000, rated_power_kw=300).refused(422, "one basis")


def test_per_cent_without_a_basis(api):
    dataset = api.upload(CASES / "blends_by_load.csv", inputs="load_pct")
    first = points(api, dataset)[0]
    assert (first["load_pct"], first["torque_nm"], first["power_kw"]) == (25, None, None)
    assert api.predict(api.train(dataset), [{"load_pct": 50}])[0]["bsfc_g_kwh"] == pytest.approx(
        330, rel=0.04
    )


def test_generator_sets(api):
    assert column(api, api.upload(CASES / "genset.csv"), "bsfc_g_kwh") == pytest.approx([288, 238, 224, 224])
    assert option(api, CASES / "genset_pct.csv") == "rated_power_kw"
    assert option(api, CASES / "genset_pct.csv", rated_power_kw=400) == "fuel_density_kg_l"
    dataset = api.upload(CASES / "genset_pct.csv", rated_power_kw=400, fuel_density_kg_l=0.84, speed_rpm=1500)
    first = points(api, dataset)[0]
    assert (first["power_kw"], first["torque_nm"], first["bsfc_g_kwh"]) == pytest.approx(
        (100, 636.62, 253.68)
    )
    assert (dataset["inputs"], dataset["warnings"]) == (["power_kw"], [])


def test_tables_at_one_speed_each(api):
    text = "Torque [Nm],Fuel flow [kg/h]\n50,2.5\n100,4\n150,5.5\n"
    assert option(api, text) == "speed_rpm"
    both = api.upload(text, speed_rpm=1800, extends=api.upload(text, speed_rpm=1500)["id"])
    assert column(api, both, "speed_rpm") == [1500] * 3 + [1800] * 3
    assert both["inputs"] == ["speed_rpm", "torque_nm"]
    assert option(api, CASES / "base.csv", speed_rpm=1500) == "speed_rpm"


def test_fuel_for_each_stroke(api):
    assert option(api, CASES / "mg_stroke.csv") == "cylinders"
    dataset = api.upload(CASES / "mg_stroke.csv", cylinders=4)
    assert_is_base(api, dataset)
    two_stroke = api.upload({"revises": dataset["id"], "strokes": 2})
    assert column(api, two_stroke, "fuel_g_h")[0] == pytest.approx(8.52e-3 * 4 * 1000 * 60)


def test_hydrogen(api):
    assert option(api, CASES / "hydrogen.csv") == "fuel_lhv_mj_kg"
    bsfc = column(api, api.upload(CASES / "hydrogen.csv", fuel_lhv_mj_kg=120), "bsfc_g_kwh")
    assert (round(min(bsfc)), round(max(bsfc))) == (75, 148)


def test_efficiency_as_a_fraction(api):
    text = "speed_rpm,torque_nm,{}\n2000,100,0.36\n"
    assert option(api, text.format("Efficiency [%]")) == "col.efficiency_fraction"
    assert column(
        api, api.upload(text.format("Efficiency [-]"), fuel_lhv_mj_kg=40), "bsfc_g_kwh"
    ) == pytest.approx([250])


def test_corrected_torque(api):
    dataset = api.upload(CASES / "corrected_torque.csv")
    assert_is_base(api, dataset, ["bsfc_g_kwh"])
    assert any("corrected" in warning for warning in dataset["warnings"])
    assert_is_base(api, api.upload({"revises": dataset["id"], "correction_factor": 1.05}))

    rows = points(api, api.upload(CASES / "base.csv"))
    cells = [f"{row['speed_rpm']},{1.05 * row['torque_nm']},{row['fuel_g_h']}" for row in rows]
    header = "Speed [rpm],Corrected torque [Nm],Fuel flow [g/h]"
    text = "\n".join([header, *cells])
    assert option(api, text) == "correction_factor"
    assert_is_base(api, api.upload(text, correction_factor=1.05))
    text = "\n".join(
        [header + ",BSFC [g/kWh]", *(f"{line},{row['bsfc_g_kwh']}" for line, row in zip(cells, rows))]
    )
    assert_is_base(api, api.upload(text), ["bsfc_g_kwh"])


def test_a_shafts_torque(api):
    problem = api.post("/v1/datasets", CASES / "shaft_torque.csv").refused(422, "shaft")
    assert_is_base(api, api.upload(CASES / "shaft_torque.csv", **{problem["option"]: problem["column"]}))
    assert column(api, api.upload(CASES / "shaft_torque.csv", **{"col.torque_nm": 3}), "torque_nm")[0] == 37.5


def test_the_column_that_is_named_wins(api):
    for flow in 5800, 2600:
        text = f"speed_rpm,torque_nm,fuel_g_h,BSFC [g/kWh]\n2000,100,{flow},250\n"
        [point] = points(api, api.upload(text, **{"col.bsfc_g_kwh": 4}))
        assert (point["bsfc_g_kwh"], point["fuel_g_h"]) == pytest.approx((250, 250 * point["power_kw"]))


def test_angular_speed(api):
    assert_is_base(api, api.upload(CASES / "omega_header.csv"))


def test_headers_with_unknown_words(api):
    options = {}
    while (reply := api.post("/v1/datasets", CASES / "flow_with_qualifier.csv", **options)).status == 422:
        assert reply.json["option"] not in options
        options[reply.json["option"]] = reply.json["column"]
    assert_is_base(api, reply.json)


def test_an_input_keeps_a_name_that_looks_like_a_load(api):
    """As the models of release 1.0.0 have them."""
    rows = "".join(f"{n},{n / 100},{x},{250 + x}\n" for n in (1000, 2000, 3000) for x in range(1, 6))
    text = "speed_rpm,power_kw,x,bsfc_g_kwh\n" + rows
    dataset = api.upload(text, inputs="speed_rpm,load_w", **{"col.load_w": "x"})
    model = api.train(dataset, method="polynomial", params={"degree": 1})
    point, path = {"speed_rpm": 2000, "load_w": 3}, f"/v1/models/{model['id']}"
    assert api.predict(model, [point])[0]["bsfc_g_kwh"] == pytest.approx(253)
    assert api.get(f"{path}/predict", **point).json["bsfc_g_kwh"] == pytest.approx(253)


@pytest.mark.parametrize("unit", ["kg/h", "L/h"])
@pytest.mark.parametrize(
    "first, second", [("Fuel flow Diesel", "Fuel flow B100"), ("Fuel E85", "Fuel X7"), ("Diesel", "Methanol")]
)
def test_the_flows_of_two_named_fuels_are_a_choice(api, unit, first, second):
    text = f"rpm,Nm,{first} [{unit}],{second} [{unit}]\n2000,100,5,5.7\n3000,100,8,9.1\n"
    problem = api.post("/v1/datasets", text, fuel_density_kg_l=1).refused(422, first, second)
    chosen = api.upload(text, fuel_density_kg_l=1, **{problem["option"]: 4})
    assert column(api, chosen, "fuel_g_h") == pytest.approx([5700, 9100])
