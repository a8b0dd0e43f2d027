// A finished benchmark: its table and figures, for the page and for the report.

import * as plots from "./benchmark_plots.js";
import { box, card, element, field, menu, muted, table, warningList } from "./dom.js";
import { Figure } from "./figure.js";
import { counted, fixed, nameOf, quantityOf, unitOf } from "./format.js";
import { extent } from "./levels.js";
import { BSFC, isLoad } from "./names.js";

/** @import {TableColumn} from "./dom.js" */
/** @typedef {(name: string, painter: import("./figure.js").Painter, caption?: string) => HTMLElement} Panel */

/** @type {Record<string, string>} */
export const PRESETS = {
  holdout: "Hold-out comparison",
  partially_shared: "Partially shared networks",
  network_size: "Network size sweep",
};

const MAX_DECIMALS = 7;

/**
 * "Hold-out comparison of BSFC · 10 repeats"
 * @param {Benchmark} benchmark
 * @param {Dataset | null} [testSet]
 */
export function benchmarkSubtitle({ preset, target = BSFC, repeats }, testSet) {
  const test = testSet ? ` · tested on ${nameOf(testSet)}` : "";
  return `${PRESETS[preset]} of ${quantityOf(target)} · ${counted(repeats, "repeat")} asked for${test}`;
}

/**
 * Mean ± deviation, with the best in bold and as many decimals as the best needs.
 * @param {Result[]} results
 * @param {Metric} metric
 * @param {string} title
 * @returns {TableColumn<Result>}
 */
function metricColumn(results, metric, title) {
  const [min, max] = extent(results.map((result) => result[metric].mean));
  const best = metric.endsWith("r2") ? max : min;
  const telling = metric.endsWith("r2") ? 1 - best : best;
  const decimals = Math.min(
    MAX_DECIMALS,
    Math.max(0, (telling < 1 ? 1 : 2) - Math.floor(Math.log10(telling)) || 0),
  );
  /** @param {Result} result */
  const cell = ({ [metric]: { mean, sd } }) => {
    if (mean === null) return "–";
    const value = element(mean === best ? "strong" : "span", {}, fixed(mean, decimals));
    return element("span", {}, value, sd !== null && element("small", {}, ` ± ${sd.toFixed(decimals)}`));
  };
  return { title, cell, numeric: true };
}

/**
 * @param {Result[]} results of one hold-out
 * @param {string} target
 */
function resultsTable(results, target) {
  const unit = unitOf(target) && ` (${unitOf(target)})`;
  const failures = results.filter(({ error }) => error).map(({ label, error }) => `${label}: ${error}`);
  /** @type {TableColumn<Result>[]} */
  const columns = [
    { title: "Method", cell: ({ label }) => label },
    { title: "Inputs", cell: ({ inputs }) => inputs.map(quantityOf).join(", "), wraps: true },
    { title: "Repeats", cell: ({ repeats }) => String(repeats), numeric: true },
    metricColumn(results, "rmse", `RMSE${unit}`),
    metricColumn(results, "nmse", "NMSE"),
    metricColumn(results, "mae", `MAE${unit}`),
    metricColumn(results, "mape_pct", "MAPE (%)"),
    metricColumn(results, "r2", "R²"),
    { title: "Mean error (%)", cell: (row) => fixed(row.relative_error.mean_pct, 2), numeric: true },
    { title: "Variance (‰)", cell: (row) => fixed(row.relative_error.variance_permille, 3), numeric: true },
    { title: "Fit (s)", cell: (row) => fixed(row.fit_seconds.mean, 3), numeric: true },
  ];
  return [table(results, columns), warningList(failures)];
}

/** @param {Result[]} results */
function headsCard(results) {
  const shared = results.filter(({ fitted }) => fitted?.head_r2);
  if (shared.length === 0) return null;
  const length = Math.max(...shared.map(({ fitted }) => fitted?.head_r2?.length ?? 0));
  const heads = Array.from({ length }, (_, head) => ({
    title: `Head ${head + 1}`,
    cell: (/** @type {Result} */ { fitted }) => fixed(fitted?.head_r2?.[head] ?? null, 4),
    numeric: true,
  }));
  return card(
    "Training R² of each head, by rising load",
    table(shared, [{ title: "Method", cell: ({ label }) => label }, ...heads]),
  );
}

