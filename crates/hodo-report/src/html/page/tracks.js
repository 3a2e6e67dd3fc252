// The timeline's tracks, and how they are painted. Times are nanoseconds since the run began.

import { clamp } from "./dom.js";
import { format, share } from "./units.js";

const WORDS_PER_SPAN = 5;
export const [MIXED, OPEN] = [1, 2];

/** Plots in these units reach at least so high, lest a nearly idle device look busy. */
const FULL_USE = new Map(Object.entries({ "%": 100, cores: 1 }));

/** A row of spans in the order of their starts. A span is one visit, or several that were merged. */
export class Spans {
  /** Each span has its start less the previous one's, its length, its row in `table`, its count and flags, and how full it is. */
  constructor(kind, words, table) {
    Object.assign(this, { kind, words, table, length: words.length / WORDS_PER_SPAN });
    this.starts = new Float64Array(this.length);
    // A stream's kernels may overlap, so a search goes by the latest end so far.
    this.reaches = new Float64Array(this.length);
    for (let index = 0, start = 0, reach = 0; index < this.length; index++) {
      start += words[WORDS_PER_SPAN * index];
      reach = Math.max(reach, start + words[WORDS_PER_SPAN * index + 1]);
      [this.starts[index], this.reaches[index]] = [start, reach];
    }
  }

  at(index) {
    const [, length, item, marked, full] = this.words.slice(WORDS_PER_SPAN * index, WORDS_PER_SPAN * (index + 1));
    const start = this.starts[index];
    return { start, end: start + length, item, count: Math.floor(marked / 4), flags: marked % 4, full: full / 100 };
  }

  name(item) {
    return this.table?.rows[item]?.name ?? `[other ${this.kind}]`;
  }

  /** The first span that ends at `ns` or later; `length` if none does. */
  find(ns) {
    let [low, high] = [0, this.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.reaches[middle] < ns) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** Spans within one pixel share it: it gets the colour that prevails, as strong as they cover it. */
  paint({ pen, width, colour, ink }, { from, to }, top) {
    const { words, starts } = this;
    const [scale, height] = [width / (to - from), this.height - 1];
    let [pixel, cover, leader, lead] = [-1, 0, 0, 0];
    const block = (item, left, wide, strength) => {
      const { style, isWanted } = colour(this, item);
      [pen.fillStyle, pen.globalAlpha] = [style, (isWanted ? 1 : 0.15) * (0.45 + 0.55 * Math.min(1, strength))];
      pen.fillRect(left, top, wide, height);
      return isWanted;
    };
    const finishPixel = () => pixel >= 0 && block(leader, pixel, 1, cover);
    for (let index = this.find(from); index < this.length && starts[index] <= to; index++) {
      const at = WORDS_PER_SPAN * index;
      const [item, full] = [words[at + 2], words[at + 4] / 100];
      const left = Math.max(0, (starts[index] - from) * scale);
      const wide = Math.min(width, (starts[index] + words[at + 1] - from) * scale) - left;
      if (wide >= 1) {
        const isWanted = block(item, left, wide > 4 && this.kind !== "functions" ? wide - 0.75 : wide, full);
        if (wide < 36 || height < 12) continue;
        [pen.fillStyle, pen.globalAlpha] = [ink, isWanted ? 1 : 0.4];
        pen.fillText(fitted(pen, this.label(index), wide - 8), left + 4, top + height / 2 + 0.5);
        continue;
      }
      if (Math.floor(left) !== pixel) {
        finishPixel();
        [pixel, cover, leader, lead] = [Math.floor(left), 0, item, 0];
      }
      // A searched name wins its pixel, so that it shows at any zoom.
      const vote = wide * full + (colour(this, item).isFound ? 1 : 0);
      [cover, lead] = [cover + vote, lead + (item === leader ? vote : -vote)];
      if (lead < 0) [leader, lead] = [item, -lead];
    }
    finishPixel();
    pen.globalAlpha = 1;
  }

  label(index) {
    const { item, count, flags } = this.at(index);
    if (flags & MIXED) return `${format(count, "count")} merged`;
    return `${this.name(item)}${count > 1 ? ` × ${format(count, "count")}` : ""}${flags & OPEN ? " (open)" : ""}`;
  }
}

/** A plot's points are a start, an end, the most and the least in between, and who had the most. Its scale begins at 0. */
export class Plot {
  constructor({ unit, points, owners }) {
    Object.assign(this, { kind: "plot", unit, points, owners, length: points.length });
    this.highest = points.reduce((highest, [, , most]) => Math.max(highest, most), FULL_USE.get(unit) ?? 0);
  }

  at(index) {
    const [start, end, most, least, owner] = this.points[index];
    return { start, end, most, least, owner: this.owners[owner] };
  }

  find(ns) {
    const index = this.points.findIndex(([, end]) => end >= ns);
    return index < 0 ? this.length : index;
  }

  paint({ pen, width, theme }, { from, to }, top) {
    const x = (ns) => clamp(((ns - from) * width) / (to - from), -2, width + 2);
    const rise = (value) => (this.height - 2) * share(value, this.highest);
    const [line, upper, lower, bottom] = [new Path2D(), new Path2D(), new Path2D(), top + this.height];
    for (const [index, [start, end, most, least]] of this.points.entries()) {
      if (this.points[index - 1]?.[1] === start) line.lineTo(x(start), bottom - rise(most));
      else line.moveTo(x(start), bottom - rise(most));
      line.lineTo(x(end), bottom - rise(most));
      upper.rect(x(start), bottom - rise(most), x(end) - x(start), rise(most));
      lower.rect(x(start), bottom - rise(least), x(end) - x(start), rise(least));
    }
    Object.assign(pen, { fillStyle: theme("plot-area"), strokeStyle: theme("plot-line"), lineWidth: 1 });
    pen.fill(upper);
    pen.fill(lower);
    pen.stroke(line);
  }
}

function fitted(pen, text, width) {
  const needed = pen.measureText(text).width;
  if (needed <= width) return text;
  const letters = [...text];
  return `${letters.slice(0, Math.floor((letters.length * width) / needed) - 2).join("")}…`;
}
