// The form that says how to read a file: what each column holds, and what is known of the engine.

import { box, element, field, fill, menu, table } from "../draw/dom.js";
import { capitalised, titleOf } from "../draw/format.js";
import { inPlainWords, reasonOf } from "../draw/messages.js";
import { FACTS, SPEED, roleOf } from "../draw/names.js";
import { ROLES } from "../draw/summary.js";
import { isRefusal, listed } from "./api.js";
import { checkbox, foldable, openForm, textInput } from "./controls.js";
import { readNumber } from "./numbers.js";

/**
 * @typedef {object} Reading What is known of a file.
 * @property {Json} options that have been stated
 * @property {Problem} [problem] if it was refused
 * @property {Dataset} [dataset] if it was read
 * @property {boolean} [tableOnly] of a cycle, which says nothing of the engine
 */

export const CURVES = { full_load: "Full-load curve", motoring: "Motoring curve" };
/** How a file is laid out. One without choices is typed, unless a refusal lists some. */
const LAYOUT = {
  decimal: { caption: "Decimal mark", choices: [["point", "Point: 1,234.5"], ["comma", "Comma: 1.234,5"]] }, // prettier-ignore
  sheet: { caption: "Sheet" },
  encoding: { caption: "Text encoding" },
};
/** @type {Record<string, string>} */
const NUMBERS = { ...FACTS, [SPEED]: "Speed, if the file has none (r/min)" };
/** Those that a user may give a column. The option that lists them is the plural. */
const FREE_ROLES = ["setting", "response", "group", "note"];

/** @param {Reading} reading */
const headersOf = ({ problem, dataset }) => problem?.columns ?? dataset?.headers ?? [];

/**
 * The unit that was stated for a column, by its header or its number.
 * @param {Reading} reading
 * @param {number} index
 */
function statedName(reading, index) {
  const references = [String(index + 1), headersOf(reading)[index]];
  const stated = Object.entries(reading.options).find(
    ([name, value]) => name.startsWith("col.") && references.includes(String(value)),
  );
  return stated?.[0].slice("col.".length);
}

/**
 * A row for each column: its first values, what it holds, and its role.
 * @param {Reading} reading
 * @param {Unit[]} units
 */
function columnsTable(reading, units) {
  const { problem, dataset } = reading;
  const samples = (problem?.columns ? problem : dataset)?.samples;
  const known = units.map(({ name, quantity, unit }) => [name, `${capitalised(quantity)} in ${unit}`]);
  const rows = headersOf(reading).map((header, i) => {
    const column = dataset?.columns.find(({ source }) => source === header);
    const stated = statedName(reading, i);
    const own = stated && !units.some(({ name }) => name === stated) ? [[stated, titleOf(stated)]] : [];
    const found = column && !stated ? `As found: ${titleOf(column.name)}` : "As found";
    const meaning = menu([["", found], ...own, ...known], stated, {
      name: `column.${i + 1}`,
      ariaLabel: `${header} holds`,
    });
    meaning.required = header === problem?.column && !!problem.option?.startsWith("col.") && !stated;
    const isFree =
      column && !units.some(({ name }) => name === column.name) && FREE_ROLES.includes(roleOf(column));
    const choices = FREE_ROLES.map((role) => [role, ROLES[role]]);
    const look = { name: `role.${column?.name}`, ariaLabel: `Role of ${header}` };
    const role = isFree ? menu(choices, roleOf(column), look) : column && ROLES[roleOf(column)];
    const values = element(
      "small",
      {},
      samples?.[i]?.join("   ") ?? problem?.choices?.[i]?.replace(header, ""),
    );
    return { header: box("", element("code", {}, header), box("samples", values)), meaning, role };
  });
  return table(rows, [
    { title: "Column, and its first values", cell: ({ header }) => header, wraps: true },
    { title: "Holds", cell: ({ meaning }) => meaning },
    ...(dataset ? [{ title: "Role", cell: (/** @type {(typeof rows)[0]} */ { role }) => role }] : []),
  ]);
}

/**
 * With whatever else a refusal asks for by its choices.
 * @param {Reading} reading
 */
function layoutFields({ options, problem }) {
  /** @type {Record<string, {caption: string, choices?: string[][]}>} */
  const fields = { ...LAYOUT };
  if (
    problem?.option &&
    problem.choices &&
    !problem.option.startsWith("col.") &&
    problem.option !== "decimal"
  )
    fields[problem.option] = {
      caption: fields[problem.option]?.caption ?? inPlainWords(problem.option),
      choices: problem.choices.map((choice) => [choice, choice]),
    };
  return Object.entries(fields).map(([name, { caption, choices }]) =>
    field(
      caption,
      choices
        ? menu([["", "As found"], ...choices], String(options[name]), { name })
        : textInput(name, options[name], { placeholder: "As found" }),
    ),
  );
}

