// The cards above the timeline: one for each diagnostic, or the insight into a kernel that passed.

import { data, lineKey, say, textAt } from "./data.js";
import { element, paragraph } from "./dom.js";
import {
  frame,
  goToLine,
  openFault,
  pickEvent,
  reveal,
  showCase,
  showCritical,
  state,
  watch,
} from "./state.js";

/** The catalogue marks code with backticks. */
const prose = (text) =>
  text.split(/`([^`]+)`/).map((part, at) => (at % 2 ? element("code", {}, part) : part));

function placeRow({ lines, note, badge }) {
  const onclick = (click) => {
    click.stopPropagation();
    goToLine(lineKey(lines[0]));
  };
  return element(
    "div.place",
    { onclick },
    badge ? element("span.badge", {}, `${badge}`) : element("span"),
    element("span.muted", {}, say("tip-line", { line: lines[0][1] })),
    element("code", {}, textAt(lines[0])),
    element("span", {}, prose(note)),
  );
}

export function faultCard(fault, position) {
  const kind = `${say(`severity-${fault.severity}`)} · ${fault.code}`;
  const where = [
    fault.places.length > 0 && say("tip-line", { line: fault.places[0].lines[0][1] }),
    fault.case && say("fault-case", { name: fault.case }),
  ].filter(Boolean);
  const headline = element(
    "button.headline",
    {},
    element("span.pill", {}, kind),
    " ",
    prose(fault.message),
    " ",
    element("span.muted", {}, where.join(" · ")),
  );
  const onclick = () => {
    if (fault.elsewhere === undefined) openFault(fault);
    else showCase(fault.elsewhere, position);
    const opened = document.querySelector(".fault.open");
    opened.firstChild.focus({ preventScroll: true });
    opened.scrollIntoView({ block: "nearest" });
  };
  const card = element(
    `section.card.toned.fault.${fault.severity}`,
    { onclick },
    headline,
    element(
      "div.details",
      {},
      fault.places.length > 0 && element("div.places", {}, fault.places.map(placeRow)),
      fault.remarks.length > 0 && element("p", {}, prose(paragraph(fault.remarks))),
      fault.help && element("p.help", {}, element("b", {}, say("fault-help")), prose(fault.help)),
      fault.code === "race" && fault.events.length === 2 && element("p.muted", {}, say("race-timing")),
    ),
  );
  watch(["fault"], () => {
    card.classList.toggle("open", state.fault === fault);
    headline.setAttribute("aria-expanded", state.fault === fault);
  });
  return card;
}

export function insightCard() {
  const show = (event) => () => {
    pickEvent(event);
    frame([event]);
    showCritical(true);
    reveal("bars");
  };
  const lines = data.insight.map(({ text, event }) =>
    element(
      "p",
      {},
      `${text} `,
      event !== null && element("button", { onclick: show(event) }, say("insight-show")),
    ),
  );
  return element("section.card.toned.good.insight", {}, element("h2", {}, say("insight-title")), lines);
}
