"""The peers' training. Each `fit` returns a function that predicts, and imports only what it needs."""

import subprocess
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np


def sklearn_forest(x, y, trees=100, **options):
    from sklearn.ensemble import RandomForestRegressor

    return RandomForestRegressor(trees, random_state=0, **options).fit(x, y)


def forest(x, y, trees=100):
    return sklearn_forest(x, y, trees).predict


def ranger(x, y, at, options):
    """Timed inside R, so it returns the seconds, the peak MiB and the predictions."""
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(f"{folder}/train", np.column_stack([y, x]))
        np.savetxt(f"{folder}/test", np.column_stack([np.zeros(len(at)), at]))
        command = ["Rscript", Path(__file__).with_name("ranger.R"), folder, str(options["trees"])]
        seconds, mib, *predicted = map(float, subprocess.check_output(command, text=True).split())
    return seconds, mib, predicted


def tuned_forest(x, y, particles=10, iterations=10, max_degree=6):
    """The swarm of the forest paper on the out-of-bag error, with each distinct forest fitted once."""
    from sklearn.preprocessing import PolynomialFeatures

    fitted, chance = {}, np.random.default_rng(0)

    def error(position):
        terms = PolynomialFeatures(round(position[0]), include_bias=False).fit(x)
        key = (terms.degree, max(1, round(position[1] * terms.n_output_features_)))
        if key not in fitted:
            model = sklearn_forest(terms.transform(x), y, max_features=key[1], oob_score=True)
            fitted[key] = (
                np.mean((model.oob_prediction_ - y) ** 2),
                lambda at: model.predict(terms.transform(at)),
            )
        return fitted[key][0]

    least, most = np.array([1, 0]), np.array([max_degree, 1])
    places = chance.uniform(least, most, (particles, 2))
    speeds, best, best_errors = (
        np.zeros_like(places),
        places.copy(),
        np.array([error(place) for place in places]),
    )
    for _ in range(iterations):
        own, swarm = chance.random((2, particles, 2))
        speeds = 0.9 * speeds + 2 * own * (best - places) + 2 * swarm * (best[best_errors.argmin()] - places)
        speeds = speeds.clip((least - most) / 2, (most - least) / 2)
        places = (places + speeds).clip(least, most)
        errors = np.array([error(place) for place in places])
        best[errors < best_errors], best_errors = places[errors < best_errors], np.minimum(
            errors, best_errors
        )
    return min(fitted.values(), key=lambda entry: entry[0])[1]


def unit_scaler(x):
    least, span = x.min(0), np.ptp(x, axis=0)
    return lambda at: (at - least) / span


def gaussian_process(x, y):
    from sklearn.gaussian_process import GaussianProcessRegressor
    from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel

    unit = unit_scaler(x)
    kernel = ConstantKernel() * Matern([0.5] * x.shape[1], nu=2.5) + WhiteKernel(1e-2, (1e-8, 1))
    model = GaussianProcessRegressor(kernel, normalize_y=True).fit(unit(x), y)
    return lambda at, **options: model.predict(unit(at), **options)


def fuel_process(x, y, load):
    """A specialist's model, in GPyTorch: fuel per revolution, with a linear mean and a Matérn 5/2 kernel."""
    import gpytorch
    import torch

    torch.set_default_dtype(torch.float64)
    unit, fuel = unit_scaler(x), y * x[:, load]
    inputs, targets = torch.tensor(unit(x)), torch.tensor((fuel - fuel.mean()) / fuel.std())

    class Process(gpytorch.models.ExactGP):
        def __init__(self):
            noise = gpytorch.likelihoods.GaussianLikelihood(
                noise_constraint=gpytorch.constraints.GreaterThan(1e-8)
            )
            super().__init__(inputs, targets, noise)
            self.mean = gpytorch.means.LinearMean(x.shape[1])
            self.kernel = gpytorch.kernels.ScaleKernel(
                gpytorch.kernels.MaternKernel(2.5, ard_num_dims=x.shape[1])
            )

        def forward(self, at):
            return gpytorch.distributions.MultivariateNormal(self.mean(at), self.kernel(at))

    def exactly():
        return gpytorch.settings.fast_computations(False, False, False)

    torch.manual_seed(0)
    model = Process()
    model.likelihood.noise = 1e-3
    likelihood = gpytorch.mlls.ExactMarginalLogLikelihood(model.likelihood, model)
    # It stops by the rule that ours does: when a step gains less than 0.05 in log probability.
    optimizer = torch.optim.LBFGS(
        model.parameters(), max_iter=100, tolerance_change=0.05 / len(y), line_search_fn="strong_wolfe"
    )

    def loss():
        optimizer.zero_grad()
        value = -likelihood(model(inputs), targets)
        value.backward()
        return value

    with exactly():
        optimizer.step(loss)
    model.eval()

    def predict(at):
        with exactly(), torch.no_grad(), gpytorch.settings.skip_posterior_variances():
            return (model(torch.tensor(unit(at))).mean.numpy() * fuel.std() + fuel.mean()) / at[:, load]

    return predict


