// Shows a push while no page is open, and opens its need when it is tapped. It caches nothing: an
// old board must never look like a live one.

const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));

const UNREADABLE = { title: "Fleet Deck", body: "", path: "/", tag: "unreadable" };

worker.addEventListener("install", () => void worker.skipWaiting());

worker.addEventListener("push", (event) => {
  /** @type {{title: string, body: string, path: string, tag: string}} */
  const { title, body, path, tag } = event.data?.json() ?? UNREADABLE;
  const options = { body, icon: "/icon-192.png", data: path, tag, renotify: true };
  event.waitUntil(worker.registration.showNotification(title, options));
});

worker.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(worker.clients.openWindow(event.notification.data));
});
