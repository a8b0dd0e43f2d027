// From a file to its map: upload, train, show. A refusal opens the form that settles it.

import { create, isRefusal, listed, send } from "./api.js";
import { once, toast } from "./controls.js";
import { storedKey } from "./key.js";
import { openReadingForm } from "./reading.js";
import { recipeOf, trainOrAsk, usualRecipe } from "./training.js";

/**
 * One table of measurements, and perhaps its full-load curve.
 * @param {File[]} files
 */
function tableAndCurve(files) {
  const isCurve = (/** @type {File} */ file) =>
    files.length > 1 && /\.vfld$|full.?load|\bwot\b/i.test(file.name);
  const [curves, tables] = [files.filter(isCurve), files.filter((file) => !isCurve(file))];
  if (tables.length !== 1 || curves.length > 1)
    throw new Error(
      "Drop one table at a time. A full-load curve can come with it, as a .vfld file or with “full load” in its name.",
    );
  return { file: tables[0], full_load: curves[0] };
}

/**
 * Files go in a form, and other options in the query: a form's empty field would not take a statement back.
 * @param {Json} options
 */
export function uploadCall(options) {
  const [body, query] = [new FormData(), new URLSearchParams()];
  for (const [name, value] of Object.entries(options))
    if (value instanceof File) body.set(name, value);
    else if (value != null) query.set(name, String(value));
  return { method: "POST", query, body: [...body].length ? body : undefined };
}

/**
 * Without the fields that were left empty.
 * @param {Json} options
 */
export const filledIn = (options) =>
  Object.fromEntries(Object.entries(options).filter(([, value]) => value !== ""));

/**
 * The address of what was made of this file before, if anything was.
 * @param {File} file
 * @param {unknown} name
 */
async function earlierUpload(file, name) {
  /** @type {Dataset[]} */
  const similar = await listed("datasets", { q: name, latest: true });
  const namesake = similar.find((dataset) => dataset.name === name && dataset.revision === 1);
  const stored = namesake && (await send(`datasets/${namesake.id}/file`, {}).catch(() => null));
  if (!stored) return null;
  const [old, dropped] = (await Promise.all([stored.arrayBuffer(), file.arrayBuffer()])).map(
    (bytes) => new Uint8Array(bytes),
  );
  if (old.length !== dropped.length || old.some((byte, i) => byte !== dropped[i])) return null;
  const [model] = await listed("models", { dataset: namesake.id, limit: 1 });
  return model ? `#/models/${model.id}` : `#/datasets/${namesake.id}`;
}

/**
 * @param {Json} files
 * @param {Json} options
 * @param {Model} [model] whose choices the new one keeps
 */
async function uploadOrAsk(files, options, model) {
  /** @type {Parameters<typeof openReadingForm>[1]} */
  const upload = async (stated, cancelled) => {
    const dataset = await create("datasets", uploadCall({ ...files, ...filledIn(stated) }), cancelled);
    const recipe = model ? { ...recipeOf(model), dataset: dataset.id } : usualRecipe(dataset);
    return trainOrAsk(dataset, recipe, "", cancelled);
  };
  try {
    location.hash = String(await upload(options, new AbortController().signal));
  } catch (error) {
    if (!isRefusal(error, 422)) throw error;
    await openReadingForm({ options, problem: error.problem }, upload);
  }
}

/**
 * A new data set and its model, or the model that a file holds.
 * @param {File[]} dropped
 * @param {Json} [given] options of the upload
 */
export function mapFiles(dropped, given) {
  return once("Reading the file…", async () => {
    const files = tableAndCurve(dropped);
    if (files.file.name.endsWith(".bsfcd")) {
      location.hash = `#/models/${(await create("models", { body: files.file })).id}`;
      return;
    }
    const options = { name: files.file.name.replace(/\.\w+$/, ""), ...given };
    const earlier = !files.full_load && (await earlierUpload(files.file, options.name));
    if (!earlier) return uploadOrAsk(files, options);
    toast("This file is here already, and was not stored again.");
    location.hash = earlier;
  });
}

/**
 * @param {File[]} dropped
 * @param {Dataset} dataset
 * @param {Model} [model] whose choices the new one keeps
 */
export function addPoints(dropped, dataset, model) {
  return once("Adding the points…", async () =>
    uploadOrAsk(tableAndCurve(dropped), { extends: dataset.id }, model),
  );
}

/** The whole window takes files: for the view's own file field if it has one, and else for a new map. */
export function acceptDrops() {
  const isOurs = (/** @type {DragEvent} */ event) =>
    event.dataTransfer?.types.includes("Files") && !(event.target instanceof HTMLInputElement);
  const ready = () => storedKey() !== null && !document.querySelector("dialog");
  const ownField = () => /** @type {HTMLInputElement | null} */ (document.querySelector("input[data-drop]"));
  const stopDragging = () => delete document.body.dataset.dragging;
  addEventListener("dragover", (event) => {
    if (!isOurs(event)) return;
    event.preventDefault();
    if (ready()) document.body.dataset.dragging = ownField()?.dataset.drop ?? "Drop to draw its map";
  });
  addEventListener("dragleave", (event) => event.relatedTarget || stopDragging());
  addEventListener("drop", (event) => {
    stopDragging();
    if (!isOurs(event) || !event.dataTransfer) return;
    event.preventDefault();
    const input = ownField();
    if (!ready()) return;
    if (!input) return mapFiles([...event.dataTransfer.files]);
    input.files = event.dataTransfer.files;
    input.dispatchEvent(new Event("change"));
  });
}
