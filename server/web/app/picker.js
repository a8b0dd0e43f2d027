// A menu of models or data sets. It holds the newest, and a search reaches all the others.

import { box, element, field, fill } from "../draw/dom.js";
import { api, ifExists } from "./api.js";
import { showError, whileBusy } from "./controls.js";

const MENU_LENGTH = 30;

/**
 * @template {Resource} Item
 * @param {"models" | "datasets"} kind
 * @param {{name: string, caption: string, none: string, chosen?: string | null, help?: string}} look
 * @param {(item: Item) => string | false} labelOf false for one that is not on offer
 * @param {(id: string) => void} [onchange]
 */
export async function picker(kind, { name, caption, none, chosen, help }, labelOf, onchange) {
  const select = element("select", { name });
  const search = element("input", {
    type: "search",
    name: `${name}.search`,
    placeholder: "Search for an older one",
  });
  search.ariaLabel = `${caption}: search`;
  /** @type {Item[]} */
  let shown = [];
  const offer = async (/** @type {string | null | undefined} */ id) => {
    const q = search.value;
    /** @type {{items: Item[], next: string | null}} */
    const { items, next } = await api(kind, { query: { q, limit: MENU_LENGTH } });
    const isListed = !id || items.some((item) => item.id === id);
    const kept = isListed
      ? null
      : (shown.find((item) => item.id === id) ?? (await ifExists(`${kind}/${encodeURIComponent(id)}`)));
    if (q !== search.value) return;
    shown = kept ? [kept, ...items] : items;
    const options = shown.flatMap((item) => {
      const label = labelOf(item);
      return label ? [element("option", { value: item.id, selected: item.id === id }, label)] : [];
    });
    fill(select, element("option", { value: "" }, none), ...options);
    search.hidden = !q && !next;
  };
  search.oninput = () => whileBusy(select, () => offer(select.value)).catch(showError);
  search.onkeydown = (event) => event.key !== "Enter"; // which would send the form around it
  select.onchange = () => onchange?.(select.value);
  await offer(chosen);
  return box("field", field(caption, select, help), search);
}
