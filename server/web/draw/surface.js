// A map as a surface in parallel projection. It is a flat drawing, which needs no WebGL and prints like any plot.

import { plain } from "./figure.js";
import { amount, number, place, titleOf } from "./format.js";
import { evenLevels, extent } from "./levels.js";
import { valueField } from "./map.js";
import { BSFC, excludedRows } from "./names.js";
import { dotMarker } from "./overlays.js";
import { insideOnly, nearPoints, outline } from "./plane.js";

/** @import {Painter} from "./figure.js" */
/** @import {Pair, PlaneScene} from "./plane.js" */
/** @typedef {number[]} Vertex its x, y and z */
/** @typedef {(vertex: Vertex) => Pair} Projection */
/** @typedef {{turn: number, tilt: number}} Camera in radians */

/** Cells along each side: few enough to be drawn again while the surface is dragged. */
const MESH = 36;
/** BSFC rises without bound towards no load. It is cut off at this multiple of the best, or all else would be flat. */
const CEILING = 2.2;
/** The sides of the box around the surface. The y axis is reversed, so that the best island faces the reader. */
const BOX = [1.45, -1.1, 0.7];
const TICKS = 5;
/** A band reaches this share of its height under the next, or a pale seam would show between them. */
const OVERLAP = 0.1;
/** A dot is hidden only by what is higher by this share of the box, and so not by the cell that it lies on. */
const CLEARANCE = 0.02;
const RADIANS_PER_PX = 0.006;
const TILTS = [0.1, 1.3];

/** @type {Camera} it stays as it was dragged, so that the next surface is seen from the same side */
const camera = { turn: 0.45, tilt: 0.55 };

/** @type {import("./figure.js").OnDrag} */
export function turnSurface(right, down) {
  camera.turn -= right * RADIANS_PER_PX;
  camera.tilt = Math.min(TILTS[1], Math.max(TILTS[0], camera.tilt + down * RADIANS_PER_PX));
}

/** @type {(from: Vertex, to: Vertex, share: number) => Vertex} */
const between = (from, to, share) => from.map((start, i) => start + share * (to[i] - start));

/**
 * Lines of vertices, each at one x and from edge to edge of the region.
 * @param {PlaneScene["map"]} map
 * @param {Matrix} values
 * @param {Pair[]} edge
 * @returns {Vertex[][]}
 */
function meshOf({ x, y }, values, edge) {
  const columns = Array.from({ length: MESH + 1 }, (_, i) => Math.round((i * (x.values.length - 1)) / MESH));
  return [...new Set(columns)].flatMap((column) => {
    const at = x.values[column];
    const crossings = edge.map(([x0, y0], i) => {
      const [x1, y1] = edge[(i + 1) % edge.length];
      return x0 !== x1 && (x0 - at) * (x1 - at) <= 0 ? y0 + ((at - x0) / (x1 - x0)) * (y1 - y0) : null;
    });
    const known = values.flatMap(({ [column]: z }, row) => (z === null ? [] : [[at, y.values[row], z]]));
    if (known.length < 2) return [];
    const [bottom, top] = extent(crossings);
    const [first, last] = [Math.max(bottom, known[0][1]), Math.min(top, known[known.length - 1][1])];
    const vertexAt = (/** @type {number} */ height) => {
      const i = Math.max(1, known.findIndex(([, own]) => own >= height)); // prettier-ignore
      return between(known[i - 1], known[i], (height - known[i - 1][1]) / (known[i][1] - known[i - 1][1]));
    };
    const heights = Array.from({ length: MESH + 1 }, (_, i) => last - (i / MESH) * (last - first));
    return first <= last ? [heights.map(vertexAt)] : [];
  });
}

/**
 * The part of a polygon on one side of a height, by Sutherland and Hodgman's rule.
 * @param {Vertex[]} polygon
 * @param {number} height
 * @param {1 | -1} side above or below
 */
function clipped(polygon, height, side) {
  const isKept = (/** @type {Vertex} */ vertex) => side * (vertex[2] - height) >= 0;
  if (polygon.every(isKept)) return polygon;
  return polygon.flatMap((from, i) => {
    const to = polygon[(i + 1) % polygon.length];
    const kept = isKept(from) ? [from] : [];
    return isKept(from) === isKept(to)
      ? kept
      : [...kept, between(from, to, (height - from[2]) / (to[2] - from[2]))];
  });
}

/**
 * The mesh's cells, cut into bands between the heights. Seen from above, a band can hide only lower ones.
 * @param {Vertex[][]} mesh
 * @param {number[]} heights rising
 * @returns {Vertex[][][]} each band's polygons
 */
