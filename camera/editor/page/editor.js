// The page: choosing a view and a landmark, changing it, undoing and saving.

import { Draft, kindOf, KINDS } from "./draft.js";
import { $, element, fillButtons, showCover, spoken, standing } from "./panels.js";
import { Picture } from "./picture.js";
import { ask, askJson } from "./server.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const REVIEW_DELAY_MS = 200;
const UNDO_STEPS = 200;
const UNALIGNED = "Fogwatch could not align this picture with the first one. Check that the boxes fit on both.";
const NEW_NAME = /^Landmark \d+$/;

let drafts = [];
let draft;
let shown = 0; // which of the view's references
let chosenId = null;
let suggesting = false;
let suggestions = [];
let past = [];
let future = [];
let lastChange = null; // a run of keys in one field, or one drag, is one step to undo
let reviewTimer;
let saving = false;

const chosen = () => draft.marks.find((mark) => mark.id === chosenId);
const showsNight = () => draft.review?.references[shown]?.night;
const shift = () => draft.review?.references[shown]?.shift_px;
const picture = new Picture($("picture"), { choose, add, move: (box) => change("drag", { box }) });

function say(text, isError = false) {
  $("status").textContent = $("status").title = text;
  $("status").classList.toggle("error", isError);
}

const complain = (error) => say(error.message, true);

function render() {
  const current = chosen();
  const metres = (mark) => draft.verdictOf(mark).distance_m;
  const marks = draft.marks.toSorted((a, b) => metres(a) - metres(b));
  const isFree = ([x0, y0, x1, y1]) => marks.every(({ box }) => box[0] >= x1 || box[2] <= x0 || box[1] >= y1 || box[3] <= y0);
  const free = suggesting ? suggestions.filter(isFree) : [];
  picture.show({
    marks: marks.map((mark) => ({ mark, label: spoken(metres(mark)), ...standing(draft, mark), chosen: mark === current })),
    suggestions: free,
    shift: shift() ?? [0, 0],
  });
  fillButtons($("views"), drafts.map((view) => ({
    texts: [view.direction, `${view.marks.length}${view.conflict ? " !" : view.changed ? " •" : ""}`],
    ariaPressed: view === draft, onclick: () => open(view),
  })));
  fillButtons($("references"), draft.references.map((title, index) => {
    const found = draft.review?.references[index];
    const text = `${index + 1}${found ? found.night ? " Night" : " Day" : ""}`;
    return { texts: [text], title, ariaPressed: index === shown, onclick: () => showReference(index) };
  }));
  fillButtons($("list"), marks.map((mark) => {
    const { style, remark } = standing(draft, mark);
    return {
      texts: [mark.name, remark, spoken(metres(mark))], className: style, ariaPressed: mark === current,
      onclick: () => { choose(mark); picture.reveal(mark.box); $("picture").focus({ preventScroll: true }); },
    };
  }));
  showCover(draft, current);
  renderForm(current);
  $("conflict").hidden = !draft.conflict;
  const unaligned = shown > 0 && String(shift()) === "0,0" ? UNALIGNED : "";
  $("problem").textContent = $("no-picture").hidden ? draft.review?.problem ?? unaligned : "";
  $("tip").textContent = !suggesting ? "Drag to draw a box. Scroll to zoom. Hold Shift and drag to pan."
    : free.length ? "Click a dashed box to use it." : "There are no more suggestions for this picture.";
  $("suggest").ariaPressed = suggesting;
  $("add").disabled = $("suggest").disabled = !$("no-picture").hidden;
  $("undo").disabled = !past.length;
  $("redo").disabled = !future.length;
  $("discard").disabled = !draft.changed;
  $("save").disabled = !drafts.some((view) => view.changed);
}

function renderForm(mark) {
  const fill = (id, value) => { if ($(id).value !== value) $(id).value = value; };
  fill("camera", draft.camera);
  $("form").hidden = !mark;
  $("help").hidden = !!mark;
  if (!mark) return;
  const { distance_m, bearing_deg, distance_problem, warnings } = draft.verdictOf(mark);
  fill("name", mark.name);
  fill("distance", mark.distance);
  fill("kind", kindOf(mark));
  $("distance").ariaInvalid = !!distance_problem;
  $("understood").classList.toggle("error", !!distance_problem);
  $("understood").textContent = distance_problem ?? (!distance_m ? ""
    : `This is ${Number(distance_m.toFixed(1))} m from the camera${bearing_deg === null ? "" : `, at ${bearing_deg}°`}.`);
  $("warnings").replaceChildren(...warnings.map((text) => element("li", {}, text)));
}

