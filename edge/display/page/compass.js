// The camera: a rose whose petals reach as far as can be seen.

import { byId, fill, html, svg, withdrawn } from "./dom.js";

const RADIUS = 74;
const LOW_M = 1000;
const MOST_LABELS = 12;

const reach = (metres) => RADIUS * Math.min(Math.max(Math.log10(metres / 20) / Math.log10(10_000 / 20), 0.2), 1);

function point(bearingDeg, radius) {
  const angle = (bearingDeg * Math.PI) / 180;
  return { x: (radius * Math.sin(angle)).toFixed(1), y: (-radius * Math.cos(angle)).toFixed(1) };
}

function wedge(kind, bearingDeg, halfDeg, radius) {
  const [from, to] = [point(bearingDeg - halfDeg, radius), point(bearingDeg + halfDeg, radius)];
  return svg("path", { class: kind, d: `M0 0L${from.x} ${from.y}A${radius} ${radius} 0 0 1 ${to.x} ${to.y}Z` });
}

function petal(sector, sectors) {
  const { bearing_deg: bearingDeg, bound, metres, worst } = sector;
  const apartDeg = sectors.map((other) => Math.abs(((other.bearing_deg - bearingDeg + 540) % 360) - 180));
  const halfDeg = Math.min(45, ...apartDeg.filter(Boolean)) / 2;
  const unknown = bound === "unknown" || metres === null;
  // Only a hidden landmark is evidence of fog: a view without far landmarks just has a short petal.
  const kind = bound !== "at_least" && metres < LOW_M ? "low" : "seen";
  return svg(
    "g",
    { class: worst && "worst", "data-bound": bound },
    svg("title", {}, `${sector.direction}: ${sector.words}`),
    wedge(unknown ? "blind" : bound === "at_least" ? "beyond" : `beyond ${kind}`, bearingDeg, halfDeg, RADIUS),
    unknown
      ? svg("text", point(bearingDeg, 0.68 * RADIUS), "?")
      : wedge(`petal ${kind}`, bearingDeg, halfDeg, reach(metres)),
    worst && svg("path", { class: "pointer", d: `M0 ${18 - RADIUS}l-8-15h16Z`, transform: `rotate(${bearingDeg})` }),
    (worst || sectors.length <= MOST_LABELS) && svg("text", point(bearingDeg, RADIUS + 16), sector.direction),
  );
}

export function drawCompass(camera, hasCamera) {
  if (typeof hasCamera === "boolean") byId("camera").hidden = !hasCamera;
  byId("open-pictures").hidden = !camera;
  fill("open-pictures", camera && `Pictures, ${camera.swept}`);
  fill("camera-minimum", camera && [html("strong", {}, camera.distance), html("span", {}, camera.where)]);
  if (!camera) {
    fill("compass", withdrawn("There is no current sweep."));
    return;
  }
  fill(
    "compass",
    svg(
      "svg",
      { viewBox: "-104 -101 208 202", role: "img", "aria-label": "Visibility by direction" },
      camera.sectors.map((sector) => petal(sector, camera.sectors)),
      svg("circle", { r: reach(LOW_M) }),
    ),
  );
}
