// The parts that all sections are made of. A string only ever becomes a text node, never markup.

/** `tag` may carry classes, as in "p.note". Attributes that start with "on" are listeners, with "--" style variables. */
export function el(tag, attributes = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name);
  if (classes.length > 0) element.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) {
    if (value === null || value === undefined) continue;
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (key.startsWith("--")) element.style.setProperty(key, value);
    else element.setAttribute(key, value);
  }
  return fill(element, ...children);
}

/** Replaces the children. Those that are empty or missing are left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(2).filter(Boolean));
  return element;
}

export const clamp = (value, least, most) => Math.max(least, Math.min(most, value));

export function section(id, title, { about, tools = [], notes = [], keys }, ...body) {
  return el(
    "section",
    { id, "aria-labelledby": `${id}-title` },
    el("header", {}, el("h2", { id: `${id}-title` }, title), el("p.about", {}, about), el("div.tools", {}, tools)),
    body,
    notes.map((note) => el("p.note", {}, note)),
    keys && el("p.keys", { id: `${id}-keys` }, keys),
  );
}

export const button = (text, onclick, label) => el("button", { type: "button", onclick, "aria-label": label }, text);

/** Buttons of which one is pressed, at first the first. A single option needs none. */
export function choice(label, options, choose) {
  const buttons = options.map((option, index) =>
    button(option.title, () => {
      press(index);
      choose(option);
    }),
  );
  const press = (chosen) => {
    for (const [index, it] of buttons.entries()) it.setAttribute("aria-pressed", index === chosen);
  };
  press(0);
  return options.length > 1 && el("div.choice", { role: "group", "aria-label": label }, buttons);
}

/** Calls `search` with a test for names, or with null when the field is empty. */
export function searchField(label, search) {
  const oninput = ({ target }) => {
    const wanted = target.value.trim().toLowerCase();
    search(wanted === "" ? null : (name) => name.toLowerCase().includes(wanted));
  };
  return el("input", { type: "search", placeholder: label, "aria-label": label, spellcheck: "false", oninput });
}

/** A listener that does what `actions` has for a key, and leaves the browser's own shortcuts alone. */
export const onKeys = (actions) => (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(actions, event.key)) return;
  event.preventDefault();
  actions[event.key](event);
};

const TIP = document.getElementById("tip");
const TIP_MARGIN = 12;

/** Describes what lies at a point of the window. Screen readers speak it. */
export function showTip(x, y, title, ...lines) {
  fill(
    TIP,
    el("strong", {}, title),
    lines.map((line) => line && el("span", {}, line)),
  );
  const fitsBelow = y + TIP.offsetHeight + 2 * TIP_MARGIN < innerHeight;
  const left = clamp(x + TIP_MARGIN, 0, document.documentElement.clientWidth - TIP.offsetWidth - TIP_MARGIN);
  const top = fitsBelow ? y + TIP_MARGIN : y - TIP.offsetHeight - 2 * TIP_MARGIN;
  TIP.style.translate = `${left + scrollX}px ${top + scrollY}px`;
}

export function hideTip() {
  fill(TIP).style.removeProperty("translate");
}

addEventListener("resize", hideTip);

/** Keeps a canvas painted, in CSS pixels, through changes of size and theme. Gives the function that asks for a repaint. */
export function painter(canvas, paint) {
  let isDue = false;
  const now = () => {
    isDue = false;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight];
    [canvas.width, canvas.height] = [Math.round(width * devicePixelRatio), Math.round(height * devicePixelRatio)];
    const [pen, style] = [canvas.getContext("2d"), getComputedStyle(canvas)];
    pen.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(pen, { font: `11px ${style.fontFamily}`, textBaseline: "middle" });
    const known = new Map();
    const theme = (name) => known.get(name) ?? known.set(name, style.getPropertyValue(`--${name}`)).get(name);
    paint({ pen, width, height, theme });
  };
  const soon = () => {
    if (!isDue) requestAnimationFrame(now);
    isDue = true;
  };
  new ResizeObserver(soon).observe(canvas);
  addEventListener("themechange", soon);
  return soon;
}
