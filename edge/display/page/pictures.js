// The camera's pictures: all of them, or one enlarged with its landmarks.

import { html, withdrawn } from "./dom.js";

const MARKS = {
  visible: "A thin green frame marks a visible landmark.",
  hidden: "A thick red frame with a cross marks a hidden one.",
  unknown: "A dashed grey frame marks one that cannot be judged.",
};

const key = () =>
  html("ul", { id: "picture-key" }, Object.entries(MARKS).map(([state, words]) => html("li", { "data-state": state }, words)));

export function picturesPanel({ camera, pictures }, enlarged) {
  if (!camera) return withdrawn("There is no current sweep.");
  const chosen = camera.sectors.find((sector) => sector.direction === enlarged);
  const advice = `The sweep is from ${camera.swept} UTC. Select a picture to ${chosen ? "see all views" : "enlarge it"}.`;
  const help = [html("p", {}, advice), key()];
  const image = (direction) =>
    html(
      "button",
      { "data-picture": chosen ? "" : direction, "aria-label": chosen ? "Show all pictures" : `Enlarge view ${direction}` },
      html("img", { src: `picture?${new URLSearchParams(pictures[direction])}`, alt: `View ${direction}` }),
    );
  const figure = ({ direction, words, detail, worst, landmarks }) =>
    html(
      "figure",
      { class: worst && "worst", "data-key": direction },
      Object.hasOwn(pictures, direction) ? image(direction) : withdrawn("There is no current picture."),
      html(
        "figcaption",
        {},
        html("strong", {}, `${direction}: ${words}${worst ? ", the worst" : ""}`),
        html("span", {}, detail),
        chosen && [help, landmarks.map((sentence) => html("span", {}, sentence))],
      ),
    );
  const figures = html("div", { id: "pictures", class: chosen && "enlarged" }, (chosen ? [chosen] : camera.sectors).map(figure));
  return [figures, !chosen && help];
}
