// Health and recent scores: a line each in the footer, and tables a tap away.

import { byId, fill, html, withdrawn } from "./dom.js";

const SCORES = ["Hits (POD)", "False alarms (FAR)", "CSI"];

const row = ([name, ...cells], attributes = {}) =>
  html("tr", attributes, html("th", {}, name), cells.map((text) => html("td", {}, text)));

function scoreTable({ leads }) {
  const pairs = SCORES.map(() => [html("th", {}, "forecast"), html("th", {}, "persistence")]);
  return html(
    "table",
    { class: "scores" },
    html("tr", {}, html("th"), SCORES.map((name) => html("th", { colspan: 2 }, name))),
    html("tr", {}, html("th", {}, "Lead"), pairs),
    leads.map((lead) => row(lead)),
  );
}

export function drawHealth(health, skill, alertEvent) {
  const scores = skill?.[alertEvent] ?? Object.values(skill ?? {})[0];
  byId("health").dataset.well = health?.well ?? "unknown";
  fill("health", health ? `${health.well ? "✓" : "▲"} ${health.summary}` : "Health unknown");
  fill("skill", scores?.summary ?? "No current scores");
  const parts = health?.parts.map((part) => row(part, { class: part[1] !== "ok" && "unwell" }));
  fill(
    "details",
    html("div", {}, html("h2", {}, "Health"), parts ? html("table", {}, parts) : withdrawn("Unknown")),
    html(
      "div",
      {},
      html("h2", {}, "Recent scores"),
      scores ? [html("p", {}, scores.summary), scoreTable(scores)] : withdrawn("No current scores"),
      html("p", {}, "Persistence forecasts that nothing will change. CSI is hits as a share of hits, misses and false alarms."),
    ),
  );
}
