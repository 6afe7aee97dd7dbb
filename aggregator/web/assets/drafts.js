// Keeps what is typed in this browser until it has gone, and gives it back if it has not.

/**
 * @typedef {object} Draft
 * @property {[string, string][]} values What was typed and picked.
 * @property {string} shown The question that it was written for.
 * @property {number} at
 * @property {string} [about] Its home and its task.
 * @property {string} [order] The id under which it may already have arrived.
 * @property {string} [key] For one that the server has taken, where it was kept before.
 * @property {boolean} [isTaken] The server took it, and it has not been given back.
 */

const [DRAFT, SENT] = ["draft ", "sent "];
const KEEP_MS = 7 * 24 * 3600_000;

/** @param {HTMLFormElement} form @param {string} name */
const field = (form, name) => String(new FormData(form).get(name) ?? "");

/** @param {HTMLFormElement} form */
export function keyOf(form) {
  const names = ["verb", "home", "id", "which", "receipt"].map((name) => field(form, name));
  const fixed = form.querySelector("[type=hidden]:is([name=option], [name=text])");
  if (fixed) names.push(fixed.getAttribute("value") ?? "");
  return DRAFT + [form.getAttribute("action"), ...names].join(" ");
}

/** @param {string} key @returns {Draft | null} */
export const stored = (key) => JSON.parse(localStorage.getItem(key) ?? "null");

/** @param {string} key @param {Draft} draft */
export const keep = (key, draft) => localStorage.setItem(key, JSON.stringify(draft));

/** @param {string} prefix */
const keysOf = (prefix) => Object.keys(localStorage).filter((key) => key.startsWith(prefix));

/** @param {HTMLFormElement} form @returns {HTMLInputElement[]} */
export const inputs = (form) =>
  /** @type {HTMLInputElement[]} */ ([
    ...form.querySelectorAll("textarea, input:not([type=hidden], [type=file])"),
  ]);

/** @param {HTMLInputElement} input */
const isPickable = (input) => input.type === "radio" || input.type === "checkbox";

/** @param {Draft | null} draft */
export const textOf = (draft) => draft?.values.find(([name]) => name === "text")?.[1] ?? "";

/** @param {Draft} draft @param {string} text @returns {Draft} */
export const withText = (draft, text) => ({
  ...draft,
  values: [...draft.values.filter(([name]) => name !== "text"), ["text", text]],
});

/** @param {HTMLFormElement} form @returns {Draft} */
export function draftOf(form) {
  const given = inputs(form).filter((input) => !isPickable(input) || input.checked);
  return {
    values: given.map((it) => /** @type {[string, string]} */ ([it.name, it.value])),
    shown: field(form, "shown"),
    about: `${field(form, "home")} ${field(form, "id")}`,
    at: Date.now(),
  };
}

/** @param {string} key @param {string} order @param {Draft} draft */
export function noteSent(key, order, draft) {
  if (draft.values.length > 0) keep(SENT + order, { ...draft, key });
  localStorage.removeItem(key);
}

/** Words are offered again for a question that has changed, but no pick is. @param {HTMLFormElement} form */
export function restore(form) {
  const draft = stored(keyOf(form));
  const isSameQuestion = draft?.shown === field(form, "shown");
  const values = draft?.isTaken && !isSameQuestion ? [] : (draft?.values ?? []);
  for (const input of inputs(form)) {
    const own = values.filter(([name]) => name === input.name).map(([, value]) => value);
    if (isPickable(input)) input.checked = isSameQuestion && own.includes(input.value);
    else if (input.value !== (own[0] ?? "")) input.value = own[0] ?? "";
  }
}

/** @param {ParentNode} within */
export const formsIn = (within) =>
  /** @type {HTMLFormElement[]} */ ([...within.querySelectorAll("form[data-send]")]);

/** What was withdrawn or refused is a draft again, before whatever has been typed since. */
function giveBack() {
  const orders = document.querySelector("[data-void]")?.getAttribute("data-void") ?? "";
  for (const order of orders.split(" ")) {
    const { key, ...sent } = stored(SENT + order) ?? { values: [], shown: "", at: 0 };
    if (!key) continue;
    localStorage.removeItem(SENT + order);
    const text = [textOf(sent), textOf(stored(key))].filter(Boolean).join("\n");
    keep(key, withText(sent, text));
    formsIn(document)
      .filter((form) => keyOf(form) === key)
      .forEach(restore);
  }
}

/** Shows the drafts about this page's task that none of its forms can take. */
function showStrays() {
  const place = /** @type {HTMLElement | null} */ (document.querySelector("[data-drafts]"));
  if (!place || document.querySelector(".actions > [aria-busy]")) return;
  const inForms = formsIn(document).map(keyOf);
  const drafts = keysOf(DRAFT)
    .filter((key) => !inForms.includes(key))
    .map(stored);
  const text = drafts
    .filter((it) => it?.about === place.dataset.drafts)
    .map(textOf)
    .filter(Boolean)
    .join("\n\n");
  place.hidden = !text;
  const box = place.querySelector("textarea");
  if (box && box.value !== text) box.value = text;
}

const person = document.body.dataset.person ?? "";
const isSomeoneElse = (localStorage.getItem("person") ?? person) !== person;
for (const key of [DRAFT, SENT, "closed "].flatMap(keysOf)) {
  if (isSomeoneElse || Date.now() - (stored(key)?.at ?? 0) > KEEP_MS) localStorage.removeItem(key);
}
localStorage.setItem("person", person);

document.addEventListener("input", ({ target }) => {
  const form = target instanceof Element && target.closest("form[data-send]");
  if (!(form instanceof HTMLFormElement)) return;
  keep(keyOf(form), { ...draftOf(form), order: stored(keyOf(form))?.order });
});

// Two tabs with one form show the same, so that neither writes over the other.
addEventListener("storage", ({ key }) =>
  formsIn(document)
    .filter((it) => keyOf(it) === key)
    .forEach(restore),
);

/** @param {ParentNode} within */
function catchUp(within) {
  giveBack();
  formsIn(within).forEach(restore);
  showStrays();
}

document.addEventListener("filled", ({ target }) => catchUp(/** @type {Element} */ (target)));
document.addEventListener("updated", () => {
  giveBack();
  showStrays();
});
catchUp(document);