function bandsOf(mesh, heights) {
  const cells = mesh
    .slice(1)
    .flatMap((line, i) => line.slice(1).map((_, j) => [mesh[i][j], line[j], line[j + 1], mesh[i][j + 1]]));
  return heights.slice(1).map((top, i) => {
    const end = i + 2 < heights.length ? top + OVERLAP * (top - heights[i]) : top;
    return cells
      .filter(
        (cell) => cell.some((vertex) => vertex[2] >= heights[i]) && cell.some((vertex) => vertex[2] <= end),
      )
      .map((cell) => clipped(clipped(cell, heights[i], 1), end, -1));
  });
}

/**
 * @param {number[][]} ranges of x, y and z
 * @returns {Projection}
 */
function projectionOf(ranges) {
  const [cos, sin] = [Math.cos(camera.turn), Math.sin(camera.turn)];
  return (vertex) => {
    const [x, y, z] = ranges.map(([min, max], i) => BOX[i] * ((vertex[i] - min) / (max - min) - 0.5));
    return [x * cos + y * sin, (y * cos - x * sin) * Math.sin(camera.tilt) + z * Math.cos(camera.tilt)];
  };
}

/** @param {Pair[]} corners */
const pathOf = (corners) => `M${corners.map(([x, y]) => `${x.toFixed(4)},${y.toFixed(4)}`).join("L")}`;

/**
 * All polygons of one path must run the same way round, or they would cancel where the surface folds.
 * @param {Pair[]} corners
 */
function anticlockwise(corners) {
  const area = corners.reduce((sum, [x, y], i) => {
    const [nextX, nextY] = corners[(i + 1) % corners.length];
    return sum + x * nextY - nextX * y;
  }, 0);
  return area < 0 ? corners.reverse() : corners;
}

/**
 * By the even-odd rule.
 * @param {Pair[]} corners
 * @param {Pair} point
 */
function encloses(corners, [x, y]) {
  let inside = false;
  for (let i = 0; i < corners.length; i++) {
    const from = corners[i];
    const to = corners[(i + 1) % corners.length];
    if (from[1] > y !== to[1] > y && x < from[0] + ((y - from[1]) / (to[1] - from[1])) * (to[0] - from[0]))
      inside = !inside;
  }
  return inside;
}

/**
 * Which points the surface hides. Seen from above, what is nearer on a line of sight is higher.
 * @param {Vertex[]} points
 * @param {Vertex[][]} polygons
 * @param {number} clearance
 * @param {Projection} project
 */
function hiddenBy(points, polygons, clearance, project) {
  const faces = polygons.map((polygon) => {
    const corners = polygon.map(project);
    const [left, right] = extent(corners.map(([x]) => x));
    return { corners, left, right, bottom: Math.min(...polygon.map(([, , z]) => z)) - clearance };
  });
  return points.map((point) => {
    const at = project(point);
    return faces.some(
      (face) =>
        face.left <= at[0] && at[0] <= face.right && face.bottom > point[2] && encloses(face.corners, at),
    );
  });
}

/** @type {(values: number[], wanted: number) => number} */
const nearestIndex = (values, wanted) =>
  values.reduce(
    (best, value, i) => (Math.abs(value - wanted) < Math.abs(values[best] - wanted) ? i : best),
    0,
  );

/**
 * The grid on the floor and on the two far walls, and the axes' numbers and titles along the near edges.
 * @param {string[]} names of x, y and z
 * @param {number[][]} ranges
 * @param {Projection} project
 * @param {boolean} narrow
 */
function frameOf(names, ranges, project, narrow) {
  const [floor, ceiling] = ranges[2];
  const corners = ranges[0].flatMap((x) => ranges[1].map((y) => [x, y, floor]));
  const [near, one, other, far] = corners.sort((a, b) => project(a)[1] - project(b)[1]);
  const left = project(one)[0] < project(other)[0] ? one : other;
  const centre = between(near, far, 0.5);
  /** @type {(vertex: Vertex, axis: number, value: number) => Vertex} */
  const moved = (vertex, axis, value) => vertex.map((own, i) => (i === axis ? value : own));
  const axes = ranges.map(([min, max], axis) => {
    const gridLine = (/** @type {number} */ at) => {
      const [front, back] = [near, far].map((corner) => moved(corner, axis, at));
      return axis < 2
        ? [front, back, moved(back, 2, ceiling)]
        : [moved(one, 2, at), back, moved(other, 2, at)];
    };
    /** @type {(at: number, gap: number) => Pair} */
    const beside = (at, gap) =>
      project(moved(between(axis < 2 ? near : left, centre, axis < 2 ? -gap : -gap / 2), axis, at));
    const ticks = evenLevels(min, max, TICKS);
    const title =
      axis < 2 ? beside((min + max) / 2, narrow ? 0.9 : 0.45) : beside(max + 0.12 * (max - min), 0);
    return {
      lines: ticks.map((at) => pathOf(gridLine(at).map(project))),
      labels: [
        ...ticks.map((at) => ({ at: beside(at, 0.13), text: number(at) })),
        { at: title, text: `<b>${plain(titleOf(names[axis]))}</b>` },
      ],
    };
  });
  return {
    path: [pathOf([near, one, far, other, near].map(project)), ...axes.flatMap(({ lines }) => lines)].join(
      "",
    ),
    labels: axes.flatMap(({ labels }) => labels),
    reach: corners.flatMap((corner) => [corner, moved(corner, 2, ceiling)]).map(project),
  };
}

