"""What every route shares: keys, CORS, errors, bodies, the log and the metrics."""

import gzip
import json
import time

import pytest
from harness import HONDA, KEY, SPEC, Client, eventually, multipart
from operations import ENDLESS, metric, raw_connection, submit

ORIGIN = {"Origin": "https://tool.example"}
GUARDED = [
    (verb.upper(), path.replace("{id}", "x"))
    for path, item in SPEC["paths"].items()
    for verb in ("get", "post", "patch", "delete")
    if verb in item and (path.startswith("/v1") or path == "/metrics")
]


def upload_headers(length, key=KEY):
    fields = f"Host: x\r\nAuthorization: Bearer {key}\r\nContent-Length: {length}"
    return f"POST /v1/datasets HTTP/1.1\r\n{fields}\r\n\r\n"


@pytest.mark.parametrize("key", [None, "not-the-administrators-key", "bsfcd_" + "0" * 48])
def test_every_route_needs_a_key(service, key):
    assert len(GUARDED) > 20
    for verb, path in GUARDED + [("GET", "/v1/unknown")]:
        reply = Client(service.url, key).request(verb, path)
        assert reply.refused(401, "key") and reply.headers["WWW-Authenticate"] == "Bearer"


@pytest.mark.parametrize("path", ["/", "/docs", "/openapi.yaml", "/healthz", "/readyz"])
def test_open_routes(service, path):
    assert Client(service.url, None).get(path).expect(200).body
    assert Client(service.url, None).request("HEAD", path).expect(200).body == b""


def test_unknown_things_are_named(api):
    api.get("/v1/engines").refused(404, "no such route")
    assert (
        api.request("PUT", "/v1/models").refused(405)
        and api.delete("/v1/models").headers["Allow"] == "POST, GET, HEAD"
    )
    api.get("/v1/methods", colour="red").refused(422, "colour")
    api.get("/v1/models?limit=1&limit=2").refused(422, "limit", "twice")
    api.get("/v1/models", limit="1" * 50_000).refused(413, "48 KiB")
    api.get("/v1/models?limit=%ff").refused(400, "UTF-8")
    for name in ["md_" + "0" * 20, "%ff%27", "x" * 5000]:
        api.get(f"/v1/models/{name}").refused(404, "no model")
        api.delete(f"/v1/datasets/{name}").refused(404, "no data set")


@pytest.mark.parametrize(
    "body, status, cause",
    [
        ('{"dataset": ', 400, "line 1"),
        ('{"a": 1, "a": 2}', 400, "duplicate"),
        ("[]", 422, "object"),
        ("", 422, "dataset"),
    ],
)
def test_bad_json(api, body, status, cause):
    api.post("/v1/models", body).refused(status, cause)


def test_a_preflight_needs_no_key_and_errors_can_be_read(service):
    api = Client(service.url, None)
    preflight = api.request("OPTIONS", "/v1/models", headers=ORIGIN).expect(204).headers
    assert preflight["Access-Control-Allow-Origin"] == "*"
    assert {"Authorization", "Prefer", "Idempotency-Key"} <= set(
        preflight["Access-Control-Allow-Headers"].split(", ")
    )
    for reply in (api.get("/v1/models", headers=ORIGIN), service.api.get("/v1/models", headers=ORIGIN)):
        exposed = set(reply.headers["Access-Control-Expose-Headers"].split(", "))
        assert {"Location", "Retry-After", "ETag", "Content-Disposition"} <= exposed


def test_a_list_of_origins(replica):
    api = replica("--cors-origins=https://a.example, https://tool.example/").api
    assert api.get("/healthz", headers=ORIGIN).headers["Access-Control-Allow-Origin"] == ORIGIN["Origin"]
    assert (
        api.get("/healthz", headers={"Origin": "https://b.example"}).headers["Access-Control-Allow-Origin"]
        is None
    )


def test_a_refusal_does_not_wait_for_the_body(service):
    for headers, status in [(upload_headers(1000, "wrong"), b"401"), (upload_headers(65 << 20), b"413")]:
        with raw_connection(service, headers) as connection:
            assert connection.recv(100).split()[1] == status


def test_a_client_that_sends_it_all_still_gets_the_refusal(service):
    megabyte = b"1,2,3,4\n" * (1 << 17)
    service.api.post("/v1/datasets", megabyte * 65).refused(413, "64 MiB")
    service.api.post("/v1/datasets", (megabyte for _ in range(65))).refused(413, "64 MiB")
    service.api.post("/v1/models", b'{"a": "' + b"x" * (16 << 20) + b'"}').refused(413, "16 MiB")
    Client(service.url, None).post("/v1/datasets", megabyte * 20).refused(401)


