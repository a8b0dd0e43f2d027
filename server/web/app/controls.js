// Buttons and dialogs that call the service, and show what it refuses.

import { box, element, fill } from "../draw/dom.js";

/** @import {Child} from "../draw/dom.js" */

const TOAST_MS = 6000;

/** @param {unknown} error */
export function errorNotice(error) {
  const text = error instanceof Error ? error.message : String(error);
  return element("p", { className: "notice error", role: "alert" }, text);
}

/**
 * @param {string} title
 * @param {Child[]} content
 * @param {string} className
 */
function openDialog(title, content, className) {
  const form = element(
    "form",
    { className: "stack", method: "dialog" },
    element("h2", {}, title),
    ...content,
  );
  const dialog = element("dialog", { className, ariaLabel: title, onclose: () => dialog.remove() }, form);
  document.body.append(dialog);
  dialog.showModal();
  return { dialog, form };
}

/** @param {unknown} error */
export function showError(error) {
  openDialog(
    "That did not work",
    [errorNotice(error), box("row end", element("button", {}, "Close"))],
    "slim",
  );
}

/**
 * A remark that goes away by itself.
 * @param {string} text
 */
export function toast(text) {
  const node = document.body.appendChild(element("p", { className: "toast", role: "status" }, text));
  setTimeout(() => node.remove(), TOAST_MS);
}

let working = false;

/**
 * Work that makes something, and must not be started twice by a second click or drop.
 * @param {string} activity
 * @param {() => Promise<unknown>} work
 */
export async function once(activity, work) {
  if (working) return;
  working = true;
  const note = document.body.appendChild(
    element("p", { className: "toast working", role: "status" }, activity),
  );
  await work().catch(showError);
  note.remove();
  working = false;
}

/** @type {WeakMap<Element, number>} */
const unfinished = new WeakMap();

/**
 * Marks an element as busy until this work and any other for it has ended.
 * @template Result
 * @param {Element} node
 * @param {() => Result} work
 */
export async function whileBusy(node, work) {
  const count = (/** @type {number} */ step) => {
    unfinished.set(node, (unfinished.get(node) ?? 0) + step);
    node.ariaBusy = unfinished.get(node) ? "true" : null;
  };
  count(1);
  try {
    return await work();
  } finally {
    count(-1);
  }
}

/**
 * A form in a dialog, which stays open with the reason if its action fails.
 * @param {{title: string, verb: string, slim?: boolean, refusal?: string}} look
 * @param {Child[]} content
 * @param {(values: FormData, cancelled: AbortSignal) => Promise<string | void>} act gives the address to go to
 */
export function openForm({ title, verb, slim, refusal }, content, act) {
  const reason = element("div", { hidden: !refusal }, refusal && errorNotice(refusal));
  const submit = element("button", { className: "primary" }, verb);
  const cancel = element("button", { type: "button" }, "Cancel");
  const { dialog, form } = openDialog(
    title,
    [reason, ...content, box("row end", cancel, submit)],
    slim ? "slim" : "",
  );
  const cancelling = new AbortController();
  let done = false;
  dialog.addEventListener("close", () => done || cancelling.abort());
  // That event waits for the next frame, and the action might take a further step until then.
  cancel.onclick = dialog.oncancel = () => {
    cancelling.abort();
    dialog.close();
  };
  form.onsubmit = async (event) => {
    event.preventDefault();
    submit.disabled = true;
    try {
      const address = await act(new FormData(form), cancelling.signal);
      if (!dialog.open) return;
      done = true;
      dialog.close();
      if (address) location.hash = address;
    } catch (error) {
      fill(reason, errorNotice(error));
      reason.hidden = submit.disabled = false;
      submit.focus({ preventScroll: true });
      reason.scrollIntoView({ block: "nearest" });
    }
  };
}

/**
 * A button that ignores presses while its work lasts, but keeps the keyboard's focus.
 * @param {Child} caption
 * @param {() => unknown} work
 * @param {Partial<HTMLButtonElement>} [properties]
 */
export function action(caption, work, properties) {
  const button = element("button", { type: "button", ...properties }, caption);
  button.onclick = () => button.ariaBusy || whileBusy(button, work).catch(showError);
  return button;
}

/**
 * A button that opens the browser's file chooser.
 * @param {string} caption
 * @param {(files: File[]) => unknown} take
 */
export function fileButton(caption, take, className = "") {
  const input = element("input", { type: "file", multiple: true, hidden: true });
  input.onchange = () => {
    if (input.files?.length) take([...input.files]);
    input.value = ""; // so that the same file can be chosen again
  };
  return element("span", {}, input, element("button", { className, onclick: () => input.click() }, caption));
}

/**
 * @param {string} caption
 * @param {Partial<HTMLInputElement>} properties
 */
export function checkbox(caption, properties) {
  return element(
    "label",
    { className: "check" },
    element("input", { type: "checkbox", ...properties }),
    caption,
  );
}

/**
 * @param {string} legend
 * @param {string} name
 * @param {string[][]} choices each a value and its caption
 * @param {string[]} chosen
 */
export function checkboxes(legend, name, choices, chosen) {
  const boxes = choices.map(([value, caption]) =>
    checkbox(caption, { name, value, checked: chosen.includes(value) }),
  );
  return element("fieldset", {}, element("legend", {}, legend), box("row", ...boxes));
}

/**
 * @param {string} href
 * @param {string} text
 */
export function link(href, text) {
  return element("a", { href }, text);
}

/**
 * Numbers are typed as text, since a number field drops a decimal comma unseen.
 * @param {string} name
 * @param {unknown} [value]
 * @param {Partial<HTMLInputElement>} [properties]
 */
export function textInput(name, value, properties) {
  return element("input", {
    type: "text",
    name,
    value: String(value ?? ""),
    autocomplete: "off",
    ...properties,
  });
}

/**
 * @param {string} summary
 * @param {boolean} open
 * @param {...Child} children
 */
export function foldable(summary, open, ...children) {
  return element("details", { open }, element("summary", {}, summary), box("stack", ...children));
}

/**
 * Rebuilds some controls, and gives the keyboard's focus back to the one with the same id or name.
 * @param {() => void} rebuild
 */
export function keepingFocus(rebuild) {
  const focused = document.activeElement;
  const key = focused?.id || focused?.getAttribute("name");
  rebuild();
  if (key && !focused?.isConnected)
    (document.getElementById(key) ?? document.getElementsByName(key)[0])?.focus();
}
