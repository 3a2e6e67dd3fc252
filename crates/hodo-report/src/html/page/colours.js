// A name has one colour in every section. The names that matter most get the hues that differ most.

import { el } from "./dom.js";
import { share } from "./units.js";

const HUES = [250, 60, 160, 15, 305, 105, 205, 345, 135, 275, 38, 182];
/** Each further round through the hues shifts their lightness. */
const TONES = [0, 0.07, -0.07];
/** Functions with a smaller share of their own stay grey, so that the hot ones stand out. */
const LEAST_FUNCTION_SHARE = 0.005;

const COLOURS = new Map();

export function assignColours({ regions, functions, kernels }) {
  const ranked = (table) =>
    table?.rows.filter((row) => !row.is_plain).map((row) => [row.name, share(row.own, table.whole)]) ?? [];
  const hot = ranked(functions).filter(([, part]) => part >= LEAST_FUNCTION_SHARE);
  for (const [name] of [...ranked(regions), ...ranked(kernels), ...hot].sort((a, b) => b[1] - a[1])) {
    const [round, place] = [Math.floor(COLOURS.size / HUES.length), COLOURS.size % HUES.length];
    if (!COLOURS.has(name)) COLOURS.set(name, { hue: HUES[place], tone: TONES[round % TONES.length] });
  }
}

/** The style variables of an element with the class `coloured`. */
export function colourStyle(name) {
  const colour = COLOURS.get(name);
  return colour ? { "--hue": colour.hue, "--tone": colour.tone } : { "--fill": "var(--grey)" };
}

/** The same colour for a canvas. */
export function colourValue(name, theme) {
  const colour = COLOURS.get(name);
  return colour ? `oklch(${Number(theme("lightness")) + colour.tone} ${theme("chroma")} ${colour.hue})` : theme("grey");
}

export const swatch = (name) => el("span.swatch.coloured", colourStyle(name));
