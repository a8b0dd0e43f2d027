"""What each column is to a model: operating points, settings, responses, groups and notes."""

import numpy as np
import pytest
from harness import PROJECT
from test_datasets import points, table

CASES = PROJECT / "tests" / "cases"
QUICK = {"method": "polynomial", "validate": False}
AT = [{"speed_rpm": 2000, "torque_nm": 130}]
SPEED, TORQUE = np.mgrid[1000:3501:500, 30:231:50].reshape(2, -1)


def roles(dataset):
    return {column["name"]: column["role"] for column in dataset["columns"]}


def engine(speed, torque):
    """A synthetic BSFC, with the bends that a polynomial misses."""
    return 205 + (2500 + speed / 2) / torque + 25 * np.maximum(torque / 200 - 0.8, 0) * (speed < 2000)


def design(seed, count=120, effect=1.0):
    """A synthetic space-filling experiment, in which no operating point repeats."""
    random = np.random.default_rng(seed)
    speed, torque = random.uniform(1000, 4000, count), random.uniform(30, 230, count)
    soi, egr, oil = random.uniform(0, 14, count), random.uniform(0, 40, count), random.normal(85, 3, count)
    loss = effect * (0.001 * (soi - 11) ** 2 + 0.00006 * egr**2)
    return {
        "speed_rpm": speed,
        "torque_nm": torque,
        "soi_deg": soi,
        "egr_pct": egr,
        "oil_c": oil,
        "BSFC [g/kWh]": engine(speed, torque) * (1 + loss) * random.normal(1, 0.004, count),
        "NOx [g/kWh]": 6 * np.exp(0.07 * soi - 0.065 * egr),
    }


@pytest.mark.parametrize(
    "header, role, unit",
    [
        ("NOx [g/kWh]", "response", "g/kWh"),
        ("fc_hc_g_s", "response", "g/s"),
        ("NO [ppm]", "response", "ppm"),
        ("Exhaust temperature (°C)", "response", "°C"),
        ("Rauch [FSN]", "response", "FSN"),
        ("NOx setpoint [ppm]", "setting", "ppm"),
        ("exhaust_cam_ret_deg", "setting", "deg"),
        ("ZZP [°KW]", "setting", "°KW"),
        ("mystery", "setting", None),
        ("No.", "note", None),
        ("predicted_nox_g_kwh", "note", "g/kWh"),
    ],
)
def test_a_name_and_its_unit_give_a_role(api, header, role, unit):
    text = f"speed_rpm,torque_nm,bsfc_g_kwh,{header}\n1000,20,400,3\n2000,100,250,7\n"
    dataset = api.upload(text, inputs="all")
    [column] = [column for column in dataset["columns"] if column["source"] == header]
    assert (column["role"], column["unit"]) == (role, unit)
    assert (column["name"] in dataset["inputs"]) == (role == "setting")


def test_options_overrule_roles(api):
    text = table(**design(0))
    dataset = api.upload(text, inputs="all", responses="oil_c", settings="NOx [g/kWh]", notes="egr_pct")
    assert dataset["inputs"] == ["speed_rpm", "torque_nm", "soi_deg", "nox_g_kwh"]
    assert [roles(dataset)[name] for name in ("oil_c", "egr_pct", "power_kw")] == [
        "response",
        "note",
        "operating",
    ]
    revised = api.upload({"revises": dataset["id"], "settings": ["oil_c"]})
    assert revised["inputs"] == ["speed_rpm", "torque_nm", "soi_deg", "oil_c"]
    for option, name in ("settings", "nothing"), ("responses", "speed_rpm"), ("settings", "bsfc_g_kwh"):
        assert api.post("/v1/datasets", text, **{option: name}).refused(422, name)["option"] == option
    api.post("/v1/datasets", text, settings="oil_c", responses="oil_c").refused(422, "Name it once")


@pytest.mark.parametrize("count", [40, 120, 3000])
@pytest.mark.parametrize("seed", range(4))
def test_a_space_filling_design_is_a_sweep(api, seed, count):
    sweep = api.upload(table(**design(seed, count)))
    assert sweep["inputs"] is None and {"soi_deg", "egr_pct"} <= set(sweep["settings"])
    assert api.upload(table(**design(seed, count, effect=0)))["inputs"] == ["speed_rpm", "torque_nm"]


