// The timeline: moving through it with a pointer or the keys, and describing what lies there.

import { button, clamp, el, fill, hideTip, onKeys, painter, searchField, section, showTip } from "./dom.js";
import { AXIS_HEIGHT, layOutLanes, paintLanes } from "./lanes.js";
import { MIXED, OPEN } from "./tracks.js";
import { counted, format, moment, percent, time } from "./units.js";

const NARROWEST_NS = 20;
/** How near a pointer must come to a span, and how far it must move to mark a range. */
const REACH_PIXELS = 4;
const NOUNS = { regions: "visit", kernels: "operation", functions: "sample" };

function spanWords(track, index) {
  const span = track.at(index);
  const [length, place] = [time((span.end - span.start) / 1e9), `${track.lane.title}, ${track.lane.detail}`];
  const start = moment(span.start, (span.end - span.start) / 100);
  if (track.kind === "plot") {
    const least = track.owners.length > 1 && `The least of ${track.owners.length} is ${format(span.least, track.unit)}`;
    return [
      `${track.lane.title}: ${format(span.most, track.unit)}`,
      `${span.owner}, for ${length} from ${start}`,
      least,
    ];
  }
  const [name, several] = [track.name(span.item), counted(span.count, NOUNS[track.kind])];
  if (span.count > 1) {
    const title = span.flags & MIXED ? `${several}, of ${name} and others` : `${several} of ${name}`;
    return [title, `Merged: they fill ${percent(span.full)} of ${length} from ${start}`, place];
  }
  if (track.kind === "functions") return [name, `Sampled at ${moment(span.end, 1000)}`, place];
  return [name, `${length} from ${start}${span.flags & OPEN ? "; its end was not seen" : ""}`, place];
}

class Timeline {
  constructor(data, words) {
    this.lanes = layOutLanes(data, words);
    this.tracks = this.lanes.flatMap((lane) => lane.tracks);
    // A process may outlive the program.
    const [{ from, to }, ends] = [data.timeline, this.tracks.map((track) => track.at(track.length - 1).end)];
    this.whole = { from, to: Math.max(to, from + NARROWEST_NS, ...ends) };
    this.canvas = el("canvas", { ...this.pointing(), "aria-hidden": true });
    this.canvas.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
    this.repaint = painter(this.canvas, (surface) => this.paint(surface));
    const label = ({ title, detail, several, height }) =>
      el(
        "div",
        { "--height": height, title: `${title}, ${detail}` },
        [title, detail, several].map((text) => text && el("bdi", {}, text)),
      );
    const last = this.lanes.at(-1);
    this.element = el(
      "div.lanes",
      {
        role: "application",
        tabindex: 0,
        "aria-label": "Timeline",
        "aria-describedby": "timeline-keys",
        "--height": last.top + last.height,
        onscroll: this.repaint,
        onkeydown: this.keys(),
        onblur: () => this.select(null),
      },
      el("div.labels", {}, el("div.corner", { "--height": AXIS_HEIGHT }), this.lanes.map(label)),
      this.canvas,
    );
    const oninput = ({ target }) => this.look(this.whole.from + target.value * this.slack(), this.length());
    this.slider = el("input.slider", { type: "range", max: 1, step: 0.001, "aria-label": "Move in time", oninput });
    this.range = el("span.found", { role: "status" });
    this.reset = button("Reset zoom", () => this.lookAtAll());
    this.lookAtAll();
  }

  length = () => this.view.to - this.view.from;
  slack = () => this.whole.to - this.whole.from - this.length();
  timeAt = (x) => this.view.from + (x * this.length()) / this.canvas.clientWidth;
  placeOf = (ns) => ((ns - this.view.from) * this.canvas.clientWidth) / this.length();
  lookAtAll = () => this.look(this.whole.from, Number.POSITIVE_INFINITY);
  pan = (part) => this.look(this.view.from + part * this.length(), this.length());

  look(start, wanted) {
    const length = clamp(wanted, NARROWEST_NS, this.whole.to - this.whole.from);
    const from = clamp(start, this.whole.from, this.whole.to - length);
    this.view = { from, to: from + length };
    const isAll = this.slack() <= 0;
    Object.assign(this.slider, { disabled: isAll, value: isAll ? 0 : (from - this.whole.from) / this.slack() });
    this.reset.setAttribute("aria-disabled", isAll);
    fill(this.range, time(length / 1e9), from > 0 && ` from ${moment(from, length / 100, from + length)}`);
    hideTip();
    this.repaint();
  }

  /** Keeps the moment `ns` in its place: by default the chosen span's start, else the middle. */
  zoom(factor, ns = this.chosen?.track.at(this.chosen.index).start ?? this.view.from + this.length() / 2) {
    const length = Math.max(NARROWEST_NS, this.length() / factor);
    const fixed = clamp(ns, this.view.from, this.view.to);
    this.look(fixed - ((fixed - this.view.from) * length) / this.length(), length);
  }

  zoomTo({ track, index }) {
    const { start, end } = track.at(index);
    this.look(start - (end - start) / 8, 1.25 * (end - start));
  }

  wheel(event) {
    const pixels = (delta) => (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? delta : 30 * delta);
    const sideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
    if (event.ctrlKey || event.metaKey) this.zoom(2 ** (-pixels(event.deltaY) / 200), this.timeAt(event.offsetX));
    else if (sideways) this.pan(pixels(event.deltaX || event.deltaY) / this.canvas.clientWidth);
    else return;
    event.preventDefault();
  }

