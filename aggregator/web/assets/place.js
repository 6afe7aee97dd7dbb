// Puts a reloaded page back as it was, though its form comes later than the page itself.

/** @type {{address: string, scroll: number, field?: string, caret?: number} | null} */
let before = JSON.parse(sessionStorage.getItem("place") ?? "null");
const [navigation] = /** @type {PerformanceNavigationTiming[]} */ (
  performance.getEntriesByType("navigation")
);
if (before?.address !== location.href || navigation?.type === "navigate") before = null;

function putBack() {
  if (!before || document.getElementById("chat")) return;
  const field = document.querySelector(
    `textarea[name="${before.field}"]:not(details:not([open]) *)`,
  );
  if (field instanceof HTMLTextAreaElement) {
    field.focus({ preventScroll: true });
    field.selectionStart = field.selectionEnd = before.caret ?? field.value.length;
  }
  scrollTo(0, before.scroll);
}

addEventListener("pagehide", () => {
  const field =
    document.activeElement instanceof HTMLTextAreaElement ? document.activeElement : null;
  const place = {
    address: location.href,
    scroll: scrollY,
    field: field?.name,
    caret: field?.selectionEnd,
  };
  sessionStorage.setItem("place", JSON.stringify(place));
});
for (const use of ["pointerdown", "keydown", "wheel", "input"]) {
  addEventListener(use, () => (before = null), { passive: true });
}
// Its draft is put in first.
document.addEventListener("filled", () => queueMicrotask(putBack));
putBack();
