// The notification settings: subscribes this browser, or says why it cannot be.

import { handIn, post, serversPush } from "./device.js";

/** A browser that cannot reach its maker's service may never say so. */
const SUBSCRIBE_MS = 20_000;

/** Empty if push can be asked for. */
function whyUnavailable() {
  if (!isSecureContext) {
    return "Push needs HTTPS. Serve the board with a certificate, or behind a proxy that has one.";
  }
  if ("standalone" in navigator && !navigator.standalone && !("PushManager" in window)) {
    return (
      "Here push needs the board on the Home Screen: press Share, then Add to Home Screen. " +
      "Open it from there, and pair it if it asks."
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

/** @param {unknown} error */
function explain(error) {
  const { name, message } = error instanceof Error ? error : new Error();
  if (name === "NotAllowedError") return "notifications were not allowed for this site";
  if (name === "TypeError") return "there is no connection to the board";
  if (error instanceof DOMException || !message) {
    return (
      "this browser cannot reach a push service. Its own settings may have that off, " +
      "or this may be a private window. ntfy can be used instead"
    );
  }
  return message;
}

/** @param {HTMLFormElement} form */
function savePreferences(form) {
  const fields = new FormData(form);
  const unticked = form.querySelectorAll("[name=kind]:not(:checked)");
  return post("/push", {
    muted: [...unticked].map((box) => box.getAttribute("value")),
    quiet_from: fields.get("quiet_from"),
    quiet_until: fields.get("quiet_until"),
  });
}

/** @param {boolean} isWanted */
async function subscribe(isWanted) {
  if (!isWanted) await post("/push/subscription", null);
  const { pushManager } = await navigator.serviceWorker.ready;
  // An old subscription may have ended, or be for another key.
  await (await pushManager.getSubscription())?.unsubscribe();
  if (isWanted) await handIn(await pushManager.subscribe(serversPush().wanted));
}

/** @param {HTMLFormElement} form */
function offer(form) {
  const status = /** @type {HTMLElement} */ (form.querySelector("#push-result"));
  const [toggle, test] = form.querySelectorAll("button");
  if (!toggle || !test) return;
  const isOn = () => Boolean(serversPush().endpoint);
  const follow = () => {
    toggle.textContent = isOn() ? "Turn off" : "Turn on";
    toggle.disabled = !isOn() && Boolean(whyUnavailable());
    test.disabled = !isOn();
  };
  /** @param {string} during @param {() => Promise<unknown>} step @param {string} after */
  const attempt = async (during, step, after) => {
    status.textContent = during;
    const silence = new Promise((_, fail) => setTimeout(fail, SUBSCRIBE_MS));
    status.textContent = await Promise.race([step(), silence]).then(
      () => after,
      (error) => `That did not work: ${explain(error)}.`,
    );
  };
  toggle.onclick = async () => {
    const isWanted = !isOn();
    // A person may take any time over this.
    if (isWanted) await Notification.requestPermission();
    await attempt("Asking the browser…", () => subscribe(isWanted), "");
  };
  test.onclick = () =>
    attempt("Sending…", () => post("/push/test", {}), "The push service has taken a test.");
  form.onchange = () => attempt("Saving…", () => savePreferences(form), "Saved.");
  document.addEventListener("updated", follow);
  status.textContent = whyUnavailable();
  follow();
}

const form = document.getElementById("push");
if (form instanceof HTMLFormElement) offer(form);