def test_the_diesel_experiments(api, reference_data):
    for name in "doe", "factorial":
        path = reference_data / "calibration" / f"synthetic_diesel_{name}.csv"
        assert api.upload(path)["settings"] == ["soi_deg", "egr_pct", "rail_bar"]
        assert not {"nox_g_kwh", "soot_g_kwh"} & set(api.upload(path, inputs="all")["inputs"])


@pytest.mark.parametrize("seed", range(4))
def test_a_sweep_shows_through_a_rough_bench(api, seed):
    speed, torque, share = np.tile(SPEED, 6), np.tile(TORQUE, 6), np.repeat([0, 20, 50], 60)
    bsfc = engine(speed, torque) * np.random.default_rng(seed).normal(1, 0.05, 180)
    for gain, settings in (0, None), (0.002, ["bio_pct"]):
        text = table(speed_rpm=speed, torque_nm=torque, bio_pct=share, bsfc_g_kwh=bsfc * (1 + gain * share))
        assert api.upload(text)["settings"] == settings


def test_blends_of_a_generator_set_are_not_averaged(api, reference_data):
    dataset = api.upload(reference_data / "calibration" / "yanmar_biodiesel.csv")
    assert (dataset["inputs"], dataset["settings"]) == (None, ["biodiesel_pct", "fuel_temp_c"])


def test_two_fuels_are_a_group(api):
    dataset = api.upload(CASES / "two_fuels_text.csv")
    [group] = [column for column in dataset["columns"] if column["role"] == "group"]
    assert (group["name"], group["levels"], dataset["ignored_columns"]) == (
        "fuel_type",
        ["Diesel", "B100"],
        [],
    )
    assert points(api, dataset)[-1]["fuel_type"] == "B100"
    for route in "models", "benchmarks":
        api.post(f"/v1/{route}", {"dataset": dataset["id"]}).refused(422, "fuel_type", "Diesel", "B100")

    def bsfc(data, **request):
        return api.predict(api.train(data, **QUICK, **request), AT)[0]["bsfc_g_kwh"]

    base = bsfc(CASES / "base.csv")
    assert bsfc(dataset, where={"fuel_type": "Diesel"}) == pytest.approx(base)
    assert bsfc(dataset, where={"fuel_type": "B100"}) == pytest.approx(1.14 * base, rel=0.003)
    assert bsfc(dataset, where={"fuel_type": ["B100", "Diesel"]}) == pytest.approx(1.07 * base, rel=0.005)
    assert bsfc(api.upload({"revises": dataset["id"], "notes": ["fuel_type"]})) == pytest.approx(
        1.07 * base, rel=0.005
    )
    for where, word in (
        ({"fuel_type": "B7"}, "Diesel"),
        ({"fuel": "B7"}, "no column"),
        ({"fuel_type": []}, "list"),
    ):
        api.post("/v1/models", {"dataset": dataset["id"], "where": where}).refused(422, word)
    request = {"dataset": dataset["id"], "where": {"fuel_type": "B100"}, "methods": ["knn"], "repeats": 2}
    benchmark = api.job("/v1/benchmarks", request)
    assert benchmark["where"] == request["where"]
    assert min(row for split in benchmark["splits"] for row in split["test_rows"]) > 30


@pytest.mark.parametrize(
    "name, levels",
    [("test", [1, 2]), ("fuel", [95, 98]), ("remark", ["Diesel", "B100"]), ("blend", ["Diesel", 20])],
)
def test_bookkeeping_is_a_group_only_where_it_makes_much_difference(api, name, levels):
    speed, torque = np.tile(SPEED, 2), np.tile(TORQUE, 2)
    bsfc = engine(speed, torque) * np.random.default_rng(0).normal(1, 0.005, 60)

    def upload(gain):
        fuel = bsfc * np.repeat([1, gain], 30) * speed * torque * np.pi / 30000
        return api.upload(
            table(speed_rpm=speed, torque_nm=torque, fuel_g_h=fuel, **{name: np.repeat(levels, 30)})
        )

    assert "group" not in roles(upload(1.02)).values()
    dataset = upload(1.14)
    api.post("/v1/models", {"dataset": dataset["id"]}).refused(422, name)
    [point] = api.predict(api.train(dataset, **QUICK, where={name: levels[1]}), AT)
    assert point["bsfc_g_kwh"] == pytest.approx(1.14 * engine(2000, 130), rel=0.02)


