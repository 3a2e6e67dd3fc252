// Where the timeline's lanes lie, and the axis above them.

import { colourValue } from "./colours.js";
import { Plot, Spans } from "./tracks.js";
import { format, moment, roundUp } from "./units.js";

export const AXIS_HEIGHT = 24;
const HEIGHTS = { regions: 17, kernels: 17, functions: 9, plot: 42 };
const [LANE_PADDING, LEAST_LANE_HEIGHT] = [4, 34];

/** The lanes with their tracks, each with its place from the top. */
export function layOutLanes(data, words) {
  const plotted = data.timeline.plots.map((plot) => {
    const track = new Plot(plot);
    const { owners, of } = plot;
    const several = owners.length > 1 ? `range of ${owners.length} ${of}` : of !== "processes" && owners[0];
    const detail = `0–${format(track.highest, plot.unit)}`;
    return { title: plot.title, detail, several, isMinor: plot.is_minor, tracks: [track] };
  });
  const lanes = data.timeline.lanes.map((lane) => ({
    ...lane,
    tracks: lane.rows.map(({ kind, spans }) => new Spans(kind, words[spans], data[kind])),
  }));
  const all = [...plotted.filter((it) => !it.isMinor), ...lanes, ...plotted.filter((it) => it.isMinor)];
  let top = AXIS_HEIGHT;
  for (const lane of all) {
    lane.top = top;
    top += LANE_PADDING;
    for (const track of lane.tracks) {
      const hasOnlySamples = lane.tracks[0].kind === "functions";
      Object.assign(track, { lane, top, height: hasOnlySamples ? HEIGHTS.regions : HEIGHTS[track.kind] });
      top += track.height;
    }
    top = Math.max(top + LANE_PADDING, lane.top + LEAST_LANE_HEIGHT);
    lane.height = top - lane.top;
  }
  return all;
}

/** Paints the lanes that lie in the canvas when it is scrolled so far, and the axis above them. */
export function paintLanes(surface, lanes, view, { scrolled, test }) {
  const { pen, width, height, theme } = surface;
  const known = { regions: [], functions: [], kernels: [] };
  const colour = (track, item) => {
    if (!known[track.kind][item + 1]) {
      const isFound = Boolean(test?.(track.name(item)));
      known[track.kind][item + 1] = {
        style: colourValue(track.name(item), theme),
        isFound,
        isWanted: isFound || !test,
      };
    }
    return known[track.kind][item + 1];
  };
  const step = Math.max(1, roundUp(((view.to - view.from) * 90) / Math.max(90, width)));
  const ticks = [];
  for (let ns = Math.ceil(view.from / step) * step; ns <= view.to; ns += step) {
    ticks.push([ns, Math.floor(((ns - view.from) * width) / (view.to - view.from))]);
  }
  pen.fillStyle = theme("faint-rule");
  for (const [, x] of ticks) pen.fillRect(x, 0, 1, height);
  for (const lane of lanes.filter((it) => it.top + it.height > scrolled && it.top < scrolled + height)) {
    pen.fillStyle = theme("faint-rule");
    pen.fillRect(0, lane.top + lane.height - scrolled - 1, width, 1);
    for (const track of lane.tracks) track.paint({ ...surface, colour, ink: theme("ink") }, view, track.top - scrolled);
  }
  pen.fillStyle = theme("panel");
  pen.fillRect(0, 0, width, AXIS_HEIGHT);
  for (const [ns, x] of ticks) {
    const label = moment(ns, step, view.to);
    pen.fillStyle = theme("rule");
    pen.fillRect(x, 6, 1, AXIS_HEIGHT - 6);
    pen.fillStyle = theme("muted");
    if (x + 4 + pen.measureText(label).width < width) pen.fillText(label, x + 4, AXIS_HEIGHT / 2);
  }
  pen.fillStyle = theme("rule");
  pen.fillRect(0, AXIS_HEIGHT - 1, width, 1);
}
