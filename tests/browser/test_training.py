"""The training form, and jobs that fail, are cancelled or outlast the service."""

import socket
import urllib.parse

from driver import soon
from harness import HONDA, KEY


def test_the_form_trains_any_method_and_a_long_job_can_be_cancelled(page, api, honda):
    page.go(f"#/datasets/{honda['id']}")
    page.click("Train a model")
    page.choose("method", "knn")
    page.type("params.k", "5")
    page.click("Train")
    first = page.model(api)
    assert (first["method"], first["params"]) == ("knn", {"k": 5})

    page.click("Change method")
    page.choose("method", "mlp")
    page.type("params.epochs", "500000")
    page.click("Train")
    page.find("progress")
    running = page.shown_id("models", first["id"])
    page.click("Cancel")
    assert page.shown_id("datasets") == honda["id"]
    api.get(f"/v1/models/{running}").expect(404)


def test_a_failed_job_gives_its_reason_and_the_form_again(page, api, honda):
    failed = api.job("/v1/models", {"dataset": honda["id"], "method": "psnn", "params": {"learning_rate": 2}})
    assert failed["status"] == "failed"
    page.go(f"#/models/{failed['id']}")
    page.shows(failed["error"][:20], ".error")
    page.click("Change the choices")
    assert page.find("input[name='params.learning_rate']").get_property("value") == "2"
    page.click("Train")
    soon(
        lambda: failed["error"][:20] in page.text("dialog .error") or page.shown_id("models") != failed["id"]
    )
    page.shows(failed["error"][:20])


def test_changing_the_method_keeps_the_other_choices(page, api, honda):
    inputs = ["speed_rpm", "power_kw"]
    first = api.train(
        honda,
        method="psnn",
        params={"epochs": 30, "head_epochs": 30},
        inputs=inputs,
        validate={"by": "speed_rpm"},
        seed=7,
    )
    page.go(f"#/models/{first['id']}")
    page.click("Change method")
    page.find("input[value=power_kw]").click()
    page.find("input[value=torque_nm]").click()
    page.click("Train")
    second = page.model(api, first)
    assert (second["inputs"], second["seed"], second["params"]["epochs"]) == (
        ["speed_rpm", "torque_nm"],
        7,
        30,
    )
    page.click("Change method")
    page.choose("method", "knn")
    page.click("Train")
    assert page.model(api, second)["validation"]["by"] == "speed_rpm"


def test_a_former_map_makes_a_map_of_three_points(page, api, honda):
    few = [(2000, 60, 275), (3000, 140, 232), (4000, 100, 252)]
    dataset = api.upload([dict(zip(("speed_rpm", "torque_nm", "bsfc_g_kwh"), point)) for point in few])
    former = api.train(honda)
    page.go(f"#/datasets/{dataset['id']}")
    page.click("Train a model")
    page.pick("prior", former["id"])
    page.click("Train")
    assert page.model(api)["prior"] == former["id"]
    page.traces("contour")


def test_progress_resumes_after_a_restart(new_service, page):  # the service outlives the page's last check
    page.allow("ERR_", 503)
    own = new_service("--workers=0").start()
    request = {"dataset": own.api.upload(HONDA)["id"], "method": "mlp", "params": {"epochs": 500000}}
    job = own.api.post("/v1/models", request).expect(202).json
    page.url = own.url
    page.open(f"#key={KEY}")
    page.find(".drop")
    page.go(f"#/models/{job['id']}")
    page.find("progress")
    address = urllib.parse.urlsplit(own.url)
    with socket.socket() as reservation:  # or another test's service might be given the port
        reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        own.stop()
        reservation.bind((address.hostname, address.port))
        page.shows("Waiting for the service to come back")
        own.flags = [f"--listen={address.netloc}"]
        own.start()
    page.shows("% done")
    page.click("Cancel")
    page.shown_id("datasets")
