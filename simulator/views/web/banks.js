// Bank conflicts in UB: a tag on each line that has one, and a picture of the banks that it hits.

import { data, grouped, lineKey, say, textAt } from "./data.js";
import { element, showTip } from "./dom.js";
import { goToLine, state, watch } from "./state.js";

const MOST_TURNS_DRAWN = 16;

function shownConflicts() {
  const lines = data.banks?.lines[state.blocks[0]?.number] ?? [];
  return lines.map(([number, cycles]) => ({ ...data.banks.conflicts[number], cycles: grouped(cycles) }));
}

/** Keeps a tag at the end of each line with a conflict. `lines` has their elements, by key. */
export function showLineConflicts(lines) {
  let tags = [];
  watch(["blocks"], () => {
    for (const tag of tags) tag.remove();
    tags = shownConflicts().map((conflict) => {
      const onclick = (click) => {
        click.stopPropagation();
        const entry = document.getElementById(`conflict-${conflict.number}`);
        entry.open = true;
        entry.scrollIntoView({ block: "nearest" });
      };
      const tag = element("button.bank-tag", { title: conflict.about, onclick }, say("banks-tag", conflict));
      lines.get(lineKey(conflict.line))?.querySelector(".code").after(tag);
      return tag;
    });
  });
}

function bankCell(conflict, [column, turn, pattern, askers, address]) {
  const asker = ["threads", "lanes"].includes(conflict.kind) ? conflict.kind : "blocks";
  const fields = { askers: askers.join(", "), name: conflict.names[pattern], address, turn: turn + 1 };
  return element(
    `span.bank-cell.operand-${pattern % 2}${turn ? ".waits" : ""}`,
    {
      style: `grid-area: ${turn + 2} / ${column + 2}`,
      onpointermove: (pointer) => showTip(pointer, [say(`banks-cell-${asker}`, fields)]),
      onpointerleave: (pointer) => showTip(pointer),
    },
    `${askers[0]}`,
  );
}

function bankPicture(conflict, { title, turns, cells }) {
  const [span, drawn] = [conflict.columns / conflict.groups, Math.min(turns, MOST_TURNS_DRAWN)];
  const groups = Array.from({ length: conflict.groups }, (_, group) => {
    const style = `grid-area: 1 / ${group * span + 2} / span ${drawn + 1} / span ${span}`;
    return element("span.bank-group", { style }, `${group}`);
  });
  const labels = Array.from({ length: drawn + 1 }, (_, turn) =>
    element(
      "span.bank-turn",
      { style: `grid-area: ${turn + 1} / 1` },
      turn ? say("banks-turn", { turn }) : say("banks-group"),
    ),
  );
  return element(
    "figure",
    {},
    element("figcaption", {}, say(turns > 1 ? "banks-turns" : "banks-one-turn", { title, turns })),
    element(
      "div.bank-grid",
      { style: `--columns: ${conflict.columns}` },
      groups,
      labels,
      cells.filter(([, turn]) => turn < drawn).map((cell) => bankCell(conflict, cell)),
    ),
    turns > drawn && element("p.muted", {}, say("banks-more", { count: turns - drawn })),
  );
}

function conflictEntry(conflict, position) {
  const operands = conflict.names.map((name, at) =>
    element("span.bank-key", {}, element(`i.bank-cell.operand-${at % 2}`), name),
  );
  return element(
    "details.conflict",
    { id: `conflict-${conflict.number}`, ...(position ? {} : { open: "" }) },
    element(
      "summary",
      {},
      element("button", { onclick: () => goToLine(lineKey(conflict.line)) }, `${conflict.line[1]}`),
      element("code", {}, textAt(conflict.line)),
      element("span.bank-tag", {}, say("banks-cost", conflict)),
    ),
    element("p", {}, conflict.about, operands.length > 1 && operands),
    conflict.pictures.map((picture) => bankPicture(conflict, picture)),
    element("p", {}, say(`banks-advice-${conflict.kind}`)),
  );
}

export function bankPanel() {
  const entries = element("div");
  const panel = element(
    "section.card.banks",
    {},
    element("h2", {}, say("banks-title")),
    element("p.muted", {}, say("banks-lesson")),
    element("p.muted", {}, data.banks.lesson),
    entries,
  );
  watch(["blocks"], () => {
    entries.replaceChildren(...shownConflicts().map(conflictEntry));
    panel.hidden = !entries.childElementCount;
  });
  return panel;
}