/** @param {Dataset | undefined} dataset */
function curveFields(dataset) {
  return Object.entries(CURVES).map(([name, caption]) => {
    const isKept = dataset?.[/** @type {keyof CURVES} */ (name)];
    const chooser = field(
      isKept ? `${caption}, in place of the present one` : caption,
      element("input", { type: "file", name }),
    );
    return box("field", chooser, isKept && checkbox("Remove it", { name: `remove.${name}` }));
  });
}

/**
 * A column goes by its header, as a MAT file's variables must, unless only its number tells it from the others.
 * @param {string[]} headers
 * @param {number} position from 1
 */
function referenceTo(headers, position) {
  const header = headers[position - 1];
  const isTelling = /\p{L}/u.test(header) && headers.filter((other) => other === header).length === 1;
  return isTelling ? header : String(position);
}

/**
 * All that the form states. An empty value takes an earlier statement back.
 * @param {Reading} reading
 * @param {FormData} values
 */
function statedOptions(reading, values) {
  /** @type {Json} */
  const options = { ...reading.options };
  const headers = headersOf(reading);
  for (const name in options) if (name.startsWith("col.") && headers.length) options[name] = "";
  for (const [name, value] of values) {
    const [kind, rest] = name.split(/\.(.*)/);
    if (value instanceof File) Object.assign(options, value.name && { [name]: value });
    else if (kind === "column" && value) {
      if (options[`col.${value}`]) throw new Error("Two columns are said to hold the same thing.");
      options[`col.${value}`] = referenceTo(headers, Number(rest));
    } else if (kind === "remove") options[rest] = "";
    else if (!rest) options[name] = name in NUMBERS ? (readNumber(value, NUMBERS[name]) ?? "") : value;
  }
  for (const column of reading.dataset?.columns ?? []) {
    const chosen = values.get(`role.${column.name}`);
    if (!chosen || chosen === roleOf(column)) continue;
    for (const role of FREE_ROLES) {
      const others = String(options[`${role}s`] ?? "")
        .split(",")
        .filter((name) => name && name !== column.name);
      options[`${role}s`] = [...others, ...(role === chosen ? [column.name] : [])].join(",");
    }
  }
  return options;
}

/**
 * The form stays open through further refusals, each of which may ask something new.
 * @param {Reading} first
 * @param {(options: Json, cancelled: AbortSignal) => Promise<string | void>} send
 */
export async function openReadingForm(first, send) {
  /** @type {Unit[]} */
  const units = await listed("units");
  const [columns, layout] = [box(""), box("")];
  let reading = first;
  const numbers = Object.entries(NUMBERS).map(([name, caption]) => {
    const assumed = first.dataset?.[/** @type {Fact} */ (name)];
    return field(caption, textInput(name, first.options[name], { placeholder: String(assumed ?? "") }));
  });
  const content = box(
    "stack",
    columns,
    !first.tableOnly &&
      box(
        "stack",
        element("h3", {}, "Engine and fuel"),
        box("fields", ...numbers),
        box("pair narrow", ...curveFields(first.dataset)),
      ),
    layout,
  );
  const ask = () => {
    const asked = `[name="${CSS.escape(reading.problem?.option ?? "")}"]`;
    fill(columns, headersOf(reading).length > 0 && columnsTable(reading, units));
    const fields = box("fields", ...layoutFields(reading));
    fill(layout, foldable("The file’s layout", !!fields.querySelector(asked), fields));
    return /** @type {HTMLElement | null} */ (content.querySelector(`${asked}, [required]:invalid`));
  };
  const question = ask();
  const look = first.dataset
    ? { title: "Correct this data set", verb: "Correct it" }
    : { title: "How should this file be read?", verb: "Read the file" };
  openForm(
    { ...look, refusal: first.problem && reasonOf(first.problem) },
    [content],
    async (values, cancelled) => {
      const options = statedOptions(reading, values);
      return send(options, cancelled).catch((error) => {
        if (isRefusal(error, 422) && error.problem.option) {
          // A curve is sent only while its field holds it.
          const kept = Object.entries(options).filter(([name]) => !(name in CURVES));
          reading = {
            ...first,
            options: Object.fromEntries(kept),
            problem: { ...reading.problem, ...error.problem },
          };
          ask();
        }
        throw error;
      });
    },
  );
  question?.focus();
}
