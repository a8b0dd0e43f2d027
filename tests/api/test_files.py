"""Files load as they were saved, or are refused with the way out."""

import csv
import datetime
import io
import json
import math
import random
import zipfile

import numpy as np
import openpyxl
import pytest
from harness import multipart
from scipy import constants
from test_datasets import FILES, HEADER, POINT, ROWS, points

LB_FT = constants.lbf * constants.foot
PS = 75 * constants.g / 1000
HP = constants.hp / 1000


def triples(api, dataset):
    return [(point["speed_rpm"], point["torque_nm"], point["bsfc_g_kwh"]) for point in points(api, dataset)]


def assert_reads(api, path, rows, loaded, example, **options):
    read = triples(api, api.upload(path, **options))
    assert (len(read), sum(bsfc is not None for *_, bsfc in read)) == (rows, loaded)
    assert any(triple == pytest.approx(example, rel=5e-4) for triple in read)


@pytest.mark.parametrize(
    "name, rows, loaded, example",
    [
        ("german_export.csv", 28, 28, (1001, 22.507, 376.9)),
        ("us_dyno.csv", 28, 28, (1001, 22.507, 376.9)),
        ("chinese_speed_power.csv", 28, 28, (1001, 22.507, 376.9)),
        ("two_sheets.xlsx", 28, 28, (1001, 22.507, 376.9)),
        ("synthetic_matrix.csv", 8, 8, (3000, 120, 250)),
        ("synthetic_truck.vmap", 6, 3, (600, 100, 286.48)),
        ("synthetic_aligned.txt", 3, 3, (2000, 60 * LB_FT, 263.57)),
        ("synthetic_french.txt", 2, 2, (1000, 39.868, 380.2)),
        ("synthetic_points.json", 2, 1, (2000, 95.493, 252)),
    ],
)
def test_own_files(api, name, rows, loaded, example):
    assert_reads(api, FILES / name, rows, loaded, example, displacement_l=2)
    body, headers = multipart(file=(name, (FILES / name).read_bytes()), displacement_l=2)
    assert_reads(api, body, rows, loaded, example, headers=headers)


@pytest.mark.parametrize(
    "name, rows, loaded, example",
    [
        ("matrix.csv", 43, 43, (1500, 23.4, 320)),
        ("40t_Long_Haul_Truck.vmap", 112, 92, (560, 200, 272.58)),
        ("VehClass5_40t.vmap", 121, 99, (555.005, 19.10, 1478.45)),
        ("Demo_EngineFcmap.vmap", 313, 301, (550, 50.72, 392.60)),
        ("FCMap.vmap", 211, 173, (600, 100, 279.95)),
        ("Demo_Map_v1.3.csv", 102, 102, (600.01, 89.91, 165.76)),
        ("Mercedes1pt7_sample.txt", 24, 24, (1200, 6.8, 746.86)),
        ("eng_points_full.xlsx", 187, 138, (701, 6.19, 974.77)),
    ],
)
def test_reference_files(api, reference_data, name, rows, loaded, example):
    assert_reads(api, reference_data / "files" / name, rows, loaded, example)


def test_reference_files_that_need_more(api, reference_data):
    files = reference_data / "files"
    api.post("/v1/datasets", files / "FuelFit_real.csv").refused(422, "No speed or load column")
    bare = files / "Mercedes1pt7_good_headings.txt"
    api.post("/v1/datasets", bare).refused(422, "fc_fuel", "col.fuel_g_s")
    assert_reads(api, bare, 24, 24, (1200, 6.8, 746.86), **{"col.fuel_g_s": "fc_fuel"})
    for stem, first in ("40t_Long_Haul_Truck", (1180, -149)), ("VehClass5_40t", (1140.93, -151.005)):
        dataset = api.upload(files / f"{stem}.vmap", full_load=(files / f"{stem}.vfld").read_text())
        read = dataset["full_load"][0]["torque_nm"], dataset["motoring"][0]["torque_nm"]
        assert read == pytest.approx(first, rel=1e-5)


