// The flame graph: callers above their callees, each as wide as its share.

import { colourStyle } from "./colours.js";
import { button, choice, el, fill, hideTip, onKeys, searchField, section, showTip } from "./dom.js";
import { frameTree, invertedTree, outermostMatches } from "./frames.js";
import { counted, format, percent, share } from "./units.js";

/** Narrower frames, and deeper ones, appear on zooming in. */
const [LEAST_WIDTH, MOST_FRAMES] = [0.0015, 2500];
/** The graph is high enough for wider frames. It scrolls to show the others. */
const NOTABLE_WIDTH = 0.02;
const MOST_ANCESTORS = 40;

const LETTER_PIXELS = 6.5;

/** A name that has no room gives up its namespaces first, since its neighbours' are the same. */
function frameLabel(name, pixels) {
  let label = name;
  while (label.length * LETTER_PIXELS > pixels && /^\w+::./.test(label)) label = label.slice(label.indexOf("::") + 2);
  return pixels > 4 * LETTER_PIXELS && label;
}

class Flame {
  constructor() {
    const act = (action) => (event) => event.target.frame && action(event.target.frame, event);
    this.element = el("div.flame", {
      role: "tree",
      tabindex: 0,
      "aria-label": "Flame graph",
      "aria-describedby": "flame-keys",
      onclick: act((frame) => this.zoom(frame)),
      onpointermove: act((frame, event) => this.describe(frame, event.clientX, event.clientY)),
      onpointerleave: hideTip,
      onblur: hideTip,
      onkeydown: onKeys({
        ArrowUp: () => this.step(this.active.parent),
        ArrowDown: () => this.step(this.active.children.find((child) => this.drawn.has(child))),
        ArrowLeft: () => this.step(this.neighbour(-1)),
        ArrowRight: () => this.step(this.neighbour(1)),
        Enter: () => this.zoom(this.active),
        Escape: () => this.zoom(this.view.tree),
      }),
    });
    this.about = el("span");
    this.found = el("span.found", { role: "status" });
    this.reset = button("Reset zoom", () => this.zoom(this.view.tree));
  }

  show(view) {
    this.view = view;
    fill(this.about, view.about);
    this.search(this.test, view.tree);
  }

  search(test, top = this.top) {
    const { tree } = this.view;
    [this.test, this.matches, this.nextMatch] = [test, test ? outermostMatches(tree, test) : [], 0];
    const total = this.matches.reduce((sum, frame) => sum + frame.total, 0);
    const summary = `${percent(share(total, tree.total))} in ${counted(this.matches.length, "place")}`;
    fill(this.found, test && (this.matches.length > 0 ? summary : "No match"));
    this.zoom(top);
  }

  zoomToNextMatch() {
    const { tree } = this.view;
    const matches = tree.isInverted ? tree.children.filter((frame) => this.test?.(frame.name)) : this.matches;
    if (matches.length > 0) this.zoom(matches[this.nextMatch++ % matches.length]);
  }

  /** The frames to draw, level by level, each with its left edge and its width; and likewise the rests that are too narrow. */
  layOut(top) {
    const [placed, rests] = [[], []];
    for (let frame = top.parent; frame && placed.length < MOST_ANCESTORS; frame = frame.parent) {
      placed.unshift([frame, 0, 1]);
    }
    for (let next = placed.push([top, 0, 1]) - 1; next < placed.length && placed.length < MOST_FRAMES; next++) {
      let [frame, left] = placed[next];
      let rest = 0;
      for (const child of frame.children) {
        const width = share(child.total, top.total);
        if (width < LEAST_WIDTH) rest += width;
        else {
          placed.push([child, left, width]);
          left += width;
        }
      }
      if (rest >= LEAST_WIDTH) rests.push([{ depth: frame.depth + 1 }, left, rest]);
    }
    return [placed, rests];
  }