def test_a_remark_on_a_few_bad_points_is_no_group(api):
    speed, torque, bad = np.tile(SPEED, 2), np.tile(TORQUE, 2), np.arange(60) < 3
    bsfc = engine(speed, torque) * np.random.default_rng(0).normal(1 + 0.2 * bad, 0.005)
    text = table(speed_rpm=speed, torque_nm=torque, bsfc_g_kwh=bsfc, remark=np.where(bad, "misfire", "ok"))
    assert roles(api.upload(text))["remark"] == "note"


def test_a_fuel_may_be_named_once_for_its_rows(api):
    lines = (CASES / "two_fuels_text.csv").read_text().splitlines()
    text = "\n".join(
        line if i in (0, 1, 31) else line.rpartition(",")[0] + "," for i, line in enumerate(lines)
    )
    dataset = api.upload(text)
    assert [point["fuel_type"] for point in points(api, dataset)] == ["Diesel"] * 30 + ["B100"] * 30
    assert roles(dataset)["fuel_type"] == "group" and "above it" in dataset["warnings"][0]
    assert api.upload(text.replace("Fuel type", "Remark"))["warnings"] == []


def test_settings_of_an_ecu_are_no_sweep_in_a_sparse_map(api, reference_data):
    header, *rows = (
        (reference_data / "calibration" / "epa_honda_1p5t_l15b7_controls.csv").read_text().splitlines()
    )
    for seed in range(10):
        chosen = np.random.default_rng(seed).choice(rows, 40, replace=False)
        assert api.upload("\n".join([header, *chosen]))["settings"] is None


@pytest.mark.parametrize("stray", [0, 12], ids=["at the same points", "at other points"])
@pytest.mark.parametrize("seed", range(5))
def test_only_a_label_that_makes_a_difference_is_a_group(api, seed, stray):
    random = np.random.default_rng(seed)
    speed, torque = np.tile(SPEED, 2), np.tile(TORQUE, 2) + random.uniform(-stray, stray, 60)
    bsfc = engine(speed, torque) * random.normal(1, 0.005, 60)
    labels = {
        "operator": random.choice(["Ana", "Bo", "Cy"], 60),
        "day": np.repeat(["Mon", "Tue", "Wed", "Thu"], 15),
        "blend": np.repeat(["E0", "E20"], 30),
        "mode": np.where(torque > 200, "WOT", "part"),
    }
    for gain, groups in (1, []), (1.06, ["blend"]):
        dataset = api.upload(
            table(speed_rpm=speed, torque_nm=torque, bsfc_g_kwh=bsfc * np.repeat([1, gain], 30), **labels)
        )
        assert [name for name, role in roles(dataset).items() if role == "group"] == groups
        api.train(dataset, **QUICK, where={name: "E20" for name in groups})


def test_an_input_may_tell_a_groups_levels_apart(api):
    share = np.repeat([0, 20, 50], 30)
    speed, torque = np.tile(SPEED, 3), np.tile(TORQUE, 3)
    bsfc = engine(speed, torque) * (1 + share / 700)
    dataset = api.upload(
        table(
            speed_rpm=speed, torque_nm=torque, bsfc_g_kwh=bsfc, blend=[f"B{x}" for x in share], bio_pct=share
        )
    )
    api.post("/v1/models", {"dataset": dataset["id"]}).refused(422, "blend")
    assert api.train(dataset, **QUICK, inputs="all")["inputs"] == ["speed_rpm", "torque_nm", "bio_pct"]


