// Places the numbers on contours: inside the measured region, along the line, and clear of each other and of
// the markers. All lengths here are in pixels.

/** @typedef {{x: number, y: number}} Spot */
/** @typedef {{xs: number[], ys: number[]}} Grid */
/** @typedef {Spot & {level: number, angle: number}} Label */

const TEXT = { width: 36, height: 15 };
/** A marker further away than this does no harm. */
const MARKER_CLEARANCE = 22;
/** A contour gets a further label only this far from its others. */
const REPEAT_DISTANCE = 380;
/** Where contours are closer than this, nobody could tell which one a label is on. */
const MIN_SPACING = 5;
/** Cells between a label and the edge of the region. */
const EDGE_CELLS = 3;

/**
 * The nearest place on a contour, one Newton step from a cell; null if there is none in that cell.
 * @param {Matrix} ranks level i lies at rank i; null outside the region
 * @param {Grid} grid
 * @param {number} row
 * @param {number} column
 * @returns {Label | null}
 */
function labelNear(ranks, { xs, ys }, row, column) {
  const [own, left, right] = [0, -1, 1].map((step) => ranks[row][column + step]);
  const [below, above] = [ranks[row - 1][column], ranks[row + 1][column]];
  if (own === null || left === null || right === null || below === null || above === null) return null;
  const [width, height] = [xs[column + 1] - xs[column - 1], ys[row + 1] - ys[row - 1]];
  const rise = { x: (right - left) / width, y: (above - below) / height };
  const spacing = 1 / Math.hypot(rise.x, rise.y);
  const level = Math.round(own);
  const [dx, dy] = [rise.x, rise.y].map((part) => (level - own) * part * spacing ** 2);
  if (!(Math.abs(dx) <= width / 4 && Math.abs(dy) <= height / 4 && spacing >= MIN_SPACING)) return null;
  return { x: xs[column] + dx, y: ys[row] + dy, level, angle: Math.atan(-rise.x / rise.y) };
}

/**
 * @param {Matrix} ranks
 * @param {Grid} grid
 */
function candidates(ranks, grid) {
  const found = [];
  for (let row = EDGE_CELLS; row < grid.ys.length - EDGE_CELLS; row++)
    for (let column = EDGE_CELLS; column < grid.xs.length - EDGE_CELLS; column++) {
      const nearEdge = [-EDGE_CELLS, EDGE_CELLS].some(
        (step) => ranks[row + step][column] === null || ranks[row][column + step] === null,
      );
      const label = !nearEdge && labelNear(ranks, grid, row, column);
      if (label) found.push(label);
    }
  return found;
}

/**
 * @param {Spot} one
 * @param {Spot} other
 */
const distance = (one, other) => Math.sqrt((one.x - other.x) ** 2 + (one.y - other.y) ** 2);

/**
 * Neighbouring labels lie nearly parallel, so they are compared along and across the first.
 * @param {Label} one
 * @param {Label} other
 */
function clash(one, other) {
  if (one.level === other.level) return distance(one, other) < REPEAT_DISTANCE;
  const [dx, dy, cos, sin] = [other.x - one.x, other.y - one.y, Math.cos(one.angle), Math.sin(one.angle)];
  return Math.abs(dx * cos + dy * sin) < TEXT.width && Math.abs(dy * cos - dx * sin) < TEXT.height;
}

/**
 * Greedily, the clearest, most level and most central places first.
 * @param {Matrix} ranks
 * @param {Grid} grid
 * @param {Spot[]} markers
 */
export function placeLabels(ranks, grid, markers) {
  const [width, height] = [Math.max(...grid.xs), Math.max(...grid.ys)];
  const rated = candidates(ranks, grid).map((label) => {
    const room = markers.reduce((min, marker) => Math.min(min, distance(marker, label)), MARKER_CLEARANCE);
    const offCentre = Math.hypot(label.x / width - 0.5, label.y / height - 0.5);
    return { label, merit: room / MARKER_CLEARANCE - 0.2 * Math.abs(label.angle) - 0.2 * offCentre };
  });
  /** @type {Label[]} */
  const placed = [];
  for (const { label } of rated.sort((a, b) => b.merit - a.merit))
    if (!placed.some((other) => clash(other, label))) placed.push(label);
  return placed;
}
