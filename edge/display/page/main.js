// Draws each part of the page when the parts of the frame that it rests on change.

import { followAlarms, onRinging, serverLost } from "./alarm.js";
import { drawBanner, drawHead } from "./banner.js";
import { drawChart } from "./chart.js";
import { drawCompass } from "./compass.js";
import { byId } from "./dom.js";
import { drawHealth } from "./health.js";
import { drawNeighbours, drawOverview } from "./overview.js";
import { closePanel, drawPanel } from "./panel.js";
import { drawPastBar, followPast, leavePast, pastParts } from "./past.js";
import { follow } from "./stream.js";
import { drawChances, drawHours } from "./tables.js";
import { followDaylight } from "./theme.js";
import { drawWeather } from "./weather.js";

const CURTAIN_GRACE_MS = 2000;
const RANKS = { none: 0, watch: 1, unknown: 2, warning: 3, active: 4 };
const isOverview = new URLSearchParams(location.search).has("overview");

const noData = (headline) => ({
  banner: { level: "unknown", title: "NO DATA", headline, reasons: [], facts: [], alerts: [] },
});
const CONNECTING = noData("This page is connecting to the display server.");
const LOST = noData("This page has lost the display server.");

const drawnFrom = new Map();
let latest = CONNECTING;
let level = "unknown";
let ringing = [];
let curtain;

// One site in darkness keeps the overview dark.
const anyNight = (cards = []) => [true, false].find((night) => cards.some((card) => card.night === night));

// `p` is the frame that is shown, which may be of the past, and `live` is always of the present.
const SITE = [
  [drawPastBar, (p, live) => [p !== live, live.banner, live.head?.has_past && !ringing.length]],
  [drawHead, (p) => [p.head]],
  [drawBanner, (p, live) => [p.banner, p !== live && p.head.moment]],
  [drawNeighbours, (p) => [p.cards, p.head?.id]],
  [drawWeather, (p) => [p.observation]],
  [drawChances, (p) => [p.chances]],
  [drawCompass, (p) => [p.camera, p.head?.has_camera]],
  [drawHours, (p) => [p.hours, Boolean(p.chances)]],
  [drawChart, (p, live) => [p.trend, p.nowcast, p.observation, p.head?.minute_s, p.banner.limit_m, p === live ? "now" : "then"]],
  [drawHealth, (p) => [p.health]],
  [drawPanel, (p) => [p]],
  [followDaylight, (_, live) => [live.observation?.night]],
];
const OVERVIEW = [
  [drawHead, (p) => [p.head]],
  [drawOverview, (p) => [p.cards, ringing.map((alarm) => alarm.site)]],
  [followDaylight, (p) => [anyNight(p.cards)]],
];

function draw() {
  // A tablet wakes showing what it last drew, so a hidden page holds no numbers.
  const live = document.hidden ? CONNECTING : latest;
  for (const [drawPart, inputsOf] of isOverview ? OVERVIEW : SITE) {
    const inputs = inputsOf(pastParts() ?? live, live);
    if (drawnFrom.get(drawPart)?.every((input, index) => input === inputs[index])) continue;
    drawPart(...inputs);
    drawnFrom.set(drawPart, inputs);
  }
}

// Whatever the viewer was looking at, the present comes first.
function callAttention() {
  if (isOverview) return;
  closePanel();
  leavePast();
  scrollTo(0, 0);
}

function show(parts, leaseLeftMs) {
  latest = parts ?? LOST;
  draw();
  const before = level;
  level = latest.banner?.level;
  if (RANKS[level] > RANKS[before]) callAttention();
  // The browser lowers this by itself if the script hangs or fails before it gets here again.
  curtain?.cancel();
  curtain = null;
  if (!parts) {
    serverLost();
    return;
  }
  const timing = { delay: leaseLeftMs + CURTAIN_GRACE_MS, duration: 1, fill: "forwards" };
  curtain = byId("curtain").animate({ opacity: [0, 1] }, timing);
  followAlarms(parts.cards, (card) => isOverview || card.id === parts.head.id);
}

function redrawChart() {
  drawnFrom.delete(drawChart);
  draw();
}

if (isOverview) {
  for (const id of ["site", "health"]) byId(id).hidden = true;
  byId("overview").hidden = false;
  byId("clock").before(byId("acknowledge"));
}
onRinging((alarms) => {
  const isNew = alarms.some(({ key }) => !ringing.some((alarm) => alarm.key === key));
  if (!isNew && alarms.length === ringing.length) return;
  ringing = alarms;
  if (isNew) callAttention();
  draw();
});
followPast(draw);
new ResizeObserver(redrawChart).observe(byId("chart"));
document.addEventListener("visibilitychange", () => {
  if (!document.hidden) latest = CONNECTING; // until the next frame, a second away at most
  draw();
});
draw();
follow(`events${location.search}`, show);
