// The API key lasts as long as the tab, unless the user asks that it be remembered.

/** Services behind one proxy share an origin, but not a key. */
const ITEM = `bsfcd key ${new URL(".", location.href).pathname}`;

export function storedKey() {
  return sessionStorage.getItem(ITEM) ?? localStorage.getItem(ITEM);
}

/** @param {string} key */
export function storeKey(key, remember = false) {
  (remember ? localStorage : sessionStorage).setItem(ITEM, key);
}

export function forgetKey() {
  sessionStorage.removeItem(ITEM);
  localStorage.removeItem(ITEM);
}

/** The key of a `#key=…` link, which leaves the address bar and the tab's history. */
export function takeKeyFromAddress() {
  const [, key] = /^#key=(.*)/.exec(location.hash) ?? [];
  if (key !== undefined) history.replaceState(null, "", "#/");
  return key?.replace(/%[0-7][0-9a-f]/gi, decodeURIComponent);
}
