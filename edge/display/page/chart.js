// The past hours and the forecast range on one time axis. Visibility is on a logarithmic scale.

import { byId, fill, html, svg, withdrawn } from "./dom.js";

const HOUR_S = 3600;
const PAST_S = 6 * HOUR_S;
const LOWEST_M = 40;
const HIGHEST_M = 10_000;

function scales(nowS, aheadS, widthPx, heightPx, remPx) {
  const box = { left: 4.6 * remPx, right: widthPx - 0.6 * remPx, top: 0.7 * remPx, bottom: heightPx - 1.6 * remPx };
  const share = (metres) =>
    Math.log(Math.min(Math.max(metres, LOWEST_M), HIGHEST_M) / LOWEST_M) / Math.log(HIGHEST_M / LOWEST_M);
  return {
    ...box,
    remPx,
    fromS: nowS - PAST_S,
    untilS: nowS + aheadS,
    x: (timeS) => box.left + ((timeS - nowS + PAST_S) / (PAST_S + aheadS)) * (box.right - box.left),
    y: (metres) => box.bottom - share(metres) * (box.bottom - box.top),
  };
}

// Points are [time, metres]. An unknown value breaks the line.
function path(points, { x, y }) {
  const step = ([timeS, metres], index) => {
    if (metres === null) return "";
    const place = `${x(timeS).toFixed(1)} ${y(metres).toFixed(1)}`;
    return (points[index - 1]?.[1] ?? null) === null ? `M${place}h0` : `L${place}`;
  };
  return points.map(step).join("");
}

function hours(nowS, { x, fromS, untilS, top, bottom, remPx }) {
  const marks = [];
  const everyS = HOUR_S * ([1, 2, 3].find((count) => x(nowS + count * HOUR_S) - x(nowS) > 2.6 * remPx) ?? 6);
  for (let timeS = Math.ceil(fromS / everyS) * everyS; timeS < untilS; timeS += everyS) {
    const label = String(new Date(1000 * timeS).getUTCHours()).padStart(2, "0");
    const hasRoom = Math.abs(x(timeS) - x(nowS)) > 2.6 * remPx;
    marks.push(
      svg("path", { class: "grid", d: `M${x(timeS)} ${top}V${bottom}` }),
      hasRoom && svg("text", { x: x(timeS), y: bottom + 1.3 * remPx, class: "hour" }, label),
    );
  }
  return marks;
}

function thresholds(limitsM, alertM, { y, left, right, bottom, remPx }) {
  const line = (metres, label, kind) => [
    svg("path", { class: kind, d: `M${left} ${y(metres)}H${right}` }),
    svg("text", { class: `level ${kind}`, x: left - 0.5 * remPx, y: y(metres) }, label),
  ];
  const marks = [];
  const labelledY = [];
  for (const metres of [alertM, HIGHEST_M, 1000, ...limitsM, 100]) {
    if (!metres || labelledY.some((other) => Math.abs(other - y(metres)) < 1.15 * remPx)) continue;
    labelledY.push(y(metres));
    const label = metres === HIGHEST_M ? "≥10 km" : `${metres} m`;
    marks.push(line(metres, label, metres === alertM ? "subject" : "grid"));
  }
  const zone = alertM && svg("path", { class: "zone", d: `M${left} ${y(alertM)}H${right}V${bottom}H${left}Z` });
  return [zone, marks];
}

function forecast({ time_s: issuedS, ranges }, start, scale) {
  const within = ranges.filter((range) => issuedS + 60 * range.lead_min <= scale.untilS + 300);
  const points = (key) => [...start, ...within.map((range) => [issuedS + 60 * range.lead_min, range[key]])];
  return [
    svg("path", { class: "band", d: path([...points("high_m"), ...points("low_m").reverse()], scale) }),
    svg("path", { class: "median", d: path(points("median_m"), scale) }),
  ];
}

export function drawChart(trend, nowcast, observation, nowS, alertM, nowLabel) {
  if (!nowS || !(trend || nowcast)) {
    fill("legend");
    fill("chart", withdrawn("There is no current history or forecast."));
    return;
  }
  const { clientWidth, clientHeight } = byId("chart");
  if (!clientWidth) return; // a panel stands in its place
  const aheadS = Math.min(Math.max(60 * (nowcast?.ranges.at(-1)?.lead_min ?? 0), 6 * HOUR_S), 12 * HOUR_S);
  const fontPx = parseFloat(getComputedStyle(document.documentElement).fontSize);
  const scale = scales(nowS, aheadS, clientWidth, clientHeight, fontPx);
  const { x, y, top, bottom, remPx } = scale;
  const basis = nowcast?.basis === "visibility_m" ? "visibility_m" : "mor_m";
  const ranges = nowcast?.basis === basis && nowcast.ranges.length > 0;
  const values = trend?.metres_by_basis[basis] ?? [];
  const past = values
    .map((metres, index) => [trend.time_s - (values.length - 1 - index) * trend.step_s, metres])
    .filter(([timeS]) => timeS >= scale.fromS);
  const nowM = observation?.metres_by_basis[basis] ?? null;
  const present = nowM === null ? [] : [[observation.time_s, nowM]];
  fill(
    "legend",
    html("span", { class: "key past" }, basis === "mor_m" ? "MOR" : "visibility"),
    ranges && [html("span", { class: "key median" }, "median"), html("span", { class: "key band" }, "10–90 %")],
  );
  fill(
    "chart",
    svg(
      "svg",
      { viewBox: `0 0 ${clientWidth} ${clientHeight}`, role: "img", "aria-label": "Visibility, past and forecast" },
      hours(nowS, scale),
      thresholds(nowcast?.visibility_limits_m ?? [], alertM, scale),
      ranges
        ? forecast(nowcast, present, scale)
        : svg("text", { class: "hour", x: x(nowS + aheadS / 2), y: y(1400) }, "No forecast range"),
      svg("path", { class: "now", d: `M${x(nowS)} ${top}V${bottom}` }),
      svg("text", { class: "hour now", x: x(nowS), y: bottom + 1.3 * remPx }, nowLabel),
      svg("path", { class: "past", d: path([...past, ...present], scale) }),
      present.map(([timeS]) => svg("circle", { cx: x(timeS), cy: y(nowM), r: 0.38 * remPx })),
    ),
  );
}
