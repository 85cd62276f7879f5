// Builds elements. Text only ever goes in as text nodes, so a learner's names cannot become markup.

/** `element("p.muted", {title: "x"}, child, "text")`. Children that are null, false or empty are left out. */
export function element(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value);
  }
  for (const child of children.flat(2)) if (child) node.append(child);
  return node;
}

/** A full-width stop or colon brings its own space. */
export const paragraph = (sentences) =>
  sentences
    .filter(Boolean)
    .join(" ")
    .replace(/([。：]) /g, "$1");
export const percent = (share) => `${100 * share}%`;
export const pipeColour = (pipe) => `var(--${pipe.toLowerCase()}, var(--scalar))`;
export const swatch = (background) => element("i.swatch", { style: `background: ${background}` });

const tip = element("div.tip.card", { role: "tooltip", hidden: "" });
document.body.append(tip);

/** Shows lines of text beside the pointer, or hides the tip if there are none. */
export function showTip(pointer, lines = []) {
  tip.hidden = !lines.length;
  if (tip.hidden) return;
  tip.replaceChildren(...lines.map((line) => element("div", {}, line)));
  tip.style.left = "0";
  const { clientWidth, clientHeight } = document.documentElement;
  const below = pointer.clientY + 16;
  tip.style.top = `${below + tip.offsetHeight > clientHeight ? below - tip.offsetHeight - 28 : below}px`;
  tip.style.left = `${Math.max(4, Math.min(pointer.clientX + 12, clientWidth - tip.offsetWidth - 8))}px`;
}
