// The one place that calls Plotly: the house style, resizing, printing, and saving as PNG and SVG.

import { box, element, save } from "./dom.js";

/** Okabe and Ito's colours, which readers with any colour vision tell apart, then four of Paul Tol's. */
export const SERIES = [
  ...["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#18222d", "#8c8c8c"],
  ...["#882255", "#999933", "#332288", "#ddcc77"],
];
export const SYMBOLS = ["circle", "square", "diamond", "triangle-up", "triangle-down", "x", "cross"];
export const INK = "#18222d";
export const MUTED = "#55616e";
export const ALERT = "#c43c00";
export const FONT = "system-ui, sans-serif";

const NARROW_PX = 560;
const RESIZE_DELAY_MS = 100;
const PNG_SCALE = 2;
/** Room above a saved picture for its title and caption. */
const TITLE_PX = 64;
const CAPTION_LINE = /.{1,130}(?:\s|$)/g;

/** @typedef {{width: number, height: number, narrow: boolean}} Size */
/** @typedef {{traces: object[], layout: object}} Drawing Plotly's published types lag behind its options. */
/** @typedef {(size: Size) => Drawing} Painter */
/** @typedef {(pick: {x: number, y: number, row?: number}) => void} OnPick */
/** @typedef {(right: number, down: number) => void} OnDrag in pixels; the plot is then drawn again */

/**
 * @typedef {object} FigureOptions
 * @property {string} name
 * @property {string} [subject] what it is a plot of, for the title of a saved picture
 * @property {string} [caption]
 * @property {boolean} [tall]
 * @property {OnPick} [onPick]
 * @property {OnDrag} [onDrag]
 */

/** @type {WeakMap<Element, Figure>} by their plots */
const figures = new WeakMap();

/**
 * A browser prints what is drawn, and waits for no observer: so the paper's layout is put on before it starts.
 * @param {boolean} printing
 */
function layOutFor(printing) {
  document.documentElement.classList.toggle("printing", printing);
  for (const plot of document.querySelectorAll(".plot")) figures.get(plot)?.draw();
}
addEventListener("beforeprint", () => layOutFor(true));
addEventListener("afterprint", () => layOutFor(false));

/**
 * Plotly reads a subset of HTML, and `%{…}` in templates: users' text passes through here.
 * @param {string} text
 */
export function plain(text) {
  return text.replace(/[&<>%]/g, (character) => `&#${character.charCodeAt(0)};`);
}

/**
 * @param {string} title
 * @param {object} [more]
 */
export function axis(title, more) {
  const frame = { showline: true, linecolor: "#aab4bf", ticks: "outside", tickcolor: "#aab4bf" };
  const text = { text: plain(title), standoff: 10 };
  // Plotly raises an exponent with a style attribute, which the content security policy forbids.
  const grid = { gridcolor: "#edf0f3", zeroline: false, exponentformat: "none" };
  return { title: text, ...frame, ...grid, automargin: true, ...more };
}

/** @param {Size} size */
const houseLayout = ({ narrow }) => ({
  font: { family: FONT, size: narrow ? 11 : 12, color: INK },
  margin: { l: 10, r: 10, t: 10, b: 10 },
  legend: {
    orientation: "h",
    x: narrow ? -0.2 : 0,
    y: 1.01,
    yanchor: "bottom",
    font: { size: narrow ? 10 : 11 },
  },
  hoverlabel: { bgcolor: "#fff", bordercolor: "#aab4bf", align: "left", font: { family: FONT, color: INK } },
  hovermode: "closest",
  dragmode: narrow ? false : "zoom", // on a phone, a finger scrolls the page
  uirevision: "keep the reader's zoom",
});

