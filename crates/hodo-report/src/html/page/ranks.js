// The two pictures of a job: each rank's time in each region, and who sent how much to whom.

import { swatch } from "./colours.js";
import { choice, el, section } from "./dom.js";
import { axisLabels, Matrix } from "./matrix.js";
import { regionLink } from "./table.js";
import { bytes, count, counted, share, time } from "./units.js";

/** Differences between ranks that are smaller than this part of a rank's time stay pale. */
const LEAST_FULL_DIFFERENCE = 0.02;
/** A wider range of sizes gets a logarithmic scale. */
const WIDEST_LINEAR_RANGE = 100;

const binName = ([first, last]) => (first === last ? `rank ${first}` : `ranks ${first}–${last}`);
const signed = (seconds) => `${seconds < 0 ? "−" : "+"}${time(Math.abs(seconds))}`;
const largest = (values) => values.reduce((most, value) => Math.max(most, value), 0);

export function balanceSection({ balance, regions }) {
  const { bins, rows } = balance;
  const name = (row) => regions.rows[row.region].name;
  const excess = (row, column) => rows[row].times[column] - rows[row].mean;
  const describe = (row, column) => [
    name(rows[row]),
    `${time(rows[row].times[column])} on rank ${rows[row].ranks[column]}`,
    `${signed(excess(row, column))} from the mean of ${time(rows[row].mean)}`,
    bins[column][0] !== bins[column][1] && `The farthest from the mean of ${binName(bins[column])}`,
  ];
  const matrix = new Matrix("Time by region and rank", { rows: rows.length, columns: bins.length, describe });
  const most = largest(rows.flatMap((row) => row.times));
  const differences = rows.flatMap((row) => row.times.map((seconds) => Math.abs(seconds - row.mean)));
  const widest = Math.max(largest(differences), LEAST_FULL_DIFFERENCE * balance.mean_s);
  const cell = (strength) => (row, column) => ({
    strength: strength(row, column),
    text: () => time(rows[row].times[column]),
  });
  const views = [
    {
      title: "From the mean",
      least: -1,
      ends: [signed(-widest), signed(widest)],
      cell: cell((row, column) => share(excess(row, column), widest)),
    },
    {
      title: "Time",
      least: 0,
      ends: ["0", time(most)],
      cell: cell((row, column) => share(rows[row].times[column], most)),
    },
  ];
  matrix.show(views[0]);
  const label = (row) => {
    const text = el("bdi", {}, name(row));
    const outer = regions.rows[regions.rows[row.region].parent];
    const place = outer && el("bdi.outer", {}, `in ${outer.name}`);
    return el("div", { title: name(row) }, swatch(name(row)), regionLink(row.region, text), place);
  };
  const grid = el(
    "div.balance",
    { "--rows": rows.length, "--columns": bins.length },
    el("span.axis-title", {}, "rank"),
    axisLabels(bins.length, (column) => `${bins[column][0]}`),
    el("div.row-names", {}, rows.map(label)),
    matrix.canvas,
  );
  const tools = [choice("Colour by", views, (view) => matrix.show(view))];
  return section("balance", "Balance", { ...balance, tools }, grid, matrix.legend);
}

export function messagesSection({ messages }) {
  const { bins } = messages;
  const at = (values, row, column) => values[row * bins.length + column];
  const describe = (row, column) => {
    const [sent, size] = [at(messages.counts, row, column), at(messages.bytes, row, column)];
    const title = `From ${binName(bins[row])} to ${binName(bins[column])}`;
    return [title, `${bytes(size)} in ${counted(sent, "message")}`, sent > 0 && `${bytes(size / sent)} each`];
  };
  const matrix = new Matrix("Messages by sender and receiver", { rows: bins.length, columns: bins.length, describe });
  const view = (title, values, text) => {
    const most = largest(values);
    const least = values.reduce((least, value) => (value > 0 ? Math.min(least, value) : least), most);
    const isWide = most > WIDEST_LINEAR_RANGE * least;
    const strength = (value) =>
      isWide ? Math.log(Math.max(1, value / least)) / Math.log(most / least) : share(value, most);
    const cell = (row, column) =>
      at(messages.counts, row, column) > 0 && {
        strength: 0.1 + 0.9 * strength(at(values, row, column)),
        text: () => text(at(values, row, column)),
      };
    return { title, cell, least: 0.1, ends: isWide ? [text(least), `${text(most)}, logarithmic`] : ["0", text(most)] };
  };
  const views = [view("Bytes", messages.bytes, bytes), view("Count", messages.counts, count)];
  matrix.show(views[0]);
  const labels = () => axisLabels(bins.length, (place) => `${bins[place][0]}`);
  const grid = el(
    "div.messages",
    { "--columns": bins.length },
    el("span.axis-title", {}, "from ↓ to →"),
    labels(),
    el("div.down", {}, labels()),
    matrix.canvas,
  );
  const tools = [choice("Colour by", views, (chosen) => matrix.show(chosen))];
  return section("messages", "Messages", { ...messages, tools }, grid, matrix.legend);
}