# For each quantity: its headings, and its units in r/min, Nm, kW, bar, g/h or g/kWh.
QUANTITIES = {
    "speed": (
        ["Speed", "Engine Speed", "Motordrehzahl", "Régime moteur", "转速", "n"],
        {"rpm": 1, "r/min": 1, "1/min": 1, "U/min": 1, "tr/min": 1, "rad/s": 30 / math.pi},
    ),
    "torque": (
        ["Torque", "Brake torque", "Drehmoment", "Couple", "扭矩"],
        {"Nm": 1, "N·m": 1, "lb-ft": LB_FT, "ft-lb": LB_FT, "kgf·m": constants.g},
    ),
    "power": (["Power", "Leistung", "Puissance", "功率"], {"kW": 1, "W": 1e-3, "hp": HP, "PS": PS}),
    "bmep": (
        ["BMEP", "Mitteldruck", "PME", "平均有效压力"],
        {"bar": 1, "kPa": 0.01, "MPa": 10, "psi": constants.psi / 1e5},
    ),
    "fuel": (
        ["Fuel flow", "FC", "Kraftstoffverbrauch", "Débit carburant", "油耗量"],
        {"g/h": 1, "g/s": 3600, "kg/h": 1e3, "kg/s": 3.6e6, "lb/hr": constants.lb * 1e3, "L/h": 750},
    ),
    "bsfc": (
        ["BSFC", "Specific fuel consumption", "spez. Verbrauch", "Consommation spécifique", "燃油消耗率"],
        {"g/kWh": 1, "g/(kW·h)": 1, "kg/kWh": 1e3, "lb/(hp·h)": 608.277, "g/(PS·h)": 1 / PS},
    ),
}


def random_table(pick):
    """Rows of cells in random units, and the points that they stand for."""
    truth = [
        (pick.uniform(800, 6000), pick.uniform(5, 300), pick.uniform(200, 600))
        for _ in range(pick.randint(2, 9))
    ]
    speed, torque, bsfc = np.array(truth).T
    power = speed * torque * math.pi / 30000
    values = dict(zip(QUANTITIES, (speed, torque, power, torque * math.pi / 50, bsfc * power, bsfc)))
    style = pick.choice(["{} [{}]", "{} ({})", "{}_{}", "{} in {}", "{}, {}", "{}\n{}", None])
    columns = [["Note", "", *(pick.choice(["", "warm", 'a "b"; c, d']) for _ in truth)]]
    columns += [["Oil", "°C", *(pick.choice(["", 90.5]) for _ in truth)]]
    for quantity in "speed", pick.choice(["torque", "power", "bmep"]), pick.choice(["fuel", "bsfc"]):
        names, units = QUANTITIES[quantity]
        unit = pick.choice(list(units))
        columns.append([pick.choice(names), unit, *(values[quantity] / units[unit]).tolist()])
    pick.shuffle(columns)
    rows = list(zip(*([style.format(*column[:2]), *column[2:]] if style else column for column in columns)))
    above = pick.sample(
        [["Test 12, cell 3"], [], ["Date:", "14.03.2026"], ["Rated speed", 5500], ["# a comment"]], 3
    )
    return above[: pick.randint(0, 3)] + rows + pick.choice([[], [[]], [["End of test"]]]), truth


def as_text(rows, pick):
    decimal = pick.choice(".,")
    marks = str.maketrans(
        {".": decimal, ",": pick.choice(["", " ", "'", "\u00a0", ".,".replace(decimal, "")])}
    )
    form, trailing = pick.choice([",.10f", ".9e"]), pick.choice([[], [""]])
    out = io.StringIO()
    writer = csv.writer(
        out,
        delimiter=pick.choice(",;\t|"),
        quoting=pick.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        lineterminator=pick.choice(["\n", "\r\n"]),
    )
    for row in rows:
        writer.writerow(
            [format(cell, form).translate(marks) if type(cell) is float else cell for cell in row] + trailing
        )
    text = out.getvalue()
    western = ["cp1252"] if max(text) <= "ÿ" else []
    return text.encode(pick.choice(["utf-8", "utf-8-sig", "utf-16", *western]))


