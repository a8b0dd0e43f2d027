"""The data that both sides get. All but the Honda's is synthetic."""

import io
from dataclasses import dataclass

import numpy as np
import pandas as pd
from harness import EXAMPLES, HONDA
from sklearn.preprocessing import PolynomialFeatures

TARGET = "bsfc_g_kwh"
FULL_LOAD = '[{"speed_rpm": 800, "torque_nm": 200}, {"speed_rpm": 6000, "torque_nm": 250}]'


@dataclass
class Workload:
    train: pd.DataFrame
    test: pd.DataFrame

    @property
    def inputs(self):
        return [name for name in self.train if name != TARGET]

    def arrays(self):
        return (
            self.train[self.inputs].to_numpy(),
            self.train[TARGET].to_numpy(),
            self.test[self.inputs].to_numpy(),
        )

    def mape(self, predicted):
        return 100 * float(np.mean(np.abs(np.asarray(predicted) / self.test[TARGET].to_numpy() - 1)))


def as_csv(frame):
    text = io.StringIO()
    frame.to_csv(text, index=False)
    return text.getvalue().encode()


def engine(rows, settings=0, seed=1):
    """A Willans engine with enrichment, further settings that each have a best value, and 0.5 % noise."""
    chance = np.random.default_rng(seed)
    speed, torque = chance.uniform(800, 6000, rows).round(1), chance.uniform(15, 250, rows).round(2)
    frame = pd.DataFrame({"speed_rpm": speed, "torque_nm": torque})
    friction = 12 + 2.5e-3 * speed + 3e-7 * speed**2
    bsfc = 205 * (1 + friction / torque) * (1 + 0.12 / (1 + np.exp((230 - torque - speed / 150) / 12)))
    for number in range(settings):
        frame[f"setting_{number}"] = value = chance.uniform(0, 1, rows).round(3)
        bsfc *= 1 + 0.2 / (number + 1) * (value - 0.3 - torque / 600) ** 2
    return frame.assign(**{TARGET: (bsfc * chance.normal(1, 0.005, rows)).round(2)})


def with_emissions(frame):
    """Adds NOx and soot, which the first setting trades against each other, with 3 % noise."""
    chance, setting = np.random.default_rng(len(frame)), frame["setting_0"]
    nox = 8 * np.exp(frame["torque_nm"] / 400 - 2.5 * setting + 0.5 * frame["setting_1"])
    soot = 0.02 * np.exp(2 * setting - frame["setting_2"])
    return frame.assign(
        nox_g_kwh=(nox * chance.normal(1, 0.03, len(frame))).round(3),
        soot_g_kwh=(soot * chance.normal(1, 0.03, len(frame))).round(5),
    )


def synthetic(rows, inputs=2):
    return Workload(engine(rows, inputs - 2), engine(1000, inputs - 2, seed=2))


def monomials(rows):
    """The 14 monomials of two inputs up to degree 4, as the tuned forest sees them."""

    def expand(frame):
        powers = PolynomialFeatures(4, include_bias=False).fit_transform(frame.iloc[:, :2] / [1000, 100])
        return pd.DataFrame(powers).add_prefix("term_").assign(**{TARGET: frame[TARGET]})

    plain = synthetic(rows)
    return Workload(expand(plain.train), expand(plain.test))


def design(every=1):
    train, test = (
        pd.read_csv(EXAMPLES / f"synthetic_doe_{part}.csv").drop(columns="speed_rpm")
        for part in ("train", "test")
    )
    return Workload(train[::every], test)


def served():
    """The training data of the models that both sides serve."""
    return {"synthetic": engine(171), "Honda": pd.read_csv(HONDA)}


def honda():
    points = pd.read_csv(HONDA)
    return Workload(points[points.index % 5 != 2], points[points.index % 5 == 2])
