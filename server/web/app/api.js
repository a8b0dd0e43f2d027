// The client of the public API. Paths are relative, so the page works behind any prefix.

import { save } from "../draw/dom.js";
import { reasonOf } from "../draw/messages.js";
import { storedKey } from "./key.js";

/**
 * @typedef {object} Call
 * @property {string} [method]
 * @property {Json | URLSearchParams} [query] of an object, absent and empty values are left out
 * @property {Json | FormData | Blob} [body]
 * @property {number} [wait] seconds to wait for a job to end
 * @property {AbortSignal} [signal]
 * @property {string} [key] in place of the stored one
 */

const REVOKE_AFTER_MS = 60_000;

export class ApiError extends Error {
  /** @param {Problem} problem */
  constructor(problem) {
    super(reasonOf(problem));
    this.problem = problem;
  }
}

/**
 * @param {unknown} error
 * @param {...number} statuses
 * @returns {error is ApiError}
 */
export const isRefusal = (error, ...statuses) =>
  error instanceof ApiError && statuses.includes(error.problem.status);

/** @param {Json | URLSearchParams} values */
export function queryText(values) {
  if (values instanceof URLSearchParams) return `?${values}`;
  const entries = Object.entries(values).filter(([, value]) => value != null && value !== "");
  return entries.length
    ? `?${new URLSearchParams(entries.map(([name, value]) => [name, String(value)]))}`
    : "";
}

/**
 * @param {string} path under /v1
 * @param {Call} call
 */
export async function send(path, { method, query = {}, body, wait, signal, key = storedKey() ?? "" }) {
  if (/[^ -~]/.test(key)) throw new ApiError({ status: 401, detail: "A key is plain ASCII text." });
  const headers = new Headers({ Authorization: `Bearer ${key}` });
  if (wait) headers.set("Prefer", `wait=${wait}`);
  const response = await fetch(`v1/${path}${queryText(query)}`, {
    method: method ?? (body ? "POST" : "GET"),
    body: body instanceof FormData || body instanceof Blob ? body : JSON.stringify(body),
    headers,
    signal,
  }).catch((error) => {
    throw signal?.aborted
      ? error
      : new ApiError({
          status: 503,
          detail: "The service does not answer. Check that it runs, and try again.",
        });
  });
  if (response.ok) return response;
  const ours = response.headers.get("Content-Type")?.includes("problem+json");
  const { status } = response;
  throw new ApiError(
    ours ? await response.json() : { status, detail: `A proxy answered with status ${status}.` },
  );
}

/**
 * @param {string} path
 * @param {Call} [call]
 * @returns {Promise<any>} what the caller declares it to be
 */
export async function api(path, call = {}) {
  const response = await send(path, call);
  return response.status === 204 ? null : response.json();
}

/**
 * Null if it has been deleted.
 * @param {string} path
 * @param {Call} [call]
 */
export function ifExists(path, call) {
  return api(path, call).catch((error) => (isRefusal(error, 404) ? null : Promise.reject(error)));
}

/**
 * A list's first page.
 * @param {string} path
 * @param {Json} [query]
 * @returns {Promise<any[]>}
 */
export async function listed(path, query) {
  return (await api(path, { query })).items;
}

/**
 * Every page of a list.
 * @param {string} path
 * @param {Json} query
 */
export async function listedWhole(path, query) {
  const items = [];
  let cursor = null;
  do {
    const page = await api(path, { query: { ...query, cursor } });
    items.push(...page.items);
    cursor = page.next;
  } while (cursor);
  return items;
}

/**
 * Makes a resource, and deletes it if the user cancels. Aborting the request would not do: the service may have
 * carried it out already.
 * @param {Kind} kind
 * @param {Call} call
 * @param {AbortSignal} [cancelled]
 */
export async function create(kind, call, cancelled) {
  cancelled?.throwIfAborted();
  const made = await api(kind, call);
  const undo = () => remove(kind, made.id);
  if (cancelled?.aborted) await undo();
  cancelled?.throwIfAborted();
  cancelled?.addEventListener("abort", undo);
  return made;
}

/**
 * With all that was made from it.
 * @param {Kind} kind
 * @param {string} id
 */
export function remove(kind, id) {
  return ifExists(`${kind}/${id}`, { method: "DELETE", query: kind === "datasets" ? { cascade: true } : {} });
}

/**
 * Saves an answer under the name that the service gives it.
 * @param {string} path
 * @param {Call} call
 */
export async function download(path, call) {
  const response = await send(path, call);
  const disposition = response.headers.get("Content-Disposition") ?? "";
  const encoded = /filename\*=UTF-8''([^;]+)/i.exec(disposition)?.[1];
  const name = encoded ? decodeURIComponent(encoded) : /filename="([^"]+)"/.exec(disposition)?.[1];
  const file = await response.blob();
  const url = URL.createObjectURL(file);
  save(url, name ?? `${path.split("/").at(-1)}.json`);
  setTimeout(() => URL.revokeObjectURL(url), REVOKE_AFTER_MS);
  return file;
}
