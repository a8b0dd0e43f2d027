// The lists of data sets, models and benchmarks, newest first.

import { benchmarkSubtitle } from "../draw/benchmark.js";
import { box, element, fill, heading } from "../draw/dom.js";
import { capitalised, counted, moment, nameOf, percent, quantityOf } from "../draw/format.js";
import { modelSubtitle, revisionName } from "../draw/summary.js";
import { api, ifExists, queryText } from "./api.js";
import { errorNotice, link, whileBusy } from "./controls.js";
import { manageButtons } from "./manage.js";

const PAGE_LENGTH = 25;

/**
 * Each item has a line for its name and one that tells it from its twins.
 * @template {Resource} Item
 * @param {Kind} kind
 * @param {Item[]} items
 * @param {(item: Item) => {about: string, figure: string}} describe
 * @param {() => void} changed
 */
function itemList(kind, items, describe, changed) {
  const rows = items.map((item) => {
    const { about, figure } = describe(item);
    const tags = (item.tags ?? []).map((tag) => element("span", { className: "tag" }, tag));
    return element(
      "li",
      {},
      box("", box("row", link(`#/${kind}/${item.id}`, nameOf(item)), ...tags), element("small", {}, about)),
      box("figure", box("", figure), element("small", {}, moment(item.created_at))),
      box("row", ...manageButtons(kind, item, changed, changed)),
    );
  });
  return element("ul", { className: "items" }, ...rows);
}

/** @param {Job} job */
function statusText({ status, progress }) {
  return status === "running" ? `Running, ${Math.floor(100 * progress)} %` : capitalised(status);
}

/**
 * Tells which revision of which data set a job was made from.
 * @param {Job[]} jobs
 * @param {Dataset[]} known
 */
async function sourcesOf(jobs, known) {
  const byId = new Map(known.map((dataset) => [dataset.id, dataset]));
  const missing = new Set(jobs.flatMap(({ dataset }) => (dataset && !byId.has(dataset) ? [dataset] : [])));
  await Promise.all([...missing].map(async (id) => byId.set(id, await ifExists(`datasets/${id}`))));
  return (/** @type {Job} */ job) => {
    const dataset = byId.get(job.dataset ?? "");
    if (!dataset) return "from a model file";
    return `of ${revisionName(dataset)}${dataset.superseded_by ? " (since corrected)" : ""}`;
  };
}

/**
 * @param {Model[]} models
 * @param {() => void} changed
 * @param {Dataset[]} datasets those that need not be fetched
 */
export async function modelList(models, changed, datasets = []) {
  const sourceOf = await sourcesOf(models, datasets);
  const describe = (/** @type {Model} */ model) => ({
    about: `${modelSubtitle(model)} · ${sourceOf(model)}`,
    figure: model.validation ? `${percent(model.validation.mape_pct)} error` : statusText(model),
  });
  return itemList("models", models, describe, changed);
}

/**
 * @param {Benchmark[]} benchmarks
 * @param {() => void} changed
 * @param {Dataset[]} datasets those that need not be fetched
 */
export async function benchmarkList(benchmarks, changed, datasets = []) {
  const sourceOf = await sourcesOf(benchmarks, datasets);
  const describe = (/** @type {Benchmark} */ benchmark) => ({
    about: `${benchmarkSubtitle(benchmark)} · ${sourceOf(benchmark)}`,
    figure: statusText(benchmark),
  });
  return itemList("benchmarks", benchmarks, describe, changed);
}

/**
 * @param {Dataset[]} datasets
 * @param {() => void} changed
 */
function datasetList(datasets, changed) {
  const describe = (/** @type {Dataset} */ { columns, revision, rows }) => {
    const measured = columns
      .filter(({ source, role }) => source && role !== "note")
      .map(({ name }) => quantityOf(name));
    return {
      about: measured.join(", ") + (revision > 1 ? ` · revision ${revision}` : ""),
      figure: counted(rows, "point"),
    };
  };
  return itemList("datasets", datasets, describe, changed);
}

/**
 * @param {Kind} kind
 * @param {string} title
 * @param {(items: any[], changed: () => void) => HTMLElement | Promise<HTMLElement>} listOf
 * @param {string} whenEmpty
 * @returns {View}
 */
function listView(kind, title, listOf, whenEmpty) {
  return async ({ query, signal, show, reload }) => {
    const search = element("input", { type: "search", name: "q", value: query.q ?? "" });
    Object.assign(search, { placeholder: "Search names and tags", ariaLabel: "Search names and tags" });
    const content = box("card");
    const showPage = async (/** @type {string | undefined} */ cursor) => {
      const q = search.value;
      const filter = { q, cursor, limit: PAGE_LENGTH, latest: kind === "datasets" || null };
      const { items, next } = await api(kind, { query: filter, signal });
      const empty = element("p", { className: "empty" }, q ? "No name or tag holds that." : whenEmpty);
      const list = items.length ? await listOf(items, reload) : empty;
      const older = element(
        "a",
        { className: "button", href: `#/${kind}${queryText({ q, cursor: next })}` },
        "Older",
      );
      if (q === search.value) fill(content, list, next && box("row end", older));
    };
    search.oninput = () => {
      history.replaceState(null, "", `#/${kind}${queryText({ q: search.value })}`);
      whileBusy(content, () => showPage(undefined)).catch((error) => fill(content, errorNotice(error)));
    };
    await showPage(query.cursor);
    show(box("column stack", heading(title, [], search), content));
  };
}

export const datasetsView = listView(
  "datasets",
  "Data sets",
  datasetList,
  "No data sets yet. Drop a bench file anywhere on this page.",
);
export const modelsView = listView(
  "models",
  "Models",
  modelList,
  "No models yet. Drop a bench file anywhere on this page.",
);
export const benchmarksView = listView(
  "benchmarks",
  "Benchmarks",
  benchmarkList,
  "No benchmarks yet. Open a data set and choose “Compare methods”.",
);
