// Renaming and deleting data sets, models and benchmarks.

import { element, field, muted } from "../draw/dom.js";
import { counted, nameOf } from "../draw/format.js";
import { modelLabel } from "../draw/summary.js";
import { api, listedWhole, remove } from "./api.js";
import { action, openForm, textInput } from "./controls.js";

const NOUNS = { datasets: "data set", models: "model", benchmarks: "benchmark" };
const MAX_NAMED = 8;

/**
 * A data set's revisions, newest first. Where one was revised twice, it belongs to the newer branch.
 * @param {string} id of any of them
 */
export async function historyOf(id) {
  /** @type {Dataset[]} */
  const related = await listedWhole("datasets", { history: id });
  const newestOf = new Map();
  for (const { id: own, superseded_by: next } of related) newestOf.set(own, newestOf.get(next) ?? own);
  return related.filter((revision) => newestOf.get(revision.id) === newestOf.get(id));
}

/**
 * @param {"models" | "benchmarks"} kind
 * @param {Resource[]} datasets
 */
export async function madeFrom(kind, datasets) {
  return (await Promise.all(datasets.map(({ id }) => listedWhole(kind, { dataset: id })))).flat();
}

/**
 * A data set stands for all its revisions.
 * @param {Kind} kind
 * @param {Resource} item
 * @returns {Promise<Resource[]>}
 */
const withRevisions = async (kind, item) => (kind === "datasets" ? historyOf(item.id) : [item]);

/**
 * @param {Kind} kind
 * @param {Resource} item
 * @param {() => void} done
 */
function openRenameForm(kind, item, done) {
  const fields = [
    field("Name", textInput("name", item.name, { required: true })),
    field("Tags", textInput("tags", item.tags?.join(", ")), "With commas between. A search finds them."),
  ];
  openForm({ title: `Rename this ${NOUNS[kind]}`, verb: "Rename", slim: true }, fields, async (values) => {
    const tags = String(values.get("tags"))
      .split(",")
      .map((tag) => tag.trim());
    const body = { name: values.get("name"), tags: tags.filter(Boolean) };
    for (const { id } of await withRevisions(kind, item))
      await api(`${kind}/${id}`, { method: "PATCH", body });
    done();
  });
}

/** @param {Resource[]} datasets */
async function consequences(datasets) {
  const [models, benchmarks] = await Promise.all([
    madeFrom("models", datasets),
    madeFrom("benchmarks", datasets),
  ]);
  const names = models.slice(0, MAX_NAMED).map((model) => element("li", {}, modelLabel(model)));
  const whole = datasets.length > 1 ? `All ${datasets.length} revisions go` : "It goes";
  return [
    element(
      "p",
      {},
      `${whole}, with ${counted(models.length, "model")} and ${counted(benchmarks.length, "benchmark")}.`,
    ),
    names.length > 0 && element("ul", {}, ...names, models.length > MAX_NAMED && element("li", {}, "…")),
  ];
}

/**
 * @param {Kind} kind
 * @param {string} name
 * @param {Resource[]} items
 * @param {() => void} done
 */
export async function openDeleteForm(kind, name, items, done) {
  const content = kind === "datasets" ? await consequences(items) : [element("p", {}, "Its data set stays.")];
  const look = { title: `Delete the ${NOUNS[kind]} “${name}”?`, verb: "Delete", slim: true };
  openForm(look, [...content, muted("This cannot be undone.")], async () => {
    for (const { id } of items) await remove(kind, id);
    done();
  });
}

/**
 * @param {Kind} kind
 * @param {Resource} item
 * @param {() => void} renamed
 * @param {() => void} deleted
 */
export function manageButtons(kind, item, renamed, deleted = () => location.replace(`#/${kind}`)) {
  const name = nameOf(item);
  const askToDelete = async () => openDeleteForm(kind, name, await withRevisions(kind, item), deleted);
  return [
    action("Rename", () => openRenameForm(kind, item, renamed), {
      className: "quiet",
      ariaLabel: `Rename ${name}`,
    }),
    action("Delete", askToDelete, { className: "quiet danger", ariaLabel: `Delete ${name}` }),
  ];
}
