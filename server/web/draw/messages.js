// The service's messages, for someone who has forms in place of options.

import { capitalised, splitName } from "./format.js";
import { FACTS } from "./names.js";

/** An option with its value, a member of a request, a route, curl, or the list that a form shows anyway. */
const ADVICE = /\w=|"\w+": |\b(with|in|its) "[a-z_]+"\.$|\/v1\/|\bcurl\b|^The columns found/;
/** A further way out that only a program has: `, or give "candidates"`. */
const OTHER_WAY = /,? or (?:(?:give|use) )?"(?:candidates|validate|all)"[^.]*/g;

/**
 * The members of the page's own requests that messages name. No column of a file is likely to be called so.
 * @type {Record<string, string>}
 */
const MEMBERS = {
  at: "the list of operating points",
  bounds: "the ranges",
  constraints: "the limits",
  exclude: "the points to leave out",
  fixed: "the fixed values",
  grid: "the breakpoints",
  holdout: "the hold-out",
  nx: "the number of columns",
  ny: "the number of rows",
  prior: "the former map",
  x_values: "the columns’ breakpoints",
  y_values: "the rows’ breakpoints",
};

/**
 * An option or a quantity, within a sentence.
 * @param {string} name
 */
export function wordsOf(name) {
  if (Object.hasOwn(MEMBERS, name)) return MEMBERS[name];
  return Object.hasOwn(FACTS, name)
    ? FACTS[/** @type {Fact} */ (name)].split(" (")[0].toLowerCase()
    : splitName(name).words;
}

/**
 * The first sentence names the cause, and stays.
 * @param {string} message
 */
function withoutAdvice(message) {
  return message
    .replace(OTHER_WAY, "")
    .split(/(?<=\.) (?=[A-Z])/)
    .filter((sentence, i) => i === 0 || !ADVICE.test(sentence))
    .map((sentence) => sentence.replace(/[;:] [^;:]*$/, (clause) => (ADVICE.test(clause) ? "." : clause)))
    .join(" ");
}

/**
 * Advice is dropped, and names become words, unless they are quoted from the user's file.
 * @param {string} message
 */
export function inPlainWords(message) {
  const words = withoutAdvice(message).replace(
    /"([^"]*)"|\b(?:params\.)?([a-z][a-z0-9]*(?:_[a-z0-9]+)+|n[xy])\b/g,
    (whole, quoted, name) => (name || Object.hasOwn(MEMBERS, quoted) ? wordsOf(name ?? quoted) : whole),
  );
  return capitalised(words);
}

/**
 * What a pointer blames is a member of our own request, and no text of the user's.
 * @param {Problem} problem
 */
export const reasonOf = ({ detail, pointer }) =>
  inPlainWords(pointer ? detail.replace(/^"(\w+)"/, (_, name) => wordsOf(name)) : detail);
