"""A model with a prior learns how its engine differs. The changes here are synthetic."""

import numpy as np
import pytest
from harness import HONDA
from modelling import at, column, power_kw
from synthetic_engine import FULL_LOAD
from test_accuracy import FORD, NAMES, as_csv, covered, errors_pct, points, predict, read
from test_model_file import download, sealed, sections_of

ROWS = np.random.default_rng(0).permutation(read(HONDA))
OLD, NEW, TEST = ROWS[:90], ROWS[90:130].copy(), ROWS[130:].copy()
for changed in (NEW, TEST):
    changed[:, 2] *= 0.95 + 0.02 * changed[:, 0] / 5000


@pytest.fixture(scope="module")
def former(api):
    return api.train(points(OLD))


def error_pct(api, model, rows=TEST):
    return errors_pct(predict(api, model, rows), rows[:, 2]).mean()


def swept(rows, penalty=0.04):
    """Each point at a spark advance of its own, which costs fuel away from 20°."""
    sparks = np.random.default_rng(1).uniform(10, 30, len(rows))
    return [
        at(speed, torque, spark_deg=spark, bsfc_g_kwh=bsfc * (1 + penalty * ((spark - 20) / 10) ** 2))
        for (speed, torque, bsfc), spark in zip(rows, sparks)
    ]


def refuse(api, rows, *words, **request):
    dataset = api.upload(rows)
    api.post("/v1/models", {"dataset": dataset["id"], **request}).refused(422, *words)


@pytest.mark.parametrize("count, max_pct", [(1, 3), (2, 3), (8, 1.8), (40, 1.6)])
def test_few_points_and_a_prior_make_a_whole_map(api, former, count, max_pct):
    model = api.train(points(NEW[:count]), prior=former["id"])
    assert model["prior"] == former["id"] and model["fitted"]["prior"] == "used"
    assert model["validation"]["rows"] == count and model["inputs"] == former["inputs"]
    answers = predict(api, model, TEST)
    assert error_pct(api, model) < max_pct < error_pct(api, former)
    assert covered(answers, TEST[:, 2]).mean() > 0.85 and column(answers, "inside").mean() > 0.8
    api.get(f"/v1/models/{model['id']}/map").expect(200)


def test_excluded_rows_leave_the_priors_points_alone(api, former):
    model = api.train(points(NEW[:12]), prior=former["id"], exclude=list(range(4, 13)))
    assert model["warnings"] == []
    assert predict(api, model, TEST) == predict(api, api.train(points(NEW[:3]), prior=former["id"]), TEST)


def test_the_prior_is_not_needed_afterwards(api):
    prior = api.train(points(OLD))
    model = api.train(points(NEW[:8]), prior=prior["id"])
    api.delete(f"/v1/models/{prior['id']}").expect(204)
    assert error_pct(api, model) < 1.8


def test_a_file_whose_prior_is_of_other_inputs_is_damaged(api, former):
    document, stored, residuals = sections_of(download(api, api.train(points(NEW[:3]), prior=former["id"])))
    inner = stored.index(b"BSFM", 4)
    renamed = stored[:inner] + stored[inner:].replace(b"speed_rpm", b"spark_deg", 1)
    api.post("/v1/models", sealed([document, stored, residuals])).expect(201)
    api.post("/v1/models", sealed([document, renamed, residuals])).refused(422, "damaged")


def test_fuel_is_continuous_at_zero_torque(api, former):
    model = api.train(points(NEW[:8]), prior=former["id"])
    fuel = column(api.predict(model, [at(1500, t) for t in (-0.01, 0, 0.01)]), "fuel_g_h")
    assert fuel == pytest.approx(fuel[1], rel=0.005) and fuel[1] > 0


