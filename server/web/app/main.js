// Shows the view that the address names: #/models/ID/uncertainty?y=power_kw.

import { box, fill } from "../draw/dom.js";
import { setSuffixes } from "../draw/format.js";
import { api, isRefusal } from "./api.js";
import { benchmarkView } from "./benchmark.js";
import { action, errorNotice, toast } from "./controls.js";
import { datasetView } from "./dataset.js";
import { homeView, signInView } from "./home.js";
import { forgetKey, storeKey, storedKey, takeKeyFromAddress } from "./key.js";
import { benchmarksView, datasetsView, modelsView } from "./lists.js";
import { modelView } from "./model.js";
import { planView } from "./plan.js";
import { loadPlotly } from "./plotly.js";
import { acceptDrops } from "./upload.js";

/** @type {Record<string, [list: View, item?: View]>} */
const SECTIONS = {
  "": [homeView],
  plan: [planView],
  datasets: [datasetsView, datasetView],
  models: [modelsView, modelView],
  benchmarks: [benchmarksView, benchmarkView],
};

const page = /** @type {HTMLElement} */ (document.querySelector("main"));
const signOut = /** @type {HTMLElement} */ (document.querySelector("#sign-out"));
let visit = new AbortController();
let hasSuffixes = false;

/** @param {AbortSignal} signal */
function showAddressed(signal) {
  const [path, query] = location.hash.split("?");
  const [, section = "", id = "", tab = ""] = path.split("/");
  for (const anchor of document.querySelectorAll(".bar nav a"))
    anchor.ariaCurrent = anchor.getAttribute("href") === `#/${section}` ? "page" : null;
  const view = SECTIONS[section]?.[id ? 1 : 0];
  if (!view || !/^[\w-]*$/.test(id)) throw new Error("There is nothing at this address.");
  /** @type {Visit["show"]} */
  const show = (...children) => {
    signal.throwIfAborted();
    fill(page, ...children);
    page.ariaBusy = null;
  };
  return view({
    id,
    tab,
    query: Object.fromEntries(new URLSearchParams(query)),
    signal,
    show,
    leave: () => visit.abort(),
    reload: navigate,
  });
}

/** @param {boolean} refused */
function askForKey(refused) {
  forgetKey();
  signOut.hidden = true;
  signInView(page, refused, navigate);
}

/**
 * An old link must not replace a key that works.
 * @param {string} key
 */
async function adoptKey(key) {
  const isStale =
    storedKey() &&
    (await api("units", { key }).then(
      () => false,
      (error) => isRefusal(error, 401),
    ));
  if (isStale) toast("The key in that link is no longer valid. You are still signed in with your own.");
  else storeKey(key);
}

async function navigate() {
  visit.abort();
  const { signal } = (visit = new AbortController());
  const linkedKey = takeKeyFromAddress();
  if (linkedKey !== undefined) await adoptKey(linkedKey);
  if (signal.aborted) return;
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  page.ariaBusy = null;
  if (!storedKey()) return askForKey(false);

  signOut.hidden = false;
  page.ariaBusy = "true";
  page.focus({ preventScroll: true });
  scrollTo(0, 0);
  try {
    if (!hasSuffixes) setSuffixes((await api("units", { signal })).suffixes);
    hasSuffixes = true;
    await showAddressed(signal);
  } catch (error) {
    if (signal.aborted) return;
    page.ariaBusy = null;
    if (isRefusal(error, 401)) askForKey(true);
    else fill(page, errorNotice(error), box("row", action("Try again", navigate)));
  }
}

signOut.onclick = () => {
  forgetKey();
  navigate();
};
addEventListener("hashchange", navigate);
acceptDrops();
navigate();
loadPlotly();
