"""What tests/deploy/exports runs: each export in a tool that is not ours, over a driving cycle."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from driving import Drive, Unit, download, train

FMPY = """
import sys, numpy as np
from fmpy import simulate_fmu
from fmpy.validation import validate_fmu
assert (problems := validate_fmu("engine.fmu")) == [], problems
trace = np.genfromtxt("trace.txt", names=["time", "speed_rpm", "torque_nm"])
result = simulate_fmu("engine.fmu", fmi_type=sys.argv[1], input=trace, stop_time=trace["time"][-1],
                      output_interval=1, record_events=False)
print(*np.interp(trace["time"], result["time"], result["fuel_g_h"]))
"""
TRACE = "trace = load('trace.txt'); w = trace(:, 2) * pi / 30; T = trace(:, 3);"
# As ADVISOR has no negative torque, fuel runs down to zero at the closed-throttle torque.
ADVISOR = """
    assert(fc_map_trq(1) == 0 && fc_fuel_lhv == 42700);
    gps = interp2(fc_map_trq, fc_map_spd, fc_fuel_map, max(T, 0), w, 'linear', 0);
    gps = gps .* max(0, 1 - min(T, 0) ./ interp1(fc_map_spd, fc_ct_trq, w, 'linear', -1));"""
ALPHA = """
    assert(iscolumn(engine.fuel_map_torque_Nm) && all(engine.closed_throttle_torque_Nm < 0));
    gps = interp2(engine.fuel_map_speed_radps, engine.fuel_map_torque_Nm, engine.fuel_map_gps, ...
                  w, T, 'linear', 0);"""
ALL_FINITE = "for name = who('fc_*')', v = eval(name{1}); assert(~isnumeric(v) || all(isfinite(v(:)))); end;"
# A class refuses a property that it lacks. These names are from ALPHA's manual.
STAND_IN = """classdef class_REVS_engine
    properties
        name; displacement_L; fuel; fuel_map_speed_radps; fuel_map_torque_Nm; fuel_map_gps;
        full_throttle_speed_radps; full_throttle_torque_Nm;
        closed_throttle_speed_radps; closed_throttle_torque_Nm;
    end
end
"""


@pytest.fixture(scope="module", params=["honda", "synthetic"])
def model(api, request):
    return train(api, request.param)


@pytest.fixture
def drive(api, model, tmp_path):
    drive = Drive(api, model)
    np.savetxt(tmp_path / "trace.txt", np.c_[drive.time, drive.speed, drive.torque])
    return drive


def run(folder, tool, *arguments, numbers=True, **options):
    """The numbers that it prints."""
    if not shutil.which(tool):
        pytest.skip(f"there is no {tool}")
    done = subprocess.run([tool, *arguments], cwd=folder, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return np.array(done.stdout.split(), dtype=float) if numbers else None


@pytest.mark.parametrize("kind", ["ModelExchange", "CoSimulation"])
def test_fmpy_validates_and_simulates_the_fmu(api, model, drive, tmp_path, kind):
    (tmp_path / "engine.fmu").write_bytes(download(api, model, "fmu").body)
    drive.check(
        f"FMPy, {kind}", run(tmp_path, os.environ.get("FMPY_PYTHON", "FMPY_PYTHON"), "-c", FMPY, kind)
    )


def test_wine_loads_the_dll(api, model, drive, tmp_path, tmp_path_factory):
    unit = Unit(download(api, model, "fmu").body, tmp_path / "a b ü")
    run(tmp_path, "x86_64-w64-mingw32-gcc", Path(__file__).with_name("load_fmu.c"), "-o", "load_fmu.exe")
    shutil.copy(unit.folder / "binaries/win64/bsfcd_engine.dll", tmp_path)
    uri = (unit.folder / "resources").as_uri().replace("file://", "file:///Z:")
    points = "".join(f"{speed} {torque}\n" for speed, torque in zip(drive.speed, drive.torque))
    env = {**os.environ, "WINEPREFIX": str(tmp_path_factory.getbasetemp() / "wine"), "WINEDEBUG": "-all"}
    arguments = "load_fmu.exe", "bsfcd_engine.dll", unit.xml.get("guid"), uri
    drive.check("Wine", run(tmp_path, "wine", *arguments, input=points, env=env))


@pytest.mark.parametrize(
    "format, use, reading",
    [
        ("m", "ADVISOR's script", ALL_FINITE + ADVISOR),
        ("alpha", "ALPHA's script", "assert(engine.fuel.energy_density_MJpkg == 42.7);" + ALPHA),
        ("mat", "ADVISOR's variables", ADVISOR),
        ("mat", "ALPHA's variables", ALPHA),
        (
            "mat",
            "Simulink's variables",
            "assert(regexp(source, 'at most(\\nThere .*)?$', 'once') > 0); % not cut short\n"
            "gps = interp2(torque_nm, speed_rpm, fuel_g_s, T, trace(:, 2), 'linear', 0);",
        ),
    ],
    ids=["advisor", "alpha", "mat-advisor", "mat-alpha", "mat-simulink"],
)
def test_octave_runs_the_file(api, model, drive, tmp_path, format, use, reading):
    reply = download(api, model, format)
    name = re.search('filename="(.*?)"', reply.headers["Content-Disposition"])[1]
    (tmp_path / name).write_bytes(reply.body)
    (tmp_path / "class_REVS_engine.m").write_text(STAND_IN)
    load = f"load('{name}');" if format == "mat" else f"{name[:-2]};"
    script = f"{load} {TRACE} {reading} printf('%.17g\\n', 3600 * gps);"
    drive.check(f"Octave, {use}", run(tmp_path, "octave-cli", "--no-init-file", "--eval", script))


def test_libreoffice_opens_the_workbook(api, model, tmp_path):
    (tmp_path / "map.xlsx").write_bytes(download(api, model, "xlsx", nx=30, ny=5).body)
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    run(tmp_path, "soffice", profile, "--convert-to", "xlsx", "--outdir", "saved", "map.xlsx", numbers=False)
    book = openpyxl.load_workbook(tmp_path / "saved" / "map.xlsx")
    cells = np.array([row[1:] for row in list(book["Map"].values)[1:]], dtype=float)
    expected = download(api, model, "json", nx=30, ny=5).json["bsfc_g_kwh"]
    np.testing.assert_allclose(cells, np.array(expected, dtype=float))
    assert book.sheetnames == ["Map", "Points", "Model"] and book["Map"]["A1"].font.bold
    assert len(book["Map"].conditional_formatting) == 1
