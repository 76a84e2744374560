// Steps through what the screen showed earlier. The live stream and the alarm go on meanwhile.

import { byId, fill, html, sign } from "./dom.js";

const IDLE_MS = 5 * 60_000; // a screen that is left in the past returns by itself

let shown = null; // the frame of the past moment
let requestCount = 0;
let idleTimer;
let onChange = () => {};

export const pastParts = () => shown;

export function leavePast() {
  requestCount++; // an answer that is still on its way is not wanted
  clearTimeout(idleTimer);
  shown = null;
  onChange();
}

async function frameOf(answer) {
  if (!answer.ok) throw new Error(await answer.text());
  return answer.json();
}

const failure = ({ message }) => ({
  head: { name: "", notices: [], moment: "In the past" },
  banner: { level: "unknown", title: "NO RECORD", headline: message, reasons: [], facts: [], alerts: [] },
});

async function goTo(query) {
  const request = ++requestCount;
  clearTimeout(idleTimer);
  idleTimer = setTimeout(leavePast, IDLE_MS);
  const parts = await fetch(`past?${new URLSearchParams(query)}`).then(frameOf).catch(failure);
  if (request !== requestCount) return;
  parts.head.at_s ??= query.at ?? Date.now() / 1000;
  shown = parts;
  byId("past-time").value = new Date(1000 * parts.head.at_s).toISOString().slice(0, 16);
  onChange();
}

export function drawPastBar(isPast, { level, title }, canOpen) {
  document.body.toggleAttribute("data-past", isPast);
  byId("past").hidden = !isPast;
  byId("open-past").hidden = isPast || !canOpen;
  fill("leave-past", html("span", { "data-level": level }, sign(level), `Now: ${title}`), "Return to now");
}

export function followPast(listener) {
  onChange = listener;
  byId("open-past").addEventListener("click", () => goTo({}));
  byId("leave-past").addEventListener("click", leavePast);
  byId("past-time").addEventListener("change", ({ target }) => {
    if (target.value && target.validity.valid) goTo({ at: Date.parse(`${target.value}Z`) / 1000 });
  });
  byId("past-steps").addEventListener("click", ({ target: { dataset } }) => {
    if (dataset.change) goTo({ at: shown.head.at_s, change: dataset.change });
    if (dataset.minutes) goTo({ at: shown.head.at_s + 60 * dataset.minutes });
  });
}
