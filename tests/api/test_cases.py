"""Each file in tests/cases is read rightly, if its user follows the refusals."""

import re

import numpy as np
import pytest
from cases import BASE, CASES, RIGHT, assert_points, case_rows, follow, text, warned
from test_files import as_workbook, triples


@pytest.mark.parametrize("name", RIGHT)
def test_following_each_refusal_gives_the_right_reading(api, name):
    expected, answers = RIGHT[name]
    assert_points(api, follow(api, CASES / name, answers), expected)


def last_column(name):
    return [float(row[-1]) for row in case_rows(name)[1:]]


BSFC = [bsfc for *_, bsfc in BASE]
FULL_LOAD = {"full_load": (CASES / "share_full_load.csv").read_text()}
LITRES = [litres * 840 / kw for litres, kw in zip(last_column("genset_litres.csv"), (100, 200, 300, 400))]
# The other cases that are measurements, by their BSFC alone.
RIGHT_BSFC = {
    "two_fuels_text.csv": (BSFC + [bsfc * 1.14 for bsfc in BSFC], {}),
    "share_list.csv": (last_column("share_list.csv"), FULL_LOAD),
    "share_matrix.csv": (last_column("share_list.csv"), FULL_LOAD),
    "share_torque_pct.csv": (last_column("share_list.csv"), FULL_LOAD),
    "corrected_torque.csv": (BSFC, {}),
    "shaft_torque.csv": (BSFC, {"col.power_kw": "Power [kW]"}),
    "mg_stroke.csv": (BSFC, {"cylinders": 4}),
    "hydrogen.csv": (last_column("hydrogen.csv"), {"fuel_lhv_mj_kg": 120}),
    "bmep_only.csv": (last_column("bmep_only.csv"), {}),
    "blends_by_load.csv": (last_column("blends_by_load.csv"), {"rated_power_kw": 5}),
    "genset.csv": ([288, 238, 224, 224], {}),
    "genset_litres.csv": (LITRES, {"fuel_density_kg_l": 0.84}),
    "genset_pct.csv": (LITRES, {"fuel_density_kg_l": 0.84, "rated_power_kw": 400}),
}


@pytest.mark.parametrize("name", RIGHT_BSFC)
def test_following_each_refusal_gives_the_right_bsfc(api, name):
    expected, answers = RIGHT_BSFC[name]
    read = [bsfc for *_, bsfc in triples(api, follow(api, CASES / name, answers))]
    np.testing.assert_allclose(sorted(read), sorted(expected), rtol=6e-3)


def test_every_case_is_followed():
    others = {"README.md", ".gitattributes", "share_full_load.csv", "genset_hourly.csv", "idle_noise.csv"}
    assert {path.name for path in CASES.iterdir()} == {*RIGHT, *RIGHT_BSFC, *others}


def saved_otherwise(rows):
    def cell(value):
        return float(value) if re.fullmatch(r"[\d.]+", value) else value or None

    german = [";".join(value.replace(".", ",") for value in row) for row in rows]
    yield text(*german).replace("\n", "\r\n").encode("utf-8-sig")
    yield text("Test report", "", *("\t".join(row) for row in rows)).encode("utf-16")
    yield as_workbook([[cell(value) for value in row] for row in rows])


@pytest.mark.parametrize(
    "name", [name for name in RIGHT if name.endswith(".csv") and not re.search("gbk|remarks|unquoted", name)]
)
def test_the_cases_read_alike_however_they_are_saved(api, name):
    expected, answers = RIGHT[name]
    for number, body in enumerate(saved_otherwise(case_rows(name))):
        decimal = "comma" if number == 0 else "point"
        assert_points(api, follow(api, body, {**answers, "decimal": decimal}), expected)


@pytest.mark.parametrize(
    "name, words",
    [
        ("hidden_rows.xlsx", ("hides", "lines 9, 15, 16")),
        ("totals_sum.csv", ("totals", "line 32")),
        ("speed_ditto.csv", ("speed above", "lines 3, 4, 5, 6, 8")),
        ("matrix_fill_999.csv", ("filler", "999")),
        ("j1939_na.csv", ("filler", "line 22")),
        ("nan_cells.csv", ("Left out",)),
        ("side_table.csv", ("Left out", "Altitude")),
    ],
)
def test_what_is_left_out_or_filled_in_is_named(api, name, words):
    assert warned(api.upload(CASES / name), *words)


def test_no_such_rule_fires_on_ordinary_files(api, reference_data):
    rules = "hides|speed above|filler|its decimals|blocks|Block \\d|notes or totals|stand below"
    for path in sorted(reference_data.rglob("*")):
        reply = path.suffix in (".csv", ".vmap", ".txt", ".xlsx") and api.post("/v1/datasets", path)
        if reply and reply.status == 201:
            assert not [warning for warning in reply.json["warnings"] if re.search(rules, warning)], path
        elif reply:
            assert reply.json.get("option") not in ("block", "decimal", "encoding"), path
