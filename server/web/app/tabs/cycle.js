// Fuel and emissions over a dropped cycle, or over a standard's modes.

import { box, element, factList, stat, stats, warningList } from "../../draw/dom.js";
import {
  amount,
  intervalText,
  nameOf,
  number,
  percent,
  quantityOf,
  splitName,
  titleOf,
  withInterval,
} from "../../draw/format.js";
import { BSFC } from "../../draw/names.js";
import { differenceStat } from "../../draw/summary.js";
import { isRefusal } from "../api.js";
import { action, errorNotice } from "../controls.js";
import { openReadingForm } from "../reading.js";
import { sameInput } from "../slice.js";
import { filledIn } from "../upload.js";

/** @import {Tab, Workspace} from "../workspace.js" */

const STANDARDS = [
  ["", "From a file"],
  ["iso8178_c1", "ISO 8178 C1: off-road vehicles"],
  ["iso8178_d2", "ISO 8178 D2: constant speed"],
  ["iso8178_e2", "ISO 8178 E2: marine, constant speed"],
  ["iso8178_e3", "ISO 8178 E3: marine, propeller law"],
];
const RATING = ["rated_power_kw", "rated_speed_rpm"];
const SHARES = {
  outside_time_pct: "Outside the measured region",
  unreachable_time_pct: "Above full load",
  overrun_time_pct: "In overrun",
  engine_off_time_pct: "Engine off",
};

/** @type {WeakMap<File, Json>} how the user said that each file is to be read */
const readings = new WeakMap();

/**
 * What may be typed because the cycle does not hold it.
 * @param {Workspace} space
 * @param {Model | null} baseline
 */
function constants({ model, settings, query }, baseline) {
  const others = baseline?.inputs.filter((name) => !model.inputs.some((own) => sameInput(own, name))) ?? [];
  return [...(query.standard ? RATING : ["speed_rpm"]), ...settings, ...others];
}

/**
 * @param {Workspace} space
 * @param {Model | null} baseline
 * @param {Json} [reading]
 */
function runCycle(space, baseline, reading) {
  const { standard, hold } = space.query;
  const typed = constants(space, baseline).map((name) => [name, space.number(`cycle.${name}`)]);
  const query = {
    ...Object.fromEntries(typed),
    baseline: baseline?.id,
    ...(standard ? { standard } : { hold: hold && true, ...reading }),
  };
  return space.ask("cycle", { method: "POST", body: standard ? undefined : space.files.cycle, query });
}

/**
 * Each other response over the cycle, such as NOx in g/kWh, with its mass and its difference from the baseline.
 * @param {Workspace} space
 * @param {Point} totals
 */
function responseStats({ targets }, totals) {
  return targets.flatMap((name) => {
    const { stem } = splitName(name);
    const mass = `${stem}_g` in totals ? `${number(totals[`${stem}_g`])} g in all. ` : "";
    const note = mass + intervalText(withInterval(totals, name));
    if (name === BSFC || !(name in totals)) return [];
    return [
      stat(quantityOf(name), amount(name, totals[name]), note),
      differenceStat(`${quantityOf(name)} against it`, totals, `${stem}_difference_pct`),
    ];
  });
}

/**
 * @param {Workspace} space
 * @param {CycleTotals} totals
 * @param {Model | null} baseline
 */
function totalsView(space, totals, baseline) {
  const litres = totals.fuel_l != null && stat("By volume", `${number(totals.fuel_l)}\u00a0L`);
  const figures = stats(
    totals.fuel_g != null &&
      stat("Fuel", `${number(totals.fuel_g)}\u00a0g`, intervalText(withInterval(totals, "fuel_g"))),
    litres,
    totals.work_kwh != null && stat("Work", `${number(totals.work_kwh)}\u00a0kWh`),
    totals.bsfc_g_kwh != null && stat("Cycle BSFC", amount(BSFC, totals.bsfc_g_kwh)),
    baseline && differenceStat(`Against ${nameOf(baseline)}`, totals, "difference_pct"),
    differenceStat("In the fuel’s energy", totals, "energy_difference_pct"),
    ...responseStats(space, totals.totals ?? {}),
  );
  /** @type {[string, string | false][]} */
  const shares = Object.entries(SHARES).map(([name, caption]) => [
    caption,
    totals[name] != null && `${percent(Number(totals[name]))} of the time`,
  ]);
  const duration = totals.duration_s != null && `${number(totals.duration_s)} s`;
  return [
    warningList(totals.warnings),
    figures,
    factList([["Samples", `${totals.samples}`], ["Duration", duration], ...shares]),
  ];
}

/** @type {Tab} */
export const cycle = {
  title: "Cycle",
  asksFirst: true,
  async questions(space) {
    const [chooser, baseline] = await Promise.all([
      space.baselinePicker("Nothing"),
      space.baseline().catch(() => null),
    ]);
    const isFile = !space.query.standard;
    return [
      space.menu("standard", "Cycle", STANDARDS),
      isFile &&
        space.fileField(
          "cycle",
          "Cycle file",
          "Time, speed and load; or a weight for each mode in place of time.",
        ),
      isFile && space.checkbox("hold", "Each sample lasts until the next"),
      chooser,
      box(
        "stack tight",
        element("h2", {}, isFile ? "Constant, if the file lacks it" : "Rating and settings"),
        ...constants(space, baseline).map((name) => space.field(`cycle.${name}`, titleOf(name))),
      ),
    ];
  },
  async answer(space) {
    const file = space.files.cycle;
    if (!file && !space.query.standard)
      return { caption: "Drop a cycle here to total its fuel, or choose a standard one." };
    const baseline = await space.baseline();
    try {
      return {
        above: totalsView(space, await runCycle(space, baseline, file && readings.get(file)), baseline),
      };
    } catch (error) {
      if (!(file && isRefusal(error, 422) && error.problem.option)) throw error;
      const settle = () =>
        openReadingForm(
          { options: readings.get(file) ?? {}, problem: error.problem, tableOnly: true },
          async (options) => {
            await runCycle(space, baseline, filledIn(options));
            readings.set(file, filledIn(options));
            space.draw();
          },
        );
      return { above: [errorNotice(error), box("row", action("Say how to read it…", settle))] };
    }
  },
};
