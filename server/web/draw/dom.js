// Builds elements. A string always becomes a text node, so users' text is never read as markup.

import { inPlainWords } from "./messages.js";

/** @typedef {Node | string | null | undefined | false} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} [properties]
 * @param {...Child} children
 */
export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  fill(node, ...children);
  return /** @type {HTMLElementTagNameMap[Tag]} */ (node);
}

/**
 * Replaces what an element holds. Absent children are skipped.
 * @param {Element} parent
 * @param {...Child} children
 */
export function fill(parent, ...children) {
  parent.replaceChildren(...children.filter((child) => child != null && child !== false));
}

/**
 * @param {string} className
 * @param {...Child} children
 */
export function box(className, ...children) {
  return element("div", { className }, ...children);
}

/** @param {...Child} children */
export function muted(...children) {
  return element("p", { className: "muted" }, ...children);
}

/**
 * @param {string} title
 * @param {...Child} children
 */
export function card(title, ...children) {
  return element("section", { className: "card" }, element("h2", {}, title), ...children);
}

/**
 * @param {string} title
 * @param {Child[]} subtitle
 * @param {...Child} actions
 */
export function heading(title, subtitle, ...actions) {
  document.title = `${title} · bsfcd`;
  const text = box("", element("h1", {}, title), muted(...subtitle));
  return element("header", { className: "heading" }, text, box("row", ...actions));
}

/** @param {string[]} messages */
export function warningList(messages) {
  const warnings = [...new Set(messages.map(inPlainWords))];
  if (warnings.length <= 1) return warnings.length === 1 && box("notice", element("p", {}, warnings[0]));
  return box("notice", element("ul", {}, ...warnings.map((text) => element("li", {}, text))));
}

/**
 * @param {string} caption
 * @param {Child} control
 * @param {string} [help]
 */
export function field(caption, control, help) {
  const note = help ? element("small", {}, help) : null;
  return element("label", { className: "field" }, element("span", {}, caption), control, note);
}

/**
 * @param {string[][]} choices each a value and its caption
 * @param {string | null | undefined} chosen
 * @param {Partial<HTMLSelectElement>} [properties]
 */
export function menu(choices, chosen, properties) {
  const options = choices.map(([value, text]) =>
    element("option", { value, selected: value === chosen }, text),
  );
  return element("select", properties, ...options);
}

/**
 * @template Row
 * @typedef {{title: string, cell: (row: Row) => Child, numeric?: boolean, wraps?: boolean}} TableColumn
 */

/**
 * @template Row
 * @param {Row[]} rows
 * @param {TableColumn<Row>[]} columns
 */
export function table(rows, columns) {
  const styles = columns.map((column) => ({
    className: column.numeric ? "numeric" : column.wraps ? "wraps" : "",
  }));
  const head = element("tr", {}, ...columns.map(({ title }, i) => element("th", styles[i], title)));
  const body = rows.map((row) =>
    element("tr", {}, ...columns.map(({ cell }, i) => element("td", styles[i], cell(row)))),
  );
  return box("scroll", element("table", {}, element("thead", {}, head), element("tbody", {}, ...body)));
}

/**
 * A headline figure.
 * @param {string} term
 * @param {string} value
 * @param {Child} [note]
 */
export function stat(term, value, note) {
  const figure = element("dd", {}, element("strong", {}, value), note && element("small", {}, note));
  return box("", element("dt", {}, term), figure);
}

/** @param {...Child} figures */
export const stats = (...figures) => element("dl", { className: "stats" }, ...figures);

/** @param {[term: string, value: Child][]} facts those without a value are skipped */
export function factList(facts) {
  const items = facts.flatMap(([term, value]) =>
    value ? [element("dt", {}, term), element("dd", {}, value)] : [],
  );
  return element("dl", { className: "facts" }, ...items);
}

/**
 * Hands a file to the browser to save.
 * @param {string} url
 * @param {string} filename
 */
export function save(url, filename) {
  element("a", { href: url, download: filename }).click();
}