/**
 * The figures of one hold-out.
 * @param {Benchmark} benchmark
 * @param {Prediction[]} predictions
 * @param {Panel} panel
 */
function detailPanels({ preset, results, repeats, inputs, target = BSFC }, predictions, panel) {
  if (preset === "network_size")
    return [
      panel("Fit to the training points", plots.sweepPainter(results, "training_r2", "Training R²")),
      panel("Fit to the held-out points", plots.sweepPainter(results, "r2", "Validation R²")),
    ];
  const labels = plots.distinct(results, ({ label }) => label);
  const load = inputs.find(isLoad) ?? inputs[0];
  const caption = repeats > 1 ? "The test points of the first repeat." : "";
  return [
    panel("Predicted against measured", plots.parityPainter(labels, predictions, target), caption),
    panel("Error against load", plots.errorPainter(labels, predictions, load), caption),
    panel("Error bands", plots.bandsPainter(labels, results)),
  ];
}

/**
 * The table and figures of one hold-out.
 * @param {Benchmark} benchmark with only that hold-out's results
 * @param {Prediction[]} predictions
 * @param {Panel} panel
 */
function holdoutSection(benchmark, predictions, panel) {
  const { results, preset, target = BSFC } = benchmark;
  const errors = card(
    `Errors on unseen points: ${plots.holdoutTitle(results[0].holdout).toLowerCase()}`,
    muted("Mean ± standard deviation over the repeats that succeeded. The best is in bold."),
    ...resultsTable(results, target),
  );
  const details = box("pair", ...detailPanels(benchmark, predictions, panel));
  return box(
    "stack",
    ...(preset === "network_size" ? [details, errors] : [errors, details]),
    headsCard(results),
  );
}

/**
 * The screen shows one hold-out at a time, and paper all of them.
 * @param {Plotly} plotly
 * @param {Benchmark} benchmark
 * @param {Prediction[]} predictions of the first repeat
 */
export function benchmarkContent(plotly, benchmark, predictions) {
  const { results, repeats, preset } = benchmark;
  /** @type {(subject: string) => Panel} */
  const panelOf = (subject) => (name, painter, caption) =>
    card(name, new Figure(plotly, painter, { name, subject, caption }).node);
  const holdouts = plots.distinct(results, ({ holdout }) => holdout);
  const sections = holdouts.map((holdout) =>
    holdoutSection(
      { ...benchmark, results: results.filter((result) => result.holdout === holdout) },
      predictions.filter((prediction) => prediction.holdout === holdout),
      panelOf(`${nameOf(benchmark)}, ${plots.holdoutTitle(holdout).toLowerCase()}`),
    ),
  );
  const chooser = menu(
    holdouts.map((holdout, i) => [`${i}`, plots.holdoutTitle(holdout)]),
    "0",
    { name: "holdout" },
  );
  const showChosen = () =>
    sections.forEach((section, i) => section.classList.toggle("paper-only", i !== chooser.selectedIndex));
  chooser.onchange = showChosen;
  showChosen();

  const labels = plots.distinct(results, ({ label }) => label);
  const spread = repeats > 1 ? "Mean ± standard deviation over the repeats that succeeded." : "";
  const panel = panelOf(nameOf(benchmark));
  return [
    warningList(benchmark.warnings ?? []),
    holdouts.length > 1 && box("row screen-only", field("Hold-out", chooser)),
    ...sections,
    preset !== "network_size" &&
      box(
        "pair",
        panel("NMSE", plots.metricPainter(labels, results, "nmse", "NMSE"), spread),
        panel("MAPE", plots.metricPainter(labels, results, "mape_pct", "MAPE (%)"), spread),
      ),
  ];
}
