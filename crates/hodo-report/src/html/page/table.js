// A table that can be sorted and searched. If its rows have parents, it is a tree that folds.

import { colourStyle, swatch } from "./colours.js";
import { button, clamp, el, fill, onKeys, searchField, section } from "./dom.js";
import { count, format, share } from "./units.js";

const [FIRST_ROWS, FIRST_TREE_ROWS, MORE_ROWS] = [12, 30, 200];
/** Smaller branches start folded. */
const LEAST_OPEN_SHARE = 0.02;
const DEEPEST_INDENT = 16;
/** So few rows need no search, and are not worth hiding. */
const FEW_ROWS = 8;
const BY_NAME = -1;

/** A cell is a number, null, or an object with a `value`, and perhaps its `text` or the `region` that it links to. */
const sortValue = (cell, unit) => cell?.value ?? cell ?? (unit === "text" ? "" : Number.NEGATIVE_INFINITY);
const NAME_ORDER = new Intl.Collator("en", { numeric: true });

export const regionLink = (index, ...content) => el("a", { href: `#regions-${index}` }, content);

class Table {
  constructor(title, data) {
    Object.assign(this, { data, sort: { column: 0, sign: -1 }, matches: null });
    this.isTree = data.rows.some((row) => row.parent !== null);
    this.hasColours = data.rows.some((row) => !row.is_plain);
    this.limit = this.isTree ? FIRST_TREE_ROWS : FIRST_ROWS;
    if (data.rows.length <= this.limit + FEW_ROWS) this.limit = data.rows.length;
    this.root = { children: [], depth: -1 };
    this.rows = [];
    for (const [index, facts] of data.rows.entries()) {
      const parent = this.rows[facts.parent] ?? this.root;
      const isOpen = share(facts.total, data.whole) >= LEAST_OPEN_SHARE;
      this.rows.push({ ...facts, index, parent, children: [], depth: parent.depth + 1, isOpen });
      parent.children.push(this.rows[index]);
    }
    this.headings = [{ title: data.subject }, ...data.columns].map((column, index) => this.heading(column, index - 1));
    this.body = el("tbody", { onkeydown: this.keys() });
    this.foot = el("p.more");
    const role = this.isTree ? "treegrid" : "grid";
    const head = el("thead", {}, el("tr", {}, this.headings));
    const letters = this.rows.reduce((most, row) => Math.max(most, row.name.length + 2 * row.depth), 0);
    const table = el("table", { role, "aria-label": title, "--letters": letters }, head, this.body);
    this.element = el("div.scroller", {}, table);
    this.render();
  }

  heading({ title, help, unit }, column) {
    const sortBy = () => {
      const first = column === BY_NAME || unit === "text" ? 1 : -1;
      this.sort = { column, sign: column === this.sort.column ? -this.sort.sign : first };
      this.render();
    };
    const kind = column === BY_NAME ? ".name" : unit === "text" ? ".words" : "";
    return el(`th${kind}`, { scope: "col", title: help }, button(title, sortBy));
  }

  keys() {
    const step = (by) => () =>
      this.focus(this.shown[clamp(this.shown.indexOf(this.active) + by, 0, this.shown.length - 1)]);
    const isParent = () => this.active.children.length > 0;
    return onKeys({
      ArrowDown: step(1),
      ArrowUp: step(-1),
      Home: () => this.focus(this.shown[0]),
      End: () => this.focus(this.shown.at(-1)),
      ArrowRight: () => {
        if (isParent()) return this.active.isOpen ? step(1)() : this.toggle(this.active);
        this.element.scrollBy(80, 0);
      },
      ArrowLeft: () => {
        if (this.element.scrollLeft > 0) this.element.scrollBy(-80, 0);
        else if (isParent() && this.active.isOpen) this.toggle(this.active);
        else if (this.active.depth > 0) this.focus(this.active.parent);
      },
      Enter: () => (isParent() ? this.toggle(this.active) : this.active.element.querySelector("a")?.click()),
    });
  }

  toggle(row) {
    row.isOpen = !row.isOpen;
    this.limit += row.isOpen ? Math.min(row.children.length, MORE_ROWS) : 0;
    this.focus(row);
  }

  search(test) {
    this.matches = test && new Set();
    for (const found of test ? this.rows.filter((row) => test(row.name)) : []) {
      for (let row = found; row.parent && !this.matches.has(row); row = row.parent) {
        this.matches.add(row);
        row.parent.isOpen = true;
      }
    }
    this.render();
  }

