// Sounds until someone acknowledges. The server says what is ringing, and keeps the acknowledgements.
//
// An acknowledgement also stays in this browser until the server has it. So the button silences all of its
// tabs at once, also while the server is away or does not take acknowledgements from this computer.

import { byId } from "./dom.js";

const REPEAT_MS = 10_000;
const RESEND_MS = 5000;
const STORE_KEY = "fogwatch.silenced";
const LOST_SERVER = "lost the server";

const audio = new AudioContext();
let alarms = []; // of the sites that this page shows: site and id
let raisedSites = [];
let chimedMs = -Infinity;
let sentMs = -Infinity;
let onChange = () => {};

const keyOf = ({ site, id }) => `${site} ${id}`;
const alarmsOf = (cards) => cards.flatMap((card) => card.alarms.map((id) => ({ site: card.id, id })));
const silenced = () => JSON.parse(localStorage.getItem(STORE_KEY) ?? "[]");
const isSilenced = (alarm) => alarm.silenced || silenced().includes(keyOf(alarm));

function chime() {
  [880, 660, 880].forEach((frequency, index) => {
    const start = audio.currentTime + 0.28 * index;
    const tone = new OscillatorNode(audio, { frequency });
    const volume = new GainNode(audio, { gain: 0 });
    volume.gain.setValueAtTime(0.4, start).exponentialRampToValueAtTime(0.001, start + 0.5);
    tone.connect(volume).connect(audio.destination);
    tone.onended = () => volume.disconnect();
    tone.start(start);
    tone.stop(start + 0.5);
  });
}

function ring() {
  const ringing = alarms.filter((alarm) => !isSilenced(alarm));
  byId("acknowledge").hidden = !ringing.length;
  byId("sound").hidden = audio.state === "running";
  if (!ringing.length) {
    chimedMs = -Infinity;
  } else if (audio.state === "running" && performance.now() - chimedMs > REPEAT_MS) {
    chimedMs = performance.now();
    chime();
  }
  onChange(ringing.map((alarm) => ({ site: alarm.site, key: keyOf(alarm) })));
}

function send() {
  const acknowledged = alarms.filter((alarm) => alarm.id !== LOST_SERVER && isSilenced(alarm));
  // Another site could put this page in a frame and steer a click to the button.
  if (!acknowledged.length || window.top !== window) return;
  sentMs = performance.now();
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(acknowledged) };
  fetch("acknowledge", request).catch(() => {}); // it is sent again while the server lists the alarm
}

export function followAlarms(cards, isShown) {
  const listed = alarmsOf(cards).map(keyOf);
  const kept = silenced().filter((key) => listed.includes(key));
  if (kept.length < silenced().length) localStorage.setItem(STORE_KEY, JSON.stringify(kept));
  // Another tab may clear the store a moment before this one hears that the server has the acknowledgement.
  const before = alarms.filter(isSilenced).map(keyOf);
  alarms = alarmsOf(cards.filter(isShown)).map((alarm) => ({ ...alarm, silenced: before.includes(keyOf(alarm)) }));
  raisedSites = cards.filter((card) => isShown(card) && ["warning", "active"].includes(card.level));
  if (performance.now() - sentMs > RESEND_MS) send();
  ring();
}

// Going blind during a warning or fog sounds too, and the server cannot say that it is gone.
export function serverLost() {
  alarms = [...alarms, ...raisedSites.map((card) => ({ site: card.id, id: LOST_SERVER }))];
  raisedSites = [];
  ring();
}

export function onRinging(listener) {
  onChange = listener;
}

byId("acknowledge").addEventListener("click", () => {
  localStorage.setItem(STORE_KEY, JSON.stringify([...new Set([...silenced(), ...alarms.map(keyOf)])]));
  for (const alarm of alarms) alarm.silenced = true;
  send();
  ring();
});
// Browsers keep a page silent until it has been touched.
for (const touch of ["click", "keydown"]) document.addEventListener(touch, () => audio.resume());
audio.onstatechange = ring;
setInterval(ring, 1000);
