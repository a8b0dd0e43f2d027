"""A model as a file, and made again from it."""

import hashlib
import json
import struct

import numpy as np
import pytest
from harness import HONDA, multipart
from modelling import QUICK, at, grid, residuals
from synthetic_engine import FULL_LOAD

HEADER = struct.Struct("<10sI3Q")
POINTS = [at(2500, 120), at(900, -5), at(7000, 300)]


@pytest.fixture(scope="module")
def file(api, honda_model):
    return download(api, honda_model)


def download(api, model):
    return api.get(f"/v1/models/{model['id']}/file").expect(200).body


def sections_of(file):
    _, _, *sizes = HEADER.unpack_from(file)
    ends = HEADER.size + np.cumsum([0, *sizes])
    return [file[start:end] for start, end in zip(ends, ends[1:])]


def sealed(sections, version=1):
    body = HEADER.pack(b"\x89bsfcd\r\n\x1a\n", version, *map(len, sections)) + b"".join(sections)
    return body + hashlib.sha256(body).digest()


def test_the_layout_is_the_documented_one(file):
    assert sealed(sections_of(file)) == file


def test_another_service_gives_the_same_answers(api, new_service):
    other = new_service().start().api
    points = [{**point, "nox_g_kwh": np.exp(point["torque_nm"] / 80)} for point in grid(noise=0.003)]
    dataset = api.upload({"name": "Prüfstand 3", "points": points, "full_load": FULL_LOAD})
    trace = {"points": [{**point, "time_s": time} for time, point in enumerate(POINTS)]}
    for method in ("auto", "rf", "kriging"):
        model = api.train(
            dataset, method=method, params=QUICK[method], targets=["bsfc_g_kwh", "nox_g_kwh"], exclude=[4]
        )
        file = download(api, model)
        copy = other.post("/v1/models", file).expect(201).json
        assert copy == {**model, "id": copy["id"], "created_at": copy["created_at"], "dataset": None}
        assert download(other, copy) == file
        assert other.predict(copy, POINTS) == api.predict(model, POINTS)
        assert residuals(other, copy, response="nox_g_kwh") == residuals(api, model, response="nox_g_kwh")
        for route, body in ("cycle", trace), ("suggest", {"count": 1}):
            answers = [
                client.post(f"/v1/models/{item['id']}/{route}", body).expect(200).json
                for client, item in ((api, model), (other, copy))
            ]
            assert answers[0] == answers[1]
    assert other.get("/v1/datasets").json["items"] == []


def test_every_export_works_without_a_data_set(api):
    model = api.train(api.upload(HONDA, full_load=json.dumps(FULL_LOAD), displacement_l=1.5), method="gp")
    copy = api.post("/v1/models", download(api, model)).expect(201).json
    for format in "json csv xlsx mat dcm vmap vfld html c fmu m alpha fastsim".split():
        api.get(f"/v1/models/{copy['id']}/map", format=format).expect(200)
    api.delete(f"/v1/datasets/{model['dataset']}", cascade="true").expect(204)
    assert api.predict(copy, POINTS)[0]["inside"]


def test_the_file_is_told_by_its_content(api, file):
    api.post("/v1/models", file, headers={"Content-Type": "application/json"}).expect(201)
    body, headers = multipart(file=("honda.bsfcd", file))
    api.post("/v1/models", body, headers=headers).expect(201)
    api.post("/v1/models", HONDA).refused(400, "no model file")


def test_a_damaged_file_is_refused(api, file):
    random = np.random.default_rng(0)
    api.post("/v1/models", file.replace(b"\r\n", b"\n")).refused(422, "as if it were text")
    api.post("/v1/models", file + b"\n").refused(422, "as long")
    for size in (6, 20, 40, len(file) // 2, len(file) - 1):
        api.post("/v1/models", file[:size]).refused(422, "as long")
    for place in random.integers(HEADER.size, len(file), 10):
        changed = bytearray(file)
        changed[place] ^= 1
        api.post("/v1/models", bytes(changed)).refused(422, "checksum")


def test_a_newer_file_is_refused(api, file):
    document, model, rest = sections_of(file)
    api.post("/v1/models", sealed([document, model, rest], version=2)).refused(422, "newer release")
    later = model[:4] + struct.pack("<I", 99) + model[8:]
    api.post("/v1/models", sealed([document, later, rest])).refused(422, "newer release")


def test_sections_must_belong_together(api, file):
    document, model, rest = sections_of(file)
    api.post("/v1/models", sealed([document, model[:-8], rest])).refused(422, "no model")
    api.post("/v1/models", sealed([document, model, model])).refused(422, "residuals")
    for other in (b"[]", document.replace(b'"auto"', b'"knn"'), document.replace(b'"Honda"', b"7")):
        api.post("/v1/models", sealed([other, model, rest])).refused(422, "description")