def as_workbook(*sheets, change=lambda book: None):
    book, out = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Cover", 2026])
    for number, rows in enumerate(sheets, 1):
        sheet = book.create_sheet(f"Run {number}")
        for row in rows:
            sheet.append(row)
    change(book)
    book.save(out)
    return out.getvalue()


def test_any_dialect_and_units_read_back_the_same(api):
    for seed in range(250):
        pick = random.Random(seed)
        rows, truth = random_table(pick)
        body = as_workbook(rows) if seed % 10 == 0 else as_text(rows, pick)
        reply = api.post("/v1/datasets", body, displacement_l=2, fuel_density_kg_l=0.75)
        assert reply.status == 201, (seed, reply.text, body)
        np.testing.assert_allclose(triples(api, reply.json), truth, rtol=5e-6, err_msg=f"{seed}: {body}")


TWO_POINTS = [(1000, 20, 400), (2000, 100, 250)]


@pytest.mark.parametrize(
    "text",
    [
        "n;M;be\r1000;20,0;400\r2000;100;250",
        "M [Nm],be\n1000 rpm\n20,400\n2000 rpm\n100,250\n",
        "n;M;be\n1.000;20,0;400\n2.000;100;250\n",
        'rpm,Nm,g/kWh\n"1,000",20,400\n"2,000",100,250\n',
        'rpm,Nm,g/kWh,Cylinders\n1000,20.000,400,"1,2"\n2000,100.000,250,"3,4"\n',
        '"speed" "torque" "bsfc"\n"1" 1000 20 400\n"2" 2000 100 250\n',
        "   speed  torque  bsfc\n0   1000      20   400\n1   2000     100   250\n",
        "Engine Speed (RPM x1000),Torque,BSFC\n1,20,400\n2,100,250\n",
        "No,Speed,Torque,BSFC\nMin,1000,20,250\n1,1000,20,400\nMean,1000,20,400\n2,2000,100,250\n",
        "Lambda,Speed,Torque,BSFC\n1,rpm,daNm,g/kWh\n#NAME?,1000,2,400\n#BEZUG!,2000,10,250\n",
        "轉速(rpm),扭力(Nm),燃油消耗率(g/kWh)\n1000,20,400\n2000,100,250\n",
        "# speed torque bsfc\n1.0e+03 2.0e+01 4.0e+02\n2.0e+03 1.0e+02 2.5e+02\n",
        "n [1/min] M [Nm] be [g/kWh]\n1000 20 400\n2000 100 250\n",
        "Note\tOil\tSpeed\tTorque\tBSFC\n\t\t1000\t20\t400\n\t90\t2000\t100\t250\n",
        "[Header]\nSpeed,Torque\n5500,200\n[Data]\n" + HEADER + "1000,20,400\n" + HEADER + "2000,100,250\n",
        HEADER + "1000,20,400\n#1500,50,300\nWarm\n2000,100,250\nMean,60,325\nOperator:,7\n",
        "Speed,Torque,BSFC\nof the crank,at the flange,measured\nrpm,daNm,g/kWh\n1000,2,400\n2000,10,250\n",
        "rpm,daNm,g/kWh\nSpeed,Torque,BSFC\n1000,2,400\n2000,10,250\n",
        "| Speed | Torque | BSFC |\n|---|---|---|\n| 1000 | 20 | 400 |\n| 2000 | 100 | 250 |\n",
        "Speed (km/h),Turbo speed,RPM,Dyno torque,Torque,NOx [g/kWh],BSFC\n"
        "9,9,1000,9,20,9,400\n9,9,2000,9,100,9,250\n",
        "BSFC map of engine 3 (g/kWh), warm\nrpm/Nm,1000,2000\n20,400,0\n100,NaN,250\n",
        "BSFC\nFuel:,diesel\n,Torque (Nm)\nSpeed (rpm),20,100\n1000,400,\n2000,,250\n",
        json.dumps([dict(zip(POINT, point)) for point in TWO_POINTS]).encode("utf-16"),
    ],
)
def test_forms(api, text):
    assert triples(api, api.upload(text)) == TWO_POINTS