@pytest.mark.parametrize("method", ["auto", "kriging"])
def test_a_model_of_fuel_flow_can_be_the_prior(api, method):
    prior = api.train(points(OLD), method=method, target="fuel_g_h", validate=False)
    model = api.train(points(NEW[:2]), prior=prior["id"], target="fuel_g_h", validate=False)
    truth = TEST[:, 2] * power_kw(TEST[:, 0], TEST[:, 1])
    new, old = (
        np.abs(column(predict(api, one, TEST), "fuel_g_h") / truth - 1).mean() for one in (model, prior)
    )
    assert new < (0.03 if method == "auto" else 1.5 * old)
    assert api.predict(model, [at(2000, -60)])[0]["fuel_g_h"] == 0
    assert len(api.post("/v1/plans", {"count": 3, "prior": prior["id"]}).expect(200).json["points"]) == 3


@pytest.mark.parametrize("method", ["rf", "polynomial", "kriging"])
def test_any_method_can_be_the_prior(api, method):
    prior = api.train(points(OLD), method=method)
    assert error_pct(api, api.train(points(NEW[:2]), prior=prior["id"])) < 1.5 * error_pct(api, prior)


def test_a_chain_of_priors_keeps_the_first_region_and_has_an_end(api, former):
    model = former
    for generation in range(9):
        model = api.train(points(NEW[2 * generation :][:2]), prior=model["id"], validate=False)
    assert model["ranges"]["speed_rpm"] == former["ranges"]["speed_rpm"] and error_pct(api, model) < 3
    refuse(api, points(NEW), "chain", prior=model["id"])


@pytest.mark.parametrize("fact", ["displacement_l", "full_load"])
def test_a_relative_of_another_size_is_matched(api, fact):
    def model_of(rows, size, **request):
        curve = [{**point, "torque_nm": size * point["torque_nm"]} for point in FULL_LOAD]
        stated = curve if fact == "full_load" else 1.5 * size
        dataset = api.post("/v1/datasets", {"points": points(rows * [1, size, 1]), fact: stated}).json
        return api.train(dataset, **request)

    prior = model_of(OLD, 1)["id"]
    same, larger = (model_of(NEW[:8], size, prior=prior) for size in (1, 2))
    assert error_pct(api, larger, TEST * [1, 2, 1]) == pytest.approx(error_pct(api, same), rel=1e-3)


@pytest.mark.parametrize(
    "rows, reason", [(read(FORD)[::8] * [1, 3, 1], "contradicted"), (ROWS, "superseded")]
)
def test_a_wrong_or_outgrown_prior_gives_way(api, former, rows, reason):
    helped, afresh = api.train(points(rows), prior=former["id"]), api.train(points(rows))
    assert helped["fitted"]["prior"] == reason
    assert predict(api, helped, TEST) == predict(api, afresh, TEST)


def test_a_setting_that_the_prior_lacks_is_learnt_beside_it(api, former):
    dataset, test = api.upload(swept(NEW[:16]), inputs="all"), swept(TEST)
    helped, afresh = api.train(dataset, prior=former["id"]), api.train(dataset)
    assert helped["fitted"]["prior"] == "used" and helped["inputs"] == afresh["inputs"]
    answers, truth = api.predict(helped, test), column(test, "bsfc_g_kwh")
    assert errors_pct(answers, truth).mean() < errors_pct(api.predict(afresh, test), truth).mean()
    assert covered(answers, truth).mean() > 0.85
    api.post(f"/v1/models/{helped['id']}/suggest", {"count": 2}).expect(200)
    assert api.train(swept(NEW[16:17]), prior=helped["id"])["inputs"] == helped["inputs"]


def test_a_strong_new_setting_is_followed_beyond_its_measured_values(api, former):
    rows, test = [row for row in swept(NEW, 0.12) if 13 < row["spark_deg"] < 27][:12], swept(TEST, 0.12)
    model = api.train(api.upload(rows, inputs="all"), prior=former["id"], validate=False)
    answers, truth = api.predict(model, test), column(test, "bsfc_g_kwh")
    assert covered(answers, truth).mean() > 0.9 and errors_pct(answers, truth).mean() < 2.5