def neighbours(x, y, **options):
    from sklearn.neighbors import KNeighborsRegressor

    unit = unit_scaler(x)
    model = KNeighborsRegressor(**options).fit(unit(x), y)
    return lambda at: model.predict(unit(at))


def train_network(inputs, targets, rate, epochs, widths):
    import torch

    layers = [
        part for pair in zip(widths, widths[1:]) for part in (torch.nn.Linear(*pair), torch.nn.Sigmoid())
    ]
    network = torch.nn.Sequential(*layers[:-1])
    adam = torch.optim.Adam(network.parameters(), rate, fused=True)
    for _ in range(epochs):
        adam.zero_grad()
        torch.nn.functional.mse_loss(network(inputs), targets).backward()
        adam.step()
    return network.requires_grad_(False)


def standard_network(x, y, epochs):
    """The trained network, and the functions into and out of its units."""
    import torch

    torch.manual_seed(0)
    torch.set_flush_denormal(True)

    def into(values, like=x):
        return torch.tensor((values - like.mean(0)) / like.std(0), dtype=torch.float32).reshape(
            len(values), -1
        )

    network = train_network(into(x), into(y, y), 0.015, epochs, [x.shape[1], 50, 50, 1])
    return network, into, lambda output: output.numpy()[:, 0] * y.std() + y.mean()


def plain_network(x, y, epochs=10_000):
    network, into, out_of = standard_network(x, y, epochs)
    return lambda at: out_of(network(into(at)))


def shared_network(x, y):
    """Gaussian sampling over the first input, with the frozen layer's outputs computed once."""
    network, into, out_of = standard_network(x, y, 10_000)
    shared, levels, chance, heads = network[:2], np.unique(x[:, 0]), np.random.default_rng(0), []
    for centre in (levels[1:] + levels[:-1]) / 2:
        counts = np.round(
            1000 * np.exp(-(((levels - centre) / 3) ** 2) / 2) / (3 * np.sqrt(2 * np.pi))
        ).astype(int)
        drawn = [
            chance.permutation(np.flatnonzero(x[:, 0] == level))[:count]
            for level, count in zip(levels, counts)
        ]
        rows = np.concatenate(drawn)
        heads.append(train_network(shared(into(x[rows])), into(y[rows], y), 0.001, 8000, [50, 50, 1]))

    def predict(at):
        outputs = np.array([out_of(head(shared(into(at)))) for head in heads])
        return outputs[np.searchsorted(levels[1:-1], at[:, 0]), np.arange(len(at))]

    return predict


def holdout_benchmark(x, y, splits):
    """The mean MAPE of the paper's methods on speed and power. A Gaussian process stands for kriging."""
    x = np.column_stack([x[:, 0], x[:, 0] * x[:, 1] * np.pi / 30000])
    errors = []
    for test in splits:
        known = np.delete(x, test, 0), np.delete(y, test)
        models = [
            neighbours(*known, n_neighbors=3),
            neighbours(
                *known, n_neighbors=len(known[1]), weights=lambda distance: 1 / (distance**2 + 1e-30)
            ),
            *(fit(*known) for fit in (gaussian_process, plain_network, forest, tuned_forest)),
        ]
        errors += [100 * np.mean(np.abs(predict(x[test]) / y[test] - 1)) for predict in models]
    return float(np.mean(errors))


def timed(fit, x, y, at, options):
    """For a process of its own: the seconds of the best fit, its peak MiB, and its predictions at `at`."""
    from measure import best_of, peak_mib

    warnings.simplefilter("ignore")
    if fit is holdout_benchmark:
        start = time.perf_counter()
        mape = fit(x, y, **options)
        return time.perf_counter() - start, peak_mib("self"), mape
    if fit in (plain_network, shared_network):
        standard_network(x, y, 1)  # loads PyTorch
    else:
        fit(x[:: len(x) // 30], y[:: len(x) // 30], **options)
    seconds, predict = best_of(lambda: fit(x, y, **options))
    return seconds, peak_mib("self"), predict(at)
