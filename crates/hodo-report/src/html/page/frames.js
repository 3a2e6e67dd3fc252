// The trees that the flame graph draws. A frame has a name, a detail, its total, its own part, a parent and children.

const LEFT_OUT = "[too small for this page]";

/** `rows` name their parents by number, and come after them. */
export function frameTree(name, whole, rows) {
  const root = { name, total: whole, own: 0, depth: 0, children: [] };
  root.all = [];
  for (const row of rows) {
    const parent = root.all[row.parent] ?? root;
    // Detached time would push a frame's neighbours out of the one around them.
    const frame = { ...row, total: row.total - (row.detached ?? 0), parent, depth: parent.depth + 1, children: [] };
    parent.children.push(frame);
    root.all.push(frame);
  }
  for (const frame of [root, ...root.all]) frame.children.sort((a, b) => b.total - a.total);
  return root;
}

/** A frame whose children are its callers. They are found only when asked for: all of them could be millions. */
class Inverted {
  #children;

  constructor(name, detail, parent) {
    Object.assign(this, { name, detail, parent, depth: (parent?.depth ?? -1) + 1, total: 0, stacks: [] });
  }

  get children() {
    if (this.#children) return this.#children;
    const callers = new Map();
    for (const [frame, weight] of this.stacks.filter(([frame]) => frame.parent)) {
      const key = `${frame.name}\n${frame.detail}`;
      if (!callers.has(key)) callers.set(key, new Inverted(frame.name, frame.detail, this));
      callers.get(key).total += weight;
      callers.get(key).stacks.push([frame.parent, weight]);
    }
    this.#children = [...callers.values()].sort((a, b) => b.total - a.total);
    return this.#children;
  }
}

export function invertedTree(tree) {
  const root = Object.assign(new Inverted(tree.name), { total: tree.total, all: tree.all, isInverted: true });
  for (const frame of [tree, ...tree.all]) {
    const leftOut = frame.children.reduce((rest, child) => rest - child.total, frame.total - frame.own);
    if (frame.own > 0) root.stacks.push([frame, frame.own]);
    if (leftOut > 1e-9 * tree.total) root.stacks.push([{ name: LEFT_OUT, parent: frame }, leftOut]);
  }
  return root;
}

/** The matching frames that lie in no other, the largest first. Their totals add up to what matches. */
export function outermostMatches(tree, test) {
  const [inside, found] = [new Set(), []];
  for (const frame of tree.all) {
    if (inside.has(frame.parent)) inside.add(frame);
    else if (test(frame.name)) {
      inside.add(frame);
      found.push(frame);
    }
  }
  return found.sort((a, b) => b.total - a.total);
}
