// Brings the live regions of a page up to date, without moving what is about to be pressed.

/**
 * @typedef {{key: string,  html?: string}} Item
 *   It has markup only if that has changed.
 * @typedef {{id: string, items: Item[]}} Region
 */

/** A list is tidied once the page has been left alone for this long. */
const REST_MS = 15_000;
/** A press this soon after a list was tidied was meant for what stood there before. */
const REACTION_MS = 600;

/** The lists that are untidy, each with its children as they should be.
 * @type {Map<HTMLElement, HTMLElement[]>} */
const untidy = new Map();
/** @type {WeakMap<Element, number>} */
const movedAt = new WeakMap();
let usedAt = performance.now();

/**
 * Makes one node's content like another's. Nodes are kept where they can be, and with them the
 * focus, a selection and a press that has begun.
 * @param {Node} node
 * @param {Node} model
 */
function makeAlike(node, model) {
  const wanted = [...model.childNodes];
  wanted.forEach((child, index) => {
    const old = node.childNodes[index];
    if (!old) {
      node.appendChild(child);
    } else if (old.nodeName !== child.nodeName) {
      old.replaceWith(child);
    } else if (old instanceof Element && child instanceof Element) {
      // Whether something is unfolded is the reader's to say.
      for (const name of old.getAttributeNames().filter((name) => name !== "open")) {
        if (!child.hasAttribute(name)) old.removeAttribute(name);
      }
      // A part that fetches its own content says for itself when it has it.
      const keepsContent = child.hasAttribute("data-keeps-content");
      for (const { name, value } of child.attributes) {
        const isItsOwn = keepsContent && name === "aria-busy" && !old.hasAttribute(name);
        if (old.getAttribute(name) !== value && !isItsOwn) old.setAttribute(name, value);
      }
      if (!keepsContent) makeAlike(old, child);
    } else if (old.nodeValue !== child.nodeValue) {
      old.nodeValue = child.nodeValue;
    }
  });
  [...node.childNodes].slice(wanted.length).forEach((extra) => extra.remove());
}

/**
 * @param {Element} element
 * @param {string} html It comes from the board's own templates.
 */
export function fill(element, html) {
  const model = document.createElement("template");
  model.innerHTML = html;
  makeAlike(element, model.content);
}

/**
 * @param {HTMLElement} element
 * @param {HTMLElement[]} wanted
 */
function arrange(element, wanted) {
  const focused = document.activeElement;
  element.querySelectorAll(":scope > .gone").forEach((child) => child.remove());
  wanted.forEach((child, index) => {
    const there = element.children[index] ?? null;
    if (there !== child) element.insertBefore(child, there);
  });
  if (focused instanceof HTMLElement && focused !== document.activeElement) {
    focused.focus({ preventScroll: true });
  }
}

/** @param {Region} region */
export function update(region) {
  const element = document.getElementById(region.id);
  if (!element) return;
  const isSteady = element.dataset.region === "steady";
  const children = /** @type {HTMLElement[]} */ ([...element.children]);
  const byKey = new Map(children.map((child) => [child.dataset.key, child]));
  const wanted = region.items.map((item) => {
    const child = byKey.get(item.key) ?? element.appendChild(document.createElement("div"));
    child.dataset.key = item.key;
    if (isSteady) child.setAttribute("role", "listitem");
    if (item.html !== undefined) fill(child, item.html);
    return child;
  });
  const kept = new Set(wanted);
  for (const child of children) {
    child.classList.toggle("gone", !kept.has(child));
    child.inert = !kept.has(child);
  }
  const isTidy = [...element.children].every((child, index) => child === wanted[index]);
  untidy.delete(element);
  if (!isSteady) arrange(element, wanted);
  else if (!isTidy) untidy.set(element, wanted);
}

function tidyIfAtRest() {
  if (performance.now() - usedAt < REST_MS) return;
  for (const [element, wanted] of untidy) {
    arrange(element, wanted);
    movedAt.set(element, performance.now());
  }
  untidy.clear();
}

/** @param {MouseEvent} event */
function ignoreIfJustMoved(event) {
  const list = event.target instanceof Element && event.target.closest("[data-region]");
  if (list && performance.now() - (movedAt.get(list) ?? -Infinity) < REACTION_MS) {
    event.preventDefault();
  }
}

for (const use of ["pointermove", "pointerdown", "keydown", "wheel"]) {
  addEventListener(use, () => (usedAt = performance.now()), { passive: true });
}
addEventListener("click", ignoreIfJustMoved, { capture: true });
setInterval(tidyIfAtRest, 1000);
