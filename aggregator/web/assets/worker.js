// Shows and withdraws notices while no page is open. It keeps no page: an old board must never look
// like a live one.

/**
 * @typedef {object} Notice
 * @property {string} title
 * @property {string} body
 * @property {string} path What a tap opens.
 * @property {string} tag
 * @property {number} [count] Of the needs that wait.
 * @property {boolean} [is_a_withdrawal] The notice with its tag is over.
 */

const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));
const UNREADABLE = { title: "Fleet Deck", body: "", path: "/", tag: "unreadable" };
const OFFLINE = `<!doctype html><html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width"><meta name="color-scheme" content="light dark">
<meta http-equiv="refresh" content="3"><title>No connection · Fleet Deck</title>
<main style="font: 1rem/1.45 system-ui; max-width: 26rem; margin: 15vh auto; padding: 1rem">
<h1>The board cannot be reached</h1>
<p>Check this device's connection, and that the board's machine is awake. Your drafts are kept.
<p>This page tries again by itself.</main>`;

/** Browsers end a subscription whose pushes show nothing, so a withdrawal leaves one quiet line.
 * @param {Notice} notice */
async function show({ title, body, path, tag, count, is_a_withdrawal: silent = false }) {
  for (const shown of await worker.registration.getNotifications()) {
    if (shown.tag === tag || shown.data?.isQuiet) shown.close();
  }
  const options = {
    body,
    icon: "/icon-192.png",
    data: { path, isQuiet: silent },
    tag,
    silent,
    renotify: !silent,
  };
  await worker.registration.showNotification(title, options);
  if (count !== undefined) await worker.navigator.setAppBadge?.(count).catch(() => undefined);
}

/** @param {string} path */
async function open(path) {
  const [window] = await worker.clients.matchAll({ type: "window" });
  const moved = await window
    ?.focus()
    .then((it) => it.navigate(path))
    .catch(() => null);
  return moved ?? worker.clients.openWindow(path);
}

/** If this fails, the next page that is opened mends it. @param {PushSubscriptionChangeEvent} event */
async function renew({ oldSubscription, newSubscription }) {
  const { pushManager } = worker.registration;
  const subscription = newSubscription ?? (await pushManager.subscribe(oldSubscription?.options));
  const credentials = await (await caches.match("/credentials"))?.json();
  const headers = { ...credentials, "content-type": "application/json" };
  await fetch("/push/subscription", {
    method: "POST",
    headers,
    body: JSON.stringify(subscription),
  });
}

worker.addEventListener("install", () => void worker.skipWaiting());
worker.addEventListener("activate", (event) => event.waitUntil(worker.clients.claim()));
worker.addEventListener("push", (event) => event.waitUntil(show(event.data?.json() ?? UNREADABLE)));
worker.addEventListener("pushsubscriptionchange", (event) => event.waitUntil(renew(event)));
worker.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(open(event.notification.data?.path ?? "/"));
});
worker.addEventListener("fetch", (event) => {
  if (event.request.mode !== "navigate" || event.request.method !== "GET") return;
  const offline = () =>
    new Response(OFFLINE, { status: 503, headers: { "content-type": "text/html" } });
  // A proxy that has lost the board answers 502 or 504, often with an empty page.
  const page = fetch(event.request).then(
    (it) => ([502, 504].includes(it.status) ? offline() : it),
    offline,
  );
  event.respondWith(page);
});