/** A plot with its caption and buttons. It is drawn once it is in the document, and again when resized. */
export class Figure {
  /**
   * @param {Plotly} plotly
   * @param {Painter} painter
   * @param {FigureOptions} options
   */
  constructor(plotly, painter, options) {
    this.plotly = plotly;
    this.painter = painter;
    this.options = options;
    this.plot = box(options.tall ? "plot tall" : "plot");
    Object.assign(this.plot, { role: "img", ariaLabel: options.name });
    this.caption = element("small", {}, options.caption);
    const buttons = [this.#saveButton("png"), this.#saveButton("svg")];
    this.node = element("figure", {}, this.plot, element("figcaption", {}, this.caption, ...buttons));
    figures.set(this.plot, this);
    this.#followSize();
    if (options.onDrag) this.#followDrags(options.onDrag);
  }

  /**
   * @param {Painter} painter
   * @param {string} [caption]
   */
  repaint(painter, caption) {
    this.painter = painter;
    this.caption.textContent = caption ?? "";
    return this.draw();
  }

  #followSize() {
    let timer = 0;
    const observer = new ResizeObserver(() => {
      clearTimeout(timer);
      if (!this.plot.dataset.drawn) this.draw();
      else if (this.plot.isConnected) timer = setTimeout(() => this.draw(), RESIZE_DELAY_MS);
      else {
        observer.disconnect();
        this.plotly.purge(this.plot);
      }
    });
    observer.observe(this.plot);
  }

  /** @param {OnDrag} onDrag */
  #followDrags(onDrag) {
    const { plot } = this;
    plot.classList.add("draggable");
    plot.onpointerdown = (down) => {
      let last = down;
      plot.setPointerCapture(down.pointerId);
      plot.onlostpointercapture = () => (plot.onpointermove = null);
      plot.onpointermove = (move) => {
        onDrag(move.clientX - last.clientX, move.clientY - last.clientY);
        last = move;
        this.draw();
      };
    };
  }

  async draw() {
    const { clientWidth: width, clientHeight: height } = this.plot;
    if (width === 0) return;
    const size = { width, height, narrow: width < NARROW_PX };
    const { traces, layout } = this.painter(size);
    /** @type {object} */
    const fullLayout = { ...houseLayout(size), ...layout, width, height };
    const plot = await this.plotly.react(this.plot, traces, fullLayout, { displayModeBar: false });
    plot.removeAllListeners("plotly_click");
    plot.on("plotly_click", ({ points }) => {
      const [{ x, y, customdata: row }] = points;
      this.options.onPick?.({ x: Number(x), y: Number(y), row: typeof row === "number" ? row : undefined });
    });
    this.plot.dataset.drawn = "true";
  }

  /**
   * As it is shown, under its title and caption.
   * @param {"png" | "svg"} format
   */
  async #save(format) {
    const { name, subject } = this.options;
    const text = subject ? `${subject}: ${name}` : name;
    const { data, layout } = /** @type {import("plotly.js").PlotlyHTMLElement} */ (
      /** @type {unknown} */ (this.plot)
    );
    const lines = this.caption.textContent?.match(CAPTION_LINE) ?? [];
    const subtitle = { text: lines.map(plain).join("<br>"), font: { size: 11, color: MUTED } };
    const title = {
      text: plain(text),
      subtitle,
      x: 0.01,
      y: 1,
      yanchor: /** @type {const} */ ("top"),
      pad: { t: 26 },
    };
    const margin = { ...layout.margin, t: Math.max(layout.margin?.t ?? 0, TITLE_PX / 2) + TITLE_PX };
    const size = { width: this.plot.clientWidth, height: this.plot.clientHeight + TITLE_PX };
    const scale = format === "png" ? PNG_SCALE : 1;
    const picture = { data, layout: { ...layout, title, margin } };
    save(
      await this.plotly.toImage(picture, { format, scale, ...size }),
      `${text.replace(":", "")}.${format}`,
    );
  }

  /** @param {"png" | "svg"} format */
  #saveButton(format) {
    const title = `Save this plot as ${format.toUpperCase()}`;
    const onclick = () => this.#save(format);
    return element("button", { className: "quiet", title, onclick }, format.toUpperCase());
  }
}
