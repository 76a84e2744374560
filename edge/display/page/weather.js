// The row of big numbers.

import { UNKNOWN, byId, fill, html, styled } from "./dom.js";

const ARROWS = { up: ["▲", "rising"], down: ["▼", "falling"], steady: ["", "steady"] };
const PLACES = ["TDZ", "MID", "END"];
const TEXTS = ["mor", "visibility", "ceiling", "category", "wind", "temperature", "dewpoint", "qnh"];

// Their places stay, so that nothing moves when the values are withdrawn.
let runways = [];
let hasCeiling = false;

function value(tag, text, id, unknownText = UNKNOWN) {
  const unknown = text === UNKNOWN;
  const element = html(tag, { id, class: unknown ? "value unknown" : "value" }, unknown ? unknownText : text);
  return styled(element, "--length", element.textContent.length);
}

const isUnknown = (part) => !part.querySelector(".value:not(.unknown)");

const tile = (kind, heading, ...content) =>
  html("div", { class: `tile ${kind}`, "data-unknown": isUnknown(content[0]) }, html("h2", {}, heading), content);

function distance(id, heading, text, unit, remark) {
  const number = html("p", { class: "big" }, value("span", text, id), /\d/.test(text) && html("small", {}, unit));
  return tile(`distance ${id}`, heading, number, html("p", { class: "remark" }, remark));
}

function range({ place, metres: text, tendency }, labelled) {
  const [arrow, words] = ARROWS[tendency] ?? [];
  return html(
    "div",
    { class: "range" },
    html("p", { class: "big" }, value("span", text), arrow && html("small", { title: words }, arrow)),
    labelled && html("p", { class: "remark" }, place, words && ` ${words}`),
  );
}

const runwayLabel = ({ quantity, name }) => `${quantity} ${name}`;

function runwayTable(places) {
  const cell = (at) => html("td", {}, at && range(at, false));
  const row = (runway) =>
    html(
      "tr",
      {},
      html("th", {}, runwayLabel(runway)),
      places.map((place) => cell(runway.ranges.find((at) => at.place === place))),
    );
  const heading = html("thead", {}, html("tr", {}, html("th"), places.map((place) => html("th", {}, place))));
  const table = html("table", { id: "runways" }, heading, html("tbody", {}, runways.map(row)));
  return styled(table, "--rows", runways.length);
}

function runwayTile(places) {
  if (runways.length !== 1) return runways.length > 0 && tile("rvr", "Metres", runwayTable(places));
  const ranges = html("div", { id: "runways", class: "runway" }, runways[0].ranges.map((at) => range(at, true)));
  return tile("rvr", `${runwayLabel(runways[0])}, metres`, ranges);
}

function withoutValues() {
  const blank = (runway) => ({ ...runway, ranges: runway.ranges.map(({ place }) => ({ place, metres: UNKNOWN })) });
  return { ...Object.fromEntries(TEXTS.map((name) => [name, UNKNOWN])), runways: runways.map(blank) };
}

function drawRemarks({ groups, lvp_cause: cause, lvp, doubts = [], missing }) {
  fill(
    "remarks",
    groups && html("span", {}, "METAR groups ", html("code", { id: "groups" }, groups)),
    cause && html("span", { id: "lvp-cause", "data-lvp": lvp }, cause),
    [missing, ...doubts].map((sentence) => sentence && html("span", { class: "unknown" }, sentence)),
  );
}

export function drawWeather(current) {
  const now = current ?? withoutValues();
  runways = now.runways;
  if (current) hasCeiling = current.ceiling !== null;
  const places = PLACES.filter((place) => runways.some(({ ranges }) => ranges.some((at) => at.place === place)));
  byId("weather").dataset.positions = Math.min(places.length + (runways.length > 1), 3);
  const air = [["Wind, true", now.wind], ["QNH", now.qnh], ["Temperature", now.temperature], ["Dew point", now.dewpoint]];
  fill(
    "weather",
    distance("mor", "MOR, 1 min", now.mor, "m", now.mor_remark),
    distance("visibility", "Visibility", now.visibility, "m", now.present_weather),
    runwayTile(places),
    hasCeiling && distance("ceiling", "Ceiling", now.ceiling, now.ceiling_unit, now.cloud),
    tile(
      "category",
      "Category",
      // Here three slashes could be read as III.
      html("p", { class: "big" }, value("span", now.category.replace("below", "<"), "category", "unknown")),
      html("p", { class: "remark", "data-lvp": now.lvp }, now.lvp_words),
    ),
    html("dl", { class: "tile air" }, air.map(([name, text]) => html("div", {}, html("dt", {}, name), value("dd", text)))),
  );
  drawRemarks(now);
}
