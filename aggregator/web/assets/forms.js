// Sends the forms, each order once, and says what came of it.

import {
  draftOf,
  formsIn,
  inputs,
  keep,
  keyOf,
  noteSent,
  restore,
  stored,
  textOf,
  withText,
} from "./drafts.js";
import { ask } from "./session.js";
import { announce, announceOnNextPage } from "./toasts.js";

const PATIENCE_MS = 15_000;
/** A form that stays on the page ignores a second press for this long. */
const DOUBLE_TAP_MS = 1000;
/** A bare button that is pressed again after this long is meant anew, and is no retry. */
const RETRY_MS = 120_000;
const UNSENT =
  "This may not have been sent: the board did not answer. It is kept here. " +
  "Press again, and it is sent only once.";
const UNDONE = "The board did not answer, so that may not have worked. Press it again.";

/** @param {string} words */
const sentence = (words) => words.charAt(0).toUpperCase() + words.slice(1);

/** A form in a live region may be drawn anew at any time, so its words go over the page.
 * @param {HTMLFormElement} form @param {string} why */
export function say(form, why) {
  if (!form.isConnected || form.closest("[data-region]")) return announce(sentence(why), "red");
  const place = /** @type {HTMLElement} */ (form.querySelector(":scope > [role=alert]"));
  place.textContent = sentence(why);
  if (why) place.scrollIntoView({ block: "nearest" });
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
 * @returns {Promise<string | undefined>} If the server took it, what it said.
 */
async function send(form, button) {
  const fields = [...new FormData(form, button)].map(([name, value]) => [name, String(value)]);
  const [key, draft, hasFields] = [keyOf(form), draftOf(form), inputs(form).length > 0];
  const last = stored(key);
  const isRetry = last && (form.querySelector("textarea") || draft.at - last.at < RETRY_MS);
  const order = (isRetry && last.order) || newOrderId();
  keep(key, { ...draft, order });
  const body = new URLSearchParams([...fields, ["order", order]]);
  const request = { method: "POST", body, signal: AbortSignal.timeout(PATIENCE_MS) };
  const response = await ask(form.getAttribute("action") ?? "", request).catch(() => undefined);
  const said = await response?.text().catch(() => "");
  // A proxy answers for a server that it has lost, and cannot know what arrived.
  // Nor does a retry that is turned away unread say anything of the first try.
  const isUnread = order === last?.order && response?.status === 429;
  if (!response || response.status >= 500 || isUnread)
    return void say(form, hasFields ? UNSENT : UNDONE);
  const now = hasFields ? draftOf(form) : draft;
  if (!response.ok) {
    keep(key, now);
    return void say(form, `${hasFields ? "Nothing was sent" : "That did not work"}: ${said}`);
  }
  noteSent(key, order, draft);
  const [sent, typed] = [textOf(draft), textOf(now)];
  const rest = (typed.startsWith(sent) ? typed.slice(sent.length) : typed).trimStart();
  if (rest) keep(key, withText({ ...now, values: [] }, rest));
  return said;
}

/** @param {SubmitEvent} event */
async function submit(event) {
  const form = event.target;
  if (!(form instanceof HTMLFormElement) || !form.hasAttribute("data-send")) return;
  event.preventDefault();
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  say(form, "");
  const { next } = form.dataset;
  const said = await send(form, event.submitter);
  if (said === undefined) return void (form.ariaBusy = null);
  const hasTypedOn = stored(keyOf(form)) !== null;
  if (next && !hasTypedOn) {
    announceOnNextPage(sentence(said));
    return location.assign(next);
  }
  announce(next ? "Sent, without what you typed after that. It is still here." : sentence(said));
  restore(form);
  setTimeout(() => (form.ariaBusy = null), DOUBLE_TAP_MS);
}

/** @param {ParentNode} within */
function sayWhichMayHaveGone(within) {
  for (const form of formsIn(within).filter((it) => inputs(it).length > 0)) {
    const draft = stored(keyOf(form));
    if (draft?.order && draft.shown === draftOf(form).shown) say(form, UNSENT);
  }
}

document.addEventListener("submit", submit);
document.addEventListener("keydown", (event) => {
  const isSend = event.key === "Enter" && (event.ctrlKey || event.metaKey);
  if (isSend && event.target instanceof HTMLTextAreaElement) event.target.form?.requestSubmit();
});
document.addEventListener("filled", ({ target }) =>
  sayWhichMayHaveGone(/** @type {Element} */ (target)),
);
// A page that comes back from the browser's history would still count as sending.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
sayWhichMayHaveGone(document);
