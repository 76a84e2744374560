// What surrounds the picture: the rows of buttons, the list of landmarks and the scales of distance.

const SCALE_M = [20, 50, 100, 200, 500, 1000, 2000, 5000, 10000, 20000, 50000];

export const $ = (id) => document.getElementById(id);

/** Children are nodes or plain text, never markup. */
export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export const spoken = (m) => m === null ? "? m" : m < 1000 ? `${Math.round(m)} m` : `${Number((m / 1000).toFixed(3))} km`;

/** Buttons are reused: replacing one between a press and its release would lose the click, and the focus. */
export function fillButtons(parent, buttons) {
  while (parent.children.length > buttons.length) parent.lastChild.remove();
  buttons.forEach(({ texts, ...properties }, index) => {
    const button = Object.assign(parent.children[index] ?? parent.appendChild(element("button", {})), properties);
    texts.forEach((text, place) => { (button.children[place] ?? button.appendChild(element("span", {}))).textContent = text; });
  });
}

/** The colour of a landmark, and the same in a few words. */
export function standing(draft, mark) {
  const { day, night } = draft.verdictOf(mark);
  const problem = draft.problemOf(mark);
  if (problem) return { style: "unfinished", remark: problem };
  if (day === "unchecked") return { style: "unchecked", remark: "not checked" };
  if (day === "poor") return { style: "poor", remark: night === "poor" ? "poor" : "poor by day" };
  if (night === "poor") return { style: "poor", remark: "poor at night" };
  return { style: "good", remark: night === "unused" ? "day" : day === "unused" ? "night" : "day and night" };
}

function percent(distance_m) {
  const share = Math.log(distance_m / SCALE_M[0]) / Math.log(SCALE_M.at(-1) / SCALE_M[0]);
  return 100 * Math.min(Math.max(share, 0), 1);
}

function onScale(node, from_m, to_m) {
  node.style.left = `${percent(from_m)}%`;
  if (to_m) node.style.width = `${percent(to_m) - percent(from_m)}%`;
  return node;
}

export function showCover(draft, chosen) {
  $("metres").replaceChildren(...SCALE_M.map((m) => onScale(element("small", {}, spoken(m)), m)));
  for (const light of ["day", "night"]) {
    const { gaps_m, advice } = draft.review?.[light] ?? { gaps_m: [], advice: "" };
    const ticks = draft.marks.flatMap((mark) => {
      const { distance_m, [light]: quality } = draft.verdictOf(mark);
      if (!distance_m || quality === "unused") return [];
      return onScale(element("i", { className: mark === chosen ? "chosen" : quality, title: mark.name }), distance_m);
    });
    const bands = gaps_m.map(([near_m, far_m]) => onScale(element("b", {}), near_m, far_m ?? Infinity));
    $(`${light}-scale`).replaceChildren(...bands, ...ticks);
    $(`${light}-gaps`).textContent = advice;
  }
}
