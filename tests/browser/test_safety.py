"""Keys, users' text, reports, and the page in other surroundings."""

import gzip
import http.server
import threading
from contextlib import contextmanager
from xml.etree import ElementTree

import pytest
from harness import HONDA, KEY, Client
from selenium.webdriver import Keys

MARKUP = "</script><!--<img src=x onerror=alert(1)><a href='//example.invalid'>a</a><b>%{x}&amp;"


@contextmanager
def serving(page, answer):
    """The address of a server on loopback; answer(request) gives a reply's status, headers and body."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            status, headers, body = answer(self)
            self.send_response(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body)

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            page.leave()
            server.shutdown()


def assert_no_markup(page):
    assert page.run("return document.querySelectorAll('img[src=x], main b, .plot a').length") == 0


def open_report(page):
    """Downloads the report, and opens the file as its recipient would."""
    path = page.download("HTML report", "html")
    text = path.read_text()
    assert KEY not in text and page.url.partition("//")[2] not in text
    page.browser.get(path.as_uri())


def test_a_wrong_key_is_asked_for_again(page):
    page.allow(401)
    page.click("Sign out")
    page.type("key", "not-the-right-key" + Keys.ENTER)
    page.shows("does not know that key")
    assert page.run("return sessionStorage.length + localStorage.length") == 0
    page.type("key", KEY + Keys.ENTER)
    page.find(".drop")


def test_a_stale_link_leaves_the_good_key(page):
    page.allow(401)
    page.open("#key=revoked-long-ago")
    page.remarks("no longer valid")
    page.find(".drop")


def test_the_reference_shows_a_long_answer(page, api, honda):
    benchmark = api.job("/v1/benchmarks", {"dataset": honda["id"], "methods": ["knn", "idw"], "repeats": 20})
    page.open("docs/")
    page.find("[data-path='/v1/benchmarks/{id}/predictions']").click()
    page.click("Try it out")
    page.find("tr[data-param-name=id] input:enabled").send_keys(benchmark["id"])
    page.click("Execute")
    page.shows('"error_pct"', ".live-responses-table")


def test_markup_stays_text_in_a_map_and_its_report(page, api):
    model = api.train(
        api.upload(HONDA.read_text().replace("torque_nm", f'"{MARKUP}"'), name=MARKUP, **{"col.torque_nm": 2})
    )
    page.go("#/models")
    page.shows(MARKUP, ".items")
    page.go(f"#/models/{model['id']}")
    on_page = page.traces("Measured")["Measured"]
    assert page.text("h1") == MARKUP
    assert f"{MARKUP}: Map" in ElementTree.parse(page.download("SVG", "svg")).getroot().itertext()
    page.click("Points")
    page.shows(MARKUP, ".panel")
    assert_no_markup(page)

    page.click("Files")
    open_report(page)
    assert page.plot("Map")["Measured"] == on_page
    page.plot("Uncertainty")
    assert page.text("h1") == MARKUP and MARKUP in page.text("table")
    assert_no_markup(page)
    assert page.run("return performance.getEntriesByType('resource').length") == 0
    assert page.download("PNG", "png").read_bytes().startswith(b"\x89PNG")

    page.allow("/healthz")
    assert (
        page.run("return fetch(arguments[0]).then(() => 'loaded', () => 'refused')", f"{page.url}/healthz")
        == "refused"
    )


def test_markup_stays_text_in_plot_labels_and_a_benchmarks_report(page, api, honda):
    label = "</script><a href='x'>a</a><b>%{x}&amp;"
    request = {"dataset": honda["id"], "methods": [{"label": label, "method": "knn"}, "idw"], "repeats": 2}
    page.go(f"#/benchmarks/{api.job('/v1/benchmarks', request)['id']}")
    for in_report in (False, True):
        if in_report:
            open_report(page)
        page.plot("MAPE")
        page.shows(label, ".legend")
        assert page.rows()[0][0] == label
        assert_no_markup(page)


def test_a_web_tool_on_another_origin_uses_the_api(page, honda):
    page.allow(401)
    script = """
    const [url, key, dataset] = arguments;
    const headers = { Authorization: `Bearer ${key}`, Prefer: "wait=60", "Content-Type": "application/json" };
    return (async () => {
      const body = JSON.stringify({ dataset });
      const made = await fetch(`${url}/v1/models`, { method: "POST", headers, body });
      const model = new URL(made.headers.get("Location"), made.url);
      const point = await fetch(`${model}/predict?speed_rpm=3000&torque_nm=140`, { headers });
      const csv = await fetch(`${model}/map?format=csv`, { headers });
      const gone = await fetch(model, { method: "DELETE", headers });
      const refusal = await fetch(`${url}/v1/models`);
      return [await point.json(), csv.headers.get("Content-Disposition"), gone.status, await refusal.json()];
    })();"""
    with serving(page, lambda _: (200, {"Content-Type": "text/html"}, b"<title>A tool</title>")) as origin:
        page.browser.get(origin)
        point, disposition, deleted, refusal = page.run(script, page.url, KEY, honda["id"])
    assert point["bsfc_g_kwh"] == pytest.approx(224, rel=0.02)
    assert ".csv" in disposition and deleted == 204 and refusal["status"] == 401


def test_the_page_and_the_reference_work_behind_a_prefix(page, service, honda):
    def forward(request):
        if not request.path.startswith("/tools/bsfc/"):
            return 404, {}, b""
        reply = Client(service.url, None).get(
            request.path.removeprefix("/tools/bsfc"), headers=dict(request.headers)
        )
        return reply.status, reply.headers, reply.body

    newest = service.api.train(honda)
    with serving(page, forward) as origin:
        page.url = f"{origin}/tools/bsfc"
        page.open(f"#key={KEY}")
        page.find(f"a[href$='{newest['id']}']").click()
        page.traces("contour")
        page.click("API")
        page.find("[data-path='/v1/methods']").click()
        page.click("Try it out")
        page.click("Execute")
        page.shows("rf_pso", ".live-responses-table")


def test_assets_are_compressed_cached_and_under_a_strict_policy(api):
    anyone = Client(api.url, None)
    policy = anyone.get("/").expect(200).headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "script-src 'self';" in policy and "unsafe-inline" not in policy

    path = "/assets/vendor/plotly-cartesian.min.js"
    plain, packed = anyone.get(path), anyone.get(path, headers={"Accept-Encoding": "gzip"})
    assert gzip.decompress(packed.body) == plain.body
    anyone.get(path, headers={"If-None-Match": plain.headers["ETag"]}).expect(304)
    licences = anyone.get("/assets/vendor/licences.txt").text
    assert "Plotly" in licences and "Apache License" in licences
    for missing in ("/assets/nothing.js", f"{path}.gz", "/assets/../openapi.yaml"):
        anyone.get(missing).expect(404)
