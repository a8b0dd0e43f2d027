// A model's view: a tab for each question, in the order of the engineer's work.

import { box, element, fill, heading, warningList } from "../draw/dom.js";
import { nameOf } from "../draw/format.js";
import { ownPoints } from "../draw/names.js";
import { NO_DATASET, modelSubtitle, modelWarnings, revisionName } from "../draw/summary.js";
import { api, queryText } from "./api.js";
import { action, fileButton, keepingFocus, link } from "./controls.js";
import { openCorrectionForm, supersededNotice } from "./correcting.js";
import { MAX_POINTS_DRAWN } from "./dataset.js";
import { awaitJob } from "./jobs.js";
import { manageButtons } from "./manage.js";
import { points, relevance, validation } from "./tabs/check.js";
import { cycle } from "./tabs/cycle.js";
import { difference } from "./tabs/difference.js";
import { files } from "./tabs/export.js";
import { map, surface } from "./tabs/map.js";
import { optimum, tables, tradeOff } from "./tabs/optimise.js";
import { uncertainty } from "./tabs/uncertainty.js";
import { openTrainingForm, recipeOf } from "./training.js";
import { addPoints } from "./upload.js";
import { Workspace } from "./workspace.js";

/** @type {Record<string, Record<string, import("./workspace.js").Tab>>} the tabs of each step, by their addresses */
const STEPS = {
  Read: { map, surface, relevance },
  "Check and correct": { validation, points },
  Measure: { uncertainty },
  Compare: { difference, cycle },
  Optimise: { optimum, tables, "trade-off": tradeOff },
  Export: { files },
};

/**
 * The points to draw: of a large data set, an even sample and the outliers that it misses.
 * @param {Model} model
 * @param {AbortSignal} signal
 * @returns {Promise<Point[]>}
 */
async function fetchPoints(model, signal) {
  const { id, dataset, target, validation: checked } = model;
  const sample = await api(`datasets/${dataset}/points`, { query: { sample: MAX_POINTS_DRAWN }, signal });
  const own = ownPoints(model, sample.points);
  const missing = new Set(checked?.outliers);
  for (const { row } of own) missing.delete(row);
  if (missing.size === 0) return own;
  /** @type {{points: Point[]}} */
  const residuals = await api(`models/${id}/residuals`, { query: { sample: 1 }, signal });
  const outliers = residuals.points.filter(({ row }) => missing.has(row)).slice(0, MAX_POINTS_DRAWN);
  return [...own, ...outliers.map((point) => ({ ...point, [target]: point.measured }))];
}

/**
 * Changing the tab keeps the panel, and so what has been fetched and dropped.
 * @param {Workspace} space
 * @param {string} first the tab's address
 */
function tabBar(space, first) {
  const nav = element("nav", { className: "tabs", ariaLabel: "Views" });
  const steps = Object.entries(STEPS)
    .map(([step, tabs]) => ({
      step,
      tabs: Object.entries(tabs).filter(([, tab]) => tab.offered?.(space) ?? true),
    }))
    .filter(({ tabs }) => tabs.length > 0);
  const offered = new Map(steps.flatMap(({ tabs }) => tabs));
  let current = offered.has(first) ? first : "map";
  const open = () => space.open(offered.get(current) ?? map);
  const anchorOf = (/** @type {[string, {title: string}]} */ [name, { title }]) => {
    const anchor = link(`#/models/${space.model.id}/${name}${queryText(space.query)}`, title);
    anchor.id = `tab-${name}`;
    anchor.ariaCurrent = name === current ? "page" : null;
    anchor.onclick = (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      history.pushState(null, "", anchor.href);
      current = name;
      keepingFocus(show);
      open();
    };
    return anchor;
  };
  const show = () =>
    fill(
      nav,
      ...steps.map(({ step, tabs }) =>
        box("step", element("small", {}, step), box("row", ...tabs.map(anchorOf))),
      ),
    );
  space.node.addEventListener("addresschange", () => {
    history.replaceState(null, "", `#/models/${space.model.id}/${current}${queryText(space.query)}`);
    for (const anchor of nav.querySelectorAll("a"))
      anchor.href = anchor.hash.split("?")[0] + queryText(space.query);
  });
  show();
  return { nav, open };
}

/** @type {View} */
export async function modelView(visit) {
  const reopenForm = async (/** @type {Model} */ job) =>
    openTrainingForm(await api(`datasets/${job.dataset}`), recipeOf(job));
  /** @type {Model | null} */
  const model = await awaitJob("models", visit, ({ method }) => `Training with ${method}`, reopenForm);
  if (!model) return;
  const { signal } = visit;
  /** @type {[Dataset, Point[]]} */
  const [dataset, measured] = model.dataset
    ? await Promise.all([api(`datasets/${model.dataset}`, { signal }), fetchPoints(model, signal)])
    : [NO_DATASET, []];
  const space = new Workspace(visit, model, dataset, measured);
  const source = model.dataset
    ? link(`#/datasets/${dataset.id}`, `Data set: ${revisionName(dataset)}`)
    : "from a model file";
  const changes = [
    action("Correct…", () => openCorrectionForm(space)),
    fileButton("Add points…", (chosen) => addPoints(chosen, dataset, model)),
    action("Change method…", () => openTrainingForm(dataset, recipeOf(model))),
  ];
  const { nav, open } = tabBar(space, visit.tab);
  visit.show(
    heading(
      nameOf(model),
      [modelSubtitle(model), " · ", source],
      ...manageButtons("models", model, visit.reload),
      ...(model.dataset ? changes : []),
    ),
    supersededNotice(dataset),
    warningList(modelWarnings(model, dataset)),
    box("card", nav, space.node),
  );
  await open();
}
