// A benchmark's view, and the form that starts one.

import { PRESETS, benchmarkContent, benchmarkSubtitle } from "../draw/benchmark.js";
import { box, element, field, heading, menu } from "../draw/dom.js";
import { nameOf, quantityOf } from "../draw/format.js";
import { revisionName } from "../draw/summary.js";
import { api, download, ifExists, listed } from "./api.js";
import { action, checkboxes, link, openForm, textInput } from "./controls.js";
import { awaitJob, startJob } from "./jobs.js";
import { manageButtons } from "./manage.js";
import { readNumber, readNumbers } from "./numbers.js";
import { picker } from "./picker.js";
import { loadPlotly } from "./plotly.js";
import { levelFields, levelsOf, possibleTargets, usualInputs, varying } from "./training.js";

const MAX_PREDICTIONS = 20_000;

/** @type {Record<string, string>} */
const PRESET_HELP = {
  holdout: "The forest paper’s: every method on the same random splits.",
  partially_shared: "The network paper’s: the plain network and its four partially shared variants.",
  network_size: "The network paper’s: the plain network over its size and the length of its training.",
};

/** @type {View} */
export async function benchmarkView(visit) {
  const reopenForm = async (/** @type {Job} */ job) =>
    openBenchmarkForm(await api(`datasets/${job.dataset}`));
  /** @type {Benchmark | null} */
  const benchmark = await awaitJob("benchmarks", visit, ({ preset }) => PRESETS[preset], reopenForm);
  if (!benchmark) return;
  const path = `benchmarks/${benchmark.id}`;
  const [plotly, { predictions }, testSet] = await Promise.all([
    loadPlotly(),
    api(`${path}/predictions`, { query: { repeat: 1, sample: MAX_PREDICTIONS }, signal: visit.signal }),
    benchmark.test_dataset && ifExists(`datasets/${benchmark.test_dataset}`),
  ]);
  const title = heading(
    nameOf(benchmark),
    [benchmarkSubtitle(benchmark, testSet), " · ", link(`#/datasets/${benchmark.dataset}`, "Data set")],
    ...manageButtons("benchmarks", benchmark, visit.reload),
    action("HTML report", () => download(path, { query: { format: "html" } })),
    action("Table CSV", () => download(path, { query: { format: "csv" } })),
    action("Predictions CSV", () => download(`${path}/predictions`, { query: { format: "csv" } })),
  );
  visit.show(title, ...benchmarkContent(plotly, benchmark, predictions));
}

/**
 * What is left empty is left to the preset.
 * @param {FormData} values
 */
function benchmarkRequest(values) {
  const holdout = readNumbers(values.get("holdout"), "Hold out");
  if (holdout.some((percent) => percent < 1 || percent > 99))
    throw new Error("Hold out from 1 to 99 % of the points.");
  const ifAny = (/** @type {unknown[]} */ list) => (list.length ? list : null);
  return {
    preset: values.get("preset"),
    target: values.get("target"),
    test_dataset: values.get("test_dataset") || null,
    inputs: ifAny(values.getAll("inputs")),
    methods: ifAny(values.getAll("methods")),
    holdout: ifAny(holdout.map((percent) => percent / 100)),
    repeats: readNumber(values.get("repeats"), "Repeats"),
  };
}

/** @param {Dataset} dataset */
export async function openBenchmarkForm(dataset) {
  const holdout = textInput("holdout", "", { placeholder: "As in the paper" });
  const testLook = { name: "test_dataset", caption: "Test on", none: "Points held out at random" };
  const labelOf = (/** @type {Dataset} */ other) => other.id !== dataset.id && revisionName(other);
  /** @type {[Method[], HTMLElement]} */
  const [methods, test] = await Promise.all([
    listed("methods"),
    picker("datasets", testLook, labelOf, (id) => (holdout.disabled = id !== "")),
  ]);
  const preset = menu(Object.entries(PRESETS), "holdout", { name: "preset" });
  const help = element("small");
  const chosen = checkboxes(
    "Methods (the paper’s, if none is ticked)",
    "methods",
    methods.map(({ name }) => [name, name]),
    [],
  );
  const update = () => {
    help.textContent = PRESET_HELP[preset.value];
    chosen.hidden = chosen.disabled = preset.value !== "holdout";
  };
  preset.onchange = update;
  update();
  const named = (/** @type {string[]} */ names) => names.map((name) => [name, quantityOf(name)]);
  const targets = possibleTargets(dataset);
  const content = [
    box("field", field("Experiment", preset), help),
    box(
      "fields",
      test,
      field("Hold out (%)", holdout, "Such as 20 30 40"),
      field("Repeats", textInput("repeats", "", { placeholder: "As in the paper" })),
      targets.length > 1 && field("What to model", menu(named(targets), null, { name: "target" })),
      ...levelFields(dataset),
    ),
    checkboxes(
      "Inputs (the paper’s, if none is ticked)",
      "inputs",
      named(varying(dataset, "operating", "setting")),
      dataset.settings?.length ? usualInputs(dataset) : [],
    ),
    chosen,
  ];
  openForm({ title: "Compare methods", verb: "Run" }, content, (values, cancelled) =>
    startJob(
      "benchmarks",
      { dataset: dataset.id, where: levelsOf(values), ...benchmarkRequest(values) },
      cancelled,
    ),
  );
}
