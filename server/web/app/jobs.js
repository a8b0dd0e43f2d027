// What models and benchmarks share as jobs: they are started, and then awaited.

import { box, element, heading } from "../draw/dom.js";
import { nameOf } from "../draw/format.js";
import { inPlainWords } from "../draw/messages.js";
import { api, create, isRefusal, remove } from "./api.js";
import { action, errorNotice, link } from "./controls.js";

const POLL_SECONDS = 1;
/** What a service that is restarting, or the proxy before it, may answer. */
const PASSING = [429, 502, 503, 504];

/**
 * Starts a job and gives the address of its view. One that ends at once never shows a progress bar, and if it
 * has failed it leaves nothing behind.
 * @param {"models" | "benchmarks"} kind
 * @param {Json} body
 * @param {AbortSignal} [cancelled]
 */
export async function startJob(kind, body, cancelled) {
  /** @type {Job} */
  const { id, error } = await create(kind, { body, wait: POLL_SECONDS }, cancelled);
  if (!error) return `#/${kind}/${id}`;
  await remove(kind, id);
  throw new Error(inPlainWords(error));
}

/**
 * Shows a job's progress until it ends. The answer is null if it failed, which has then been shown.
 * @param {"models" | "benchmarks"} kind
 * @param {Visit} visit
 * @param {(job: any) => string} activityOf
 * @param {(job: any) => unknown} reopenForm
 */
export async function awaitJob(kind, { id, signal, show, leave, reload }, activityOf, reopenForm) {
  let job = await api(`${kind}/${id}`, { signal });
  if (job.status === "ready") return job;

  const back = `#/datasets/${job.dataset}`;
  const title = heading(nameOf(job), [activityOf(job), " · ", link(back, "Data set")]);
  const bar = element("progress", { ariaLabel: "Progress" });
  const state = element("span", { role: "status" });
  const discard = async () => {
    leave(); // or the poll would find its job gone
    await remove(kind, id).catch((error) => {
      reload();
      throw error;
    });
    location.replace(back);
  };
  show(box("card column slim", title, bar, box("heading", state, action("Cancel", discard))));
  while (job.status === "queued" || job.status === "running") {
    if (job.progress > 0) bar.value = job.progress;
    state.textContent =
      job.status === "queued" ? "Waiting for a worker" : `${Math.floor(100 * job.progress)} % done`;
    try {
      job = await api(`${kind}/${id}`, { wait: POLL_SECONDS, signal });
    } catch (error) {
      if (!isRefusal(error, ...PASSING)) throw error;
      state.textContent = "Waiting for the service to come back";
      await new Promise((resolve) => setTimeout(resolve, 1000 * POLL_SECONDS));
    }
  }
  if (job.status === "ready") return job;
  const again = action("Change the choices…", () => reopenForm(job), { className: "primary" });
  show(
    box(
      "card column slim",
      title,
      errorNotice(inPlainWords(job.error)),
      box("row end", action("Delete", discard), again),
    ),
  );
  return null;
}
