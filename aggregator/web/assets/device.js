// What every page does for this device: its badge, its notices, and its subscription to them.

import { ask, credentials } from "./session.js";

/** The server forgets after a minute and a half that this browser is in use. */
const USE_MS = 20_000;

let attendedAt = performance.now();

/** @param {string} path @param {object | null} value */
export async function post(path, value) {
  const headers = { "content-type": "application/json" };
  const response = await ask(path, { method: "POST", headers, body: JSON.stringify(value) });
  if (!response.ok) throw new Error(await response.text());
}

/** The address to which the server pushes, and the key to subscribe with. */
export function serversPush() {
  const { endpoint, key } = /** @type {HTMLElement} */ (document.querySelector("[data-endpoint]"))
    .dataset;
  return { endpoint, wanted: { userVisibleOnly: true, applicationServerKey: key } };
}

/** @param {PushSubscription} subscription */
export async function handIn(subscription) {
  await post("/push/subscription", subscription);
  localStorage.setItem("endpoint", subscription.endpoint);
}

/** A browser may renew or drop a subscription without a word. @param {ServiceWorkerRegistration} registration */
async function mendSubscription({ pushManager }) {
  const { endpoint, wanted } = serversPush();
  if (!endpoint) return;
  const own = await pushManager?.getSubscription();
  if (own?.endpoint === endpoint) return localStorage.setItem("endpoint", endpoint);
  // An app on an iPhone's Home Screen has Safari's cookie, and a subscription that Safari lacks.
  if (localStorage.getItem("endpoint") !== endpoint) return;
  if (Notification.permission !== "granted") return post("/push/lost", null);
  await handIn(own ?? (await pushManager.subscribe(wanted)));
}

async function startWorker() {
  await navigator.serviceWorker.register("/worker.js");
  const registration = await navigator.serviceWorker.ready;
  // The worker cannot read localStorage.
  await (
    await caches.open("device")
  ).put("/credentials", new Response(JSON.stringify(credentials())));
  await mendSubscription(registration).catch((error) => {
    // Any other error is the board's, which cannot be told either.
    if (error instanceof DOMException && error.name !== "AbortError")
      return post("/push/lost", null);
  });
}

/** Whoever looks at the board needs no notices beside it. */
async function clearNotices() {
  if (document.hidden || document.body.classList.contains("page-wall")) return;
  const { getNotifications } = ServiceWorkerRegistration.prototype;
  const shown = await getNotifications?.call(await navigator.serviceWorker.ready);
  shown?.forEach((notice) => notice.close());
}

function noteUse() {
  if (performance.now() - attendedAt < USE_MS) return;
  attendedAt = performance.now();
  if ("serviceWorker" in navigator) void clearNotices();
  void ask("/in-use", { method: "POST" }).catch(() => undefined);
}

let badge = -1;
function showBadge() {
  const count = Number(document.getElementById("waiting")?.textContent);
  if (count !== badge) void navigator.setAppBadge?.((badge = count)).catch(() => undefined);
}

for (const use of ["pointerdown", "keydown", "wheel"])
  addEventListener(use, noteUse, { passive: true });
document.addEventListener("visibilitychange", () => document.hidden || noteUse());
document.addEventListener("updated", showBadge);
showBadge();
if ("serviceWorker" in navigator) {
  // A private window may refuse a worker, and then has no push either.
  void startWorker()
    .then(clearNotices)
    .catch(() => undefined);
  document.addEventListener("visibilitychange", clearNotices);
}
