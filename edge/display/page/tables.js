// The forecasts in figures: the chance of each event by lead, and the coming hours beside the TAF.

import { byId, fill, html, styled, withdrawn } from "./dom.js";

const MOST_EVENTS = 5;

function cell({ words, tone, probability, span }) {
  const kind = probability !== null ? "chance" : words && "period";
  return styled(html("td", { "data-tone": tone, class: kind, colspan: span }, words), "--chance", probability ?? 0);
}

// Hours that say the same are one period. Chances stay apart, each in its own shade.
function periods(cells) {
  const joined = [];
  for (const next of cells) {
    const last = joined.at(-1);
    if (last && next.probability === null && last.words === next.words && last.tone === next.tone) last.span++;
    else joined.push({ ...next, span: 1 });
  }
  return joined;
}

function table(corner, columns, rows) {
  const line = ({ label, detail, alerted, cells }) =>
    html("tr", { class: alerted && "subject" }, html("th", { title: detail }, label), periods(cells).map(cell));
  const heading = html("tr", {}, html("th", {}, corner), columns.map((column) => html("th", {}, column)));
  const figures = html("table", { class: "figures" }, html("thead", {}, heading), html("tbody", {}, rows.map(line)));
  return html("div", { class: "sideways" }, styled(figures, "--columns", columns.length));
}

const chanceTable = (chances, rows) => table("", chances.leads, rows);

export function drawChances(chances) {
  byId("open-forecasts").hidden = !chances?.rows.length;
  fill("chances-key", chances?.rows.length > 0 && chances.key);
  if (!chances?.rows.length) {
    fill("chance-table", withdrawn("There is no current forecast."));
    return;
  }
  const ranked = [...chances.rows].sort((a, b) => a.priority - b.priority).slice(0, MOST_EVENTS);
  fill("chance-table", chanceTable(chances, chances.rows.filter((row) => ranked.includes(row))));
}

export function drawHours(hours, hasData) {
  const shown = hours?.rows.filter((row) => row.on_screen) ?? [];
  if (hasData) byId("hours").hidden = !shown.length; // without data its place stays, so that nothing moves
  fill("hours", shown.length ? table("Hour, UTC", hours.times, shown) : withdrawn("There is no current forecast."));
}

export function forecastsPanel({ chances, hours }) {
  const notes = (sentences) => sentences.map((sentence) => html("p", {}, sentence));
  return [
    hours?.rows.length > 0 && [html("h3", {}, "Hour by hour"), table("Hour, UTC", hours.times, hours.rows), notes(hours.notes)],
    hours?.taf && html("p", {}, html("code", { id: "taf" }, hours.taf)),
    html("h3", {}, "Chance of each event, %"),
    chances ? [chanceTable(chances, chances.rows), notes(chances.notes)] : withdrawn("There is no current forecast."),
  ];
}
