// Day or night: by the light at the airfield, unless this screen has been told otherwise.

import { byId } from "./dom.js";

const CHOICES = ["auto", "day", "night"];
const STORE_KEY = "fogwatch.theme";

let choice = localStorage.getItem(STORE_KEY) ?? "auto";
let night = true; // a dark screen by day is a lesser harm than a bright one by night

export function followDaylight(isNight) {
  night = isNight ?? night;
  document.documentElement.dataset.theme = choice !== "auto" ? choice : night ? "night" : "day";
  byId("theme").textContent = `Theme: ${choice}`;
}

byId("theme").addEventListener("click", () => {
  choice = CHOICES[(CHOICES.indexOf(choice) + 1) % CHOICES.length];
  localStorage.setItem(STORE_KEY, choice);
  followDaylight();
});
followDaylight();
