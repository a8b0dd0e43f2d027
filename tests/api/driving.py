"""A synthetic driving cycle, and the engines whose exports are driven over it."""

import ctypes
import io
import xml.etree.ElementTree as ElementTree
import zipfile

import numpy as np
from harness import HONDA
from scipy.integrate import trapezoid
from synthetic_engine import FULL_LOAD, willans_points

HOSTILE = "*/ #error /* ??/\n'; error('x') %{ ＊／ \\ \"<&\ufffe Größe"
STRICT = ["-std=c99", "-Wall", "-Wextra", "-Werror", "-pedantic", "-Wmissing-prototypes", "-Wconversion"]
# An export's total may differ from /cycle's by this share.
AGREEMENT = 0.003


def train(api, engine):
    """The Honda has neither curve; the synthetic engine has both, and a name that must stay text."""
    if engine == "honda":
        return api.train(api.upload(HONDA.read_bytes(), name="Honda"))
    data = api.upload({"name": HOSTILE, "points": willans_points(motoring=True), "full_load": FULL_LOAD})
    return api.train(data, method="gp")


def download(api, model, format, **query):
    return api.get(f"/v1/models/{model['id']}/map", format=format, **query).expect(200)


class Drive:
    """Twenty minutes of town and road, with idling, overrun and stops, and the service's own total for it."""

    def __init__(self, api, model, top_nm=115, idle_rpm=1000):
        random, self.time = np.random.default_rng(5), np.arange(1200.0)
        knots = np.arange(0, 1201, 8)
        self.speed = np.interp(self.time, knots, random.uniform(1000, 3200, len(knots)))
        self.torque = np.interp(self.time, knots, random.uniform(-45, top_nm, len(knots)))
        idling, stopped = self.time % 100 < 20, self.time % 400 < 10
        self.speed[idling], self.torque[idling] = idle_rpm, random.normal(0, 0.5, idling.sum())
        self.speed[stopped], self.torque[stopped] = 0, 0
        self.running = ~stopped
        points = [
            {"time_s": t, "speed_rpm": n, "torque_nm": m}
            for t, n, m in zip(self.time, self.speed, self.torque)
        ]
        self.fuel_g = (
            api.post(f"/v1/models/{model['id']}/cycle", {"points": points}).expect(200).json["fuel_g"]
        )

    def check(self, name, fuel_g_h):
        miss = trapezoid(fuel_g_h, self.time) / 3600 / self.fuel_g - 1
        print(f"{name}: {100 * miss:+.3f} %")
        assert abs(miss) < AGREEMENT


class Unit:
    """An unpacked FMU, called through its Linux binary."""

    def __init__(self, body, folder):
        zipfile.ZipFile(io.BytesIO(body)).extractall(folder)
        self.folder, self.xml = folder, ElementTree.parse(folder / "modelDescription.xml").getroot()
        self.reference = {
            v.get("name"): int(v.get("valueReference")) for v in self.xml.iter("ScalarVariable")
        }

    def instantiate(self, binary=None):
        self.library = ctypes.CDLL(str(binary or next(self.folder.glob("binaries/linux64/*.so"))))
        self.library.fmi2Instantiate.restype = ctypes.c_void_p
        guid, uri = self.xml.get("guid").encode(), (self.folder / "resources").as_uri().encode()
        self.instance = ctypes.c_void_p(self.library.fmi2Instantiate(b"engine", 1, guid, uri, None, 0, 0))
        return self.instance.value

    def call(self, function, name, value):
        reference = ctypes.c_uint(self.reference[name])
        arguments = self.instance, ctypes.byref(reference), ctypes.c_size_t(1), ctypes.byref(value)
        assert getattr(self.library, function)(*arguments) == 0
        return value.value

    def read(self, name, speed, torque):
        self.call("fmi2SetReal", "speed_rpm", ctypes.c_double(speed))
        self.call("fmi2SetReal", "torque_nm", ctypes.c_double(torque))
        if name == "inside":
            return bool(self.call("fmi2GetBoolean", name, ctypes.c_int()))
        return self.call("fmi2GetReal", name, ctypes.c_double())
