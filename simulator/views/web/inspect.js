// Finds what lies at a point of the chart, and puts it into words.

import {
  data,
  endOf,
  events,
  firstAbove,
  grouped,
  laneOf,
  lineOf,
  STATES,
  say,
  siteOf,
  textAt,
} from "./data.js";
import { element } from "./dom.js";
import { spansIn } from "./rows.js";

const MOST_ACCESSES = 6;

function timing(start, end) {
  if (end === Infinity) return say("tip-stuck", { start: grouped(start) });
  const key = end > start ? "tip-time" : "tip-instant";
  return say(key, { start: grouped(start), end: grouped(end), length: grouped(end - start) });
}

function whereabouts(event) {
  const { core, pipe } = laneOf(event);
  const parts = [
    `${core} ${pipe}`,
    say("tip-line", { line: lineOf(event) }),
    data.contexts[events.context[event]],
  ];
  return parts.filter(Boolean).join(" · ");
}

export function describeEvent(event) {
  const accesses = data.touches[events.touch[event]]
    .slice(0, MOST_ACCESSES)
    .map(([allocation, start, stop, writes, size]) => {
      const fields = { ...data.allocations[allocation], start: grouped(start), stop: grouped(stop) };
      const access = say(writes ? "tip-writes" : "tip-reads", fields);
      return size < stop - start ? say("tip-pieces", { access, size: grouped(size) }) : access;
    });
  const releases = data.arrows
    .filter(([, wait]) => wait === event)
    .slice(0, MOST_ACCESSES)
    .map(([signal]) =>
      say("tip-released", { ...laneOf(signal), signal: siteOf(signal).caption, line: lineOf(signal) }),
    );
  return [
    siteOf(event).caption,
    whereabouts(event),
    ...siteOf(event)
      .lines.slice(0, 1)
      .map((line) => element("code", {}, textAt(line))),
    timing(events.start[event], endOf(event)),
    ...accesses,
    ...releases,
  ];
}

/** Prefers a span under the pointer to one that is only near it. */
function spanAt(tracks, time, slack) {
  for (const margin of [0, slack]) {
    for (const each of tracks) {
      const span = spansIn(each, time - margin, time + margin).at(-1);
      if (span) return span;
    }
  }
  return null;
}

const asFinding = (span) => span && { event: span.event, lines: describeEvent(span.event) };

function inspectPipe(row, time, slack, depth) {
  const tick = depth > 0.7 && spanAt([row.instants], time, slack);
  return asFinding(tick || spanAt([row.work, row.waits, row.instants], time, slack));
}

function inspectMutex(row, time, slack, depth) {
  const wait = spanAt([row.waits], time, slack);
  const hold = !(wait && depth > 0.72) && spanAt([row.holds], time, slack);
  if (!hold) return asFinding(wait);
  const title = say("tip-holds", { pipe: laneOf(hold.event).pipe, name: siteOf(hold.event).name });
  return { event: hold.event, lines: [title, whereabouts(hold.event), timing(hold.start, hold.end)] };
}

function inspectBuffer(row, time, _slack, depth) {
  const { name, space, start, lines } = data.allocations[row.allocation];
  const address = Math.floor(start + depth * row.shown);
  const band = row.bands.find(({ ranges }) => ranges.some(([low, high]) => low <= address && address < high));
  if (!band) return null;
  const condition = STATES[band.states[Math.max(firstAbove(band.times, time) - 1, 0)]];
  const title = `${name} · ${say(`state-${condition}`)}`;
  return {
    line: lines[0],
    lines: [title, say(`about-${condition}`), say("tip-byte", { space, address: grouped(address) })],
  };
}

const INSPECTORS = { pipe: inspectPipe, mutex: inspectMutex, buffer: inspectBuffer };

/** Returns the words for a point, with its event or source line. `slack` is the aim's error, in cycles. */
export function inspect(rows, y, time, slack) {
  const row = rows.find((each) => each.top <= y && y < each.top + each.height);
  return INSPECTORS[row?.kind]?.(row, time, slack, (y - row.top) / row.height) ?? null;
}
