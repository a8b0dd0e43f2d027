"""Correcting a data set, and adding to it."""

import gzip
import json

import pytest
from harness import HONDA, multipart
from test_backup import RELEASES, restore
from test_datasets import HEADER, POINT, ROWS, points
from test_roles import CASES, QUICK

LB_FT = 1.3558179483314004
BARE = "Speed,Torque,BSFC [lb/hp-h]\n1000,20,0.66\n2000,100,0.41\n3000,150,0.39\n"


def revise(api, dataset, **options):
    return api.upload({"revises": dataset["id"], **options})


def column(api, dataset, name):
    return [point[name] for point in points(api, dataset)]


def test_a_displacement_is_corrected(api):
    wrong = api.upload(CASES / "bmep_only.csv", displacement_l=15, name="Cell 3", tags="petrol")
    right = api.upload(None, revises=wrong["id"], displacement_l=1.5)
    assert column(api, right, "bmep_bar")[0] == 4
    assert column(api, right, "torque_nm") == pytest.approx(
        [nm / 10 for nm in column(api, wrong, "torque_nm")]
    )
    assert (right["revision"], right["revises"], right["name"], right["tags"]) == (
        2,
        wrong["id"],
        "Cell 3",
        ["petrol"],
    )
    assert api.get(f"/v1/datasets/{wrong['id']}").json["superseded_by"] == right["id"]
    assert column(api, revise(api, right, displacement_l=""), "torque_nm")[0] is None


def test_an_impossible_bmep_is_questioned(api):
    for litres in 0.15, 15, 1498:
        dataset = api.upload(HONDA, displacement_l=litres)
        assert "BMEP" in dataset["warnings"][0]
    assert revise(api, dataset, displacement_l=1.498)["warnings"] == []


def test_the_file_is_kept_and_read_again(api):
    text = "Speed;Torque;BSFC\n1000;20,500;400\n2000;100,000;250\n"
    body, headers = multipart(file=("day 1.csv", text.encode()), decimal="point")
    first = api.upload(body, headers=headers)
    second = revise(api, first, decimal="comma")
    api.delete(f"/v1/datasets/{first['id']}").expect(204)
    third = revise(api, second, **{"col.torque_lb_ft": 2})
    assert column(api, third, "torque_nm") == pytest.approx([20.5 * LB_FT, 100 * LB_FT])
    assert third["options"] == {"decimal": "comma", "col.torque_lb_ft": 2}
    assert not any('"Torque"' in warning for warning in third["warnings"])
    for change in {"col.torque_nm": "Torque"}, {"col.torque_lb_ft": ""}:
        assert column(api, revise(api, third, **change), "torque_nm") == [20.5, 100]
    file = api.get(f"/v1/datasets/{third['id']}/file").expect(200)
    assert file.text == text and ".csv" in file.headers["Content-Disposition"]


def test_json_points_are_read_again(api):
    dataset = api.upload({"points": [POINT], "displacement_l": 2})
    revised = revise(api, dataset, **{"col.torque_lb_ft": "torque_nm"})
    assert (column(api, revised, "torque_nm"), revised["displacement_l"]) == (pytest.approx([100 * LB_FT]), 2)


def test_curves_are_replaced_and_follow_the_displacement(api):
    curve = [{"speed_rpm": 1000, "bmep_bar": 10}, {"speed_rpm": 4000, "bmep_bar": 12}]
    dataset = api.upload({"points": [POINT], "displacement_l": 2, "full_load": curve})
    smaller = revise(api, dataset, displacement_l=1)
    assert smaller["full_load"][0]["torque_nm"] == pytest.approx(dataset["full_load"][0]["torque_nm"] / 2)
    body, headers = multipart(
        full_load=("c.csv", b"speed_rpm,torque_nm\n1000,90\n3000,120\n"), revises=smaller["id"]
    )
    replaced = api.upload(body, headers=headers)
    assert [point["torque_nm"] for point in revise(api, replaced, displacement_l=3)["full_load"]] == [90, 120]
    assert revise(api, replaced, full_load="")["full_load"] is None


def test_excluded_rows_keep_their_numbers_and_have_no_say(api):
    text = (CASES / "base.csv").read_text() + "500,130,9\n"
    dataset = revise(api, api.upload(text), exclude=[31, 2])
    assert (dataset["rows"], dataset["exclude"], dataset["idle_rpm"]) == (31, [2, 31], 1000)
    assert [point["row"] for point in points(api, dataset) if point["excluded"]] == [2, 31]
    model = api.train(dataset, method="knn", exclude=[5])
    residuals = api.get(f"/v1/models/{model['id']}/residuals").json["points"]
    assert {point["row"] for point in residuals} == set(range(1, 31)) - {2, 5}
    assert api.train(HONDA, method="knn", validate={"dataset": dataset["id"]})["validation"]["rows"] == 29
    assert revise(api, dataset, exclude=[3])["exclude"] == [3]
    assert revise(api, dataset, exclude=[])["exclude"] == []
    assert revise(api, dataset, **{"col.torque_lb_ft": 2})["exclude"] == [2, 31]
    assert api.upload([POINT], extends=dataset["id"])["exclude"] == [2, 31]
    assert api.upload(api.get(f"/v1/datasets/{dataset['id']}/points", format="csv").body)["exclude"] == [
        2,
        31,
    ]
    for rows in [32], [1.5], list(range(1, 32)):
        assert (
            api.post("/v1/datasets", {"revises": dataset["id"], "exclude": rows}).refused(422)["pointer"]
            == "/exclude"
        )