def test_json_that_would_swell_in_memory_is_refused(api):
    api.post("/v1/models", b'{"a": [' + b"{}," * 500_000 + b"{}]}").refused(413, "too many values")
    for count in range(60_000, 80_000, 2000):  # so that the budget runs out within a token
        assert api.post("/v1/models", b"[" + b"{}," * count + b"1" * 113_000 + b"]").status in (400, 413)


def test_json_may_start_with_a_byte_order_mark(api):
    api.post("/v1/keys", '\ufeff{"name": "saved by Notepad", "role": "read"}').expect(201)


def test_a_client_that_hangs_up_is_logged_and_frees_its_place(service, replica, honda):
    path = submit(service.api, honda, ENDLESS)
    own = replica()
    waiting = f"GET {path} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {KEY}\r\nPrefer: wait=60\r\n\r\n"
    with raw_connection(own, waiting), raw_connection(own, upload_headers(1000)):
        own.api.get("/healthz")
    eventually(lambda: path in own.log and '"path":"/v1/datasets","status":499' in own.log)
    service.api.delete(path).expect(204)


def test_forms(api):
    body, headers = multipart(name="from a form", file=("honda.csv", HONDA.read_bytes()))
    dataset = api.upload(body, headers=headers)
    assert (dataset["name"], dataset["rows"]) == ("from a form", 171)
    api.post("/v1/datasets", body[:-200], headers=headers).refused(400, "cut short")


def test_only_a_query_repeats_a_parameter(api, honda_model):
    path = f"/v1/models/{honda_model['id']}/map"
    api.get(f"{path}?x_values=2000&x_values=3000").expect(200)
    body, headers = multipart(x_values=2000, again=3000)
    api.request("GET", path, body.replace(b"again", b"x_values"), headers=headers).refused(422, "twice")


def test_downloads_are_named_tagged_and_compressed(api):
    dataset = api.upload(HONDA, name='Prüfstand "7"\r\nX-Evil: 1')
    path = f"/v1/datasets/{dataset['id']}/points?format=csv"
    plain = api.get(path).expect(200)
    assert (
        plain.headers["X-Evil"] is None and "Pr%C3%BCfstand_7_X_Evil" in plain.headers["Content-Disposition"]
    )
    assert gzip.decompress(api.get(path, headers={"Accept-Encoding": "br, gzip"}).body) == plain.body
    assert api.get(path, headers={"Accept-Encoding": "gzip;q=0"}).body == plain.body
    assert api.get(path, headers={"If-None-Match": plain.headers["ETag"]}).expect(304).body == b""


def test_idle_and_trickling_clients_are_disconnected(replica):
    service = replica("--client-timeout-s=1")
    with raw_connection(service) as idle:
        for start in ["GET /healthz HTTP/1.1\r\nX-Slow: ", upload_headers(100_000)]:
            with raw_connection(service, start) as slow, pytest.raises(OSError):
                for _ in range(400):
                    slow.sendall(b"1")
                    time.sleep(0.05)
        assert idle.recv(1) == b""


def test_connections_past_the_limit_are_told(replica):
    service = replica("--max-connections=2")
    with raw_connection(service), raw_connection(service):
        reply = service.api.get("/v1/methods")
        assert reply.refused(429, "connections") and reply.headers["Retry-After"]
    eventually(lambda: service.api.get("/v1/methods").status == 200)


def test_each_request_is_one_log_line_and_counted(replica):
    service = replica()
    named = service.api.get("/v1/methods", headers={"X-Request-Id": "trace-7"})
    unnamed = service.api.get(f"/v1/models/{KEY}%0A%22", key=KEY, headers={"X-Request-Id": 'a"b'})
    lines = [line for line in map(json.loads, service.log.splitlines()) if "request_id" in line]
    assert [(line["request_id"], line["path"], line["status"], line["key_id"]) for line in lines] == [
        ("trace-7", "/v1/methods", 200, "admin"),
        (unnamed.headers["X-Request-Id"], "/v1/models/{id}", 422, "admin"),
    ]
    assert named.headers["X-Request-Id"] == "trace-7" and KEY not in service.log
    assert (
        metric(service.api, 'bsfcd_http_requests_total{method="GET",route="/v1/methods",status="200"}') == 1
    )
    assert metric(service.api, "bsfcd_database_up") == 1
