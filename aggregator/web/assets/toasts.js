// The notices over a page. They cover nothing for good, and no tap that was meant for one goes through.

const RESULT_MS = 6000;
/** A tap this soon after a notice has gone was meant for it. */
const MISPRESS_MS = 700;

const all = /** @type {HTMLElement} */ (document.getElementById("toasts"));
const result = /** @type {HTMLElement} */ (document.getElementById("result"));
let hiding = 0;
/** Where the notices are, and where they were before they last grew fewer. */
let [place, left] = [all.getBoundingClientRect(), { place: new DOMRect(), at: -Infinity }];

/** Bad news stays until it is closed. @param {string} words Empty takes the last away. */
export function announce(words, tone = "green") {
  clearTimeout(hiding);
  result.className = `toast ${tone}`;
  result.hidden = !words;
  /** @type {HTMLElement} */ (result.firstElementChild).textContent = words;
  if (words && tone !== "red") hiding = setTimeout(announce, RESULT_MS, "");
}

/** @param {string} words */
export const announceOnNextPage = (words) => sessionStorage.setItem("result", words);

/** @param {Element} toast */
const closedKey = (toast) => `closed ${toast.getAttribute("data-toast")}`;

function hideClosed() {
  for (const toast of all.querySelectorAll("[data-toast]")) {
    toast.parentElement?.toggleAttribute("hidden", localStorage.getItem(closedKey(toast)) !== null);
  }
}

const isTooSoon = () => performance.now() - left.at < MISPRESS_MS;

function measure() {
  const now = all.getBoundingClientRect();
  const wasLarger = isTooSoon() && left.place.height > place.height;
  if (now.height < place.height)
    left = { place: wasLarger ? left.place : place, at: performance.now() };
  place = now;
  document.documentElement.style.setProperty("--toasts", `${now.height}px`);
}

/** @param {MouseEvent} event */
function takeClick(event) {
  const { target, clientX: x, clientY: y } = event;
  if (!(target instanceof Element)) return;
  measure();
  const toast = target.closest(".close")?.closest(".toast");
  const { top, bottom, left: start, right } = left.place;
  const isWhereOneWas = y > top && y < bottom && x > start && x < right;
  if (toast === result) announce("");
  else if (toast) localStorage.setItem(closedKey(toast), JSON.stringify({ at: Date.now() }));
  else if (isWhereOneWas && isTooSoon() && !all.contains(target)) event.preventDefault();
  hideClosed();
}

new ResizeObserver(measure).observe(all);
addEventListener("click", takeClick, { capture: true });
addEventListener("storage", hideClosed);
document.addEventListener("updated", hideClosed);
document.addEventListener("keydown", ({ key, target, altKey }) => {
  const isTyping = target instanceof Element && target.matches("textarea, input, select");
  const latestUndo = [...all.querySelectorAll("form")].at(-1);
  if (key === "z" && !altKey && !isTyping) latestUndo?.requestSubmit();
});
hideClosed();
announce(sessionStorage.getItem("result") ?? "");
sessionStorage.removeItem("result");