  /** Unfolds the rows around `row`, and puts the focus on it. */
  focus(row) {
    for (let outer = row.parent; outer; outer = outer.parent) outer.isOpen = true;
    this.active = row;
    const place = this.order().indexOf(row);
    this.limit = Math.max(this.limit, place + 2);
    this.render();
    row.element.focus();
  }

  order() {
    const { column, sign } = this.sort;
    const key = (row) => (column === BY_NAME ? row.name : sortValue(row.cells[column], this.data.columns[column].unit));
    const compare = (a, b) => (typeof a === "string" ? NAME_ORDER.compare(a, b) : Number(a > b) - Number(a < b));
    const [order, pending] = [[], [this.root]];
    while (pending.length > 0) {
      const row = pending.pop();
      if (row !== this.root) order.push(row);
      const inside = row.isOpen || row === this.root ? row.children.filter((it) => this.matches?.has(it) ?? true) : [];
      pending.push(...inside.sort((a, b) => sign * compare(key(a), key(b))).reverse());
    }
    return order;
  }

  cell(cell, column, row) {
    const { unit } = this.data.columns[column];
    if (cell === null) return el(unit === "text" ? "td.words" : "td.absent", {}, "–");
    if (unit === "text") {
      const link = Number.isInteger(cell.region) ? regionLink(cell.region, cell.value) : cell.value;
      return el("td.words", { title: cell.value }, link);
    }
    const text = cell.text ?? format(cell, unit);
    if (column > 0 || unit !== "share") return el("td", {}, text);
    const bar = el("span.bar.coloured", { ...colourStyle(row.name), "--share": clamp(cell, 0, 1) });
    return el("td", {}, el("span.with-bar", {}, bar, el("span", {}, text)));
  }

  line(row) {
    const name = el(
      "div",
      { "--depth": Math.min(row.depth, DEEPEST_INDENT), title: row.name },
      this.isTree && el("span.twisty"),
      this.hasColours && swatch(row.name),
      el("bdi", {}, row.name),
      row.mark && el("span.mark", {}, row.mark),
    );
    const onclick = ({ target }) => {
      if (target.closest("a") || !getSelection().isCollapsed) return;
      if (row.children.length > 0 && target.closest("th")) this.toggle(row);
      else this.focus(row);
    };
    const cells = row.cells.map((cell, column) => this.cell(cell, column, row));
    const line = el("tr", { onclick, "aria-level": this.isTree ? row.depth + 1 : null }, [
      el("th.name", { scope: "row" }, name),
      cells,
    ]);
    for (const link of line.querySelectorAll("a")) link.tabIndex = -1;
    return line;
  }

  render() {
    const order = this.order();
    this.shown = order.slice(0, this.limit);
    if (!this.shown.includes(this.active)) this.active = this.shown[0];
    for (const row of this.shown) {
      row.element ??= this.line(row);
      row.element.tabIndex = row === this.active ? 0 : -1;
      if (row.children.length > 0) row.element.setAttribute("aria-expanded", row.isOpen);
    }
    const lines = this.shown.map((row) => row.element);
    const isSame = lines.length === this.body.rows.length && lines.every((it, index) => it === this.body.rows[index]);
    if (!isSame) fill(this.body, lines);
    for (const [index, heading] of this.headings.entries()) {
      if (index - 1 !== this.sort.column) heading.removeAttribute("aria-sort");
      else heading.setAttribute("aria-sort", this.sort.sign > 0 ? "ascending" : "descending");
    }
    const showMore = () => {
      const next = order[this.limit];
      this.limit += MORE_ROWS;
      this.focus(next);
    };
    const hidden = order.length - this.shown.length;
    const more = hidden > MORE_ROWS ? `${MORE_ROWS} of ${count(hidden)}` : hidden;
    fill(this.foot, order.length === 0 && "No name matches.", hidden > 0 && button(`Show ${more} more`, showMore));
  }
}

/** The address `#ID-N` leads to row N. */
export function tableSection(id, title, data) {
  const table = new Table(title, data);
  const field = searchField(`Search ${id}`, (test) => table.search(test));
  addEventListener("follow", ({ detail: address }) => {
    const row = address.startsWith(`#${id}-`) && table.rows[Number(address.slice(id.length + 2))];
    if (!row) return;
    [field.value, table.matches] = ["", null];
    table.focus(row);
    row.element.scrollIntoView({ block: "center" });
  });
  return section(id, title, { ...data, tools: [data.rows.length > FEW_ROWS && field] }, table.element, table.foot);
}