/**
 * @param {string[]} colours evenly spaced, as `#rrggbb`
 * @param {number} share of the way from the first to the last
 */
function colourAt(colours, share) {
  const at = share * (colours.length - 1);
  const [from, to] = [Math.floor(at), Math.ceil(at)].map((i) =>
    [1, 3, 5].map((start) => parseInt(colours[i].slice(start, start + 2), 16)),
  );
  return `rgb(${between(from, to, at % 1).map(Math.round)})`;
}

/** @param {Pair[]} pairs */
const positions = (pairs) => ({ x: pairs.map(([x]) => x), y: pairs.map(([, y]) => y) });

/**
 * @param {PlaneScene} scene
 * @returns {Painter}
 */
export function surfacePainter(scene) {
  const { map, model, dataset } = scene;
  const { values, levels, colours, enclosed } = valueField(scene);
  const shown = insideOnly(map, values);
  const mesh = meshOf(map, values, outline(map, shown, enclosed));
  const [min, max] = extent([...shown.flat(), ...mesh.flat().map(([, , z]) => z)]);
  const ceiling = map.target === BSFC ? Math.min(max, CEILING * min) : max;
  const bands = bandsOf(mesh, [min, ...levels.filter((level) => level < ceiling), ceiling]);
  const floor = min - (0.05 * (ceiling - min) || 1);
  const ranges = [extent(map.x.values), extent(map.y.values), [floor, ceiling]];
  const names = [map.x.name, map.y.name, map.target];

  const isInBox = (/** @type {Vertex} */ [, , z]) => z != null && z >= floor && z <= ceiling;
  const excluded = excludedRows(model, dataset);
  const measured = nearPoints(scene)
    .filter(({ row }) => !excluded.has(row))
    .map((point) => names.map((name) => point[name]))
    .filter(isInBox);
  // A measurement under the surface is shown wherever the surface above it is.
  const raised = measured.map(([x, y, z]) => [
    x,
    y,
    Math.max(z, values[nearestIndex(map.y.values, y)][nearestIndex(map.x.values, x)] ?? z),
  ]);
  const vertices = mesh.flat().filter(isInBox);
  const text = vertices.map(([x, y, z]) => {
    const where = place({ [names[0]]: x, [names[1]]: y }, names.slice(0, 2));
    return `<b>${plain(amount(map.target, z))}</b><br>${plain(where)}`;
  });

  return ({ narrow }) => {
    const project = projectionOf(ranges);
    const frame = frameOf(names, ranges, project, narrow);
    const labelPlaces = frame.labels.map(({ at }) => at);
    const reach = positions([...frame.reach, ...labelPlaces]);
    const fills = bands.map((polygons, i) => ({
      path: polygons.map((polygon) => `${pathOf(anticlockwise(polygon.map(project)))}Z`).join(""),
      fillcolor: colourAt(colours, i / Math.max(1, levels.length)),
      fillrule: "nonzero",
      line: { width: 0 },
    }));
    const shapes = [{ path: frame.path, line: { color: "#dde2e8", width: 1 } }, ...fills];
    const dot = dotMarker(measured.length);
    const behind = hiddenBy(raised, bands.flat(), CLEARANCE * (ceiling - floor), project);
    const unhovered = { hoverinfo: "skip", cliponaxis: false };
    const hidden = { visible: false, fixedrange: true };
    const side = narrow ? 45 : 60;
    return {
      traces: [
        { name: "Surface", ...positions(vertices.map(project)), mode: "none", text, hoverinfo: "text" },
        {
          name: "Measured",
          ...positions(measured.map(project)),
          mode: "markers",
          marker: { ...dot, opacity: behind.map((isHidden) => (isHidden ? 0 : (dot.opacity ?? 1))) },
          ...unhovered,
        },
        {
          ...positions(labelPlaces),
          mode: "text",
          text: frame.labels.map((label) => label.text),
          ...unhovered,
        },
      ],
      layout: {
        shapes: shapes
          .filter(({ path }) => path)
          .map((shape) => ({ type: "path", layer: "between", ...shape })),
        xaxis: { ...hidden, range: extent(reach.x) },
        yaxis: { ...hidden, range: extent(reach.y) },
        margin: { l: side, r: side, t: 20, b: 20 },
        showlegend: false,
        dragmode: false,
      },
    };
  };
}
