// Several sites: a card each on the overview, and the way there from one site's page.

import { UNKNOWN, byId, fill, html, sign, styled } from "./dom.js";

const URGENCY = ["active", "warning", "unknown", "watch", "none"];
const MOST_NEIGHBOURS = 3;

const link = ({ id, level }, attributes, ...content) =>
  html(
    "a",
    { href: `?${new URLSearchParams({ site: id })}`, "data-key": id, "data-site": id, "data-level": level, ...attributes },
    content,
  );

const mostUrgentFirst = (cards) => [...cards].sort((a, b) => URGENCY.indexOf(a.level) - URGENCY.indexOf(b.level));

export function drawNeighbours(cards, ownId) {
  const others = mostUrgentFirst(cards?.filter((card) => card.id !== ownId) ?? []);
  fill(
    "neighbours",
    others.length > 0 && html("a", { href: "?overview" }, `All ${cards.length} sites`),
    others.slice(0, MOST_NEIGHBOURS).map((card) => link(card, {}, sign(card.level), html("span", {}, card.name))),
  );
}

const NO_SERVER = { level: "unknown", title: "NO DATA", headline: "This page has lost the display server.", mor: UNKNOWN };
let known = [{ id: "", name: "All sites" }];

export function drawOverview(cards, ringingSites) {
  known = cards ?? known.map(({ id, name }) => ({ id, name, ...NO_SERVER }));
  const isRinging = (card) => ringingSites.includes(card.id);
  const draw = (card) =>
    link(
      card,
      { class: isRinging(card) && "ringing" },
      html("h2", {}, html("span", {}, card.name), isRinging(card) && html("mark", {}, "Ringing")),
      html("p", { class: "title" }, sign(card.level), card.title),
      html("p", {}, card.headline, card.last_known && html("strong", {}, ` ${card.last_known}`)),
      html(
        "p",
        { class: "numbers" },
        html("span", {}, html("small", {}, "MOR "), card.mor, card.mor !== UNKNOWN && html("small", {}, " m")),
        card.category !== UNKNOWN && html("span", {}, card.category),
      ),
      html("p", { class: "remarks" }, card.remarks?.join(" · ")),
    );
  fill("overview", mostUrgentFirst(known).map(draw));
  const names = known.filter(isRinging).map((card) => card.name);
  fill("acknowledge", `Acknowledge ${names.length > 2 ? `${names.length} sites` : names.join(" and ")}`);
  styled(byId("overview"), "--columns", Math.min(Math.ceil(Math.sqrt(known.length)), 5));
}