  hit({ offsetX, offsetY }) {
    const y = offsetY + this.element.scrollTop;
    const track = offsetY >= AXIS_HEIGHT && this.tracks.find((it) => y >= it.top && y < it.top + it.height);
    if (!track) return null;
    const next = track.find(this.timeAt(offsetX));
    const away = (index) => {
      const { start, end } = track.at(index);
      return Math.max(this.placeOf(start) - offsetX, offsetX - this.placeOf(end));
    };
    const near = [next, next - 1].filter((index) => index >= 0 && index < track.length && away(index) <= REACH_PIXELS);
    return near.length > 0 ? { track, index: near.sort((a, b) => away(a) - away(b))[0] } : null;
  }

  pointing() {
    const isRange = () => this.marked && Math.abs(this.marked[1] - this.marked[0]) > REACH_PIXELS;
    const endMarking = () => {
      this.marked = null;
      this.repaint();
    };
    const describe = (event) => {
      const hit = this.hit(event);
      return hit ? showTip(event.clientX, event.clientY, ...spanWords(hit.track, hit.index)) : hideTip();
    };
    return {
      onpointerdown: (event) => {
        if (event.button !== 0) return;
        this.marked = [event.offsetX, event.offsetX];
        this.canvas.setPointerCapture(event.pointerId);
      },
      onpointermove: (event) => {
        if (!this.marked) return describe(event);
        this.marked[1] = clamp(event.offsetX, 0, this.canvas.clientWidth);
        hideTip();
        this.repaint();
      },
      onpointerup: (event) => {
        if (isRange()) {
          const [from, to] = this.marked.map(this.timeAt).sort((a, b) => a - b);
          this.look(from, to - from);
        } else {
          this.chosen = this.hit(event);
          describe(event);
        }
        endMarking();
      },
      onpointercancel: endMarking,
      onpointerleave: (event) => event.pointerType === "mouse" && hideTip(),
      ondblclick: () => this.chosen && this.zoomTo(this.chosen),
    };
  }

  keys() {
    const first = this.tracks.find((track) => track.kind !== "plot") ?? this.tracks[0];
    const nearest = (track, ns) => this.select({ track, index: Math.min(track.find(ns), track.length - 1) });
    const move = (action) => () => (this.chosen ? action(this.chosen) : nearest(first, this.view.from));
    const along = (by) => (event) => {
      if (event.shiftKey) return this.pan(by / 4);
      move(({ track, index }) => this.select({ track, index: clamp(index + by, 0, track.length - 1) }))();
    };
    const across = (by) =>
      move(({ track, index }) => {
        const next = this.tracks[clamp(this.tracks.indexOf(track) + by, 0, this.tracks.length - 1)];
        nearest(next, Math.max(this.view.from, track.at(index).start + 1));
      });
    return onKeys({
      ArrowLeft: along(-1),
      ArrowRight: along(1),
      ArrowUp: across(-1),
      ArrowDown: across(1),
      Enter: move((chosen) => this.zoomTo(chosen)),
      Escape: this.lookAtAll,
      "+": () => this.zoom(2),
      "=": () => this.zoom(2),
      "-": () => this.zoom(0.5),
    });
  }

  /** Brings a span into view and describes it. */
  select(chosen) {
    this.chosen = chosen;
    this.repaint();
    if (!chosen) return hideTip();
    const { track, index } = chosen;
    const { start, end } = track.at(index);
    if (end < this.view.from || start > this.view.to) this.look(start - this.length() / 2, this.length());
    const lowest = track.top + track.height - this.element.clientHeight;
    this.element.scrollTop = clamp(this.element.scrollTop, lowest, track.top - AXIS_HEIGHT);
    const { left, top } = this.canvas.getBoundingClientRect();
    const y = top + track.top + track.height - this.element.scrollTop;
    showTip(left + Math.max(0, this.placeOf(start)), y, ...spanWords(track, index));
  }

  paint(surface) {
    const { pen, width, height, theme } = surface;
    const scrolled = this.element.scrollTop;
    paintLanes(surface, this.lanes, this.view, { scrolled, test: this.test });
    if (this.chosen) {
      const { track, index } = this.chosen;
      const { start, end } = track.at(index);
      const [left, right] = [start, end].map((ns) => clamp(this.placeOf(ns), -4, width + 4));
      Object.assign(pen, { strokeStyle: theme("ink"), lineWidth: 1.5 });
      pen.strokeRect(left, track.top - scrolled, Math.max(1, right - left), track.height - 1);
    }
    if (this.marked) {
      Object.assign(pen, { fillStyle: theme("accent"), globalAlpha: 0.2 });
      pen.fillRect(this.marked[0], 0, this.marked[1] - this.marked[0], height);
    }
  }
}

export function timelineSection(data, words) {
  const timeline = new Timeline(data, words);
  const highlight = (test) => {
    timeline.test = test;
    timeline.repaint();
  };
  const steps = [button("−", () => timeline.zoom(0.5), "Zoom out"), button("+", () => timeline.zoom(2), "Zoom in")];
  const tools = [
    timeline.range,
    searchField("Highlight names", highlight),
    el("div.choice", {}, steps),
    timeline.reset,
  ];
  const keys =
    "Drag or Ctrl+wheel to zoom, Shift+wheel to move. Keys: arrows choose, Enter and + − zoom, Shift+arrows move, Esc resets.";
  return section("timeline", "Timeline", { ...data.timeline, tools, keys }, timeline.element, timeline.slider);
}
