// The top of the page: where and when, and the one state that matters.

import { byId, fill, html, sign } from "./dom.js";

export function drawHead(head) {
  if (head) fill("name", head.name);
  fill("notices", head?.notices.map((notice) => html("span", { title: notice }, notice)));
  fill(
    "clock",
    html("span", { id: "age" }, head?.age),
    html("span", { id: "date" }, head?.date),
    html("span", {}, html("time", {}, head?.time ?? "--:--"), " UTC"),
  );
}

const alertLine = ({ label, level, title }) =>
  html("li", { "data-level": level }, sign(level), html("span", {}, label), html("strong", {}, title));

export function drawBanner({ level, title, headline, reasons, facts, alerts }, pastMoment) {
  byId("banner").dataset.level = level;
  document.title = document.hidden ? "Fogwatch" : `${pastMoment ? "THE PAST" : title} · Fogwatch`;
  const when = pastMoment && html("strong", {}, `${pastMoment}: `);
  fill("state", sign(level), html("h2", {}, title), html("p", {}, when, headline));
  fill("alerts", alerts.length > 1 && alerts.map(alertLine));
  fill("reasons", reasons.map((reason) => html("li", {}, reason)));
  fill("facts", facts.map(([label, value]) => html("div", {}, html("dt", {}, label), html("dd", {}, value))));
}
