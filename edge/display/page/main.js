// Draws each part of the page when the parts of the frame that it rests on change.

import { followAlarms } from "./alarm.js";
import { drawBanner, drawHead } from "./banner.js";
import { drawChances } from "./chances.js";
import { drawChart } from "./chart.js";
import { drawCompass, drawPictures } from "./compass.js";
import { byId } from "./dom.js";
import { drawOutlook } from "./outlook.js";
import { drawNeighbours, drawOverview } from "./overview.js";
import { follow } from "./stream.js";
import { followDaylight } from "./theme.js";
import { drawHealth } from "./health.js";
import { drawWeather } from "./weather.js";

const CURTAIN_GRACE_MS = 2000;
const isOverview = new URLSearchParams(location.search).has("overview");

const SITE = [
  [drawHead, (p) => [p.head]],
  [drawBanner, (p) => [p.banner]],
  [drawNeighbours, (p) => [p.cards, p.head?.id]],
  [drawWeather, (p) => [p.observation]],
  [drawChart, (p) => [p.trend, p.nowcast, p.observation, p.head?.minute_s, p.banner.event]],
  [drawChances, (p) => [p.nowcast, p.banner.event]],
  [drawCompass, (p) => [p.camera]],
  [drawPictures, (p) => [p.camera, p.pictures, byId("pictures-dialog").open]],
  [drawOutlook, (p) => [p.outlook]],
  [drawHealth, (p) => [p.health, p.skill, p.banner.event]],
  [followDaylight, (p) => [p.observation?.night]],
];
const OVERVIEW = [
  [drawHead, (p) => [p.head]],
  [drawOverview, (p) => [p.cards]],
  [followDaylight, (p) => [p.cards?.find((card) => card.night !== null)?.night]],
];

const noData = (headline) => ({ banner: { level: "unknown", title: "NO DATA", headline, reasons: [], facts: [] } });
const CONNECTING = noData("Connecting to the display server");
const LOST = noData("This page has lost the display server");

const drawnFrom = new Map();
let latest = CONNECTING;
let curtain;

function draw() {
  // A tablet wakes showing what it last drew, so a hidden page holds no numbers.
  const parts = document.hidden ? CONNECTING : latest;
  for (const [drawPart, inputsOf] of isOverview ? OVERVIEW : SITE) {
    const inputs = inputsOf(parts);
    if (drawnFrom.get(drawPart)?.every((input, index) => input === inputs[index])) continue;
    drawPart(...inputs);
    drawnFrom.set(drawPart, inputs);
  }
}

function show(parts, leaseLeftMs) {
  latest = parts ?? LOST;
  draw();
  // The browser lowers this by itself if the script hangs or fails before it gets here again.
  curtain?.cancel();
  curtain = null;
  if (!parts) return;
  const timing = { delay: leaseLeftMs + CURTAIN_GRACE_MS, duration: 1, fill: "forwards" };
  curtain = byId("curtain").animate({ opacity: [0, 1] }, timing);
  followAlarms(parts.cards.filter((card) => isOverview || card.id === parts.head.id));
}

function redrawChart() {
  drawnFrom.delete(drawChart);
  draw();
}

function opens(dialogId, ...openerIds) {
  const dialog = byId(dialogId);
  dialog.addEventListener("click", () => dialog.close());
  for (const id of openerIds) {
    byId(id).addEventListener("click", () => {
      dialog.show();
      draw();
    });
  }
}

if (isOverview) {
  for (const id of ["site", "health", "skill"]) byId(id).hidden = true;
  byId("overview").hidden = false;
  byId("advisory").before(byId("acknowledge"));
}
opens("pictures-dialog", "camera");
opens("details-dialog", "health", "skill");
new ResizeObserver(redrawChart).observe(byId("chart"));
document.addEventListener("visibilitychange", () => {
  if (!document.hidden) latest = CONNECTING; // until the next frame, a second away at most
  draw();
});
draw();
follow(`events${location.search}`, show);
