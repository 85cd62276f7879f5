// A canvas that knows the palette and the time axis.

import { element } from "./dom.js";
import { state } from "./state.js";

export class Pen {
  constructor(canvas, height) {
    const ratio = window.devicePixelRatio;
    this.width = canvas.clientWidth;
    this.height = height;
    canvas.style.height = `${height}px`;
    canvas.width = Math.round(this.width * ratio);
    canvas.height = Math.round(height * ratio);
    this.context = canvas.getContext("2d");
    this.context.scale(ratio, ratio);
    this.context.textBaseline = "middle";
    this.family = getComputedStyle(canvas).fontFamily;
    this.paints = new Map();
    this.summarised = false; // whether some row was too crowded for single bars
  }

  /** Far-off times are clamped, since a canvas loses precision on huge shapes. */
  x(time) {
    const x = ((time - state.from) / (state.to - state.from)) * this.width;
    return Math.max(-20, Math.min(x, this.width + 20));
  }

  /** Resolves a palette name for the present theme. "/name" is a hatch in that colour. */
  paint(name) {
    if (!this.paints.has(name)) {
      this.paints.set(name, name.startsWith("/") ? this.hatch(name.slice(1)) : resolveColour(name));
    }
    return this.paints.get(name);
  }

  hatch(name) {
    const tile = element("canvas", { width: 6, height: 6 });
    const context = tile.getContext("2d");
    context.strokeStyle = this.paint(name);
    context.stroke(new Path2D("M-1 7L7 -1M-1 1L1 -1M5 7L7 5"));
    return this.context.createPattern(tile, "repeat");
  }

  box(left, top, width, height, fill) {
    this.context.fillStyle = this.paint(fill);
    if (width < 6 || height < 8) return this.context.fillRect(left, top, width, height);
    this.context.beginPath();
    this.context.roundRect(left, top, width, height, 3);
    this.context.fill();
  }

  rectangle(left, top, width, height, fill) {
    this.context.fillStyle = this.paint(fill);
    this.context.fillRect(left, top, width, height);
  }

  stroke(route, colour, width = 1, dashes = []) {
    this.context.strokeStyle = this.paint(colour);
    this.context.lineWidth = width;
    this.context.setLineDash(dashes);
    this.context.stroke(new Path2D(route));
  }

  fill(route, colour) {
    this.context.fillStyle = this.paint(colour);
    this.context.fill(new Path2D(route));
  }

  outline(left, top, width, height, colour) {
    this.stroke(`M${left} ${top}h${width}v${height}h${-width}z`, colour, 2);
  }

  measure(text, font) {
    this.context.font = `${font} ${this.family}`;
    return this.context.measureText(text).width;
  }

  write(text, x, y, colour) {
    this.context.fillStyle = this.paint(colour);
    this.context.fillText(text, x, y + 0.5);
  }

  /** Writes the first of the texts that fits between two edges, or else the start of the last. */
  caption(texts, left, right, y, colour, { font = "11px", backing = null } = {}) {
    const x = Math.max(left, 0) + 4;
    const room = Math.min(right, this.width) - x - 2;
    if (room < 16) return;
    let text = texts.find((each) => this.measure(each, font) <= room);
    for (let length = Math.min(texts.at(-1).length, room / 4) | 0; !text && length >= 3; length--) {
      const start = `${texts.at(-1).slice(0, length).trimEnd()}…`;
      if (this.measure(start, font) <= room) text = start;
    }
    if (!text) return;
    if (backing) this.box(x - 2, y - 6.5, this.measure(text, font) + 4, 13, backing);
    this.write(text, x, y, colour);
  }

  /** A filled label beside a stretch of the chart, on whichever side has room, or else in its middle. */
  flag(text, left, right, y, colour) {
    const size = Math.min(11, (11 * (this.width - 14)) / this.measure(text, "bold 11px"));
    const width = this.measure(text, `bold ${size}px`) + 12;
    const beside = [right + 8, left - width - 8].find((x) => x >= 0 && x + width < this.width);
    const x = beside ?? Math.max(Math.min((left + right - width) / 2, this.width - width), 0);
    this.box(x, y - 9, width, 18, colour);
    this.write(text, x + 6, y, "card");
  }
}

function resolveColour(name) {
  const probe = element("i", { style: `color: var(--${name.toLowerCase()}, var(--scalar))` });
  document.body.append(probe);
  const { color } = getComputedStyle(probe);
  probe.remove();
  return color;
}