def test_fuels_of_different_heating_values_are_not_pooled(api):
    petrol = table(speed_rpm=SPEED, torque_nm=TORQUE, bsfc_g_kwh=engine(SPEED, TORQUE))
    methanol = table(speed_rpm=SPEED + 200, torque_nm=TORQUE, bsfc_g_kwh=engine(SPEED, TORQUE) * 42.7 / 19.9)
    both = api.upload(methanol, extends=api.upload(petrol)["id"], fuel_lhv_mj_kg=19.9)
    assert (both["fuel_lhv_mj_kg"], roles(both)["fuel_lhv_mj_kg"]) == (None, "group")
    assert [point["fuel_lhv_mj_kg"] for point in points(api, both)[29:31]] == [42.7, 19.9]
    api.post("/v1/models", {"dataset": both["id"]}).refused(422, "fuel_lhv_mj_kg", "42.7", "19.9")
    [point] = api.predict(api.train(both, **QUICK, where={"fuel_lhv_mj_kg": 19.9}), AT)
    assert point["bsfc_g_kwh"] == pytest.approx(engine(1800, 130) * 42.7 / 19.9, rel=0.03)
    [pooled] = api.predict(
        api.train(both, inputs=["speed_rpm", "torque_nm", "fuel_lhv_mj_kg"]),
        [{**AT[0], "fuel_lhv_mj_kg": 19.9}],
    )
    assert pooled["bsfc_g_kwh"] == pytest.approx(point["bsfc_g_kwh"], rel=0.03)


def test_a_heating_value_for_each_row(api):
    text = "rpm,Torque [Nm],Efficiency [%],LHV [kJ/kg]\n2000,100,36,40000\n2000,120,36,20000\n2000,140,36,\n"
    assert [
        point["bsfc_g_kwh"] for point in points(api, api.upload(text, fuel_lhv_mj_kg=50))
    ] == pytest.approx([250, 500, 200])
    api.post("/v1/datasets", text.replace("kJ", "MJ")).refused(422, "heating value", "line 2")


def test_a_data_set_needs_no_fuel_if_it_has_another_response(api):
    dataset = api.upload(table(speed_rpm=SPEED, torque_nm=TORQUE, nox_ppm=3 * TORQUE))
    assert "No BSFC or fuel flow" in dataset["warnings"][0]
    assert api.predict(api.train(dataset, **QUICK), AT)[0]["nox_ppm"] == pytest.approx(390, rel=0.01)
    text = table(speed_rpm=SPEED, torque_nm=TORQUE, hum=3 * TORQUE)
    api.post("/v1/datasets", text).refused(422, "responses")
    assert api.train(api.upload(text, responses="hum"), **QUICK)["target"] == "hum"


def test_a_boat_has_fuel_flow_over_speed_alone(api):
    speed = np.arange(800, 3001, 200)
    dataset = api.upload(table(rpm=speed, fuel_l_h=1 + (speed / 1000) ** 3), fuel_density_kg_l=0.84)
    [point] = api.predict(api.train(dataset), [{"speed_rpm": 2100}])
    assert point["fuel_g_h"] == pytest.approx(840 * (1 + 2.1**3), rel=0.01)
    text = table(rpm=SPEED, brake=TORQUE, fuel_g_h=SPEED * TORQUE / 38)
    assert api.post("/v1/datasets", text).refused(422)["option"] == "col.torque_nm"


@pytest.mark.parametrize("filled", ["{bsfc},", ",{flow}"])
def test_a_bench_sheet_uploads_once_a_result_is_filled(api, filled):
    header = (
        "speed_rpm,torque_nm,bsfc_g_kwh,fuel_g_h,predicted_bsfc_g_kwh,predicted_fuel_g_h,inside,gain_pct\n"
    )
    bsfc = engine(SPEED, TORQUE)
    flow = bsfc * SPEED * TORQUE * np.pi / 30000

    def sheet(results):
        rows = zip(SPEED, TORQUE, bsfc, flow)
        return header + "".join(
            f"{n},{t},{results.format(bsfc=b, flow=f)},{b * 0.9},{f * 0.9},true,{t / 9}\n"
            for n, t, b, f in rows
        )

    dataset = api.upload(sheet(filled), inputs="all")
    assert (dataset["inputs"], dataset["warnings"]) == (["speed_rpm", "torque_nm"], [])
    assert [point["bsfc_g_kwh"] for point in points(api, dataset)] == pytest.approx(bsfc)
    api.post("/v1/datasets", sheet(",")).refused(422, "No BSFC")
