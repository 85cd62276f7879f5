// Puts the page together. A new panel is a module that returns an element, and one line here.

import { bankPanel } from "./banks.js";
import { data, report, say } from "./data.js";
import { element } from "./dom.js";
import { faultCard, insightCard } from "./faults.js";
import { fractalPanel } from "./fractals.js";
import { heatmapPanel } from "./heatmaps.js";
import { memoryPanel } from "./memory.js";
import { selectionPanel } from "./selection.js";
import { sourcePanel } from "./source.js";
import { speedPanel } from "./speed.js";
import { onCase, pickEvent, showCase, state, update, watch } from "./state.js";
import { timelinePanel } from "./timeline.js";
import { valuePanels } from "./values.js";
import { pageHeader, prefersDark, verdictCard } from "./verdict.js";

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
  document.documentElement.classList.add("framed");
  const tell = () =>
    parent.postMessage({ height: Math.ceil(document.body.getBoundingClientRect().height) }, "*");
  new ResizeObserver(tell).observe(document.body);
  window.addEventListener("message", (message) => {
    if (message.source !== parent) return;
    if (message.data.theme) update({ theme: message.data.theme });
    tell();
  });
}

function panels() {
  const { chain, values } = valuePanels();
  const pictures = [
    ...data.comparisons.map(heatmapPanel),
    chain,
    data.blocks.length > 0 && timelinePanel(),
    values,
    data.speed && speedPanel(),
    data.banks && bankPanel(),
    Object.keys(data.memories).length > 0 && memoryPanel(),
    data.fractals.length > 0 && fractalPanel(),
    data.printed.length > 0 && printedPanel(),
  ];
  const findings = [
    pageHeader(),
    report.outcome && verdictCard(),
    data.faults.length > 0 && element("div.stack.faults", {}, data.faults.map(faultCard)),
    data.insight.length > 0 && insightCard(),
    data.cut && element("p.card.toned.warning.cut", {}, data.cut),
  ];
  return element(
    report.files.length ? "main.columns.split" : "main.columns",
    {},
    element("div.stack", {}, findings, pictures),
    report.files.length > 0 && sourcePanel(),
    selectionPanel(),
  );
}

document.body.append(element("main"));
onCase(() => {
  document.querySelector("main").replaceWith(panels());
  watch(["theme"], () => {
    document.documentElement.dataset.theme = state.theme ?? "";
  });
});
document.addEventListener("keydown", ({ key }) => key === "Escape" && pickEvent(null));
prefersDark.addEventListener("change", () => update({ theme: state.theme }));
if (parent !== window) talkToNotebook();
showCase(report.opening);
