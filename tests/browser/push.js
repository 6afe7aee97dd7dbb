// Pushes to a stand-in push service on loopback, decrypted by an independent library.

import assert from "node:assert/strict";
import { createECDH, createPublicKey, randomBytes, verify } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { after, test } from "node:test";
import ece from "http_ece";
import { CAPTAIN, ask, eventually, pair, press, see, serve, setCall } from "./support.js";

const requests = [];
let status = 201;
const service = createServer(async (request, response) => {
  const url = new URL(request.url, "http://service");
  requests.push({ url, headers: request.headers, body: await buffer(request), status });
  if (url.pathname !== "/stalled")
    response.writeHead(url.pathname === "/topic" ? 200 : status).end();
});
await once(service.listen(0, "127.0.0.1"), "listening");
after(() => service.close().closeAllConnections());
const origin = `http://127.0.0.1:${service.address().port}`;
mkdirSync(`${process.env.HOME}/.config/fleet-deck`, { recursive: true });
writeFileSync(
  `${process.env.HOME}/.config/fleet-deck/config.toml`,
  `[web]\npush_services = ["${origin}"]\nntfy = "${origin}/topic"\n`,
);

const [privateKey, auth] = [createECDH("prime256v1"), randomBytes(16).toString("base64url")];
const keys = { p256dh: privateKey.generateKeys("base64url"), auth };
const sentTo = (path) => requests.filter((it) => it.url.pathname === path);
const decrypt = ({ body }) =>
  JSON.parse(ece.decrypt(body, { version: "aes128gcm", privateKey, authSecret: auth }));
const pushed = () => sentTo("/phone").map(decrypt);
const taken = () =>
  sentTo("/phone")
    .filter((it) => it.status === 201)
    .map(decrypt);

const server = await serve();
const page = await pair(server);
const context = page.context();
const setPreferences = (from, data) => ask(from, "/push", data);

test("the page says why push is unavailable", async () => {
  await page.addInitScript(() => {
    if (location.search === "?iphone") {
      delete window.PushManager;
      navigator.standalone = false;
    }
  });
  await page.goto("/settings?iphone");
  await see(page, "Add to Home Screen");
});

test("a subscription to an unknown service is refused", async () => {
  const subscription = { endpoint: `${origin.replace("127.0.0.1", "localhost")}/phone`, keys };
  assert.match(
    await (await setPreferences(page, { subscription })).text(),
    /no known push service/,
  );
});

test("the test button sends a signed push", async () => {
  await context.grantPermissions(["notifications"]);
  // Only the browser's own subscribing is stood in for, as that would reach its maker's service.
  await page.addInitScript(
    (subscription) => {
      PushManager.prototype.subscribe = async () => subscription;
    },
    { endpoint: `${origin}/phone`, keys },
  );
  await page.goto("/settings");
  await press(page, "Turn on");
  await press(page, "Send a test");
  await see(page, "has taken a test");
  assert.equal(pushed()[0].body, "Push works on this device.");

  const [, signed, signature, sender] = sentTo("/phone")[0].headers.authorization.match(
    /^vapid t=(.+)\.(.+), k=(.+)$/,
  );
  assert.equal(sender, await page.locator("#push").getAttribute("data-key"));
  const point = Buffer.from(sender, "base64url");
  const [x, y] = [point.subarray(1, 33), point.subarray(33)].map((it) => it.toString("base64url"));
  const key = createPublicKey({ format: "jwk", key: { kty: "EC", crv: "P-256", x, y } });
  assert(
    verify(
      "sha256",
      Buffer.from(signed),
      { key, dsaEncoding: "ieee-p1363" },
      Buffer.from(signature, "base64url"),
    ),
  );
  assert.equal(JSON.parse(Buffer.from(signed.split(".")[1], "base64url")).aud, origin);
});