const revealRow = () => $("list").querySelector("[aria-pressed=true]")?.scrollIntoView({ block: "nearest" });
const snapshot = () => ({ draft, chosenId, states: drafts.map((view) => view.state) });

/** Every change goes through here, so that it can be undone, is kept and is checked. */
function edit(what, apply) {
  if (!what || what !== lastChange) past = [...past.slice(1 - UNDO_STEPS), snapshot()];
  future = [];
  lastChange = what;
  applyAndKeep(apply);
}

function applyAndKeep(apply) {
  const stateOf = (view) => JSON.stringify([view.state, view.conflict]);
  const before = drafts.map(stateOf);
  apply();
  drafts.filter((view, index) => stateOf(view) !== before[index]).forEach((view) => view.keep());
  say(drafts.some((view) => view.changed) ? "There are unsaved changes." : "");
  render();
  clearTimeout(reviewTimer);
  reviewTimer = setTimeout(() => check().catch(complain), REVIEW_DELAY_MS);
}

async function check() {
  const before = shift() ?? [0, 0];
  await draft.check();
  render();
  if (shift()?.some((px, axis) => Math.abs(px - before[axis]) > 2)) await suggest();
}

function step(from, to) {
  const target = from.pop();
  if (!target) return;
  to.push({ ...snapshot(), draft: target.draft, chosenId: target.chosenId });
  if (target.draft !== draft) open(target.draft);
  chosenId = target.chosenId;
  lastChange = null;
  applyAndKeep(() => drafts.forEach((view, index) => { view.state = target.states[index]; }));
  if (!chosen()) $("picture").focus();
}

function choose(mark) {
  chosenId = mark?.id ?? null;
  lastChange = null;
  render();
  if (!$("list").matches(":hover")) revealRow();
}

function add(box) {
  let number = draft.marks.length + 1;
  while (draft.marks.some(({ name }) => name === `Landmark ${number}`)) number++;
  // What a lamp's box holds by day may be something else, at another distance.
  const mark = { id: crypto.randomUUID(), name: `Landmark ${number}`, distance: "", box, ...KINDS[showsNight() ? "night" : "auto"] };
  edit(null, () => draft.marks.push(mark));
  choose(mark);
  $("picture").focus();
}

function change(what, values) {
  if (chosen()) edit(what, () => Object.assign(chosen(), values));
}

function remove() {
  if (chosen()) edit(null, () => { draft.marks = draft.marks.filter((mark) => mark.id !== chosenId); });
  $("picture").focus();
}

function moveCamera() {
  const camera = $("camera").value;
  edit("camera", () => drafts.filter((view) => view.cameraId === draft.cameraId).forEach((view) => { view.camera = camera; }));
}

async function suggest() {
  const [view, index] = [draft, shown];
  const found = suggesting ? await askJson(`${view.path}/references/${index}/suggestions`, view.state) : [];
  if (view === draft && index === shown) suggestions = found;
  render();
}

async function showReference(index) {
  const view = draft;
  const isStale = () => view !== draft || index !== shown;
  shown = index;
  suggestions = [];
  try {
    const url = `${view.path}/references/${index}`;
    const [{ width, height }] = await Promise.all([...new Set([`${view.path}/references/0`, url])]
      .map(async (each) => createImageBitmap(await (await ask(each)).blob())));
    if (isStale()) return;
    picture.load(url, [width, height], view);
    $("no-picture").hidden = true;
    render();
    await suggest().catch(complain);
  } catch (error) {
    if (!isStale()) Object.assign($("no-picture"), { hidden: false, textContent: error.message });
    render();
  }
}

async function open(view) {
  draft = view;
  shown = 0;
  Object.assign($("no-picture"), { hidden: false, textContent: "" });
  choose(null);
  await Promise.all([view.check().then(render, complain), showReference(0)]);
}

/** Brings in what was changed elsewhere. Undoing past that point would silently take it out again. */
async function followFile() {
  for (const view of (await askJson("site")).views) {
    if (drafts.find(({ direction }) => direction === view.direction)?.follow(view)) [past, future] = [[], []];
  }
}

async function saveView(view) {
  if (view.conflict) throw new Error("It was changed elsewhere. Choose which version to keep.");
  await view.check();
  const unfinished = view.marks.find((mark) => view.problemOf(mark));
  if (!unfinished) return view.save();
  throw Object.assign(new Error(`${unfinished.name.trim() || "A landmark"} ${view.problemOf(unfinished)}.`), { unfinished });
}

