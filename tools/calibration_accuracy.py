#!/usr/bin/env python3
"""Score a running service's cycle optimisation against the formulas of the SYNTHETIC diesel.

usage: BSFCD_API_KEY=KEY calibration_accuracy.py URL [SEEDS]
"""
import random
import sys
from typing import Any

import numpy as np
from make_diesel import DISPLACEMENT_L, MODES, RANGES, RESPONSES, space_filling, truth
from scipy.optimize import minimize
from service import Row, Service

SETTINGS = ("soi_deg", "egr_pct", "rail_bar")
NOX_LIMIT = 1.5
Mode = tuple[float, float, float]


def true_totals(modes: list[Mode], settings: Any) -> Any:
    """BSFC, NOx and soot, weighted by work."""
    work = [speed * bmep * time for speed, bmep, time in modes]
    return np.average([truth(*mode[:2], *own) for mode, own in zip(modes, settings)], axis=0, weights=work)


def true_optimum(modes: list[Mode], nox: float) -> float:
    """The least BSFC at which the cycle's NOx is at most that."""
    low, high = np.array([RANGES[name] for name in SETTINGS]).T

    def totals(unit: Any) -> Any:
        return true_totals(modes, low + unit.reshape(-1, 3) * (high - low))

    found = minimize(
        lambda unit: np.log(totals(unit)[0]),
        np.full(3 * len(modes), 0.5),
        method="SLSQP",
        bounds=[(0, 1)] * 3 * len(modes),
        constraints={"type": "ineq", "fun": lambda unit: np.log(nox / totals(unit)[1])},
        options={"ftol": 1e-10, "maxiter": 500},
    )
    return float(np.exp(found.fun))


def achieved(modes: list[Mode], points: list[Row]) -> Any:
    return true_totals(modes, [[point[name] for name in SETTINGS] for point in points])


def front_gaps(modes: list[Mode], front: list[list[Row]]) -> list[float]:
    """Each optimum's true BSFC above the true front's at its true NOx, in per cent."""
    results = [achieved(modes, points) for points in front]
    return [100 * (bsfc / true_optimum(modes, nox) - 1) for bsfc, nox, _ in results]


def train(service: Service, seed: int) -> Any:
    draw = random.Random(seed)
    rows = [dict(zip(RANGES, row)) for row in space_filling(256, draw)]
    for row in rows:
        for (name, noise), true in zip(RESPONSES.items(), truth(*list(row.values())[:5])):
            row[name] = true * (1 + draw.gauss(0, noise))
    data = service.post("/v1/datasets", {"points": rows, "displacement_l": DISPLACEMENT_L})
    targets = ["bsfc_g_kwh", "nox_g_kwh", "soot_g_kwh"]
    return service.job("/v1/models", {"dataset": data["id"], "inputs": list(RANGES), "targets": targets})


def main() -> None:
    service, modes = Service.at(sys.argv[1]), list[Mode](MODES)
    entries = [{"speed_rpm": speed, "bmep_bar": bmep, "weight": time} for speed, bmep, time in modes]
    best = true_optimum(modes, NOX_LIMIT)
    print(f"The true optimum is {best:.2f} g/kWh. Fronts: % above the true one, first and worst other.")
    print("seed  BSFC above it  true NOx  cycle's front  one point's front")
    for seed in range(1, 1 + int(sys.argv[2]) if len(sys.argv) > 2 else 11):
        route = f"/v1/models/{train(service, seed)['id']}/optimize"
        answer = service.post(route, {"at": entries, "totals": [{"response": "nox_g_kwh", "max": NOX_LIMIT}]})
        bsfc, nox, _ = achieved(modes, answer["points"])
        trade_off = {"response": "nox_g_kwh", "count": 12}
        front = service.post(route, {"at": entries, "trade_off": trade_off})["front"]
        cycle = front_gaps(modes, [optimum["points"] for optimum in front])
        front = service.post(route, {"at": [{"speed_rpm": 2000, "bmep_bar": 8}], "trade_off": trade_off})[
            "front"
        ]
        point = front_gaps([(2000, 8, 1)], [[optimum] for optimum in front])
        print(
            f"{seed:4} {100 * (bsfc / best - 1):12.3f} % {nox:9.3f} "
            f"{cycle[0]:7.3f} {max(cycle[1:]):6.3f} {point[0]:9.3f} {max(point[1:]):6.3f}"
        )


if __name__ == "__main__":
    main()
