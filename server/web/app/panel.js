// Questions beside their answer. What the fields hold stands in the address, and each change draws again.

import { box, element, field, fill, menu } from "../draw/dom.js";
import { Figure } from "../draw/figure.js";
import { titleOf } from "../draw/format.js";
import { queryText } from "./api.js";
import { checkbox, errorNotice, keepingFocus, textInput, whileBusy } from "./controls.js";
import { readNumber, readNumbers } from "./numbers.js";
import { loadPlotly } from "./plotly.js";

/** @import {Child} from "../draw/dom.js" */
/** @import {OnDrag, OnPick, Painter} from "../draw/figure.js" */

/**
 * @typedef {object} Answer
 * @property {Painter} [painter]
 * @property {string} [caption] of the plot; without one, it says why there is none
 * @property {OnPick} [onPick]
 * @property {OnDrag} [onDrag]
 * @property {Child[]} [above] the plot
 * @property {Child[]} [below]
 * @property {Child[]} [beside] under the questions
 */

/**
 * @template {Panel} Own
 * @typedef {object} Topic
 * @property {string} title
 * @property {boolean} [asksFirst] there is little to see until its fields are filled in
 * @property {(panel: Own) => Child[] | Promise<Child[]>} [questions]
 * @property {(panel: Own) => Promise<Answer>} answer
 * @property {(panel: Own) => Child[]} [downloads] they outlast each answer, so a press is never lost to a redrawing
 */

