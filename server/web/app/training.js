// What a model is trained with, and the form that changes it. Methods and their parameters come from the service.

import { box, element, field, fill, menu } from "../draw/dom.js";
import { capitalised, nameOf, quantityOf, splitName, titleOf } from "../draw/format.js";
import { inPlainWords } from "../draw/messages.js";
import { BSFC, EFFICIENCY, FUEL_FLOW, LOADS, SPEED, isLoad, roleOf, targetsOf } from "../draw/names.js";
import { modelLabel } from "../draw/summary.js";
import { listed } from "./api.js";
import { checkboxes, foldable, openForm, textInput } from "./controls.js";
import { startJob } from "./jobs.js";
import { readNumber } from "./numbers.js";
import { picker } from "./picker.js";

/** A logger's dozens of channels are not all modelled unasked. */
const MAX_USUAL_TARGETS = 6;

/**
 * @param {Dataset} dataset
 * @param {...string} roles
 */
export function varying({ columns }, ...roles) {
  return columns
    .filter((column) => roles.includes(roleOf(column)) && column.min < column.max)
    .map(({ name }) => name);
}

/**
 * A sweep of settings has no default inputs; its settings are taken in, never averaged away.
 * @param {Dataset} dataset
 */
export function usualInputs(dataset) {
  const measured = varying(dataset, "operating").filter((name) =>
    dataset.columns.some((column) => column.name === name && column.source),
  );
  const operatingPoint = [[SPEED], LOADS].flatMap(
    (forms) => forms.find((name) => measured.includes(name)) ?? [],
  );
  return dataset.inputs ?? [...operatingPoint, ...(dataset.settings ?? [])];
}

/**
 * BSFC first. Fuel flow and efficiency follow from it.
 * @param {Dataset} dataset
 */
export function possibleTargets(dataset) {
  const names = varying(dataset, "response");
  return names.includes(BSFC)
    ? [BSFC, ...names.filter((name) => ![BSFC, FUEL_FLOW, EFFICIENCY].includes(name))]
    : names;
}

/**
 * @param {Dataset} dataset
 * @returns {Recipe}
 */
export function usualRecipe(dataset) {
  const inputs = usualInputs(dataset);
  const targets = possibleTargets(dataset).filter((name) => !inputs.includes(name));
  return {
    dataset: dataset.id,
    inputs,
    targets: targets.length > MAX_USUAL_TARGETS ? targets.slice(0, 1) : targets,
  };
}

/**
 * Every choice that made a model, to make it again.
 * @param {Model} model
 * @returns {Recipe}
 */
export function recipeOf(model) {
  const { dataset, name, method, params, inputs, where, prior, seed, exclude, validation, status } = model;
  const scheme =
    validation?.by || validation?.dataset ? { by: validation.by, dataset: validation.dataset } : null;
  const validate = scheme ?? (validation !== null || status !== "ready");
  return {
    dataset,
    name,
    method,
    params,
    inputs,
    targets: targetsOf(model),
    where,
    prior,
    seed,
    exclude,
    validate,
  };
}

/**
 * Trains and gives the address to go to. If the service refuses, the form opens over the data set's view.
 * @param {Dataset} dataset
 * @param {Recipe} recipe
 * @param {string} view of the model
 * @param {AbortSignal} [cancelled]
 */
export async function trainOrAsk(dataset, recipe, view, cancelled) {
  try {
    return (await startJob("models", recipe, cancelled)) + view;
  } catch (error) {
    cancelled?.throwIfAborted();
    const ask = () => openTrainingForm(dataset, recipe, /** @type {Error} */ (error).message);
    addEventListener("hashchange", ask, { once: true });
    return `#/datasets/${dataset.id}`;
  }
}

/**
 * @param {Parameter} parameter
 * @param {unknown} value
 * @param {Dataset} dataset
 * @returns {{node: HTMLElement, read: () => unknown}} `read` gives nothing for the default
 */
function parameterField({ name, type, choices, help }, value, dataset) {
  const caption = capitalised(name.replaceAll("_", " "));
  const text = Array.isArray(value) ? value.join(", ") : String(value ?? "");
  const inputs = varying(dataset, "operating", "setting").filter((input) => !isLoad(input));
  const options = {
    boolean: [["true", "Yes"], ["false", "No"]], // prettier-ignore
    choice: choices?.map((choice) => [choice, capitalised(choice.replaceAll("_", " "))]),
    input: [["", "The load"], ...inputs.map((input) => [input, titleOf(input)])],
  }[type];
  const control = options
    ? menu(options, text, { name: `params.${name}` })
    : textInput(`params.${name}`, text);
  const read = () => {
    if (options) return type === "boolean" ? control.value === "true" : control.value || undefined;
    if (type !== "integers") return readNumber(control.value, caption);
    return control.value.match(/[^\s,;]+/g)?.map((word) => readNumber(word, caption));
  };
  return { node: field(caption, control, inPlainWords(help)), read };
}

