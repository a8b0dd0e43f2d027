// Which slice through a model's inputs is shown: two axes, and a value for each other input.

import { box, element, field, menu } from "../draw/dom.js";
import { titleOf } from "../draw/format.js";
import { quantile, roundStep } from "../draw/levels.js";
import { LOADS, SPEED, isLoad } from "../draw/names.js";
import { textInput } from "./controls.js";
import { readNumber } from "./numbers.js";

/** @typedef {{x: string, y?: string, fixed: Point}} Slice */
/** @typedef {(values: Record<string, string>) => void} Change */

const SLIDER_STEPS = 100;

/** All forms of the load are one input. */
export const sameInput = (one = "", other = "") => one === other || (isLoad(one) && isLoad(other));

/**
 * As the query of a map.
 * @param {Slice} slice
 */
export const sliceQuery = ({ x, y, fixed }) => ({ x, y, ...fixed });

/**
 * A slider's ends and step, rounded inwards from the measured range, and its start at the median.
 * @param {{min: number, max: number}} range
 * @param {number[]} values
 */
function scaleOf({ min, max }, values) {
  if (min === max) return { min, max, step: 1, start: min };
  const step = roundStep((max - min) / SLIDER_STEPS);
  const [first, last] = [Math.ceil(min / step), Math.floor(max / step)];
  const median = quantile(values, 0.5) ?? (min + max) / 2;
  const middle = Math.min(last, Math.max(first, Math.round(median / step)));
  const [from, to, start] = [first, last, middle].map((count) => Number((count * step).toPrecision(12)));
  return { min: from, max: to, step, start };
}

export class Slicer {
  /**
   * @param {Model} model
   * @param {Dataset} dataset
   * @param {Point[]} points
   */
  constructor({ inputs, ranges }, { columns }, points) {
    const forms = LOADS.filter((load) => !inputs.includes(load) && columns.some(({ name }) => name === load));
    const varying = inputs.filter((name) => ranges[name].min < ranges[name].max);
    this.inputs = inputs;
    this.axes = varying.flatMap((name) => (isLoad(name) ? [name, ...forms] : [name]));
    this.scales = Object.fromEntries(
      inputs.map((name) => [
        name,
        scaleOf(
          ranges[name],
          points.map((point) => point[name]),
        ),
      ]),
    );
  }

  /**
   * What an address asks for, where that is possible; otherwise speed and load.
   * @param {Json} query
   * @returns {Slice}
   */
  resolve(query) {
    const possible = (/** @type {unknown[]} */ ...names) =>
      names.flatMap((name) => this.axes.filter((axis) => axis === name));
    const load = this.inputs.find(isLoad);
    const [x] = possible(query.x, SPEED, load, ...this.inputs);
    const y = possible(query.y, load, ...this.inputs).find((name) => !sameInput(name, x));
    const others = this.inputs.filter((name) => !sameInput(name, x) && !sameInput(name, y));
    return { x, y, fixed: this.valuesOf(others, query) };
  }

  /**
   * @param {string[]} names of inputs
   * @param {Json} query
   * @returns {Point}
   */
  valuesOf(names, query) {
    const valueOf = (/** @type {string} */ name) => Number(query[name] || NaN);
    return Object.fromEntries(
      names.map((name) => [name, Number.isFinite(valueOf(name)) ? valueOf(name) : this.scales[name].start]),
    );
  }

  /**
   * @param {Json} query
   * @param {Change} change
   */
  controls(query, change) {
    const slice = this.resolve(query);
    const sliders = Object.entries(slice.fixed).map(([name, value]) => this.slider(name, value, change));
    /** @type {(axis: "x" | "y", caption: string, names: string[]) => HTMLElement | false} */
    const chooser = (axis, caption, names) => {
      const select = menu(
        names.map((name) => [name, titleOf(name)]),
        slice[axis],
        { name: axis },
      );
      select.onchange = () => change({ [axis]: select.value });
      return names.length > 1 && field(caption, select);
    };
    const verticals = this.axes.filter((name) => !sameInput(name, slice.x));
    if (slice.x === SPEED && verticals.every(isLoad)) return [chooser("y", "Load as", verticals), ...sliders];
    return [chooser("x", "Horizontal axis", this.axes), chooser("y", "Vertical axis", verticals), ...sliders];
  }

  /**
   * @param {string} name
   * @param {number} value
   * @param {Change} change
   */
  slider(name, value, change) {
    const { min, max, step } = this.scales[name];
    const shared = { value: `${value}`, ariaLabel: titleOf(name) };
    const slider = element("input", {
      type: "range",
      name,
      min: `${min}`,
      max: `${max}`,
      step: `${step}`,
      ...shared,
    });
    const exact = textInput(`${name}.typed`, value, shared);
    slider.oninput = () => change({ [name]: (exact.value = slider.value) });
    exact.oninput = () => exact.setCustomValidity("");
    exact.onchange = () => {
      try {
        change({ [name]: (slider.value = String(readNumber(exact.value, titleOf(name)) ?? slider.value)) });
      } catch (error) {
        exact.setCustomValidity(/** @type {Error} */ (error).message);
        exact.reportValidity();
      }
    };
    return box("field slider", element("span", {}, titleOf(name)), slider, exact);
  }
}
