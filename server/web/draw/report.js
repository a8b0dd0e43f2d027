// A report's entry point. report.c puts its data and Plotly into the same file.

import { benchmarkContent, benchmarkSubtitle } from "./benchmark.js";
import { box, card, element, fill, heading, warningList } from "./dom.js";
import { Figure } from "./figure.js";
import { moment, nameOf, setSuffixes } from "./format.js";
import * as maps from "./map.js";
import { ownPoints, quantitiesOf } from "./names.js";
import { showing, withoutFlatAxis } from "./plane.js";
import * as summary from "./summary.js";

/** @type {Plotly} */
const plotly = Reflect.get(window, "Plotly");

/** @param {Scene & {baseline?: Model, quantity: string}} data */
function mapReport({ model, dataset, points: sample, baseline, quantity, map: asked }) {
  const points = ownPoints(model, sample);
  const whole = withoutFlatAxis(asked);
  const map = quantitiesOf(model, dataset).includes(quantity) ? showing(whole, quantity) : whole;
  const scene = { model, dataset, map, points };
  const slice = `${maps.sliceCaption(scene)} ${summary.sampleCaption(sample.length, dataset.rows)}`;
  /** @type {(name: string, painter: import("./figure.js").Painter, key?: string) => HTMLElement} */
  const panel = (name, painter, key = "") =>
    new Figure(plotly, painter, { name, subject: nameOf(model), caption: `${key} ${slice}`, tall: true })
      .node;
  const comparison =
    baseline &&
    card(
      `Difference from ${summary.modelLabel(baseline)}`,
      summary.meanDifferences(map),
      panel(
        "Difference",
        maps.differencePainter({ ...scene, map: whole }, maps.differenceName(whole)),
        maps.differenceCaption(whole, nameOf(baseline)),
      ),
    );
  return [
    heading(nameOf(model), [`${summary.modelSubtitle(model)} · ${moment(model.created_at)}`]),
    warningList(summary.modelWarnings(model, dataset)),
    box("card", summary.headlineStats(scene)),
    comparison,
    card("Map", panel("Map", maps.valuePainter(scene))),
    map.y &&
      maps.hasIntervals(map) &&
      card("Uncertainty", panel("Uncertainty", maps.uncertaintyPainter(scene, []))),
    dataset.rows > 0 &&
      box("pair", summary.readingCard(dataset), card("Engine", summary.engineFacts(dataset))),
    card("Model", summary.modelFacts(model)),
  ];
}

/** @param {{benchmark: Benchmark, test_dataset?: Dataset, first_repeat: {predictions: Prediction[]}}} data */
function benchmarkReport({ benchmark, test_dataset: testSet, first_repeat: { predictions } }) {
  return [
    heading(nameOf(benchmark), [
      `${benchmarkSubtitle(benchmark, testSet)} · ${moment(benchmark.created_at)}`,
    ]),
    ...benchmarkContent(plotly, benchmark, predictions),
  ];
}

const data = JSON.parse(document.querySelector("#data")?.textContent ?? "");
setSuffixes(data.suffixes);
const page = document.body.appendChild(element("main"));
fill(
  page,
  ...("benchmark" in data
    ? benchmarkReport(data)
    : mapReport({ dataset: summary.NO_DATASET, points: [], ...data })),
);