/**
 * The menu of methods, and the chosen one's parameters.
 * @param {Dataset} dataset
 * @param {Recipe} recipe
 */
async function methodFields(dataset, recipe) {
  /** @type {Method[]} */
  const methods = await listed("methods");
  const select = menu(
    methods.map(({ name }) => [name, name]),
    recipe.method,
    { name: "method" },
  );
  const [summary, parameters] = [element("small"), box("fields")];
  /** @type {[string, ReturnType<typeof parameterField>][]} */
  let fields = [];
  const showParameters = () => {
    const { name, help, params } = methods[select.selectedIndex];
    const given = name === recipe.method ? recipe.params : undefined;
    fields = params.map((one) => [one.name, parameterField(one, given?.[one.name] ?? one.default, dataset)]);
    summary.textContent = inPlainWords(help);
    fill(parameters, ...fields.map(([, { node }]) => node));
    parameters.hidden = fields.length === 0;
  };
  select.onchange = showParameters;
  showParameters();
  return {
    nodes: [box("field", field("Method", select), summary), parameters],
    read: () => ({
      method: select.value,
      params: Object.fromEntries(fields.map(([name, { read }]) => [name, read()])),
    }),
  };
}

/**
 * A menu for each group, such as the fuel.
 * @param {Dataset} dataset
 * @param {Recipe["where"]} [chosen]
 */
export function levelFields({ columns }, chosen) {
  return columns
    .filter(({ role }) => role === "group")
    .map(({ name, levels = [] }) => {
      const choices = [
        ["", "All together"],
        ...levels.map((level) => [JSON.stringify(level), `${level}` || "Blank"]),
      ];
      return field(
        quantityOf(name),
        menu(choices, JSON.stringify(chosen?.[name]), { name: `where.${name}` }),
      );
    });
}

/** @param {FormData} values of a form with `levelFields` */
export function levelsOf(values) {
  const chosen = [...values].filter(([name, level]) => name.startsWith("where.") && level);
  return chosen.length
    ? Object.fromEntries(chosen.map(([name, level]) => [name.slice("where.".length), JSON.parse(`${level}`)]))
    : null;
}

/**
 * Each choice's value is its JSON.
 * @param {Dataset} dataset
 * @param {Recipe["validate"]} chosen
 */
function validationMenu(dataset, chosen = true) {
  const levels = varying(dataset, "operating", "setting").map((by) => [
    { by },
    `One ${splitName(by).words} level at a time`,
  ]);
  const other = typeof chosen === "object" && chosen.dataset ? [[chosen, "The same test data set"]] : [];
  const choices = [[true, "Points left out in turn"], ...levels, ...other, [false, "Nothing"]];
  return menu(
    choices.map(([value, text]) => [JSON.stringify(value), String(text)]),
    JSON.stringify(chosen),
    { name: "validate" },
  );
}

/**
 * @param {Dataset} dataset
 * @param {Recipe} recipe to start from
 * @param {string} [refusal]
 */
export async function openTrainingForm(dataset, recipe, refusal) {
  const priorLook = {
    name: "prior",
    caption: "Former map",
    none: "None",
    chosen: recipe.prior,
    help: "This engine before a change, or a relative. Far fewer points are then enough.",
  };
  const [method, prior] = await Promise.all([
    methodFields(dataset, recipe),
    picker(
      "models",
      priorLook,
      (/** @type {Model} */ model) => model.status === "ready" && modelLabel(model),
    ),
  ]);
  /** @type {(legend: string, name: string, offered: string[], chosen: string[]) => HTMLElement} */
  const quantities = (legend, name, offered, chosen) =>
    checkboxes(
      legend,
      name,
      [...new Set([...chosen, ...offered])].map((one) => [one, quantityOf(one)]),
      chosen,
    );
  const levels = levelFields(dataset, recipe.where);
  const content = [
    quantities("What to model", "targets", possibleTargets(dataset), recipe.targets),
    quantities("What it depends on", "inputs", varying(dataset, "operating", "setting"), recipe.inputs),
    levels.length > 0 && box("fields", ...levels),
    prior,
    ...method.nodes,
    foldable(
      "More",
      false,
      box(
        "fields",
        field("Name", textInput("name", recipe.name, { placeholder: nameOf(dataset) })),
        field("Test on", validationMenu(dataset, recipe.validate)),
        field("Random seed", textInput("seed", recipe.seed ?? 0)),
      ),
    ),
  ];
  openForm({ title: "Train a model", verb: "Train", refusal }, content, (values, cancelled) => {
    const request = {
      dataset: dataset.id,
      name: values.get("name") || null,
      ...method.read(),
      inputs: values.getAll("inputs"),
      targets: values.getAll("targets"),
      where: levelsOf(values),
      prior: values.get("prior") || null,
      validate: JSON.parse(String(values.get("validate"))),
      seed: readNumber(values.get("seed"), "Random seed"),
      exclude: recipe.exclude,
    };
    return startJob("models", request, cancelled);
  });
}
