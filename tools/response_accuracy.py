#!/usr/bin/env python3
"""Scores one model of several responses against the formulas of the SYNTHETIC diesel, over ten seeds.

usage: response_accuracy.py URL
"""
import random
import sys

import numpy as np
from make_diesel import RANGES, RESPONSES, space_filling, truth
from service import Row, Service

TARGETS = ("bsfc_g_kwh", "nox_g_kwh", "soot_g_kwh")


def measure(point: list[float], draw: random.Random) -> Row:
    noisy = (true * (1 + draw.gauss(0, noise)) for true, noise in zip(truth(*point[:5]), RESPONSES.values()))
    return dict(zip((*RANGES, *TARGETS), (*point, *noisy)))


def main() -> None:
    service = Service.at(sys.argv[1])
    test = space_filling(1000, random.Random(99))
    true = np.array([truth(*point[:5]) for point in test])
    errors, relevances = [], []
    for seed in range(1, 11):
        draw = random.Random(seed)
        rows = [measure(point, draw) for point in space_filling(256, draw)]
        model = service.train(rows, inputs=list(RANGES), targets=TARGETS)
        answers = service.predict(model, [dict(zip(RANGES, point)) for point in test])
        predicted = np.array([[answer[name] for name in TARGETS] for answer in answers])
        errors.append(100 * abs(predicted / true - 1).mean(axis=0))
        relevances += [response["relevance"]["oil_c"] for response in model["responses"]]
    for name, mean, worst in zip(TARGETS, np.mean(errors, axis=0), np.max(errors, axis=0)):
        print(f"{name:12} MAPE {mean:.3f} %, worst seed {worst:.3f} %")
    print(f"highest relevance of oil_c, which has no effect: {max(relevances):.5f}")


if __name__ == "__main__":
    main()
