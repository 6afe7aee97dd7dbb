// Shows a push while no page is open, and opens its need when it is tapped. It caches nothing: an
// old board must never look like a live one.

const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));

worker.addEventListener("install", () => void worker.skipWaiting());

worker.addEventListener("push", (event) => {
  /** @type {{title: string, body: string, path: string}} */
  const { title, body, path } = event.data?.json() ?? { title: "Fleet Deck", body: "", path: "/" };
  const options = { body, icon: "/icon-192.png", data: path };
  event.waitUntil(worker.registration.showNotification(title, options));
});

worker.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(worker.clients.openWindow(event.notification.data));
});
