// The one panel for details. It opens below the banner and the numbers, and never covers them.

import { byId, fill } from "./dom.js";
import { healthPanel } from "./health.js";
import { picturesPanel } from "./pictures.js";
import { forecastsPanel } from "./tables.js";

const SUBJECTS = {
  pictures: ["Camera pictures", picturesPanel],
  forecasts: ["All forecasts", forecastsPanel],
  health: ["Health and scores", healthPanel],
};

let open = null; // its subject, the direction of an enlarged picture, and the button to return to
let parts;

export function drawPanel(latest = parts) {
  parts = latest;
  const [heading, content] = SUBJECTS[open?.subject] ?? [];
  byId("panel").hidden = !open;
  fill("panel-heading", heading);
  fill("panel-content", content?.(parts, open.enlarged));
}

export function closePanel() {
  const opener = open?.opener;
  open = null;
  drawPanel();
  opener?.focus({ preventScroll: true });
}

function opens(subject, areaId, buttonId = areaId) {
  byId(areaId).addEventListener("click", () => {
    open = { subject, opener: byId(buttonId) };
    drawPanel();
    byId("close").focus({ preventScroll: true });
    byId("panel").scrollIntoView({ block: "nearest" });
  });
}

opens("pictures", "camera", "open-pictures");
opens("forecasts", "chances", "open-forecasts");
opens("forecasts", "hours", "open-forecasts");
opens("health", "health");
byId("close").addEventListener("click", closePanel);
byId("panel").addEventListener("click", ({ target }) => {
  const button = target.closest("[data-picture]");
  if (!button) return;
  open.enlarged = button.dataset.picture;
  drawPanel();
});
document.addEventListener("keydown", ({ key }) => key === "Escape" && closePanel());
