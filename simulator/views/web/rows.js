// The rows of the chart: for each core its pipes, its mutexes and its buffers.

import { data, endOf, events, firstAbove, laneEvents, say, siteOf } from "./data.js";
import { element, percent, pipeColour } from "./dom.js";
import { state } from "./state.js";

const HEIGHTS = { core: 25, pipe: 24, mutex: 18, buffer: 24 };

/** Spans sorted by start, with the furthest end so far, so that those in view are found by bisection. */
function track(items, start, end) {
  const spans = items.map((item) => ({ event: item, start: start(item), end: end(item) }));
  spans.sort((a, b) => a.start - b.start);
  let furthest = -1;
  const reach = spans.map((span) => {
    furthest = Math.max(furthest, span.end);
    return furthest;
  });
  return { spans, reach, starts: spans.map((span) => span.start) };
}

export function spansIn({ spans, reach, starts }, from, to) {
  return spans
    .slice(firstAbove(reach, from - 1e-6), firstAbove(starts, to))
    .filter((span) => span.end >= from);
}

const eventTrack = (own) => track(own, (event) => events.start[event], endOf);
const stalls = (event) => endOf(event) > events.start[event];

function pipeRow({ lane, job, busy }) {
  const { pipe } = data.lanes[lane];
  const having = (test) => eventTrack(laneEvents[lane].filter(test));
  const works = (event) => siteOf(event).role === "work";
  return {
    kind: "pipe",
    lane,
    texts: [pipe, job, `${Math.round(100 * busy)}%`],
    style: `--tone: ${pipeColour(pipe)}; --busy: ${percent(busy)}`,
    work: having(works),
    waits: having((event) => !works(event) && stalls(event)),
    instants: having((event) => !works(event) && !stalls(event)),
  };
}

function mutexRow({ id, name, locks, until }) {
  const ends = new Map(locks.map((lock, position) => [lock, until[position]]));
  const granted = locks.filter((lock) => !siteOf(lock).stuck);
  return {
    kind: "mutex",
    texts: [say("mutex", { id }), name, ""],
    title: `${say("mutex-named", { id, name })}\n${say("mutex-about")}`,
    holds: track(granted, endOf, (lock) => ends.get(lock)),
    waits: eventTrack(locks.filter(stalls)),
  };
}

function bufferRow({ allocation, bands, ...part }) {
  const { space, name, start, stop, range: whole } = data.allocations[allocation];
  const { range = whole, shown = stop - start } = part;
  const title = say("buffer-about", { space, name, range });
  return { kind: "buffer", allocation, bands, shown, texts: [space, name, range], title };
}

function coreRows(block, core) {
  const memories = (data.memories[block.number] ?? []).filter((memory) => memory.core === core.name);
  return [
    { kind: "core", texts: [core.name, core.kind, ""] },
    ...core.pipes.map(pipeRow),
    ...core.mutexes.map(mutexRow),
    ...memories.flatMap((memory) => memory.buffers.map(bufferRow)),
  ].map((row) => ({ ...row, core: core.name }));
}

export function layOut() {
  const rows = state.blocks.flatMap((block) => block.cores.flatMap((core) => coreRows(block, core)));
  const allocation = state.fault?.span?.allocation;
  if (data.allocations[allocation]?.space === "GM") {
    rows.unshift({ kind: "core", texts: ["GM", say("core-gm"), ""] }, bufferRow({ allocation, bands: [] }));
  }
  let top = 0;
  for (const row of rows) {
    Object.assign(row, { top, height: HEIGHTS[row.kind] });
    top += row.height;
  }
  return rows;
}

export function rowLabel(row) {
  return element(
    `div.label.${row.kind}`,
    { style: `height: ${row.height}px; ${row.style ?? ""}`, title: row.title ?? "" },
    row.texts.map((text) => element("span", {}, text)),
  );
}