def test_exclusions_are_not_moved_to_other_rows(api):
    text = "speed_rpm,torque_nm,bsfc_g_kwh,other\n"
    text += "1000,20,400,\n2000,100,250,260\n3000,150,240,250\n2500,90,250,255\n"
    request = {"revises": api.upload(text, exclude=2)["id"], "col.bsfc_g_kwh": "other"}
    assert api.post("/v1/datasets", request).refused(422)["option"] == "exclude"
    assert api.upload({**request, "exclude": []})["rows"] == 3


def test_a_revision_takes_no_table(api):
    dataset = api.upload([POINT])
    api.post("/v1/datasets", HEADER + ROWS, revises=dataset["id"]).refused(422, "extends")
    api.post("/v1/datasets", {"revises": dataset["id"], "points": [POINT]}).refused(422, "extends")
    api.post("/v1/datasets", {"revises": dataset["id"], "displacement": 2}).refused(422, "displacement_l")
    api.post("/v1/datasets", {"revises": "ds_none"}).refused(404)


def test_extends_reads_as_the_earlier_file_was_read(api):
    first = api.upload(BARE + "2500,,0.4\n", **{"col.torque_lb_ft": 2})
    second = api.upload("Torque,Speed,BSFC [g/kWh]\n80,1500,260\n", extends=first["id"])
    third = api.upload("Speed,M [Nm],BSFC [g/kWh]\n1700,80,260\n", extends=second["id"])
    fourth = api.upload("Speed,Torque,BSFC [g/kWh]\n1900,60,270\n", extends=third["id"])
    assert column(api, fourth, "torque_nm")[2:] == pytest.approx([150 * LB_FT, 80 * LB_FT, 80, 60 * LB_FT])
    assert set(first["warnings"]) <= set(fourth["warnings"]) and len(first["warnings"]) == 2

    in_nm = revise(api, fourth, **{"col.torque_nm": "Torque"})
    assert column(api, in_nm, "torque_nm") == pytest.approx([20, 100, 150, 80, 80, 60])
    api.post("/v1/datasets", {"revises": fourth["id"], "decimal": "comma"}).refused(422, "several files")
    api.post("/v1/datasets", {"revises": fourth["id"], "col.torque_nm": "Brake"}).refused(422, "Brake")


def test_rows_are_not_added_twice(api):
    first = api.upload(HONDA)
    again = api.upload(HONDA, extends=first["id"])
    assert again["rows"] == 171 and "duplicates" in again["warnings"][0]
    grown = api.upload(HONDA.read_text() + "2222,99,240\n", extends=again["id"])
    assert revise(api, grown, displacement_l=1.5)["rows"] == 172
    repeated = api.upload([POINT], extends=api.upload([POINT])["id"])
    assert repeated["rows"] == 2 and "already" in repeated["warnings"][0]


def test_what_the_first_release_stored_is_revised(new_service, tmp_path):
    (tmp_path / "backup.sql").write_bytes(gzip.decompress((RELEASES[0] / "backup.sql.gz").read_bytes()))
    api = restore(new_service().start(), tmp_path)
    stored = api.get("/v1/datasets").json["items"]
    for old in stored:
        same = revise(api, old)
        assert (same["inputs"], same["warnings"]) == (old["inputs"], old["warnings"]), json.dumps(same)[:300]
        for before, after in zip(points(api, old), points(api, same), strict=True):
            assert after == pytest.approx(before, rel=1e-12)
    honda = stored[-1]
    api.get(f"/v1/datasets/{honda['id']}/file").refused(404, "without its file")
    revised = revise(api, honda, displacement_l=2.996, exclude=[1], **{"col.torque_lb_ft": "torque_nm"})
    assert column(api, revised, "bmep_bar") == pytest.approx(
        [bar * LB_FT / 2 for bar in column(api, honda, "bmep_bar")]
    )
    api.get(f"/v1/datasets/{revised['id']}/file").refused(404, "without its file")
    api.train(api.upload([POINT], extends=revised["id"]), **QUICK)


def marked(*marks):
    return [{**POINT, "speed_rpm": 1000 + 500 * row, "excluded": mark} for row, mark in enumerate(marks)]


def test_marks_count_once(api):
    dataset = api.upload(marked(False, True, False))
    again = {"col.torque_lb_ft": "torque_nm"}
    assert revise(api, dataset, **again)["exclude"] == [2]
    assert revise(api, dataset, exclude=[3], **again)["exclude"] == [3]
    assert revise(api, revise(api, dataset, exclude=[]), **again)["exclude"] == []
    flagged = api.upload([{**POINT, "bad": mark} for mark in (1, 0)])
    assert revise(api, flagged, **{"col.excluded": "bad"})["exclude"] == [1]


def test_a_column_that_holds_more_than_marks_is_kept(api):
    dataset = api.upload(marked("no", "yes"))
    assert dataset["exclude"] == [] and "excludes no row" in dataset["warnings"][0]
    assert column(api, dataset, "excluded_2") == ["no", "yes"]


def test_a_column_that_is_set_aside_never_takes_the_place_of_the_row_numbers(api):
    text = "speed_rpm,Row,load_a,bsfc_g_kwh\n{},9000000,50,250\n"
    first = api.upload(text.format(1000), **{"col.torque_nm": "Row"})
    joined = api.upload(text.format(2000), extends=first["id"])
    dataset = revise(api, joined, **{"col.torque_nm": "load_a"})
    assert [(point["row"], point["row_2"]) for point in points(api, dataset)] == [(1, 9e6), (2, 9e6)]


def test_marks_count_towards_the_limit_on_excluded_rows(api):
    text = "speed_rpm,torque_nm,bsfc_g_kwh,excluded\n2000,100,240,0\n" + "2000,100,240,1\n" * 100001
    api.post("/v1/datasets", text).refused(422, "100000", "100001")
