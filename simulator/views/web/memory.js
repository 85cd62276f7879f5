// Each memory's allocations against its capacity.

import { data, lineKey, say } from "./data.js";
import { element, percent } from "./dom.js";
import { goToLine, state, watch } from "./state.js";

function gauge({ core, space, capacity, allocated, use, buffers }) {
  const whole = Math.max(capacity, allocated);
  const extent = (start, stop) =>
    `left: ${percent(start / whole)}; width: ${percent((stop - start) / whole)}`;
  const pieces = buffers.map(({ allocation }) => {
    const { name, start, stop, range, lines } = data.allocations[allocation];
    const onclick = () => lines.length && goToLine(lineKey(lines[0]));
    return element("span", { style: extent(start, stop), title: `${name} · ${range}`, onclick }, name);
  });
  const excess = allocated > capacity && element("span.excess", { style: extent(capacity, allocated) });
  return [
    element("span", {}, `${core} `, element("b", {}, space)),
    element("div.gauge", {}, pieces, excess),
    element(excess ? "span.pill.error" : "span.muted", {}, use),
  ];
}

export function memoryPanel() {
  const gauges = element("div.gauges");
  watch(["blocks"], () => {
    const memories = data.memories[state.blocks[0]?.number ?? data.opening] ?? [];
    gauges.replaceChildren(...memories.flatMap(gauge));
  });
  return element("section.card.memory", {}, element("h2", {}, say("memory")), gauges);
}
