// Fetches the parts of a page that must be read from a home.

import { fill } from "./regions.js";
import { ask } from "./session.js";

const REPEAT_MS = 2000;

/** The address from which each part was last asked for. @type {WeakMap<Element, string>} */
const asked = new WeakMap();

/** @param {HTMLElement} part @param {string} why */
function sayWhyNot(part, why) {
  const problem = Object.assign(document.createElement("p"), { className: "problem" });
  const again = Object.assign(document.createElement("button"), { textContent: "Try again" });
  problem.textContent = `${part.querySelector(":scope > .problem + button") ? "It still" : "It"} cannot be shown: ${why}`;
  again.onclick = () => {
    problem.textContent = "Trying again…";
    void fetchPart(part);
  };
  part.replaceChildren(problem, ...(part.hasAttribute("data-repeat") ? [] : [again]));
}

/** @param {HTMLElement} part */
export async function fetchPart(part) {
  const [address, repeats] = [part.dataset.part ?? "", part.hasAttribute("data-repeat")];
  if (repeats && document.hidden) return void setTimeout(fetchPart, REPEAT_MS, part);
  asked.set(part, address);
  const response = await ask(address, { method: part.dataset.method || "GET" }).catch(
    () => undefined,
  );
  const text = await response?.text().catch(() => undefined);
  if (asked.get(part) !== address) return;
  part.removeAttribute("aria-busy");
  if (response?.ok && text !== undefined) {
    if (part.querySelector(":scope > .problem + button")) part.replaceChildren();
    fill(part, text);
  } else {
    sayWhyNot(part, text || "there is no connection to the board");
  }
  part.dispatchEvent(new Event("filled", { bubbles: true }));
  fetchParts();
  if (repeats) setTimeout(fetchPart, REPEAT_MS, part);
}

/** Each that is in sight, and has not been asked for under its present address. */
export function fetchParts() {
  if (document.hidden) return;
  for (const part of document.querySelectorAll("[data-part]")) {
    const isNew = part instanceof HTMLElement && asked.get(part) !== part.dataset.part;
    if (isNew && !part.closest("details:not([open])")) void fetchPart(part);
  }
}

document.addEventListener("toggle", fetchParts, { capture: true });
document.addEventListener("click", ({ target }) => {
  const button = target instanceof Element && target.closest("button[data-more]");
  if (!(button instanceof HTMLButtonElement)) return;
  const part = Object.assign(document.createElement("div"), { className: "part" });
  Object.assign(part.dataset, { part: button.dataset.more, method: button.dataset.method ?? "" });
  button.replaceWith(part);
  void fetchPart(part);
});