def test_a_prior_does_not_hide_a_sweep_of_settings(api, former):
    dataset = api.upload(swept(np.repeat(NEW[:10], 6, axis=0), penalty=0.2))
    api.post("/v1/models", {"dataset": dataset["id"], "prior": former["id"]}).refused(422, "sweep")


def test_each_shared_target_has_its_prior(api):
    def measure(rows, factor):
        nox = factor * (2 + np.sin(rows[:, 0] / 500) * np.cos(rows[:, 1] / 40))
        return np.column_stack([rows, nox, 400 + rows[:, 1]])

    names = (*NAMES, "nox_g_kwh", "exhaust_temp_c")
    prior = api.train(as_csv(measure(OLD, 1), names), targets=["bsfc_g_kwh", "nox_g_kwh"])
    model = api.train(as_csv(measure(NEW[:8], 1.2), names), targets=list(names[2:]), prior=prior["id"])
    assert [r["fitted"]["prior"] for r in model["responses"]] == ["used", "used", "lacks this target"]
    nox = column(predict(api, model, TEST), "nox_g_kwh")
    assert np.abs(nox / measure(TEST, 1.2)[:, 3] - 1).mean() < 0.03
    single = api.train(as_csv(measure(NEW[:1], 1.2), names), targets="all", prior=prior["id"])
    assert [response["name"] for response in single["responses"]] == ["bsfc_g_kwh", "nox_g_kwh"]


def test_a_prior_that_does_not_fit_the_request_is_refused(api, former):
    prior = former["id"]
    of_spark = api.train(api.upload(swept(OLD), inputs="all"), method="polynomial")["id"]
    for rows in NEW, NEW[:1]:
        refuse(api, points(rows), "other inputs", "spark_deg", prior=of_spark)
    of_load = api.train(points(OLD), inputs=["torque_nm"], method="polynomial")["id"]
    refuse(api, points(NEW), "other inputs", "speed_rpm", prior=of_load)
    refuse(api, points(NEW), "other inputs", "speed_rpm", prior=prior, inputs=["torque_nm"])
    refuse(api, points(NEW), "auto and gp", prior=prior, method="rf")
    refuse(api, points(NEW), "bsfc_g_kwh", prior=prior, target="fuel_g_h")
    for rows in NEW, NEW[:1]:
        refuse(api, points(rows, ("speed_rpm", "bmep_bar", "bsfc_g_kwh")), "displacement", prior=prior)


def test_a_plan_with_a_prior_expects_the_error_that_it_gets(api, former):
    request = {"count": 8, "candidates": points(NEW[:, :2]), "focus": points(TEST[:, :2])}
    blind, plan = (api.post("/v1/plans", {**request, **more}).json for more in ({}, {"prior": former["id"]}))
    assert plan["points"][-1]["expected_mape_pct"] < 0.7 * blind["points"][-1]["expected_mape_pct"]
    picks = [np.argmin(np.abs(NEW[:, :2] - [p["speed_rpm"], p["torque_nm"]]).sum(1)) for p in plan["points"]]
    model = api.train(points(NEW[picks]), prior=former["id"])
    expected = min(point["expected_mape_pct"] for point in plan["points"])
    assert 0.5 < expected / error_pct(api, model) < 2  # of one draw
    further = api.post(f"/v1/models/{model['id']}/suggest", {"count": 3}).expect(200).json
    assert len(further["points"]) == 3 and further["expected_mape_pct"] < 2.5


def test_eight_points_show_that_a_saving_over_the_prior_is_real(api, former):
    model = api.train(points(NEW[:8]), prior=former["id"])
    answer = api.get(f"/v1/models/{model['id']}/map", baseline=former["id"]).json
    assert answer["mean_difference_low_pct"] < -3.8 < answer["mean_difference_high_pct"] < -2