test("a call is pushed past a stalled service, and not to a device that muted it", async () => {
  for (const [path, muted] of [
    ["stalled", []],
    ["muted", ["call"]],
  ]) {
    const link = await ask(page, "/devices/link", {});
    const other = await pair({
      ...server,
      link: (await link.text()).match(/http[^"]+\/pair\/\w+/)[0],
    });
    assert(
      (
        await setPreferences(other, {
          subscription: { endpoint: `${origin}/${path}`, keys },
          muted,
        })
      ).ok(),
    );
    await other.context().close();
  }
  for (const [count, id] of ["one", "two"].entries()) {
    setCall(CAPTAIN, id, `Secret ${id}?`);
    await eventually(
      "it is pushed",
      () => pushed().length === count + 2 && sentTo("/topic").length > count,
    );
  }
  assert.deepEqual(
    [pushed()[2].title, pushed()[2].body],
    ["Captain's Call: captain/two", "Secret two? · why"],
  );
  assert.equal(sentTo("/muted").length, 0);
  const { url, body } = sentTo("/topic")[1];
  assert.equal(url.searchParams.get("click"), server.origin + pushed()[2].path);
  assert.doesNotMatch(`${url} ${body}`, /Secret/);
});

test("the worker shows a push, and a tap opens its need", async () => {
  const [worker] = context.serviceWorkers();
  const opened = await worker.evaluate(async (data) => {
    const waits = [];
    const send = (event) => {
      event.waitUntil = (promise) => waits.push(promise);
      self.dispatchEvent(event);
      return waits.at(-1);
    };
    await send(new self.PushEvent("push", { data }));
    const [notification] = await self.registration.getNotifications();
    self.clients.openWindow = async (path) => [notification.title, path];
    return send(new self.NotificationEvent("notificationclick", { notification }));
  }, JSON.stringify(pushed()[2]));
  assert.equal(opened[0], "Captain's Call: captain/two");
  await page.goto(opened[1]);
  await see(page, "Secret two?");
});

test("a call that the service did not take is pushed when it is back, once", async () => {
  const tries = () => pushed().filter((it) => it.title.endsWith("/outage")).length;
  status = 503;
  setCall(CAPTAIN, "outage", "Still there?");
  await eventually("it is tried again", () => tries() >= 2);
  status = 201;
  await eventually("it is taken", () => taken().some((it) => it.title.endsWith("/outage")));
  setCall(CAPTAIN, "next", "And then?");
  await eventually("the next is pushed", () => taken().at(-1).title.endsWith("/next"));
  assert.equal(taken().filter((it) => it.title.endsWith("/outage")).length, 1);
});

test("what came in quiet hours is pushed after them, unless it is over", async () => {
  const subscription = { endpoint: `${origin}/phone`, keys };
  const clock = (hours) => new Date(Date.now() + hours * 3600_000).toISOString().slice(11, 16);
  await setPreferences(page, { subscription, quiet_from: clock(-1), quiet_until: clock(1) });
  const before = pushed().length;
  for (const id of ["over", "night"]) {
    setCall(CAPTAIN, id, "At night?");
    await eventually("ntfy is told", () => sentTo("/topic").some((it) => it.body.includes(id)));
  }
  setCall(CAPTAIN, "over");
  await page.goto("/");
  await eventually(
    "it is over",
    async () => !(await (await ask(page, "/")).text()).includes("id=over"),
  );
  assert.equal(pushed().length, before);
  await setPreferences(page, { subscription });
  await eventually("it is pushed", () => pushed().length > before);
  assert.deepEqual(
    pushed()
      .slice(before)
      .map((it) => it.title),
    ["Captain's Call: captain/night"],
  );
});

test("an answer that fails after its page was left is pushed, and stays in sight", async () => {
  const answer = async (title) => {
    await page.goto("/");
    await page.getByRole("link", { name: title }).tap();
    await page.getByLabel("Answer", { exact: true }).fill("yes");
    await page.getByRole("radio", { name: /^Release/ }).check();
    await press(page, "Send answer");
    await page.waitForURL("/");
  };
  await answer(/At night/);
  setCall(CAPTAIN, "night", "By day?");
  await eventually("it is pushed", () => pushed().some((it) => it.title.startsWith("Look again")));
  await answer(/And then/);
  await see(page, "the work is released");
  assert.equal(await page.locator(".toast.red", { hasText: "captain/night" }).count(), 1);
});

test("a subscription that has ended is dropped, and the page says so", async () => {
  await page.goto("/settings");
  status = 410;
  setCall(CAPTAIN, "three", "Third?");
  await see(page, "has ended the subscription");
  await page.reload();
  await see(page, "Push is off");
  assert.deepEqual(page.faults, []);
});