@pytest.mark.parametrize(
    "text, option, remedy",
    [
        ("n;M;be\n1.000;20;400\n2.000;100;250\n", "decimal", {"decimal": "comma"}),
        ('n,M,be\n1000,"20,000",400\n2000,"100,000",250\n', "decimal", {"decimal": ","}),
        (
            "Speed,Torque [oz-in],BSFC\n1000,20,400\n2000,100,250\n",
            "col.torque_nm",
            {"col.torque_nm": "Torque"},
        ),
        ("Speed,Torque,BSFC\n,oz-in,\n1000,20,400\n2000,100,250\n", "col.torque_nm", {"col.torque_nm": 2}),
        ("Speed,Torque at hub,BSFC\n1000,2,400\n2000,10,250\n", "col.torque_nm", {"col.torque_dan_m": 2}),
        ("Speed,Torque,Torque,BSFC\n1000,9,20,400\n2000,9,100,250\n", "col.torque_nm", {"col.torque_nm": 3}),
        ("BSFC\n,1000,2000\n20,400,\n100,,250\n", "col.torque_nm", {"col.torque_nm": 1}),
        (
            "BSFC\nSpeed \\ Torque,1000,2000\n20,400,\n100,,250\n",
            "col.torque_nm",
            {"col.torque_nm": 1, "col.speed_rpm": 2},
        ),
        (
            "1000,20,400\n2000,100,250\n",
            "col.speed_rpm",
            {"col.speed_rpm": 1, "col.torque_nm": 2, "col.bsfc_g_kwh": 3},
        ),
        (
            "Speed,Torque (N·m),BSFC\n1000,20,400\n2000,100,250\n".encode("mac_roman"),
            "col.torque_nm",
            {"encoding": "macintosh"},
        ),
        (as_workbook([list(POINT), (900, 9, 300)], [list(POINT), *TWO_POINTS]), "sheet", {"sheet": "Run 2"}),
        (
            "0,1000,2000,3000,4000\n20,400,,,\n100,,250,,\n",
            "col.torque_nm",
            {"col.torque_nm": 1, "col.bsfc_g_kwh": 3},
        ),
    ],
    ids=range(12),
)
def test_what_is_ambiguous_is_refused_until_an_option_settles_it(api, text, option, remedy):
    assert api.post("/v1/datasets", text).refused(422, next(iter(remedy)))["option"] == option
    assert triples(api, api.upload(text, **remedy)) == TWO_POINTS


@pytest.mark.parametrize(
    "body, status, words",
    [
        (b"", 400, "no table"),
        (HEADER, 422, "no rows"),
        ((HEADER + ROWS * 200).replace("\n", ""), 422, "--data-binary"),
        ("n;M;be\n1000;20,5;400\n2000;100.5;250\n", 422, "decimal"),
        ('n,M,be,Note\n1000,20,400,"warm\n2000,100,250,\n3000,150,240,3"\n', 400, "quotation mark on line 2"),
        ("rpm,Nm,Fuel A [kg/h],Fuel B [kg/h]\n2000,100,3.5,3.5\n", 422, "Both"),
        ("rpm,Torque [mNm],BSFC\n1000,20,400\n", 422, "known unit"),
        (b"\x1f\x8b" + bytes(100), 400, "gzip"),
        (HEADER + '1000,20,"400\n', 400, "quotation mark"),
        (HEADER + ROWS + "speed_rpm,torque_lb_ft,bsfc_g_kwh\n" + ROWS, 422, "second table"),
        ("n M T be\n1000 20 90 400\n20000 100 250\n", 422, "spaces"),
        (b"\xd0\xcf\x11\xe0" + bytes(100), 400, "old"),
        (b"PK\3\4" + bytes(100), 400, "XLSX"),
        ('{"points": [', 400, "JSON"),
    ],
    ids=range(14),
)
def test_unreadable_files(api, body, status, words):
    api.post("/v1/datasets", body).refused(status, words)


