// One view's landmarks while they are edited, and what the server says about them.

import { ask, askJson } from "./server.js";

export const KINDS = {
  auto: { day: true, night: null },
  day: { day: true, night: false },
  both: { day: true, night: true },
  night: { day: false, night: true },
};
const UNCHECKED = { distance_m: null, day: "unchecked", night: "unchecked", warnings: [] };

export function kindOf({ day, night }) {
  if (!day) return "night";
  return night === null ? "auto" : night ? "both" : "day";
}

const fields = ({ name, distance, box, day, night }) => ({ name, distance, box, day, night });
const content = ({ camera, marks }) => JSON.stringify([camera, marks.map((mark) => JSON.stringify(fields(mark))).sort()]);
const looks = ({ box, day, night }) => String([box, day, night]);

/** The file has no identifiers, so each of its landmarks takes that of the known one which is most like it. */
function identified(marks, known) {
  const result = marks.map(fields);
  const taken = new Set();
  for (const key of [(mark) => JSON.stringify(fields(mark)), ({ box }) => String(box), ({ name }) => name]) {
    for (const mark of result) {
      mark.id ??= known.find((other) => !taken.has(other.id) && key(other) === key(mark))?.id;
      taken.add(mark.id);
    }
  }
  return result.map((mark) => ({ ...mark, id: mark.id ?? crypto.randomUUID() }));
}

export class Draft {
  marks = [];
  camera;
  conflict = false; // the file was changed elsewhere while this draft had changes too
  review = null;
  #saved = { marks: [] };
  #verdicts = new Map();
  #storageKey;
  #keeping = Promise.resolve();
  #reviews = 0;

  /** `unsaved` is the server's copy of earlier work. The browser's is newer if the server was stopped. */
  constructor(view, storage, unsaved) {
    this.direction = view.direction;
    this.path = `views/${view.direction}`;
    this.#storageKey = `${storage} ${view.direction}`;
    const local = JSON.parse(localStorage.getItem(this.#storageKey));
    const work = unsaved && !(local?.time_ms >= unsaved.time_ms) ? unsaved : local;
    if (work) {
      this.#saved = work.saved;
      this.conflict = work.conflict;
      this.state = work;
    }
    this.follow(view);
    if (work && !this.changed) this.keep();
  }

  get state() { return structuredClone({ camera: this.camera, marks: this.marks }); }

  set state({ camera, marks }) { Object.assign(this, structuredClone({ camera, marks })); }

  get changed() { return content(this) !== content(this.#saved); }

  /** Takes in what the file says now. True if that replaced the landmarks. */
  follow(view) {
    this.references = view.references;
    this.cameraId = view.camera_id;
    if (view.revision === this.#saved.revision) return false;
    const replaced = !this.changed || content(this) === content(view);
    this.#adopt(view, [...this.#saved.marks, ...this.marks]);
    if (replaced) this.discard();
    else this.conflict = true;
    return replaced;
  }

  discard() {
    this.state = this.#saved;
    this.conflict = false;
  }

  keep() {
    const work = this.changed ? { ...this.state, saved: this.#saved, conflict: this.conflict, time_ms: Date.now() } : null;
    if (work) localStorage.setItem(this.#storageKey, JSON.stringify(work));
    else localStorage.removeItem(this.#storageKey);
    // In order, and only the latest. If the server fails, the browser's copy remains and the review reports it.
    const keeping = this.#keeping = this.#keeping.then(async () => {
      if (keeping === this.#keeping) await ask(`${this.path}/unsaved`, work).catch(() => {});
    });
    return keeping;
  }

  /** A box that has changed since the last review is not shown as good. */
  verdictOf(mark) {
    const verdict = this.#verdicts.get(mark.id) ?? UNCHECKED;
    return verdict.looks === looks(mark) ? verdict : { ...verdict, day: "unchecked", night: "unchecked" };
  }

  problemOf(mark) {
    if (!mark.name.trim()) return "needs a name";
    return !mark.distance.trim() || this.verdictOf(mark).distance_problem ? "needs a distance" : null;
  }

  async check() {
    const number = ++this.#reviews;
    const { state } = this;
    const review = await askJson(`${this.path}/review`, state);
    if (number < (this.review?.number ?? 0)) return;
    this.review = { ...review, number };
    this.#verdicts = new Map(state.marks.map((mark, index) => [mark.id, { ...review.marks[index], looks: looks(mark) }]));
  }

  async save() {
    const origins = new Map(this.#saved.marks.map(({ id }, origin) => [id, origin]));
    const marks = this.marks.map((mark) => ({ ...mark, origin: origins.get(mark.id) ?? null }));
    this.#adopt(await askJson(`${this.path}/landmarks`, { revision: this.#saved.revision, camera: this.camera, marks }), this.marks);
    this.discard();
    await this.keep();
  }

  #adopt({ revision, camera, marks }, known) {
    this.#saved = { revision, camera, marks: identified(marks, known) };
  }
}