  zoom(top) {
    const [placed, rests] = this.layOut(top);
    const [firstDepth, pixels] = [placed[0][0].depth, this.element.clientWidth || innerWidth];
    const style = ([{ depth }, left, width]) => ({ "--left": left, "--width": width, "--depth": depth - firstDepth });
    const rest = (it) =>
      el("div.frame.rest", { ...style(it), "aria-hidden": true, title: "Frames too narrow to draw" });
    const box = ([frame, left, width], index) => {
      const part = percent(share(frame.total, this.view.tree.total));
      const place = style([frame, left, width]);
      const aria = { role: "treeitem", "aria-level": frame.depth + 1, "aria-label": `${frame.name}, ${part}` };
      const box = el("div.frame.coloured", { id: `frame-${index}`, ...aria, ...place, ...colourStyle(frame.name) });
      box.classList.toggle("above", frame.depth < top.depth);
      if (this.test) box.classList.add(frame.parent && this.test(frame.name) ? "match" : "other");
      return [frame, Object.assign(fill(box, frameLabel(frame.name, width * pixels)), { frame })];
    };
    [this.top, this.drawn] = [top, new Map(placed.map(box))];
    fill(this.element, [...this.drawn.values()], rests.map(rest));
    const deepest = (least) =>
      Math.max(...[...placed, ...rests].map(([it, , width]) => (width >= least ? it.depth : 0)));
    this.element.style.setProperty("--levels", Math.min(deepest(0), deepest(NOTABLE_WIDTH) + 1.5) - firstDepth + 1);
    this.reset.setAttribute("aria-disabled", !top.parent);
    this.activate(top);
    this.element.scrollTop = Math.max(0, this.drawn.get(top).offsetTop - this.element.clientHeight / 2);
    hideTip();
  }

  neighbour(side) {
    const level = [...this.drawn.keys()].filter((frame) => frame.depth === this.active.depth);
    return level[level.indexOf(this.active) + side];
  }

  activate(frame) {
    this.drawn.get(this.active)?.removeAttribute("aria-selected");
    this.active = frame;
    this.drawn.get(frame).setAttribute("aria-selected", true);
    this.element.setAttribute("aria-activedescendant", this.drawn.get(frame).id);
  }

  step(frame) {
    if (!this.drawn.has(frame)) return;
    this.activate(frame);
    this.drawn.get(frame).scrollIntoView({ block: "nearest" });
    const { left, bottom } = this.drawn.get(frame).getBoundingClientRect();
    this.describe(frame, left, bottom);
  }

  describe(frame, x, y) {
    const { tree, unit } = this.view;
    const amount = (weight) => `${format(weight, unit)} (${percent(share(weight, tree.total))})`;
    const own = frame.own > 0 && `${amount(frame.own)} in itself`;
    showTip(x, y, frame.name, `${amount(frame.total)} in all`, own, frame.detail);
  }
}

function flameViews({ stacks, regions }) {
  const views = [];
  if (stacks) {
    const row = ([parent, place, total, own]) => ({ parent, total, own, ...stacks.functions[place] });
    const tree = frameTree("all samples", stacks.whole, stacks.frames.map(row));
    const [unit, about] = [stacks.unit, `${stacks.about} Hot functions have colours.`];
    views.push({ title: "Stacks", tree, unit, about });
    views.push({ title: "Inverted", tree: invertedTree(tree), unit, about: `${stacks.about} Callers are below.` });
  }
  if (regions) {
    const tree = frameTree("all measured time", regions.whole, regions.rows);
    views.push({ title: "Regions", tree, unit: "s", about: regions.about });
  }
  return views;
}

export function flameSection(data) {
  const [flame, views] = [new Flame(), flameViews(data)];
  flame.show(views[0]);
  const field = searchField("Search frames", (test) => flame.search(test));
  field.addEventListener("keydown", onKeys({ Enter: () => flame.zoomToNextMatch() }));
  const tools = [flame.found, field, choice("Tree", views, (view) => flame.show(view)), flame.reset];
  const keys =
    "Click a frame to zoom. Keys: arrows move, Enter zooms, Esc resets; Enter in the search goes through the matches.";
  return section("flame", "Flame graph", { about: flame.about, tools, notes: data.stacks?.notes, keys }, flame.element);
}