def test_every_listed_unit_can_be_stated(api):
    units = {unit["name"]: unit for unit in api.get("/v1/units").expect(200).json["items"]}
    assert units["torque_lb_ft"] == {
        "name": "torque_lb_ft",
        "family": "load",
        "quantity": "torque",
        "unit": "lb-ft",
    }
    for name in units:
        problem = api.post("/v1/datasets", HEADER + ROWS, **{f"col.{name}": "absent"}).refused(
            422, "no such column"
        )
        assert problem["option"] == f"col.{name}"


def test_further_columns_keep_their_headers(api):
    headers = "a_scaled,Spark [deg],ExhaustTemp (°C),EGR %,NOx,NOx,,time [ms],Note,ZW"
    dataset = api.upload(
        f"{HEADER[:-1]},{headers}\n2000,100,250,1,2,3,4%,5,6,7,8,warm,9\n", **{"col.ign_deg": "ZW"}
    )
    names = "a_scaled spark_deg exhaust_temp_c egr_pct nox nox_2 column_10 time_s ign_deg".split()
    assert [points(api, dataset)[0][name] for name in names] == [1, 2, 3, 4, 5, 6, 7, 0.008, 9]
    assert dataset["ignored_columns"] == ["Note"]


def test_a_workbook_reads_as_it_is_shown(api):
    def dress(book):
        sheet, book["Run 2"].sheet_state = book["Run 1"], "hidden"
        sheet.merge_cells("A2:A3")
        sheet.merge_cells("E3")
        sheet["B2"].number_format = '0.0 "Nm"'
        sheet["C2"].number_format = sheet["C3"].number_format = "0.0%"

    day = datetime.datetime(2026, 3, 14)
    rows = [
        ["rpm", "Nm", "BTE [%]", "Date", "Check"],
        [1000, 20, 0.2, day, "=1/0"],
        [None, "100,5", 0.36, day],
    ]
    dataset = api.upload(as_workbook(rows, [list(POINT), *TWO_POINTS], change=dress), fuel_lhv_mj_kg=40)
    np.testing.assert_allclose(triples(api, dataset), [(1000, 20, 450), (1000, 100.5, 250)])
    assert (dataset["ignored_columns"], dataset["dialect"]["sheet"]) == (["Date", "Check"], "Run 1")
    api.post("/v1/datasets", as_workbook([list(POINT), *TWO_POINTS, (900, day, 300)])).refused(422, "a date")


