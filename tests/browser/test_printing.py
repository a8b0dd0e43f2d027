"""Reports and views on A4, printed from a wide window."""

import re
import subprocess

from harness import EXAMPLES

A4_WIDTH_PT = 595


def assert_within_the_paper(pdf):
    boxes = subprocess.check_output(["pdftotext", "-bbox", pdf, "-"], text=True)
    assert max(map(float, re.findall(r'xMax="([\d.]+)"', boxes))) < A4_WIDTH_PT - 20


def test_a_map_prints_with_its_colour_scale(page, honda_model):
    page.go(f"#/models/{honda_model['id']}/files")
    page.browser.get(page.download("HTML report", "html").as_uri())
    page.plot("Uncertainty")
    text, pdf = page.printed()
    assert text.count("BSFC (g/kWh)") == 2 and "95 % interval (± %)" in text and text.count("5000") >= 2
    assert_within_the_paper(pdf)
    page.when_settled("return document.querySelector('.plot .main-svg').clientWidth > 1000")


def test_a_benchmark_prints_every_hold_out_band_and_column(page, api, honda):
    request = {"dataset": honda["id"], "methods": ["knn", "idw", "polynomial"], "repeats": 2}
    page.go(f"#/benchmarks/{api.job('/v1/benchmarks', request)['id']}")
    page.browser.get(page.download("HTML report", "html").as_uri())
    page.plot("MAPE")
    text, pdf = page.printed()
    for share in (20, 30, 40):
        assert f"Errors on unseen points: {share} % held out" in text
    assert text.count("> 10") == 3 and len(re.findall(r"\bFit\b", text)) == 3
    assert_within_the_paper(pdf)


def test_a_benchmarks_report_names_its_test_set(page, api, honda):
    other = api.upload(EXAMPLES / "epa_honda_1p5t_l15b7_highload.csv", name="High load")
    request = {"dataset": honda["id"], "test_dataset": other["id"], "methods": ["knn"]}
    page.go(f"#/benchmarks/{api.job('/v1/benchmarks', request)['id']}")
    page.browser.get(page.download("HTML report", "html").as_uri())
    page.shows("tested on High load")
