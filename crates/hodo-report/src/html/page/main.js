// Puts the page together from the sections that have data.

import { assignColours } from "./colours.js";
import { button, el, fill } from "./dom.js";
import { flameSection } from "./flame.js";
import { balanceSection, messagesSection } from "./ranks.js";
import { findingsSection, pageHead, runSection, sourceSection, warningsSection } from "./summary.js";
import { tableSection } from "./table.js";
import { timelineSection } from "./timeline.js";

const embedded = (id) => JSON.parse(document.getElementById(id).textContent);

/** The theme follows the system's until the reader chooses one. */
function themeButton() {
  const [system, { dataset }] = [matchMedia("(prefers-color-scheme: dark)"), document.documentElement];
  const toggle = button("Dark", () => use(dataset.theme !== "dark"));
  const use = (isDark) => {
    dataset.theme = isDark ? "dark" : "light";
    toggle.setAttribute("aria-pressed", isDark);
    dispatchEvent(new Event("themechange"));
  };
  system.addEventListener("change", () => use(system.matches));
  use(system.matches);
  return toggle;
}

function followLinks() {
  const follow = (detail) => dispatchEvent(new CustomEvent("follow", { detail }));
  addEventListener("hashchange", () => follow(location.hash));
  // A link to the present address changes nothing, but should lead there again.
  addEventListener("click", ({ target }) => target.closest("a")?.hash === location.hash && follow(location.hash));
  document.getElementById(location.hash.slice(1))?.scrollIntoView();
  follow(location.hash);
}

function build(data) {
  assignColours(data);
  document.title = `${data.run.program} · hodo`;
  const pictures = [data.balance && balanceSection(data), data.messages && messagesSection(data)].filter(Boolean);
  const main = fill(
    document.querySelector("main"),
    pageHead(data),
    data.nothing && el("p.nothing", {}, data.nothing),
    data.findings.length > 0 && findingsSection(data),
    (data.stacks || data.regions) && flameSection(data),
    data.timeline && timelineSection(data, embedded("spans")),
    data.regions && tableSection("regions", "Regions", data.regions),
    data.kernels && tableSection("kernels", "Kernels", data.kernels),
    data.devices && tableSection("devices", "GPUs", data.devices),
    data.sensors && tableSection("sensors", "GPU sensors", data.sensors),
    pictures.length > 0 && el("div.side-by-side", {}, pictures),
    data.functions && tableSection("functions", "Functions", data.functions),
    data.source && sourceSection(data),
    data.ranks && tableSection("ranks", "Ranks", data.ranks),
    data.warnings.length > 0 && warningsSection(data),
    runSection(data),
  );
  const link = (it) => el("a", { href: `#${it.id}` }, it.querySelector("h2").textContent);
  const links = [...main.querySelectorAll("section")].map(link);
  fill(document.querySelector("nav"), el("strong", {}, "hodo"), el("div", {}, links), themeButton());
  followLinks();
}

build(embedded("report"));
