// A grid of coloured cells with labelled rows and columns, and its legend.

import { clamp, el, fill, hideTip, onKeys, painter, showTip } from "./dom.js";

const MOST_LABELS = 8;

/** `strength` runs from -1 (cool) over 0 (plain) to 1 (warm). */
function shade(strength, theme) {
  const [lightness, amount] = [Number(theme("heat-none")), Math.abs(strength)];
  const hue = theme(strength < 0 ? "cool-hue" : "warm-hue");
  return `oklch(${lightness + amount * (theme("heat-full") - lightness)} ${0.15 * amount} ${hue})`;
}

/** A label for each of a few places, or for some of many. */
export function axisLabels(count, label) {
  const step = 2 ** Math.max(0, Math.ceil(Math.log2(count / MOST_LABELS)));
  const at = (index) => el("span", { "--place": (index * step + 0.5) / count }, label(index * step));
  return el(
    "div.axis",
    {},
    Array.from({ length: Math.ceil(count / step) }, (_, index) => at(index)),
  );
}

/**
 * `show` takes a view: `cell(row, column)` gives a `strength` and a `text`, or null; `least` is the strength at the
 * legend's left end, and `ends` are its labels. `describe(row, column)` gives the lines of a cell's tip.
 */
export class Matrix {
  constructor(label, { rows, columns, describe }) {
    Object.assign(this, { rows, columns, describe });
    const move = (down, right) => () => {
      const [row, column] = this.chosen ? [this.chosen[0] + down, this.chosen[1] + right] : [0, 0];
      this.choose(clamp(row, 0, rows - 1), clamp(column, 0, columns - 1));
    };
    const point = ({ offsetX, offsetY, target }) =>
      this.choose(
        clamp(Math.floor((offsetY * rows) / target.clientHeight), 0, rows - 1),
        clamp(Math.floor((offsetX * columns) / target.clientWidth), 0, columns - 1),
      );
    const leave = () => {
      this.chosen = null;
      hideTip();
      this.repaint();
    };
    this.canvas = el("canvas.cells", {
      role: "application",
      tabindex: 0,
      "aria-label": `${label}. The arrow keys go through its cells.`,
      onpointermove: point,
      onpointerdown: point,
      onpointerleave: (event) => event.pointerType === "mouse" && leave(),
      onblur: leave,
      onkeydown: onKeys({
        ArrowUp: move(-1, 0),
        ArrowDown: move(1, 0),
        ArrowLeft: move(0, -1),
        ArrowRight: move(0, 1),
      }),
    });
    this.repaint = painter(this.canvas, (surface) => this.paint(surface));
    this.ramp = el("canvas", { "aria-hidden": true });
    this.repaintRamp = painter(this.ramp, ({ pen, width, height, theme }) => {
      for (let x = 0; x < width; x++) {
        pen.fillStyle = shade(this.view.least + ((1 - this.view.least) * x) / width, theme);
        pen.fillRect(x, 0, 2, height);
      }
    });
    this.legend = el("div.legend");
  }

  show(view) {
    this.view = view;
    fill(this.legend, el("span", {}, view.ends[0]), this.ramp, el("span", {}, view.ends[1]));
    this.repaint();
    this.repaintRamp();
  }

  choose(row, column) {
    this.chosen = [row, column];
    const { left, top, width, height } = this.canvas.getBoundingClientRect();
    const [x, y] = [left + ((column + 0.5) * width) / this.columns, top + ((row + 1) * height) / this.rows];
    showTip(x, y, ...this.describe(row, column));
    this.repaint();
  }

  paint({ pen, width, height, theme }) {
    const [wide, high] = [width / this.columns, height / this.rows];
    const box = (row, column) => {
      const [left, top] = [Math.round(column * wide), Math.round(row * high)];
      const [right, bottom] = [Math.round((column + 1) * wide), Math.round((row + 1) * high)];
      return [left, top, right - left - Number(wide > 8), bottom - top - Number(high > 8)];
    };
    pen.textAlign = "center";
    for (let row = 0; row < this.rows; row++) {
      for (let column = 0; column < this.columns; column++) {
        const cell = this.view.cell(row, column);
        if (!cell) continue;
        pen.fillStyle = shade(cell.strength, theme);
        pen.fillRect(...box(row, column));
        pen.fillStyle = theme("ink");
        if (wide >= 54 && high >= 16) pen.fillText(cell.text(), (column + 0.5) * wide, (row + 0.5) * high);
      }
    }
    Object.assign(pen, { strokeStyle: theme("ink"), lineWidth: 1.5 });
    if (this.chosen) pen.strokeRect(...box(...this.chosen));
  }
}
