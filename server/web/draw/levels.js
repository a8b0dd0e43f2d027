// Where a map's contours lie. BSFC is flat around its best island and steep towards no load, so its contours
// are close at first and ever wider apart. Plotly only draws even ones: it is given each value's rank instead.

/** Each contour lies about this much further from the lowest value than the one before. */
const GROWTH = 0.3;
/** The first contours are about this share of the best BSFC apart. */
const FINEST_SHARE = 0.008;
const HIGHEST_MULTIPLE = 3.5;
const EVEN_LEVELS = 10;
/** Finer steps than this would only trace rounding errors. */
const MIN_STEP_SHARE = 1e-6;

/**
 * The nearest of 1, 2 and 5 times a power of ten.
 * @param {number} step
 */
export function roundStep(step) {
  const decade = 10 ** Math.floor(Math.log10(step));
  const leading = step / decade;
  return decade * (leading < 1.5 ? 1 : leading < 3.5 ? 2 : leading < 7.5 ? 5 : 10);
}

/**
 * The multiple of the coarsest round step that lies in a range.
 * @param {number} from
 * @param {number} to
 */
function roundest(from, to) {
  for (let decade = 10 ** Math.floor(Math.log10(to)); ; decade /= 10)
    for (const step of [5 * decade, 2 * decade, decade]) {
      const multiple = Number((Math.ceil(from / step) * step).toPrecision(12));
      if (multiple <= to) return multiple;
    }
}

/**
 * Round values between two positive bounds, each about `stepAt` above the one before.
 * @param {number} min
 * @param {number} max
 * @param {(level: number) => number} stepAt
 */
function ladder(min, max, stepAt) {
  const levels = [];
  let level = min;
  while (level > 0 && stepAt(level) > MIN_STEP_SHARE * level) {
    level = roundest(level + 0.6 * stepAt(level), level + 1.5 * stepAt(level));
    if (level >= max) break;
    levels.push(level);
  }
  return levels;
}

/**
 * @param {number} min
 * @param {number} max
 */
export function evenLevels(min, max, count = EVEN_LEVELS) {
  const step = roundStep((max - min) / count);
  const first = Math.floor(min / step) + 1;
  const length = Math.ceil(max / step) - first || 0;
  return Array.from({ length }, (_, i) => Number(((first + i) * step).toPrecision(12)));
}

/**
 * @param {number} best
 * @param {number} worst
 */
export function islandLevels(best, worst) {
  const finest = roundStep(Math.min(best * FINEST_SHARE, (worst - best) / EVEN_LEVELS));
  const highest = Math.min(worst, best * HIGHEST_MULTIPLE);
  return ladder(best, highest, (level) => Math.max(finest, GROWTH * (level - best)));
}

/**
 * For a positive quantity that spans decades.
 * @param {number} min
 * @param {number} max
 */
export function growingLevels(min, max) {
  return ladder(min, max, (level) => Math.min(GROWTH * level, (max - min) / 4));
}

/**
 * As many levels on either side of zero, which is none: so the band of no difference has the middle colour.
 * @param {number} reach
 */
export function symmetricLevels(reach) {
  const positive = evenLevels(0, reach, EVEN_LEVELS / 2);
  return [...positive.map((level) => -level).reverse(), ...positive];
}

/**
 * A value's place among two or more levels: i at level i. A cubic joins them, as a kink would ripple its contour.
 * @param {number[]} levels
 * @param {number} value
 */
export function rank(levels, value) {
  let i = 0;
  while (i < levels.length - 2 && value > levels[i + 1]) i++;
  const width = levels[i + 1] - levels[i];
  const share = (value - levels[i]) / width;
  if (share < 0 || share > 1) return i + share;
  const startSlope = i > 0 ? (2 * width) / (levels[i + 1] - levels[i - 1]) : 1;
  const endSlope = i + 2 < levels.length ? (2 * width) / (levels[i + 2] - levels[i]) : 1;
  return i + share + share * (1 - share) * ((startSlope - 1) * (1 - share) - (endSlope - 1) * share);
}

/**
 * The least and the greatest of those that are numbers. Spreading 100,000 values into Math.min would overflow.
 * @param {unknown[]} values
 */
export function extent(values) {
  let [min, max] = [Infinity, -Infinity];
  for (const value of values) {
    if (typeof value !== "number") continue;
    min = Math.min(min, value);
    max = Math.max(max, value);
  }
  return [min, max];
}

/**
 * The value below which that share of the numbers lies.
 * @param {(number | null)[]} values
 * @param {number} share
 */
export function quantile(values, share) {
  const sorted = Float64Array.from(values.filter((value) => value != null)).sort();
  return sorted[Math.floor(share * (sorted.length - 1))];
}
