#!/usr/bin/env python3
"""Score a running service's cycle optimisation against the formulas of the SYNTHETIC diesel.

usage: BSFCD_API_KEY=KEY calibration_accuracy.py URL [SEEDS]
"""
from typing import Any

import numpy as np
from make_diesel import DISPLACEMENT_L, MODES, RANGES, TARGETS, experiment, truth
from scipy.optimize import minimize
from service import Row, Service, command_line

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
    data = service.post("/v1/datasets", {"points": experiment(seed), "displacement_l": DISPLACEMENT_L})
    return service.job("/v1/models", {"dataset": data["id"], "inputs": list(RANGES), "targets": TARGETS})


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("seeds", type=int, nargs="?", default=10)
    arguments = parser.parse_args()
    service, modes = arguments.service, list[Mode](MODES)
    entries = [{"speed_rpm": speed, "bmep_bar": bmep, "weight": time} for speed, bmep, time in modes]
    best = true_optimum(modes, NOX_LIMIT)
    print(f"The true optimum is {best:.2f} g/kWh. Fronts: % above the true one, first and worst other.")
    print("seed  BSFC above it  true NOx  cycle's front  one point's front")
    for seed in range(1, 1 + arguments.seeds):
        route = f"/v1/models/{train(service, seed)['id']}/optimize"
        answer = service.post(route, {"at": entries, "totals": [{"response": "nox_g_kwh", "max": NOX_LIMIT}]})
        bsfc, nox, _ = achieved(modes, answer["points"])
        trade_off = {"response": "nox_g_kwh", "count": 12}
        front = service.post(route, {"at": entries, "trade_off": trade_off})["front"]
        cycle = front_gaps(modes, [optimum["points"] for optimum in front])
        middle = {"speed_rpm": 2000, "bmep_bar": 8}
        front = service.post(route, {"at": [middle], "trade_off": trade_off})["front"]
        point = front_gaps([(2000, 8, 1)], [[optimum] for optimum in front])
        print(
            f"{seed:4} {100 * (bsfc / best - 1):12.3f} % {nox:9.3f} "
            f"{cycle[0]:7.3f} {max(cycle[1:]):6.3f} {point[0]:9.3f} {max(point[1:]):6.3f}"
        )


if __name__ == "__main__":
    main()
