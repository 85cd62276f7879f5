// Puts the page together. A new panel is a module that returns an element, and one line here.

import { data, say } from "./data.js";
import { element } from "./dom.js";
import { faultCard, insightCard } from "./faults.js";
import { fractalPanel } from "./fractals.js";
import { heatmapPanel } from "./heatmaps.js";
import { memoryPanel } from "./memory.js";
import { sourcePanel } from "./source.js";
import { openFault, showBlocks, state, update, watch } from "./state.js";
import { timelinePanel } from "./timeline.js";

const VERDICT_TONES = { passed: "good", failed: "error", unjudged: "warning" };
const prefersDark = matchMedia("(prefers-color-scheme: dark)");

function pageHeader() {
  const isDark = () => (state.theme ? state.theme === "dark" : prefersDark.matches);
  const onclick = () => update({ theme: isDark() ? "light" : "dark" });
  return element(
    "header.bar",
    {},
    data.back && element("a", { href: data.back }, say("back")),
    element(`span.pill.${VERDICT_TONES[data.verdict]}`, {}, say(data.verdict)),
    element("h1", {}, data.learner && [element("bdi", {}, data.learner), " · "], data.kernel),
    element("span.muted.grow", { title: say("estimate") }, data.facts.join(" · ")),
    element("button", { title: say("theme"), "aria-label": say("theme"), onclick }, "◐"),
  );
}

function printedPanel() {
  const lines = data.printed.map(([core, text]) => `${core}: ${text}`);
  if (data.unprinted) lines.push(say("printed-more", { count: data.unprinted }));
  return element(
    "section.card",
    {},
    element("h2", {}, say("printed")),
    element("pre.printed", {}, lines.join("\n")),
  );
}

/** In a notebook, takes the notebook's theme and tells it how tall the frame should be. */
function talkToNotebook() {
  const report = () =>
    parent.postMessage({ height: Math.ceil(document.body.getBoundingClientRect().height) }, "*");
  new ResizeObserver(report).observe(document.body);
  window.addEventListener("message", (message) => {
    if (message.source !== parent) return;
    if (message.data.theme) update({ theme: message.data.theme });
    report();
  });
}

const pictures = [
  ...data.comparisons.map(heatmapPanel),
  data.blocks.length > 0 && timelinePanel(),
  Object.keys(data.memories).length > 0 && memoryPanel(),
  data.fractals.length > 0 && fractalPanel(),
  data.printed.length > 0 && printedPanel(),
].filter(Boolean);
const parts = [
  pageHeader(),
  data.faults.length > 0 && element("div.stack.faults", {}, data.faults.map(faultCard)),
  data.insight.length > 0 && insightCard(),
  data.cut && element("p.card.toned.warning.cut", {}, data.cut),
  element(
    pictures.length && data.files.length ? "main.columns.split" : "main.columns",
    {},
    pictures.length > 0 && element("div.stack", {}, pictures),
    data.files.length > 0 && sourcePanel(),
  ),
];
document.body.append(...parts.filter(Boolean));

watch(["theme"], () => {
  document.documentElement.dataset.theme = state.theme ?? "";
});
prefersDark.addEventListener("change", () => update({ theme: state.theme }));
if (parent !== window) talkToNotebook();
showBlocks([data.opening]);
if (data.faults.length) openFault(data.faults[0]);
