// The notification settings: subscribes this browser, or says why it cannot be.

import { ask } from "./session.js";

/** Empty if push can be asked for. */
function whyUnavailable() {
  if (!isSecureContext) {
    return "Push needs HTTPS. Serve the board with a certificate, or behind a proxy that has one.";
  }
  if ("standalone" in navigator && !navigator.standalone && !("PushManager" in window)) {
    return (
      "Here push needs the board on the Home Screen: press Share, then Add to Home Screen. " +
      "Open it from there, and pair it with a new link."
    );
  }
  if (!("serviceWorker" in navigator && "PushManager" in window)) {
    return "This browser has no push, or this is a private window. ntfy can be used instead.";
  }
  if (Notification.permission === "denied") {
    return "Notifications are blocked for this site. Allow them in the browser's settings.";
  }
  return "";
}

/** @param {string} path @param {object} value */
async function post(path, value) {
  const headers = { "content-type": "application/json" };
  const response = await ask(path, { method: "POST", headers, body: JSON.stringify(value) });
  if (!response.ok) throw new Error(await response.text());
}

/** @param {HTMLFormElement} form @param {PushSubscription | null} subscription */
function save(form, subscription) {
  const fields = new FormData(form);
  const unticked = form.querySelectorAll("[name=kind]:not(:checked)");
  return post("/push", {
    subscription,
    muted: [...unticked].map((box) => box.getAttribute("value")),
    quiet_from: fields.get("quiet_from"),
    quiet_until: fields.get("quiet_until"),
    offset_minutes: -new Date().getTimezoneOffset(),
  });
}

/** @param {HTMLFormElement} form */
async function offer(form) {
  const status = /** @type {HTMLElement} */ (form.querySelector("[role=status]"));
  const [toggle, test] = form.querySelectorAll("button");
  if (!toggle || !test) return;
  status.textContent = whyUnavailable();
  if (status.textContent) return;
  await navigator.serviceWorker.register("/worker.js");
  const { pushManager } = await navigator.serviceWorker.ready;
  let subscription = form.hasAttribute("data-on") ? await pushManager.getSubscription() : null;

  /** @param {() => Promise<string>} step Gives what to say if it works. */
  const attempt = async (step) => {
    status.textContent = await step().catch((error) => `That did not work: ${error.message}`);
    toggle.textContent = subscription ? "Turn off" : "Turn on";
    toggle.disabled = false;
    test.disabled = !subscription;
  };
  const standing = async () => `Push is ${subscription ? "on" : "off"}.`;

  toggle.onclick = () =>
    attempt(async () => {
      status.textContent = "Asking the browser…";
      // An old subscription may have ended, or be for another key.
      await (await pushManager.getSubscription())?.unsubscribe();
      const wanted = { userVisibleOnly: true, applicationServerKey: form.dataset.key };
      const next = subscription ? null : await pushManager.subscribe(wanted);
      await save(form, next);
      subscription = next;
      return standing();
    });
  test.onclick = () =>
    attempt(async () => {
      status.textContent = "Sending…";
      await post("/push/test", {});
      return "The push service has taken a test.";
    });
  form.onchange = () =>
    attempt(async () => {
      await save(form, subscription);
      return `Saved. ${await standing()}`;
    });
  await attempt(standing);
}

const form = document.getElementById("push");
if (form instanceof HTMLFormElement) void offer(form);