def with_sheet_xml(*pieces):
    out = io.BytesIO()
    with zipfile.ZipFile(FILES / "two_sheets.xlsx") as sound, zipfile.ZipFile(
        out, "w", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as book:
        for name in sound.namelist():
            with book.open(name, "w") as part:
                for piece in pieces if name.endswith("sheet2.xml") else [sound.read(name)]:
                    part.write(piece)
    return out.getvalue()


def test_hostile_workbooks(api):
    entity = with_sheet_xml(b'<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>')
    api.post("/v1/datasets", entity).refused(400, "document type")
    api.post("/v1/datasets", with_sheet_xml(b"<a>" * 1_000_000)).refused(400, "XLSX")
    api.post("/v1/datasets", with_sheet_xml(b"<a>", *[b" " * 2**20] * 257)).refused(413, "256 MiB")
    far = with_sheet_xml(b'<a><row r="1"><c r="XFD1"><v>1</v></c></row></a>')
    api.post("/v1/datasets", far).refused(422, "512 columns")
    row_in_cell = with_sheet_xml(b"<a><row><c><v>1</v><row/></c></row></a>")
    api.post("/v1/datasets", row_in_cell).refused(422, "No rows of numbers")


def test_predictions_take_the_same_files(api, honda_model):
    [expected] = api.predict(honda_model, [{"speed_rpm": 2000, "torque_nm": 50 * LB_FT}])
    path = f"/v1/models/{honda_model['id']}/predict"
    for body, options in [
        ("Plan\nDrehzahl;Moment;Fuel\n1/min;lb-ft;\n2.000;50,0;3\n", {}),
        (as_workbook([["x", "y"], [2000, 50]]), {"col.speed_rpm": "x", "col.torque_lb_ft": "y"}),
    ]:
        [row] = csv.DictReader(io.StringIO(api.post(path, body, **options).expect(200).text))
        assert float(row["bsfc_g_kwh"]) == pytest.approx(expected["bsfc_g_kwh"])


def test_a_repeated_header_loses_no_rows(api, honda_model):
    header = "speed_rpm,torque_nm,oil_c\n"
    body = header + "2000,50,\n" * 4 + header + "2000,60,90\n"
    assert len(api.post(f"/v1/models/{honda_model['id']}/predict", body).expect(200).text.splitlines()) == 6
    [warning] = api.upload("900,9,300\n" + HEADER + ROWS)["warnings"]
    assert warning.endswith("above the header: line 1.")


def test_a_workbook_that_understates_its_size_is_refused(api):
    pieces = b"<a>", *[b" " * 2**20] * 257
    size = sum(map(len, pieces)).to_bytes(4, "little")
    body = with_sheet_xml(*pieces).replace(size, (1000).to_bytes(4, "little"))
    assert api.post("/v1/datasets", body).status in (400, 413)


BARE = "Speed,Torque,BSFC\n1000,20,400\n2000,100,250\n"
BARE_ROWS = [["Speed", "Torque", "BSFC"], *TWO_POINTS]


@pytest.mark.parametrize(
    "body, option",
    [
        ("All torques in lb-ft\n" + BARE, "torque_lb_ft"),
        (BARE + "\n# " + "A long remark. " * 30 + "Torque is in foot-pounds, not Nm\n", "torque_lb_ft"),
        ("扭矩单位：kgf·m\n" + BARE, "torque_kgf_m"),
        ("Drehzahl in rad/s\n" + BARE, "speed_rad_s"),
        (BARE + "be in g/PSh\n", "bsfc_g_ps_h"),
        ("Speed,Torque,Unit,BSFC\n1000,20,lb-ft,400\n", "torque_lb_ft"),
        ("RPM,Torque,HP,BSFC\n2000,100,38.1,250\n", "torque_lb_ft"),
        ("Speed,Nm,kW,BSFC\n200,100,20,250\n", "speed_rad_s"),
        ("RPM,Torque,Fuel (lb/hr)\n2000,100,15\n", "torque_lb_ft"),
        ("BSFC (g/kWh) by torque in lb-ft\nTorque \\ Speed,1000,2000\n20,400,\n100,,250\n", "torque_lb_ft"),
        (as_workbook(BARE_ROWS, change=lambda book: book.active.append(["Units: ft-lb"])), "torque_lb_ft"),
        (
            as_workbook(
                BARE_ROWS, change=lambda book: setattr(book["Run 1"]["B2"], "number_format", '0 "daNm"')
            ),
            "torque_dan_m",
        ),
    ],
    ids=range(12),
)
def test_no_unit_is_assumed_against_what_the_file_says(api, body, option):
    problem = api.post("/v1/datasets", body).refused(422, "gives no unit")
    assert problem["option"] == f"col.{option}"
    assert api.upload(body, **{problem["option"]: problem["column"]})["rows"] > 0


@pytest.mark.parametrize(
    "text",
    [
        "Focus RS, high revs\nInertia 0.2 kg m^2, fuel 745 kg/m³\n" + BARE,
        "Mass [kg],M,n,be\n9,20,1000,400\n9,100,2000,250\n",
        "Rated 300 lb-ft\nSpeed,Torque,Power [hp],BSFC\n1000,20,2.81,400\n2000,100,28.1,250\n",
    ],
)
def test_a_unit_is_still_assumed_where_nothing_speaks_against_it(api, text):
    assert triples(api, api.upload(text)) == TWO_POINTS


def test_answers_say_what_was_assumed_or_left_out(api, honda_model):
    path, trace = f"/v1/models/{honda_model['id']}", "time_s,speed_rpm,Couple\n0,2000,50\n{}\n2,2000,60\n"
    reply = api.post(f"{path}/cycle", trace.format("#1,2000,55")).expect(200)
    assert ["line 3" in warning for warning in reply.json["warnings"]] == [True, False]
    for route in "cycle", "predict":
        header = api.post(f"{path}/{route}", trace.format("#1,2000,55")).expect(200).headers["Table-Warnings"]
        assert json.loads(header) == reply.json["warnings"]
        api.post(f"{path}/{route}", trace.format("1 2000 55")).refused(422, "line 3")
        api.post(f"{path}/{route}", trace.format("# in lb-ft")).refused(422, "col.torque_lb_ft")
    assert "Table-Warnings" not in api.post(f"{path}/predict", HEADER + ROWS).expect(200).headers


def test_our_own_vecto_files_upload_again(api):
    files = {name: (FILES / f"synthetic_truck.{name}").read_text() for name in ("vmap", "vfld")}
    rows = [(n, t, 1500 + 2 * n + n * t / 50) for n in (600, 900, 1200, 1500) for t in (0, 80, 160, 240)]
    text = "rpm,Nm,Fuel [g/h]\n" + "".join(f"{n},{t},{fuel}\n" for n, t, fuel in rows)
    model = api.train(api.upload(text, full_load=files["vfld"]), method="gp")
    for name in files:
        files[name] = api.get(f"/v1/models/{model['id']}/map", format=name).expect(200).text
    written = {name: np.loadtxt(io.StringIO(text), delimiter=",", skiprows=1) for name, text in files.items()}
    dataset = api.upload(files["vmap"], full_load=files["vfld"])
    read = [(point["speed_rpm"], point["torque_nm"], point["fuel_g_h"]) for point in points(api, dataset)]
    np.testing.assert_array_equal(read, written["vmap"])
    for column, curve in enumerate(["full_load", "motoring"], 1):
        read = [(point["speed_rpm"], point["torque_nm"]) for point in dataset[curve]]
        np.testing.assert_array_equal(read, written["vfld"][:, [0, column]])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_json_is_read_in_any_encoding_on_every_route(api, honda, honda_model, encoding):
    point = {"speed_rpm": 2000, "torque_nm": 100}
    for path, body in [
        ("/v1/models", {"dataset": honda["id"], "method": "knn"}),
        (f"/v1/models/{honda_model['id']}/predict", {"points": [point]}),
        (f"/v1/models/{honda_model['id']}/suggest", {"count": 1, "candidates": [point]}),
    ]:
        assert api.post(path, json.dumps(body).encode(encoding)).status < 300


def test_a_name_may_start_like_a_quantity(api):
    text = f"{HEADER[:-1]},p\n2000,100,250,900\n"
    for name in "fuel_rail_bar", "fuel_return_l_h", "torque_demand_nm":
        assert points(api, api.upload(text, **{f"col.{name}": "p"}))[0][name] == 900
    for name in "fuel_gal_h", "fuel_kg_hr", "torque_oz_in":
        api.post("/v1/datasets", text, **{f"col.{name}": "p"}).refused(422, "no known unit")


def test_the_limit_on_nesting_is_named(api):
    api.post("/v1/datasets", '{"tags":' + "[" * 32 + "]" * 32 + "}").refused(400, "more than 32 deep")
