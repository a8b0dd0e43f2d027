// A data set's view: how it was read, where it was measured, its history, and what was made of it.

import { box, card, heading, table, warningList } from "../draw/dom.js";
import { Figure } from "../draw/figure.js";
import { capitalised, counted, moment, nameOf } from "../draw/format.js";
import { wordsOf } from "../draw/messages.js";
import { coveragePainter } from "../draw/points.js";
import { ROLES, engineFacts, readingCard, revisionName, sampleCaption } from "../draw/summary.js";
import { api, download } from "./api.js";
import { openBenchmarkForm } from "./benchmark.js";
import { action, fileButton, link } from "./controls.js";
import { openCorrectionForm, pointsCard, supersededNotice } from "./correcting.js";
import { benchmarkList, modelList } from "./lists.js";
import { historyOf, madeFrom, manageButtons, openDeleteForm } from "./manage.js";
import { loadPlotly } from "./plotly.js";
import { openTrainingForm, usualRecipe } from "./training.js";
import { addPoints } from "./upload.js";

/** More than this only slows the browser: they cover each other. */
export const MAX_POINTS_DRAWN = 4000;

/**
 * What a revision changed.
 * @param {Dataset} dataset
 * @param {Dataset | undefined} parent
 */
function changeText(dataset, parent) {
  if (!parent) return dataset.revision === 1 ? "Uploaded" : "Changed from a deleted revision";
  const differs = (/** @type {unknown} */ one, /** @type {unknown} */ other) =>
    JSON.stringify(one) !== JSON.stringify(other);
  /** @type {(one: Dataset, other: Dataset) => number} */
  const newlyIn = (one, other) =>
    new Set([...(one.exclude ?? []), ...(other.exclude ?? [])]).size - (other.exclude?.length ?? 0);
  const [now, before] = [dataset.options ?? {}, parent.options ?? {}];
  const options = Object.keys({ ...now, ...before }).filter(
    (name) => dataset.revises && name !== "exclude" && differs(now[name], before[name]),
  );
  const topicOf = (/** @type {string} */ name) =>
    name.startsWith("col.") ? "columns" : name.slice(0, -1) in ROLES ? "roles" : wordsOf(name);
  const corrected = new Set([
    ...options.map(topicOf),
    ...(differs([dataset.full_load, dataset.motoring], [parent.full_load, parent.motoring])
      ? ["curves"]
      : []),
  ]);
  const changes = [
    !dataset.revises && `${counted(dataset.rows - parent.rows, "point")} added`,
    newlyIn(dataset, parent) && `${counted(newlyIn(dataset, parent), "point")} left out`,
    newlyIn(parent, dataset) && `${counted(newlyIn(parent, dataset), "point")} put back`,
    corrected.size && `corrected: ${[...corrected].join(", ")}`,
  ];
  return capitalised(changes.filter(Boolean).join("; ") || "read again");
}

/**
 * @param {Dataset} shown
 * @param {Dataset[]} revisions
 * @param {() => void} reload
 */
function historyCard(shown, revisions, reload) {
  const parentOf = (/** @type {Dataset} */ one) =>
    revisions.find(({ id }) => id === (one.revises ?? one.extends));
  const deleteButton = (/** @type {Dataset} */ one) =>
    action("Delete", () => openDeleteForm("datasets", revisionName(one), [one], reload), {
      className: "quiet danger",
      ariaLabel: `Delete revision ${one.revision}`,
    });
  return card(
    "History",
    table(revisions, [
      {
        title: "Revision",
        cell: ({ id, revision }) =>
          id === shown.id ? `${revision} (shown)` : link(`#/datasets/${id}`, `Revision ${revision}`),
      },
      { title: "Change", cell: (one) => changeText(one, parentOf(one)), wraps: true },
      { title: "Made", cell: (one) => moment(one.created_at), wraps: true },
      { title: "", cell: (one) => one.id !== shown.id && deleteButton(one), numeric: true },
    ]),
  );
}

/** @type {View} */
export async function datasetView({ id, signal, show, reload }) {
  const path = `datasets/${id}`;
  /** @type {[Dataset, {points: Point[]}, Dataset[], Plotly]} */
  const [dataset, { points }, revisions, plotly] = await Promise.all([
    api(path, { signal }),
    api(`${path}/points`, { query: { sample: MAX_POINTS_DRAWN }, signal }),
    historyOf(id),
    loadPlotly(),
  ]);
  const [models, benchmarks] = await Promise.all([
    madeFrom("models", revisions),
    madeFrom("benchmarks", revisions),
  ]);
  const model = models.find((one) => one.dataset === id && one.status === "ready");
  const title = heading(
    nameOf(dataset),
    [`${counted(dataset.rows, "point")} · revision ${dataset.revision} · ${moment(dataset.created_at)}`],
    ...manageButtons("datasets", dataset, reload),
    action("Correct…", () => openCorrectionForm({ dataset, model })),
    fileButton("Add points…", (files) => addPoints(files, dataset, model)),
    action("Compare methods…", () => openBenchmarkForm(dataset)),
    action("Train a model…", () => openTrainingForm(dataset, usualRecipe(dataset)), { className: "primary" }),
  );
  const { inputs, targets } = usualRecipe(dataset);
  const [x, y = x] = [...inputs, ...targets];
  const look = {
    name: "Measured points",
    subject: nameOf(dataset),
    caption: sampleCaption(points.length, dataset.rows),
  };
  const downloads = box(
    "row",
    action("Points CSV", () => download(`${path}/points`, { query: { format: "csv" } })),
    dataset.options && action("The file as uploaded", () => download(`${path}/file`, {})),
  );
  show(
    title,
    supersededNotice(dataset),
    warningList(dataset.warnings),
    box(
      "pair",
      box("stack", readingCard(dataset), card("Engine and fuel", engineFacts(dataset), downloads)),
      card(
        "Where it was measured",
        x && new Figure(plotly, coveragePainter(dataset, points, x, y), look).node,
      ),
    ),
    models.length > 0 && card("Models", await modelList(models, reload, revisions)),
    benchmarks.length > 0 && card("Benchmarks", await benchmarkList(benchmarks, reload, revisions)),
    revisions.length > 1 && historyCard(dataset, revisions, reload),
    pointsCard({ dataset, model }, points),
  );
}
