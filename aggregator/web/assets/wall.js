// Shows as many needs as the wall has room for, and keeps its screen on.

const list = document.getElementById("oldest");
const rest = document.getElementById("rest");

function fit() {
  if (!list || !rest) return;
  const rows = /** @type {HTMLElement[]} */ ([...list.children]);
  rows.forEach((row) => (row.hidden = false));
  const total = Number(document.querySelector("[data-total]")?.getAttribute("data-total"));
  let shown = rows.length;
  const count = () => (rest.textContent = shown < total ? `and ${total - shown} more` : "");
  for (count(); shown > 1 && rest.getBoundingClientRect().bottom > innerHeight; count()) {
    /** @type {HTMLElement} */ (rows[--shown]).hidden = true;
  }
}

const keepAwake = () => navigator.wakeLock?.request().catch(() => undefined);

document.addEventListener("visibilitychange", keepAwake);
document.addEventListener("updated", fit);
addEventListener("resize", fit);
void keepAwake();
fit();
