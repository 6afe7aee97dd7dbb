// Follows the server's updates of this page, and says when they stop.

import { update } from "./regions.js";
import { fetchParts } from "./parts.js";
import { ask, credentials } from "./session.js";

/** The server sends something every three seconds. */
const SILENCE_MS = 7000;
const RECONNECT_MS = 2000;
/** After this long out of sight, the list of needs opens afresh, with what happened meanwhile. */
const ABSENCE_MS = 300_000;

const { body } = document;
const title = document.title;
/** @type {EventSource | undefined} */
let source;
/** Of the regions as they are. It is known only until the first update. */
let version = body.dataset.version ?? "";
let heardAt = Date.now();
let triedAt = 0;
let isLost = false;

function sayIfLost() {
  const seconds = Math.round((Date.now() - heardAt) / 1000);
  const age = seconds < 120 ? `${seconds} s` : `${Math.round(seconds / 60)} min`;
  const notice = /** @type {HTMLElement} */ (document.getElementById("lost"));
  // A screen reader says this once, and not each time that the age moves on.
  notice.setAttribute("aria-live", notice.textContent ? "off" : "assertive");
  notice.textContent = isLost ? `No connection. This is ${age} old. Trying again…` : "";
  body.classList.toggle("lost", isLost);
}

/** Shows what the regions say about the rest of the page. */
function reflect() {
  const waiting = document.getElementById("waiting")?.textContent;
  document.title = waiting ? `(${waiting}) ${title}` : title;

  const need = document.querySelector("[data-shown]");
  const shown = need?.getAttribute("data-shown");
  const nowShown = document.querySelector("[data-now-shown]")?.getAttribute("data-now-shown");
  // A page that was opened before its home had loaded has nothing to lose, and nor has a key pad.
  const follows = shown === "" || need?.hasAttribute("data-follows");
  if (follows && nowShown && nowShown !== shown) location.reload();
  need?.classList.toggle("changed", Boolean(nowShown) && nowShown !== shown);
}

/** @param {MessageEvent<string>} event */
function receive(event) {
  /** @type {{assets: string, regions: import("./regions.js").Region[]}} */
  const { assets, regions } = JSON.parse(event.data);
  if (assets !== body.dataset.assets) return location.reload();
  if (regions.length > 0) version = "";
  document.dispatchEvent(new Event("updating"));
  regions.forEach(update);
  document.dispatchEvent(new Event("updated"));
  if (regions.length > 0) fetchParts();
  heardAt = Date.now();
  isLost = false;
  sayIfLost();
  reflect();
}

/** An event stream does not say why it failed. */
async function leaveIfUnpaired() {
  const response = await ask("/settings", { method: "HEAD" }).catch(() => undefined);
  // The board's own page for a trouble that passes names it, and comes back by itself.
  const isNamed = response?.status === 503 && response.headers.has("refresh");
  if (response?.status === 401 || isNamed) location.reload();
}

/** A browser has few connections to one server, so a page that is out of sight takes none. */
function connect() {
  source?.close();
  if (document.hidden) return;
  triedAt = Date.now();
  const page = location.pathname + location.search;
  source = new EventSource(`/live?${new URLSearchParams({ page, version, ...credentials() })}`);
  source.onmessage = receive;
  source.onerror = () => {
    source?.close();
    isLost = true;
    sayIfLost();
    void leaveIfUnpaired();
  };
}

function check() {
  if (document.hidden) return;
  const isSilent = Date.now() - Math.max(heardAt, triedAt) > SILENCE_MS;
  const isClosed = source?.readyState === EventSource.CLOSED;
  isLost ||= isSilent;
  if (isSilent || (isClosed && Date.now() - triedAt > RECONNECT_MS)) connect();
  sayIfLost();
}

function followVisibility() {
  if (document.hidden) return source?.close();
  const unheard = Date.now() - heardAt;
  if (unheard > ABSENCE_MS && location.pathname === "/" && navigator.onLine) location.reload();
  isLost = unheard > SILENCE_MS;
  sayIfLost();
  connect();
  fetchParts();
}

document.addEventListener("visibilitychange", followVisibility);
addEventListener("online", connect);
addEventListener("offline", () => source?.dispatchEvent(new Event("error")));
setInterval(check, 1000);
connect();
reflect();
fetchParts();
document
  .querySelector(".tabs [aria-current]")
  ?.scrollIntoView({ block: "nearest", inline: "center" });
