// Numbers as people read them, written as in the terminal's report.

function scaled(value, step, names) {
  let [rest, unit] = [value, 0];
  while (rest >= 999.5 && unit + 1 < names.length) [rest, unit] = [rest / step, unit + 1];
  const decimals = unit === 0 ? 0 : Number(rest < 99.95) + Number(rest < 9.995);
  return `${rest.toFixed(decimals)} ${names[unit]}`;
}

const GROUPED = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const THREE_DIGITS = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3, notation: "compact" });

export const time = (seconds) => scaled(seconds * 1e9, 1000, ["ns", "µs", "ms", "s"]);
export const bytes = (number) => scaled(number, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);
export const count = (number) => GROUPED.format(number);
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const share = (part, whole) => (whole > 0 ? part / whole : 0);
export const percent = (fraction) => `${(100 * fraction).toFixed(1)}%`;

const FORMATS = new Map(Object.entries({ s: time, bytes, count, share: percent, id: String }));

export function format(value, unit) {
  if (FORMATS.has(unit)) return FORMATS.get(unit)(value);
  if (unit === "bytes/s") return `${bytes(value)}/s`;
  if (unit === "cores" && value === 1) return "1 core";
  const number = value >= 1000 && value < 10_000 ? count(value) : THREE_DIGITS.format(value);
  return `${number}${/^[/%]/.test(unit) ? "" : " "}${unit}`;
}

/** The least of 1, 2, 5, 10, 20 … that is at least `value`. */
export function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= value);
}

/** A moment of the run, with the digits that tell it from one `stepNs` later. Its unit suits `largestNs`. */
export function moment(ns, stepNs, largestNs = ns) {
  const unit = Math.min(3, Math.floor(Math.log10(Math.max(1, largestNs)) / 3));
  const decimals = Math.max(0, 3 * unit - Math.floor(Math.log10(Math.max(1, stepNs))));
  return `${(ns / 1000 ** unit).toFixed(decimals)} ${["ns", "µs", "ms", "s"][unit]}`;
}
