// Sends the forms, each order once, and keeps what was typed until it has gone.

import { ask } from "./session.js";

/**
 * @typedef {object} Draft
 * @property {[string, string][]} values What was typed and picked.
 * @property {string} shown The question that it was written for.
 * @property {number} at
 * @property {string} [order] The id under which it may already have arrived.
 * @property {boolean} [isTaken] The server took it. It is kept in case that is undone or refused.
 */

const PREFIX = "draft ";
const KEEP_MS = 7 * 24 * 3600_000;
const PATIENCE_MS = 15_000;
/** A form that stays on the page ignores a second press for this long. */
const DOUBLE_TAP_MS = 1000;
/** A bare button that is pressed again after this long is meant anew, and is no retry. */
const RETRY_MS = 120_000;
const UNSENT =
  "This may not have been sent: the board did not answer. It is kept here. " +
  "Press again, and it is sent only once.";

/** @param {HTMLFormElement} form @param {string} name */
const field = (form, name) => String(new FormData(form).get(name) ?? "");

/** @param {HTMLFormElement} form */
function keyOf(form) {
  const names = ["verb", "home", "id", "which", "receipt"].map((name) => field(form, name));
  const fixed = form.querySelector("[type=hidden][name=option]");
  if (fixed) names.push(field(form, "option"));
  return PREFIX + [form.getAttribute("action"), ...names].join(" ");
}

/** @param {string} key @returns {Draft | null} */
const stored = (key) => JSON.parse(localStorage.getItem(key) ?? "null");

/** @param {HTMLFormElement} form @returns {NodeListOf<HTMLInputElement>} */
const inputs = (form) => form.querySelectorAll("textarea, input:not([type=hidden], [type=file])");

/** @param {HTMLInputElement} input */
const isPickable = (input) => input.type === "radio" || input.type === "checkbox";

/** @param {HTMLFormElement} form @returns {Draft} */
function draftOf(form) {
  const given = [...inputs(form)].filter((input) => !isPickable(input) || input.checked);
  const values = given.map((it) => /** @type {[string, string]} */ ([it.name, it.value]));
  return { values, shown: field(form, "shown"), at: Date.now() };
}

/** @param {HTMLFormElement} form @param {Draft} draft */
const keep = (form, draft) => localStorage.setItem(keyOf(form), JSON.stringify(draft));

/** @param {HTMLFormElement} form @param {string} why */
export function say(form, why) {
  const place = /** @type {HTMLElement} */ (form.querySelector(":scope > [role=alert]"));
  place.textContent = why.charAt(0).toUpperCase() + why.slice(1);
  if (why) place.scrollIntoView({ block: "nearest" });
}

/** Words are offered again for a question that has changed, but no pick is. @param {HTMLFormElement} form */
function restore(form) {
  const draft = stored(keyOf(form));
  const isSameQuestion = draft?.shown === field(form, "shown");
  if (!draft || (draft.isTaken && !isSameQuestion)) return;
  for (const input of inputs(form)) {
    const value = draft.values.find(([name]) => name === input.name)?.[1];
    const isPicked = draft.values.some(([name, it]) => name === input.name && it === input.value);
    if (isPickable(input)) input.checked = isSameQuestion && isPicked;
    else input.value = value ?? "";
  }
  if (draft.order && isSameQuestion && inputs(form).length > 0) say(form, UNSENT);
}

/** The time comes first, so that the receipts of one second keep their order. */
function newOrderId() {
  const bytes = [...crypto.getRandomValues(new Uint8Array(3))];
  const time = (Date.now() % 2 ** 40).toString(16).padStart(10, "0");
  return time + bytes.map((byte) => byte.toString(16).padStart(2, "0")).join("");
}

/**
 * A try that got no response keeps its id however the text is edited, so the server can tell.
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} button
 * @returns {Promise<boolean>} Whether the server took it.
 */
async function send(form, button) {
  const fields = [...new FormData(form, button)].map(([name, value]) => [name, String(value)]);
  const [draft, last] = [draftOf(form), stored(keyOf(form))];
  const isRetry = last && (form.querySelector("textarea") || draft.at - last.at < RETRY_MS);
  const order = (isRetry && last.order) || newOrderId();
  keep(form, { ...draft, order });
  const body = new URLSearchParams([...fields, ["order", order]]);
  const request = { method: "POST", body, signal: AbortSignal.timeout(PATIENCE_MS) };
  const response = await ask(form.getAttribute("action") ?? "", request).catch(() => undefined);
  // A proxy answers for a server that it has lost, and cannot know what arrived.
  if (!response || response.status >= 500) {
    say(form, UNSENT);
    return false;
  }
  keep(form, { ...draft, isTaken: response.ok });
  if (!response.ok) say(form, `Nothing was sent: ${await response.text()}`);
  return response.ok;
}

/** @param {SubmitEvent} event */
async function submit(event) {
  const form = event.target;
  if (!(form instanceof HTMLFormElement) || !form.hasAttribute("data-send")) return;
  event.preventDefault();
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  say(form, "");
  if (!(await send(form, event.submitter))) {
    form.ariaBusy = null;
  } else if (form.dataset.next) {
    location.assign(form.dataset.next);
  } else {
    localStorage.removeItem(keyOf(form));
    form.reset();
    setTimeout(() => (form.ariaBusy = null), DOUBLE_TAP_MS);
  }
}

/** @param {ParentNode} within */
function restoreAll(within) {
  within
    .querySelectorAll("form[data-send]")
    .forEach((it) => restore(/** @type {HTMLFormElement} */ (it)));
}

const person = document.body.dataset.person ?? "";
const isSomeoneElse = (localStorage.getItem("person") ?? person) !== person;
for (const key of Object.keys(localStorage).filter((key) => key.startsWith(PREFIX))) {
  if (isSomeoneElse || Date.now() - (stored(key)?.at ?? 0) > KEEP_MS) localStorage.removeItem(key);
}
localStorage.setItem("person", person);
document.addEventListener("submit", submit);
document.addEventListener("input", ({ target }) => {
  const form = target instanceof Element && target.closest("form[data-send]");
  if (!(form instanceof HTMLFormElement)) return;
  keep(form, { ...draftOf(form), order: stored(keyOf(form))?.order });
});
document.addEventListener("keydown", (event) => {
  const isSend = event.key === "Enter" && (event.ctrlKey || event.metaKey);
  if (isSend && event.target instanceof HTMLTextAreaElement) event.target.form?.requestSubmit();
});
document.addEventListener("filled", ({ target }) => restoreAll(/** @type {Element} */ (target)));
// A page that comes back from the browser's history would still count as sending.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
restoreAll(document);
