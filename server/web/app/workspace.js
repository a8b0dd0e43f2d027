// The panel of a model's view: what its tabs know of the model, and the slice of it that they show.

import { box } from "../draw/dom.js";
import { nameOf, titleOf } from "../draw/format.js";
import { EFFICIENCY, isOperating, quantitiesOf, targetsOf } from "../draw/names.js";
import { showing } from "../draw/plane.js";
import { modelLabel } from "../draw/summary.js";
import { api, download, ifExists, queryText } from "./api.js";
import { action, toast } from "./controls.js";
import { Panel } from "./panel.js";
import { picker } from "./picker.js";
import { Slicer, sliceQuery } from "./slice.js";

/** @import {Call} from "./api.js" */
/** @typedef {import("./panel.js").Topic<Workspace> & {offered?: (space: Workspace) => boolean}} Tab */

/** With more points a cell's interval costs much: the grid is coarser, and only a look-up gives an interval. */
const MANY_ROWS = 500;
const FINE_GRID = { nx: 100, ny: 90 };
const COARSE_GRID = { nx: 56, ny: 50 };
const MAPS_KEPT = 4;
/** A file says in its first lines if its reader will refuse it. */
const HEAD_BYTES = 1000;

export class Workspace extends Panel {
  /** @type {Map<string, EngineMap>} the latest few, by their queries */
  #maps = new Map();

  /**
   * @param {Visit} visit
   * @param {Model} model
   * @param {Dataset} dataset
   * @param {Point[]} points
   */
  constructor(visit, model, dataset, points) {
    super(visit, nameOf(model));
    this.model = model;
    this.dataset = dataset;
    this.points = points;
    this.targets = targetsOf(model);
    this.operating = model.inputs.filter(isOperating);
    this.settings = model.inputs.filter((name) => !isOperating(name));
    this.slicer = new Slicer(model, dataset, points);
    this.quantities = quantitiesOf(model, dataset);
  }

  /** What follows the model's id in the address. */
  view = () => location.hash.replace(/^#\/models\/[^/?]*/, "");

  slice() {
    return this.slicer.resolve(this.query);
  }

  /** @param {string[]} names */
  quantityMenu(names) {
    return this.menu(
      "show",
      "Show",
      names.map((name) => [name, titleOf(name)]),
    );
  }

  /** @param {string[]} [quantities] that the tab can show */
  sliceControls(quantities = []) {
    const change = (/** @type {Record<string, string>} */ values) =>
      this.change(values, "x" in values || "y" in values);
    return box("stack", this.quantityMenu(quantities), ...this.slicer.controls(this.query, change));
  }

  /**
   * @param {string} route of the model
   * @param {Call} [call]
   */
  ask(route, call) {
    return api(`models/${this.model.id}/${route}`, { ...call, signal: this.signal });
  }

  /**
   * @param {string} caption
   * @param {string} route of the model
   * @param {() => Call | Promise<Call>} callOf the fields as they are when it is pressed
   */
  downloadButton(caption, route, callOf) {
    return action(caption, async () => {
      const file = await download(`models/${this.model.id}/${route}`, await callOf());
      const [, caveat] = /^# (VECTO will not take.*)/m.exec(await file.slice(0, HEAD_BYTES).text()) ?? [];
      if (caveat) toast(caveat);
    });
  }

  /**
   * The present slice, as a map of one quantity.
   * @param {string} quantity
   * @param {Json} [more] for the map's query
   * @returns {Promise<Scene>}
   */
  async scene(quantity, more) {
    const { model, dataset, points } = this;
    const isLarge = dataset.rows > MANY_ROWS;
    const { nx, ny } = isLarge ? COARSE_GRID : FINE_GRID;
    const slice = this.slice();
    const query = {
      ...sliceQuery(slice),
      nx,
      ny: slice.y && ny,
      outside: "fill",
      intervals: !isLarge || !slice.y,
      quantity: quantity === EFFICIENCY ? quantity : null,
      ...more,
    };
    const key = queryText(query);
    /** @type {EngineMap} */
    const map = this.#maps.get(key) ?? (await this.ask("map", { query }));
    this.#maps = new Map([...this.#maps.set(key, map)].slice(-MAPS_KEPT));
    return { model, dataset, points, map: showing(map, quantity) };
  }

  /** @param {string} none */
  baselinePicker(none) {
    const { model } = this;
    const look = { name: "baseline", caption: "Compare with", none, chosen: this.query.baseline };
    const labelOf = (/** @type {Model} */ other) =>
      other.id !== model.id && other.status === "ready" && other.target === model.target && modelLabel(other);
    return picker("models", look, labelOf, (baseline) => this.change({ baseline }, true));
  }

  /** @returns {Promise<Model | null>} null if none is chosen */
  async baseline() {
    const id = this.query.baseline;
    const baseline = id ? await ifExists(`models/${encodeURIComponent(id)}`, { signal: this.signal }) : null;
    if (id && !baseline)
      throw new Error("The model that this link compares with has been deleted. Choose another.");
    return baseline;
  }
}
