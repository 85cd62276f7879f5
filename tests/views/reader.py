"""Reads and clicks a page as a person does, in either browser."""

import json

# The element is on screen, and nothing covers its top or its bottom.
IN_SIGHT = """(node) => {
  const box = node.getBoundingClientRect();
  const isOnTop = (y) => node.contains(document.elementFromPoint(box.left + 20, y));
  return isOnTop(box.top + 2) && isOnTop(box.bottom - 2);
}"""
# Returns the labels that overlap another, are cut, or reach past the screen's edge.
UNTIDY = """(nodes) => {
  const boxes = nodes.map((node) => {
    const range = document.createRange();
    range.selectNodeContents(node);
    return range.getBoundingClientRect();
  });
  const meet = (a, b) =>
    Math.min(a.right, b.right) - Math.max(a.left, b.left) > 0 &&
    Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 3;
  const isUntidy = (node, at) =>
    boxes[at].right > innerWidth || boxes[at].left < 0 ||
    (node.clientWidth && node.scrollWidth > node.clientWidth + 1) ||
    boxes.some((other, to) => to !== at && meet(boxes[at], other));
  return nodes.filter(isUntidy).map((node) => node.textContent);
}"""


class Reader:
    def __init__(self, tab):
        self.tab = tab

    def open(self, path, width=1366):
        self.tab.set_viewport_size({"width": width, "height": 768})
        self.tab.goto(path.resolve().as_uri())
        self.settle()

    def settle(self):
        self.tab.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")

    def all(self, selector, function):
        return self.tab.evaluate(f"({function})([...document.querySelectorAll({json.dumps(selector)})])")

    def each(self, selector, function):
        return self.all(selector, f"(nodes) => nodes.map({function})")

    def texts(self, selector):
        return self.each(selector, "(node) => node.innerText")

    def text(self, selector):
        return "\n".join(self.texts(selector))

    def lines(self, mark):
        return self.each(f".line.{mark}", "(node) => Number(node.dataset.line)")

    def in_sight(self, selector):
        seen = self.each(selector, IN_SIGHT)
        return bool(seen) and all(seen)

    def click(self, selector, text="", across=0.5):
        """Scrolls to the first match that has the text. A row's label stands for its row of the chart."""
        spot = self.all(
            selector,
            f"""(nodes) => {{
              const node = nodes.find((each) => each.textContent.includes({json.dumps(text)}));
              node.scrollIntoView({{ block: "center" }});
              const box = node.getBoundingClientRect();
              const wide = node.closest(".chart")?.querySelector("canvas").getBoundingClientRect() ?? box;
              return [wide.left + {across} * wide.width, box.top + box.height / 2];
            }}""",
        )
        self.tab.mouse.click(*spot)
        self.settle()

    def choose_block(self, number):
        choose = f"(node) => {{ node.value = {number}; node.dispatchEvent(new Event('change')); }}"
        self.each("select", choose)
        self.settle()

    def drawing(self):
        return self.each(".plot canvas", "(canvas) => canvas.toDataURL()")
