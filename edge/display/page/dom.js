// Builds elements. Children are nodes or text, never markup.

export const UNKNOWN = "///";

export const byId = (id) => document.getElementById(id);

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== null && value !== undefined && value !== false) element.setAttribute(name, value);
  }
  element.append(...present(children));
  return element;
}

export const html = (tag, attributes = {}, ...children) => build(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function patch(target, draft) {
  if (target.nodeType === Node.TEXT_NODE) {
    target.data = draft.data;
    return;
  }
  for (const name of new Set([...target.getAttributeNames(), ...draft.getAttributeNames()])) {
    const value = draft.getAttribute(name);
    if (value === target.getAttribute(name)) continue;
    if (value === null) target.removeAttribute(name);
    else if (name === "style") target.style.cssText = value; // the page's security policy refuses the attribute
    else target.setAttribute(name, value);
  }
  patchChildren(target, draft);
}

function patchChildren(target, draft) {
  const spare = new Set(target.childNodes);
  const nodes = [...draft.childNodes].map((wanted) => {
    for (const node of spare) {
      if (node.nodeName !== wanted.nodeName || node.dataset?.key !== wanted.dataset?.key) continue;
      spare.delete(node);
      if (!node.isEqualNode(wanted)) patch(node, wanted);
      return node;
    }
    return wanted;
  });
  spare.forEach((node) => node.remove());
  nodes.forEach((node, index) => {
    if (target.childNodes[index] !== node) target.insertBefore(node, target.childNodes[index] ?? null);
  });
}

// Changes elements in place, so that a link keeps its focus and is not swapped under a finger.
// An element with a data-key only ever stands for that key.
export function fill(id, ...children) {
  const target = byId(id);
  const focused = document.activeElement;
  patchChildren(target, build(target.cloneNode(), {}, children));
  if (focused !== document.activeElement && focused?.isConnected) focused.focus({ preventScroll: true });
}

export function styled(element, property, value) {
  element.style.setProperty(property, value);
  return element;
}

export const withdrawn = (words) => html("p", { class: "withdrawn" }, html("span", {}, words));

// A shape for each level, so that none depends on colour.
const SIGNS = {
  none: "M12 3a9 9 0 1 0 0 18a9 9 0 0 0 0-18M8 12.5l2.7 2.7L16 9.5",
  watch: "M12 2 22 12 12 22 2 12ZM12 8v5M12 16v.1",
  warning: "M12 3 22.5 21h-21ZM12 10v5M12 18v.1",
  active: "M5 4.5h14M2 9.5h15M20.5 9.5H22M2 14.5h1.5M7 14.5h15M5 19.5h14",
  unknown: "M8 2h8l6 6v8l-6 6H8l-6-6V8ZM8.5 8.5l7 7M15.5 8.5l-7 7",
};

export const sign = (level) =>
  svg("svg", { class: "sign", viewBox: "0 0 24 24", "aria-hidden": true }, svg("path", { d: SIGNS[level] }));
