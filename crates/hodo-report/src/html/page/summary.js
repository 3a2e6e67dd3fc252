// The sections that are mostly words: the head, findings, warnings, source lines and the facts of the run.

import { swatch } from "./colours.js";
import { el, section } from "./dom.js";
import { regionLink } from "./table.js";
import { counted, format, percent, share, time } from "./units.js";

const pairs = (kind, list) =>
  list.length > 0 &&
  el(
    `dl.${kind}`,
    {},
    list.map(([name, value]) => el("div", {}, el("dt", {}, name), el("dd", {}, value))),
  );

export function pageHead({ run, warnings }) {
  const alerts = run.alerts.map((text) => el("span.alert", {}, text));
  const doubts = warnings.length > 0 && el("a.alert", { href: "#warnings" }, counted(warnings.length, "warning"));
  const filter = run.filter && el("span.filter", {}, `Only ${run.filter}`);
  return el(
    "div.head",
    {},
    el("h1", {}, run.command),
    pairs("figures", run.figures),
    el("p.alerts", {}, alerts, doubts, filter),
  );
}

export function findingsSection({ findings, regions }) {
  const item = ({ headline, evidence, next_step, at_stake_s, share: part, region }) => {
    const name = regions?.rows[region]?.name;
    return el(
      "li",
      {},
      el("div.stake", {}, el("strong", {}, `${(100 * part).toFixed(0)}%`), `${time(at_stake_s)} at stake`),
      el(
        "div",
        {},
        el("h3", {}, headline),
        el("p", {}, evidence),
        el(
          "p.next",
          {},
          next_step.split("`").map((text, index) => (index % 2 ? el("code", {}, text) : text)),
          " ",
          name !== undefined && regionLink(region, swatch(name), "Go to ", el("bdi", {}, name)),
        ),
      ),
    );
  };
  const about = "What holds the run up. Findings overlap, so their times do not add up.";
  return section("findings", "Findings", { about }, el("ol.findings", {}, findings.map(item)));
}

export function warningsSection({ warnings }) {
  const items = warnings.map((text) => el("li", {}, text));
  return section(
    "warnings",
    "Warnings",
    { about: "What is missing or doubtful, and why." },
    el("ul.warnings", {}, items),
  );
}

export function sourceSection({ source }) {
  const hottest = Math.max(...source.files.flatMap((file) => file.lines.map(([, , weight]) => weight)));
  const line = ([number, text, weight], index, lines) => [
    index > 0 && lines[index - 1][0] + 1 < number && el("tr.gap", {}, el("td", { colspan: 4 })),
    el(
      "tr",
      { "--heat": share(weight, hottest) },
      el("td", {}, weight > 0 && percent(share(weight, source.whole))),
      el("td", {}, weight > 0 && format(weight, source.unit)),
      el("th", { scope: "row" }, `${number}`),
      el("td", {}, el("code", {}, text)),
    ),
  ];
  const listing = (file, index) =>
    el(
      "details.listing",
      { open: index < 2 ? "" : null },
      el(
        "summary",
        {},
        el("strong", {}, percent(share(file.weight, source.whole))),
        el("bdi", {}, file.path),
        file.is_newer && el("span.alert", {}, "changed since the run began: lines may have moved"),
      ),
      el(
        "div.scroller",
        { tabindex: 0 },
        el("table", { "aria-label": file.path }, el("tbody", {}, file.lines.map(line))),
      ),
    );
  return section("source", "Source", source, source.files.map(listing));
}

export function runSection({ run }) {
  const group = (title, list) => list.length > 0 && el("div", {}, el("h3", {}, title), pairs("facts", list));
  const groups = [group("Recording", run.facts), group("Usage and counts", run.usage), group("Metadata", run.metadata)];
  return section(
    "run",
    "Run",
    { about: "The whole run, whatever the filters.", notes: run.notes },
    el("div.groups", {}, groups),
  );
}
