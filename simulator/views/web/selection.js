// Explains the selected bar or line, at the foot of the screen, so that it shows wherever the click was.

import { say, textAt } from "./data.js";
import { element } from "./dom.js";
import { describeEvent } from "./inspect.js";
import { onLeave, pickEvent, reveal, state, watch } from "./state.js";

function describeSelection() {
  if (state.event !== null) return describeEvent(state.event);
  if (!state.line) return [];
  const line = state.line.split(":").map(Number);
  return [say("tip-line", { line: line[1] }), element("code", {}, textAt(line))];
}

export function selectionPanel() {
  const status = element("p.status", { "aria-live": "polite" });
  const close = {
    title: say("selection-close"),
    "aria-label": say("selection-close"),
    onclick: () => pickEvent(null),
  };
  const panel = element(
    "aside.card.selection",
    { hidden: "" },
    element("button", close, "×"),
    element("button.to-source", { onclick: () => reveal("line") }, say("selection-source")),
    status,
  );
  // A notebook's frame is as tall as the page, so its foot may lie below the screen.
  const onScreen = new IntersectionObserver(
    (entries) => {
      const { isIntersecting, intersectionRect } = entries.at(-1);
      if (isIntersecting)
        panel.style.marginBottom = `${Math.max(innerHeight - intersectionRect.bottom, 0)}px`;
    },
    { threshold: Array.from({ length: 51 }, (_, step) => step / 50) },
  );
  onLeave(() => onScreen.disconnect());
  watch(["event", "line", "reveal"], () => {
    const parts = describeSelection();
    status.replaceChildren(...parts.flatMap((part) => [" · ", part]).slice(1));
    panel.hidden = !parts.length;
    onScreen.disconnect();
    if (parent !== window) onScreen.observe(document.body);
  });
  return panel;
}
