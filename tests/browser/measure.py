"""Times a dropped file to its map, and each view of the Honda: python3 tests/browser/measure.py"""

import statistics
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "api"))

from driver import Page, start_chromium  # noqa: E402
from harness import HONDA, KEY, Service  # noqa: E402

REPEATS = 5

# In milliseconds: from the drop to the frame after the drawing, and the longest that the page was blocked.
STOPWATCH = """
let longest = 0;
const note = (list) => (longest = Math.max(longest, ...list.getEntries().map((task) => task.duration)));
new PerformanceObserver(note).observe({ type: "longtask" });
window.timing = new Promise((resolve) => addEventListener("drop", () => {
  const start = performance.now();
  const check = () => document.querySelector(".plot[data-drawn]")
    ? setTimeout(() => resolve([performance.now() - start, longest]))
    : requestAnimationFrame(check);
  check();
}, { capture: true }));
"""

VIEWS = "map surface relevance validation points uncertainty difference optimum files".split()

# In milliseconds, from a change of address until the frame after the view is complete.
TIME_VIEW = """
const pending = "[aria-busy=true], main:empty, .plot:not([data-drawn])";
document.querySelector("main").replaceChildren();
const start = performance.now();
location.hash = arguments[0];
return new Promise(function check(resolve) {
  if (document.querySelector(pending)) requestAnimationFrame(() => check(resolve));
  else setTimeout(() => resolve(performance.now() - start));
});
"""


def synthetic_map(rows):
    random = np.random.default_rng(1)
    speed, torque = random.uniform((1000, 10), (5000, 200), (rows, 2)).T
    bsfc = (205 + ((speed - 2800) / 400) ** 2 + 3000 / torque + (torque / 60) ** 2) * random.normal(
        1, 0.005, rows
    )
    return "speed_rpm,torque_nm,bsfc_g_kwh\n" + "".join(
        map("{:.0f},{:.2f},{:.2f}\n".format, speed, torque, bsfc)
    )


def time_drop(page, name, text):
    page.open(f"#key={KEY}")
    page.find(".drop")
    page.when_settled("return 'Plotly' in window && !document.querySelector('.unseen')")
    page.run(STOPWATCH)
    page.drop((f"{name}.csv", text))
    return page.run("return window.timing")


def time_views(page, api):
    honda = api.upload(HONDA)
    model, baseline = (api.train(honda, method=method)["id"] for method in ("auto", "gp"))
    addresses = {view: f"#/models/{model}/{view}?baseline={baseline}" for view in VIEWS}
    for view, address in {**addresses, "data set": f"#/datasets/{honda['id']}?"}.items():
        times = [page.run(TIME_VIEW, f"{address}&visit={i}") for i in range(REPEATS)]
        print(f"Honda, {view}: {statistics.median(times):.0f} ms (median; first {times[0]:.0f})")


def main():
    with ExitStack() as cleanup:
        folder = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="bsfcd-"))
        service = Service(folder)
        cleanup.callback(service.stop)
        page = Page(cleanup.enter_context(start_chromium(folder)), service.start().url, folder)
        for name, text in [
            ("Honda", HONDA.read_text()),
            ("100,000 synthetic points", synthetic_map(100_000)),
        ]:
            totals, blocks = zip(*(time_drop(page, f"{name} {i}", text) for i in range(REPEATS)))
            print(
                f"{name}: drop to map in {statistics.median(totals):.0f} ms (median; first {totals[0]:.0f}),"
                f" blocked for at most {max(blocks):.0f} ms"
            )
        time_views(page, service.api)


if __name__ == "__main__":
    main()
