// Health: a line in the footer, and a panel that adds the recent scores.

import { byId, fill, html, withdrawn } from "./dom.js";

const SCORES = ["Hits (POD)", "False alarms (FAR)", "CSI"];

const row = ([name, ...cells], attributes = {}) =>
  html("tr", attributes, html("th", {}, name), cells.map((text) => html("td", {}, text)));

function scoreTable({ leads }) {
  const pairs = SCORES.map(() => [html("th", {}, "forecast"), html("th", {}, "persistence")]);
  const table = html(
    "table",
    {},
    html("tr", {}, html("th"), SCORES.map((name) => html("th", { colspan: 2 }, name))),
    html("tr", {}, html("th", {}, "Lead"), pairs),
    leads.map((lead) => row(lead)),
  );
  return html("div", { class: "sideways" }, table);
}

export function drawHealth(health) {
  byId("health").dataset.well = health?.well ?? "unknown";
  fill("health", health ? `${health.well ? "✓" : "▲"} ${health.summary}` : "The health of the box is unknown.");
}

export function healthPanel({ health, skill, banner }) {
  const scores = skill?.[banner.event] ?? Object.values(skill ?? {})[0];
  const parts = health?.parts.map((part) => row(part, { class: part[1] !== "ok" && "unwell" }));
  return html(
    "div",
    { id: "details" },
    html("div", {}, html("h3", {}, "Health"), parts ? html("table", {}, parts) : withdrawn("The health is unknown.")),
    html(
      "div",
      {},
      html("h3", {}, "Recent scores"),
      scores ? [html("p", {}, scores.summary), scoreTable(scores)] : withdrawn("There are no current scores."),
      html("p", {}, "Persistence forecasts that nothing will change. CSI is hits as a share of hits, misses and false alarms."),
    ),
  );
}
