// What is drawn over the rows: arrows, the selection and the open diagnostic.

import { stripOf } from "./bars.js";
import { data, endOf, events, say } from "./data.js";
import { isShown, state } from "./state.js";

const MOST_ARROWS = 250;

function boxOf(pen, rows, event) {
  const row = rows.find((each) => each.lane === events.lane[event]);
  if (!row) return null;
  const left = pen.x(events.start[event]);
  const width = Math.max(pen.x(endOf(event)) - left, 3);
  return { left, width, top: row.top + 2, height: row.height - 4, middle: row.top + row.height / 2 };
}

/** Joins each set to its wait. Returns false if too many are in view to draw. */
export function drawArrows(pen, rows, emphasised) {
  const middles = new Map(rows.map((row) => [row.lane, row.top + row.height / 2]));
  const visible = data.arrows.filter(
    ([signal, wait]) =>
      events.end[signal] <= state.to &&
      events.end[wait] >= state.from &&
      middles.has(events.lane[signal]) &&
      middles.has(events.lane[wait]),
  );
  const fit = visible.length <= MOST_ARROWS;
  for (const [signal, wait] of fit ? visible : visible.filter((pair) => pair.includes(state.event))) {
    const [source, target] = [middles.get(events.lane[signal]), middles.get(events.lane[wait])];
    const down = Math.sign(target - source);
    const [x0, y0] = [pen.x(events.end[signal]), source + 4 * down];
    const [x1, y1] = [pen.x(events.end[wait]), target - 3 * down];
    const chosen = signal === state.event || wait === state.event;
    const stalled = events.end[wait] > events.start[wait];
    const colour = chosen ? "accent" : "arrow";
    pen.context.globalAlpha =
      emphasised && !emphasised(wait) && !emphasised(signal) ? 0.12 : stalled || chosen ? 0.9 : 0.35;
    const bend = (y0 + y1) / 2;
    pen.stroke(`M${x0} ${y0}C${x0} ${bend} ${x1} ${bend} ${x1} ${y1 - 5 * down}`, colour, chosen ? 2 : 1);
    pen.fill(`M${x1} ${y1}l-3 ${-6 * down}h6zM${x0 - 2} ${y0}a2 2 0 1 0 4 0a2 2 0 1 0 -4 0`, colour);
  }
  pen.context.globalAlpha = 1;
  return fit;
}

export function drawSelection(pen, rows) {
  const box = state.event !== null && boxOf(pen, rows, state.event);
  if (!box) return;
  pen.outline(box.left, box.top, box.width, box.height, "accent");
  for (const [allocation, start, stop] of data.touches[events.touch[state.event]]) {
    const row = rows.find((each) => each.allocation === allocation);
    if (!row) continue;
    const [top, height] = stripOf(row, start, stop);
    pen.outline(box.left, top, box.width, height, "accent");
  }
}

function drawBadge(pen, box, number) {
  if (box.left + box.width < 0 || box.left > pen.width) return;
  const x = Math.max(9, Math.min(box.left - 2, pen.width - 9));
  pen.fill(`M${x - 8.5} ${box.middle}a8.5 8.5 0 1 0 17 0a8.5 8.5 0 1 0 -17 0`, "fault");
  pen.write(number, x - pen.measure(number, "bold 11px") / 2, box.middle, "card");
}

function drawFaultBytes(pen, row, { span }, boxes) {
  const [top, height] = stripOf(row, span.start, span.stop);
  const [left, right] = extentOf(boxes);
  pen.outline(left, top, right - left, Math.max(height, 2), "fault");
  pen.flag(span.label, left, right, row.top + row.height / 2, "fault");
}

function extentOf(boxes) {
  return [Math.min(...boxes.map((box) => box.left)), Math.max(...boxes.map((box) => box.left + box.width))];
}

function headingAbove(rows, boxes) {
  const highest = Math.min(...boxes.map((box) => box.top));
  return rows.findLast((row) => row.kind === "core" && row.top < highest).top + 15;
}

/** A bracket that hangs from the core's heading, where it hides no bar. */
function drawRaceJoin(pen, rows, boxes) {
  const y = headingAbove(rows, boxes);
  const [first, second] = boxes.map((box) => ({ x: box.left + box.width / 2, top: box.top }));
  pen.stroke(`M${first.x} ${first.top}V${y}H${second.x}V${second.top}`, "fault", 2, [4, 3]);
  const text = say("race-join");
  const [left, right] = [Math.min(first.x, second.x), Math.max(first.x, second.x)];
  const spare = right - left - pen.measure(text, "bold 11px") - 28;
  pen.flag(text, left, spare > 0 ? left + spare / 2 : right - 4, y, "fault");
}

/** An arrow from each stuck wait to the one that holds up its signal. */
function drawCycle(pen, rows, boxes) {
  for (const [position, from] of boxes.entries()) {
    const to = boxes[(position + 1) % boxes.length];
    const x = pen.width - 12 - 16 * position;
    const down = Math.sign(to.middle - from.middle);
    pen.stroke(`M${x} ${from.middle}V${to.middle - 8 * down}`, "fault", 2);
    pen.fill(
      `M${x} ${to.middle}l-5 ${-10 * down}h10zM${x - 4} ${from.middle}a4 4 0 1 0 8 0a4 4 0 1 0 -8 0`,
      "fault",
    );
  }
  pen.flag(
    say("deadlock-cycle"),
    pen.width - 16 * boxes.length,
    pen.width,
    headingAbove(rows, boxes),
    "fault",
  );
}

/** Veils the rows that have no part in a race, so that the eye goes to those that do. */
export function veilBystanders(pen, rows) {
  if (state.fault?.code !== "race") return;
  const { events: racers, span } = state.fault;
  const inTime = (event) => events.start[event] <= state.to && events.end[event] >= state.from;
  if (!racers.every(isShown) || !racers.some(inTime)) return;
  const lanes = racers.map((event) => events.lane[event]);
  const cores = rows.filter((row) => lanes.includes(row.lane)).map((row) => row.core);
  pen.context.globalAlpha = 0.55;
  for (const row of rows) {
    const ordersThem = row.kind === "mutex" && cores.every((core) => core === row.core);
    const involved = lanes.includes(row.lane) || (span && row.allocation === span.allocation);
    if (row.kind !== "core" && !involved && !ordersThem)
      pen.rectangle(0, row.top, pen.width, row.height, "card");
  }
  pen.context.globalAlpha = 1;
}

export function drawFault(pen, rows) {
  const { fault } = state;
  const boxes = fault?.events.map((event) => boxOf(pen, rows, event)) ?? [];
  const shown = boxes.filter(Boolean);
  const [left, right] = extentOf(shown);
  if (right < 0 || left > pen.width) return;
  if (fault.code === "race" && shown.length === 2) drawRaceJoin(pen, rows, shown);
  if (fault.cycle && shown.length > 1) drawCycle(pen, rows, shown);
  const row = fault.span && rows.find((each) => each.allocation === fault.span.allocation);
  if (row) drawFaultBytes(pen, row, fault, shown);
  for (const box of shown) pen.outline(box.left, box.top, box.width, box.height, "fault");
  for (const [position, box] of boxes.entries())
    if (box) drawBadge(pen, box, `${fault.badges[position] ?? "!"}`);
}
