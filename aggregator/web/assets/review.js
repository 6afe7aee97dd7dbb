// Keeps the comments on a diff as they are typed, and the marks of the files that have been read.

import { fetchPart } from "./parts.js";
import { ask } from "./session.js";

const PAUSE_MS = 400;
const SAVE_AGAIN_MS = 3000;

/** The comments that the server does not have yet, with the timer of each.
 * @type {Map<HTMLTextAreaElement, number>} */
const unsaved = new Map();

/** @param {Element} within @param {Record<string, string>} fields */
async function postReview(within, fields) {
  const { home = "", task = "" } = /** @type {HTMLElement} */ (within.closest(".review")).dataset;
  const body = new URLSearchParams({ home, id: task, ...fields });
  const response = await ask("/review", { method: "POST", body, keepalive: true }).catch(
    () => undefined,
  );
  return Boolean(response?.ok);
}

/** Nothing is sent to the first mate while a comment is still on its way to the server. */
function holdVerdict() {
  const verdict = document.querySelector(".verdict");
  if (verdict instanceof HTMLElement) verdict.inert = unsaved.size > 0;
  return verdict;
}

/** @param {HTMLTextAreaElement} box */
async function save(box) {
  const [line, text] = [box.closest(".line"), box.value];
  const isSaved = await postReview(box, {
    path: box.closest("[data-path]")?.getAttribute("data-path") ?? "",
    line: line?.getAttribute("data-line") ?? "",
    is_removed: String(line?.classList.contains("old")),
    quote: line?.querySelector("code")?.textContent?.slice(0, 200) ?? "",
    text,
  });
  box.ariaInvalid = String(!isSaved);
  if (!isSaved || box.value !== text) return saveSoon(box, isSaved ? PAUSE_MS : SAVE_AGAIN_MS);
  unsaved.delete(box);
  const verdict = holdVerdict();
  if (verdict instanceof HTMLElement) void fetchPart(verdict);
}

/** @param {HTMLTextAreaElement} box @param {number} delay */
function saveSoon(box, delay) {
  clearTimeout(unsaved.get(box));
  unsaved.set(box, setTimeout(save, delay, box));
  holdVerdict();
}

document.addEventListener("click", ({ target }) => {
  const line = target instanceof Element && target.closest("button.number")?.parentElement;
  if (!line) return;
  const empty = {
    className: "comment",
    ariaLabel: "Your comment",
    placeholder: "What should change here",
  };
  const box =
    line.querySelector("textarea") ?? Object.assign(document.createElement("textarea"), empty);
  line.appendChild(box).focus();
});
document.addEventListener("input", ({ target }) => {
  if (target instanceof HTMLTextAreaElement && target.matches(".comment"))
    saveSoon(target, PAUSE_MS);
});
document.addEventListener("change", async ({ target }) => {
  if (!(target instanceof HTMLInputElement) || !target.dataset.mark) return;
  const isRead = target.checked;
  target.closest("details")?.toggleAttribute("open", !isRead);
  target.closest("details")?.scrollIntoView({ block: "nearest" });
  if (!(await postReview(target, { mark: target.dataset.mark, is_read: String(isRead) })))
    target.checked = !isRead;
});
addEventListener("beforeunload", (event) => unsaved.size > 0 && event.preventDefault());
