// The reference frame and its boxes: zooming, panning, drawing, moving and resizing. Units are the frame's pixels.

const MIN_BOX_PX = 4;
const MAX_ZOOM = 24;
const DRAG_SCREEN_PX = 4;
const DOUBLE_CLICK_MS = 500;
const area = ([x0, y0, x1, y1]) => (x1 - x0) * (y1 - y0);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

function outline([x, y, x1, y1]) {
  const place = { x, y, width: x1 - x, height: y1 - y };
  return [shape("rect", { ...place, class: "halo" }), shape("rect", place)];
}

export class Picture {
  #svg;
  #on;
  #size = [1, 1];
  #window = [0, 0, 1, 1];
  #scene = { marks: [], suggestions: [] };
  #draft = null;
  #view;
  #released_ms = -Infinity;

  /** `on` has choose(mark), add(box), and move(box) for the chosen mark. */
  constructor(svg, on) {
    this.#svg = svg;
    this.#on = on;
    svg.addEventListener("pointerdown", (event) => this.#press(event));
    svg.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoom(event.deltaY < 0 ? 1.25 : 0.8, this.#point(event));
    }, { passive: false });
    new ResizeObserver(() => this.#draw()).observe(svg.parentElement);
  }

  /** Every reference of a view is stretched to the size of the first, which the boxes are measured in. */
  load(url, size, view) {
    const image = this.#svg.querySelector("image");
    Object.entries({ href: url, width: size[0], height: size[1] }).forEach((pair) => image.setAttribute(...pair));
    if (view !== this.#view || String(size) !== String(this.#size)) {
      this.#view = view;
      this.#size = size;
      this.zoom(0);
    }
  }

  show(scene) {
    this.#scene = scene;
    // The picture moves under the boxes by as much as measuring moves the boxes over it.
    ["x", "y"].forEach((axis, index) => this.#svg.querySelector("image").setAttribute(axis, -scene.shift[index]));
    this.#draw();
  }

  zoom(factor, [x, y] = this.#centre()) {
    const [left, top, width] = this.#window;
    const next = clamp(width / factor, this.#size[0] / MAX_ZOOM, this.#size[0]);
    this.#look(x - (x - left) * next / width, y - (y - top) * next / width, next);
  }

  reveal([x0, y0, x1, y1]) {
    const [left, top, width, height] = this.#window;
    if (x0 < left || y0 < top || x1 > left + width || y1 > top + height) {
      this.#look((x0 + x1 - width) / 2, (y0 + y1 - height) / 2, width);
    }
  }

  centralBox() {
    const [x, y] = this.#centre();
    const half = Math.max(this.#window[2] / 40, MIN_BOX_PX);
    return this.spanning([x - half, y - half], [x + half, y + half]);
  }

  moved([x0, y0, x1, y1], right, down) {
    const dx = clamp(Math.round(right), -x0, this.#size[0] - x1);
    const dy = clamp(Math.round(down), -y0, this.#size[1] - y1);
    return [x0 + dx, y0 + dy, x1 + dx, y1 + dy];
  }

  /** The box between two points, inside the frame and never too small. */
  spanning(one, other) {
    const [[x0, x1], [y0, y1]] = this.#size.map((size, axis) => {
      const low = clamp(Math.round(Math.min(one[axis], other[axis])), 0, size - MIN_BOX_PX);
      return [low, clamp(Math.round(Math.max(one[axis], other[axis])), low + MIN_BOX_PX, size)];
    });
    return [x0, y0, x1, y1];
  }

  #centre() {
    const [left, top, width, height] = this.#window;
    return [left + width / 2, top + height / 2];
  }

  #look(left, top, width) {
    const [fullWidth, fullHeight] = this.#size;
    const height = width * fullHeight / fullWidth;
    this.#window = [clamp(left, 0, fullWidth - width), clamp(top, 0, fullHeight - height), width, height];
    this.#svg.setAttribute("viewBox", this.#window.join(" "));
    this.#draw();
  }

  #point({ clientX, clientY }) {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(this.#svg.getScreenCTM().inverse());
    return [x, y];
  }

  #press(press) {
    if (press.button === 2) return;
    press.preventDefault();
    this.#svg.focus();
    const start = this.#point(press);
    const { mark, suggestion } = press.target.parentElement;
    const { anchor, corner } = press.target;
    const panning = press.shiftKey || press.button === 1;
    const box = mark?.box;
    const again = this.#scene.marks.some((each) => each.chosen && each.mark === mark);
    let dragging = false;
    if (!panning) this.#on.choose(mark ?? null);

    this.#svg.setPointerCapture(press.pointerId);
    this.#svg.onpointermove = (event) => {
      if (!dragging && Math.hypot(event.x - press.x, event.y - press.y) < DRAG_SCREEN_PX) return;
      dragging = true;
      const now = this.#point(event);
      const [right, down] = [now[0] - start[0], now[1] - start[1]];
      if (panning) this.#look(this.#window[0] - right, this.#window[1] - down, this.#window[2]);
      else if (mark) this.#on.move(anchor ? this.spanning(anchor, [corner[0] + right, corner[1] + down]) : this.moved(box, right, down));
      else {
        this.#draft = this.spanning(start, now);
        this.#draw();
      }
    };
    this.#svg.onpointerup = this.#svg.onpointercancel = ({ timeStamp }) => {
      const added = this.#draft ?? (panning ? null : suggestion);
      const double = press.timeStamp - this.#released_ms < DOUBLE_CLICK_MS;
      this.#released_ms = timeStamp;
      this.#svg.onpointermove = this.#svg.onpointerup = this.#svg.onpointercancel = this.#draft = null;
      if (added) this.#on.add(added);
      else if (again && !(dragging || panning || double)) this.#on.choose(this.#nextAt(start, mark));
    };
  }

  /** Another click on the chosen box goes on to the next box at that point, so that each can be reached. */
  #nextAt([x, y], mark) {
    const here = this.#scene.marks.map((each) => each.mark)
      .filter(({ box }) => box[0] <= x && x <= box[2] && box[1] <= y && y <= box[3]);
    return here.includes(mark) ? here[(here.indexOf(mark) + 1) % here.length] : mark;
  }

  #draw() {
    const pixel = 1 / (this.#svg.getScreenCTM().a || 1);
    const nodes = this.#scene.suggestions.map((suggestion) =>
      Object.assign(shape("g", { class: "suggested" }, ...outline(suggestion)), { suggestion }));
    // The chosen box lies on top, so that a drag moves it. Small boxes come next, where they can be picked.
    const marks = this.#scene.marks.toSorted((a, b) => a.chosen - b.chosen || area(b.mark.box) - area(a.mark.box));
    for (const { mark, label, style, chosen } of marks) {
      const [x0, y0, x1, y1] = mark.box;
      const gap = (chosen ? 11 : 6) * pixel;
      const y = y0 > 24 * pixel ? y0 - gap : y1 + gap + 9 * pixel;
      const text = shape("text", { x: (x0 + x1) / 2, y, "font-size": 12 * pixel }, label);
      const group = shape("g", { class: chosen ? "chosen" : style }, ...outline(mark.box), text);
      const corners = [[x0, y0], [x1, y0], [x1, y1], [x0, y1]];
      if (chosen) {
        group.append(...corners.map(([x, y], index) => Object.assign(shape("rect", {
          class: index % 2 ? "corner rising" : "corner",
          // Mostly outside, or they would leave nothing of a small box to drag.
          x: x - (x === x0 ? 7 : 1) * pixel, y: y - (y === y0 ? 7 : 1) * pixel, width: 8 * pixel, height: 8 * pixel,
        }), { corner: [x, y], anchor: corners[(index + 2) % 4] })));
      }
      nodes.push(Object.assign(group, { mark }));
    }
    if (this.#draft) nodes.push(shape("g", { class: "chosen" }, ...outline(this.#draft)));
    this.#svg.querySelector("g").replaceChildren(...nodes);
  }
}
