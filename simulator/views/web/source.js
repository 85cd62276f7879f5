// The learner's source. A line that put something on the timeline carries its pipe's colour.

import { showLineConflicts } from "./banks.js";
import { events, isCpp, laneOf, lineKey, report, say, siteOf, sourceLines } from "./data.js";
import { element, pipeColour } from "./dom.js";
import { showLineTimes } from "./speed.js";
import { pickLine, reveal, state, watch, watchSize } from "./state.js";

const PYTHON = /(#.*)|("[^"]*"|'[^']*')|\b(def|for|in|if|elif|else|while|with|import|from|as|return|pass)\b/;
const CPP =
  /(\/\/.*|^(?:\/\*|\*[ /]).*)|("[^"]*")|(^#\s*\w+|\b(?:for|if|else|while|return|class|struct|template|using|void)\b)/;
const TOKEN_CLASSES = [null, "comment", "string", "keyword"];

function highlighted(text, tokens) {
  return text.split(tokens).map((part, position) => {
    const kind = TOKEN_CLASSES[position % TOKEN_CLASSES.length];
    return part && kind ? element(`span.${kind}`, {}, part) : part;
  });
}

function pipesByLine() {
  const examples = new Map(events.site.map((site, event) => [site, event]));
  const pairs = [...examples.values()].flatMap((event) =>
    siteOf(event).lines.map((line) => [lineKey(line), laneOf(event).pipe]),
  );
  return new Map(pairs);
}

function lineElement(key, number, text, pipe, tokens) {
  const code = text.trimStart();
  const indent = element("span.indent", {}, text.slice(0, text.length - code.length));
  const isRule = /^(#|\/\/) ?-{20,}$/.test(code);
  const line = element(
    "div.line",
    { "data-line": number },
    element("span.number", {}, `${number}`),
    indent,
    element(isRule ? "span.code.rule" : "span.code", {}, highlighted(code, tokens)),
  );
  if (pipe) {
    line.classList.add("runs");
    line.style.setProperty("--pipe", pipeColour(pipe));
    line.addEventListener("click", () => {
      pickLine(state.line === key ? null : key);
      reveal("bars");
    });
  }
  return line;
}

export function sourcePanel() {
  const pipes = pipesByLine();
  const lines = new Map();
  const files = report.files.map(({ name }, file) => {
    const tokens = isCpp[file] ? CPP : PYTHON;
    const own = sourceLines[file].map((text, position) => {
      const key = lineKey([file, position + 1]);
      lines.set(key, lineElement(key, position + 1, text, pipes.get(key), tokens));
      return lines.get(key);
    });
    return element("div", {}, report.files.length > 1 && element("div.filename", {}, name), own);
  });
  const listing = element("div.listing", { tabindex: 0 }, files);

  /** Gives a class to just these lines, and scrolls to all of them if they fit, or else to the first. */
  function mark(className, keys, always = false) {
    for (const old of listing.querySelectorAll(`.${className}`)) old.classList.remove(className);
    const marked = keys.map((key) => lines.get(key)).filter(Boolean);
    for (const line of marked) line.classList.add(className);
    if (!marked.length) return;
    const extent = (some) => [
      Math.min(...some.map((line) => line.offsetTop)),
      Math.max(...some.map((line) => line.offsetTop + line.offsetHeight)),
    ];
    const all = extent(marked);
    const [top, bottom] = all[1] - all[0] <= listing.clientHeight ? all : extent(marked.slice(0, 1));
    if (top < listing.scrollTop || bottom > listing.scrollTop + listing.clientHeight || always) {
      listing.scrollTop = top - Math.max((listing.clientHeight - (bottom - top)) / 3, 0);
    }
  }

  function markFault() {
    const places = state.fault?.places ?? [];
    for (const old of listing.querySelectorAll(".badge")) old.remove();
    for (const place of places.filter((each) => each.badge)) {
      lines.get(lineKey(place.lines[0]))?.firstChild.append(element("span.badge", {}, `${place.badge}`));
    }
    mark(
      "blamed",
      places.flatMap((place) => place.lines.map(lineKey)),
      true,
    );
  }

  function markPicked() {
    mark("picked", state.event === null ? [state.line] : siteOf(state.event).lines.map(lineKey));
  }

  showLineTimes(lines);
  showLineConflicts(lines);
  watch(["fault"], markFault);
  watch(["event", "line"], markPicked);
  watch(["reveal"], () => {
    if (state.reveal === "line") listing.querySelector(".picked")?.scrollIntoView({ block: "nearest" });
  });
  // In a notebook the page starts hidden, and a hidden list cannot be scrolled.
  watchSize(listing, () => {
    if (!listing.scrollTop) listing.scrollTop = (listing.querySelector(".runs")?.offsetTop ?? 0) - 60;
    markFault();
    markPicked();
  });
  const title = element("h2.grow", {}, report.files.length === 1 ? report.files[0].name : say("source"));
  const about = pipes.size > 0 && element("span.muted", {}, say("source-about"));
  return element("section.card.source", {}, element("div.bar", {}, title, about), listing);
}
