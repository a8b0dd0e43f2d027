// The first views: asking for a key, and for a file.

import { box, card, element, field, fill, muted } from "../draw/dom.js";
import { api } from "./api.js";
import { action, checkbox, errorNotice, fileButton, link } from "./controls.js";
import { storeKey } from "./key.js";
import { modelList } from "./lists.js";
import { warmUpPlotly } from "./plotly.js";
import { mapFiles } from "./upload.js";

const RECENT_MODELS = 5;

const EXAMPLES = [
  {
    file: "epa_honda_1p5t_l15b7.csv",
    options: { name: "Honda 1.5 L turbo", displacement_l: "1.498" },
    about: "Bench points of a 2016 four-cylinder, measured by the US EPA.",
  },
  {
    file: "epa_ford_2p7t_ecoboost.csv",
    options: { name: "Ford 2.7 L V6 turbo", displacement_l: "2.694" },
    about: "Bench points of a 2015 EcoBoost, measured by the US EPA.",
  },
  {
    file: "synthetic_diesel.csv",
    options: { name: "Synthetic diesel", displacement_l: "2" },
    about: "A simulated experiment on injection and EGR, with NOx and soot.",
  },
  {
    file: "synthetic_doe_train.csv",
    options: { name: "Synthetic calibration sweep", inputs: "all" },
    about: "A simulated engine with five inputs: load, cams, spark and compression.",
  },
];

/** @param {(typeof EXAMPLES)[number]} example */
function exampleButton({ file, options, about }) {
  const button = action(element("strong", {}, options.name), async () => {
    const response = await fetch(`assets/examples/${file}`);
    await mapFiles([new File([await response.blob()], file)], options);
  });
  button.append(element("small", {}, about));
  return button;
}

/** @type {View} */
export async function homeView({ show, signal, reload }) {
  const { items } = await api("models", { query: { limit: RECENT_MODELS }, signal });
  const recent = items.length > 0 && card("Recent models", await modelList(items, reload));
  document.title = "bsfcd";
  const drop = box(
    "drop",
    element("img", { src: "assets/style/icon.svg", alt: "" }),
    element("h1", {}, "Drop a bench file to see its map"),
    muted(
      "CSV, text, Excel, MATLAB or VECTO, as it was saved: speed, load, and fuel flow or BSFC. A full-load curve (.vfld) can come with it.",
    ),
    fileButton("Choose a file", (files) => mapFiles(files), "primary"),
    muted("Nothing measured yet? ", link("#/plan", "Plan the bench points"), "."),
  );
  const examples = [element("h2", {}, "Or try an example"), box("examples", ...EXAMPLES.map(exampleButton))];
  show(box("column stack", drop, ...examples, recent));
  warmUpPlotly(); // while the user picks a file
}

/**
 * @param {HTMLElement} page
 * @param {boolean} refused whether a key has just been tried
 * @param {() => void} proceed
 */
export function signInView(page, refused, proceed) {
  document.title = "Sign in · bsfcd";
  const key = element("input", { type: "password", name: "key", required: true, autocomplete: "off" });
  const form = element(
    "form",
    { className: "card column slim" },
    element("h1", {}, "Sign in"),
    muted(
      "Open the link that bsfcd printed when it started, or paste a key. The administrator’s is ",
      element("code", {}, "BSFCD_API_KEY"),
      ", or else the file ",
      element("code", {}, "api-key"),
      " in the data directory.",
    ),
    refused && errorNotice("The service does not know that key. It may be mistyped or revoked."),
    field("API key", key),
    checkbox("Remember it in this browser", { name: "remember" }),
    element("button", { className: "primary" }, "Sign in"),
  );
  form.onsubmit = (event) => {
    event.preventDefault();
    storeKey(key.value.trim(), new FormData(form).has("remember"));
    proceed();
  };
  fill(page, form);
  key.focus();
}
