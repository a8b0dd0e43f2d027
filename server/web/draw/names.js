// The names of the quantities that every engine has.

export const SPEED = "speed_rpm";
export const TORQUE = "torque_nm";
export const POWER = "power_kw";
export const LOADS = [TORQUE, POWER, "bmep_bar", "load_pct"];
export const BSFC = "bsfc_g_kwh";
export const FUEL_FLOW = "fuel_g_h";
export const EFFICIENCY = "efficiency_pct";

/** What may be known of an engine and its fuel, with the captions. */
export const FACTS = {
  displacement_l: "Displacement (L)",
  strokes: "Strokes",
  cylinders: "Cylinders",
  idle_rpm: "Idle speed (r/min)",
  rated_power_kw: "Rated power (kW)",
  reference_torque_nm: "Reference torque (Nm)",
  fuel_density_kg_l: "Fuel density (kg/L)",
  fuel_lhv_mj_kg: "Heating value (MJ/kg)",
  correction_factor: "Weather correction factor",
};

/** @param {string} name */
export const isLoad = (name) => LOADS.includes(name);

/** @param {string} name */
export const isOperating = (name) => name === SPEED || isLoad(name);

/** @param {Model} model */
export const targetsOf = (model) => model.targets ?? [model.target];

/**
 * All that a map of the model can show.
 * @param {Model} model
 * @param {Dataset} dataset
 */
export function quantitiesOf(model, { columns }) {
  const hasPower = model.inputs.some(isLoad) && columns.some(({ name }) => name === FUEL_FLOW);
  const derived = model.target === BSFC ? [EFFICIENCY, ...(hasPower ? [FUEL_FLOW] : [])] : [];
  return [...targetsOf(model), ...derived];
}

/**
 * A model's validation and relevance for one of its targets. Fuel flow and efficiency follow from BSFC.
 * @param {Model} model
 * @param {string} name
 * @returns {ModelResponse}
 */
export function responseOf(model, name) {
  const own = model.responses?.find((response) => response.name === name);
  return own ?? model.responses?.[0] ?? { name: model.target, validation: model.validation };
}

/**
 * The rows that a model was trained without.
 * @param {Model | undefined} model
 * @param {Dataset} dataset
 */
export const excludedRows = (model, dataset) =>
  new Set([...(dataset.exclude ?? []), ...(model?.exclude ?? [])]);

/**
 * The data sets of release 1.0.0 state no roles.
 * @param {Column} column
 */
export function roleOf({ name, role }) {
  return (
    role ?? (isOperating(name) ? "operating" : [BSFC, FUEL_FLOW].includes(name) ? "response" : "setting")
  );
}

/**
 * Those of a data set's points that are of the model's level of each group.
 * @param {Model} model
 * @param {Point[]} points
 */
export function ownPoints({ where }, points) {
  const conditions = Object.entries(where ?? {}).map(([name, levels]) => ({
    name,
    levels: [levels].flat().map(String),
  }));
  return points.filter((point) =>
    conditions.every(({ name, levels }) => levels.includes(String(point[name] ?? ""))),
  );
}