export class Panel {
  #questions = box("stack");
  #beside = element("div", { className: "stack", ariaLive: "polite" });
  #above = box("stack");
  #stage = box("stage");
  #below = box("stack");
  #downloads = box("stack");
  #main = box("stack answer", this.#above, this.#stage, this.#below, this.#downloads);
  node = box("panel", this.#main, element("aside", { className: "stack" }, this.#questions, this.#beside));
  /** @type {Topic<any> | undefined} */
  #topic;
  /** @type {Figure | null} */
  #figure = null;
  /** @type {Record<string, string>} of the fields, for messages */
  #captions = {};
  /** @type {Record<string, File | undefined>} what the file fields hold, which no address can */
  files = {};
  #drawing = false;
  #stale = false;
  /** Only the latest one's questions are shown. */
  #askings = 0;

  /**
   * @param {Visit} visit
   * @param {string} subject for the titles of saved pictures
   */
  constructor({ signal, query }, subject) {
    this.signal = signal;
    this.subject = subject;
    /** @type {Record<string, string>} */
    this.query = query;
  }

  /** @param {Topic<any>} topic */
  async open(topic) {
    this.#topic = topic;
    this.#figure = null;
    this.node.classList.toggle("asks-first", topic.asksFirst ?? false);
    for (const part of [this.#questions, this.#beside, this.#above, this.#below, this.#downloads]) fill(part);
    fill(this.#stage, element("p", { className: "empty" }, "Working…"));
    await whileBusy(this.#main, async () => {
      await this.#ask();
      if (topic === this.#topic) fill(this.#downloads, ...(topic.downloads?.(this) ?? []));
      await this.draw();
    });
  }

  /**
   * @param {Record<string, string>} values
   * @param {boolean} askAgain whether the questions depend on them
   */
  async change(values, askAgain = false) {
    this.query = { ...this.query, ...values };
    history.replaceState(null, "", location.hash.split("?")[0] + queryText(this.query));
    this.node.dispatchEvent(new Event("addresschange"));
    await whileBusy(this.#main, async () => {
      if (askAgain) await this.#ask();
      await this.draw();
    });
  }

  /** One drawing at a time: while a slider moves, only its latest position is drawn. */
  async draw() {
    this.#stale = true;
    if (this.#drawing) return;
    this.#drawing = true;
    await whileBusy(this.#main, async () => {
      while (this.#stale && this.#topic && !this.signal.aborted) {
        this.#stale = false;
        await this.#answer(this.#topic);
      }
      this.#drawing = false;
    });
  }

  async #ask() {
    const asking = ++this.#askings;
    const questions = await Promise.resolve(this.#topic?.questions?.(this)).catch((error) => [
      errorNotice(error),
    ]);
    if (asking === this.#askings) keepingFocus(() => fill(this.#questions, ...(questions ?? [])));
  }

  /** @param {Topic<any>} topic */
  async #answer(topic) {
    /** @type {[Plotly | null, Answer]} */
    const [plotly, answer] = await Promise.all([loadPlotly(), topic.answer(this)]).catch((error) => [
      null,
      { above: [errorNotice(error)] },
    ]);
    if (topic !== this.#topic) return;
    const { painter, caption, onPick, onDrag, above = [], below = [], beside = [] } = answer;
    keepingFocus(() => {
      fill(this.#above, ...above);
      fill(this.#below, ...below);
      fill(this.#beside, ...beside);
    });
    if (!plotly || !painter) {
      this.#figure = null;
      fill(this.#stage, caption && element("p", { className: "empty" }, caption));
    } else if (this.#figure) {
      this.#figure.options.onPick = onPick;
      await this.#figure.repaint(painter, caption);
    } else {
      const look = {
        name: topic.title,
        subject: this.subject,
        caption,
        tall: !topic.asksFirst,
        onPick,
        onDrag,
      };
      this.#figure = new Figure(plotly, painter, look);
      fill(this.#stage, this.#figure.node);
    }
  }

  /**
   * @param {string} key in the address
   * @param {string} caption
   * @param {string} placeholder
   */
  input(key, caption, placeholder = "") {
    this.#captions[key] = caption;
    const input = textInput(key, this.query[key], { placeholder, ariaLabel: caption });
    input.onchange = () => this.change({ [key]: input.value });
    return input;
  }

  /**
   * @param {string} key
   * @param {string} caption
   * @param {string} [placeholder]
   * @param {string} [help]
   */
  field(key, caption, placeholder, help) {
    return field(caption, this.input(key, caption, placeholder), help);
  }

  /**
   * Two fields, for the ends of a quantity's range.
   * @param {string} name
   * @param {string[]} placeholders
   */
  rangeField(name, placeholders = ["From", "To"], caption = titleOf(name), prefix = "") {
    const ends = ["from", "to"].map((end, i) =>
      this.input(`${prefix}${end}.${name}`, `${caption} ${end}`, placeholders[i]),
    );
    return box("field", element("span", {}, caption), box("halves", ...ends));
  }

  /**
   * Nothing, if there is nothing to choose.
   * @param {string} key
   * @param {string} caption
   * @param {string[][]} choices each a value and its caption; the first is the default
   */
  menu(key, caption, choices) {
    const select = menu(choices, this.query[key], { name: key });
    select.onchange = () => this.change({ [key]: select.value }, true);
    return choices.length > 1 && field(caption, select);
  }

  /**
   * @param {string} key
   * @param {string} caption
   */
  checkbox(key, caption) {
    const onchange = () => this.change({ [key]: this.query[key] ? "" : "yes" });
    return checkbox(caption, { name: key, checked: !!this.query[key], onchange });
  }

  /**
   * It also takes a file that is dropped anywhere on the page.
   * @param {string} key
   * @param {string} caption
   * @param {string} help
   */
  fileField(key, caption, help) {
    const file = this.files[key];
    const input = element("input", { type: "file", hidden: true });
    input.dataset.drop = `Drop the ${caption.toLowerCase()}`;
    const take = (/** @type {File | undefined} */ taken) => {
      this.files[key] = taken;
      this.change({}, true);
    };
    input.onchange = () => take(input.files?.[0]);
    const choose = element(
      "button",
      { name: key, onclick: () => input.click() },
      file?.name ?? "Choose or drop a file",
    );
    const forget =
      file && element("button", { className: "quiet", onclick: () => take(undefined) }, "Remove");
    return box(
      "field",
      element("span", {}, caption),
      input,
      box("row file", choose, forget),
      element("small", {}, help),
    );
  }

  /**
   * What the address holds, if that is among the values, and else the first.
   * @param {string} key
   * @param {string[]} values
   */
  choice(key, values) {
    return values.includes(this.query[key]) ? this.query[key] : values[0];
  }

  /** @param {string} key */
  number(key) {
    return readNumber(this.query[key], this.#captions[key]);
  }

  /** @param {string} key */
  numbers(key) {
    return readNumbers(this.query[key], this.#captions[key]);
  }

  /**
   * What the range fields hold, as a request has it. Equal ends fix a quantity.
   * @param {string[]} names
   */
  ranges(names, prefix = "") {
    /** @type {{bounds: Record<string, (number | null)[]>, fixed: Point}} */
    const { bounds, fixed } = { bounds: {}, fixed: {} };
    for (const name of names) {
      const [from = null, to = null] = ["from", "to"].map((end) => this.number(`${prefix}${end}.${name}`));
      if (from !== null && to !== null && from > to)
        throw new Error(
          `${this.#captions[`${prefix}from.${name}`]} ${from} to ${to}: give the lower end first.`,
        );
      if (from !== null && from === to) fixed[name] = from;
      else if (from !== null || to !== null) bounds[name] = [from, to];
    }
    return { bounds, fixed };
  }
}