/** Each view is saved by itself, so that one with a problem does not hold up the others. */
async function save() {
  if (saving) return;
  const focused = document.activeElement;
  const [saved, failed] = [[], []];
  saving = document.body.inert = true;
  say("Saving…");
  try {
    await followFile();
    for (const view of drafts.filter(({ changed }) => changed)) {
      await saveView(view).then(() => saved.push(view.direction), (error) => failed.push({ view, error }));
    }
    const first = failed.find(({ view }) => view === draft) ?? failed[0];
    await (first && first.view !== draft ? open(first.view) : draft.check());
    document.body.inert = false;
    if (first?.error.unfinished) {
      choose(first.error.unfinished);
      $(chosen().name.trim() ? "distance" : "name").focus();
    } else (focused.matches("input, select") ? focused : $("picture")).focus();
    const refusals = failed.map(({ view, error }) => `View ${view.direction} is not saved: ${error.message}`);
    if (failed.length) say([...refusals, ...saved.length ? [`These views are saved: ${saved.join(", ")}.`] : []].join(" "), true);
    else say(saved.length ? "Saved. Reload the service to use the changes." : "There is nothing to save.");
  } catch (error) {
    complain(error);
  }
  saving = document.body.inert = false;
  lastChange = null;
  render();
}

function keyPressed(event) {
  const { key, target } = event;
  const mark = chosen();
  const command = (event.ctrlKey || event.metaKey) && !event.altKey;
  // On a keyboard without Latin letters, a shortcut goes by the key's place.
  const letter = (/^[ -~]$/.test(key) ? key : event.code.replace("Key", "")).toLowerCase();
  if (command && letter === "s") save();
  else if (saving) return;
  else if (command && (letter === "y" || (letter === "z" && event.shiftKey))) step(future, past);
  else if (command && letter === "z") step(past, future);
  else if (command || event.isComposing) return;
  else if (key === "Escape") {
    if (!target.matches("input, select")) choose(null);
    $("picture").focus();
  } else if (key === "Enter" && mark && [$("picture"), $("name")].includes(target)) typeIn(target === $("name") ? "distance" : "name");
  else if (key === "Enter" && target.matches("input")) $("picture").focus();
  else if (!mark || target.matches("input")) return;
  else if (["Delete", "Backspace"].includes(key)) remove();
  else if (target.matches("select")) return;
  else if (key in ARROWS && !event.altKey) {
    const [[x0, y0, x1, y1], [right, down]] = [mark.box, ARROWS[key]];
    change("arrows", { box: event.shiftKey ? picture.spanning([x0, y0], [x1 + right, y1 + down]) : picture.moved(mark.box, right, down) });
  } else {
    // The first letter after drawing starts the name, and goes on into that field.
    if (target === $("picture") && NEW_NAME.test(mark.name) && /^(\S|Dead|Process)$/u.test(key)) typeIn("name");
    return;
  }
  event.preventDefault();
}

function typeIn(field) {
  $(field).focus();
  $(field).select();
}

async function start() {
  const site = await askJson("site");
  $("site").textContent = site.name;
  drafts = site.views.map((view) => new Draft(view, site.storage, site.unsaved[view.direction]));
  const restored = drafts.filter((view) => view.changed);
  if (restored.length) say(`Your unsaved changes are restored in these views: ${restored.map((view) => view.direction).join(", ")}.`);

  $("name").oninput = () => change("name", { name: $("name").value });
  $("distance").oninput = () => change("distance", { distance: $("distance").value });
  $("kind").onchange = () => change(null, KINDS[$("kind").value]);
  $("camera").oninput = moveCamera;
  $("add").onclick = ({ detail }) => detail > 1 ? $("picture").focus() : add(picture.centralBox());
  $("suggest").onclick = () => { suggesting = !suggesting; suggest().catch(complain); };
  $("zoom-in").onclick = () => picture.zoom(1.5);
  $("zoom-out").onclick = () => picture.zoom(1 / 1.5);
  $("zoom-fit").onclick = () => picture.zoom(0);
  $("delete").onclick = remove;
  $("undo").onclick = () => step(past, future);
  $("redo").onclick = () => step(future, past);
  $("discard").onclick = $("keep-theirs").onclick = () => edit(null, () => draft.discard());
  $("keep-mine").onclick = () => { applyAndKeep(() => { draft.conflict = false; }); save(); };
  $("save").onclick = save;
  addEventListener("keydown", keyPressed);
  addEventListener("beforeunload", (event) => { if (drafts.some((view) => view.changed)) event.preventDefault(); });
  await open(restored[0] ?? drafts[0]);
}

start().catch(complain);
