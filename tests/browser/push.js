// Pushes to a stand-in push service on loopback, decrypted by an independent library.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createECDH, createPublicKey, randomBytes, verify } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:https";
import { buffer } from "node:stream/consumers";
import { after, test } from "node:test";
import ece from "http_ece";
import { CAPTAIN, ask, eventually, newLink, pair, press, see, serve, setCall } from "./support.js";

const requests = [];
let status = 201;
let [refusal, pause] = ["", {}];
// No public authority knows this certificate. The server is told of it as any program would be.
const [KEY, CERTIFICATE] = ["key", "certificate"].map((it) => `${process.env.FLEET}/${it}.pem`);
const SELF_SIGNED =
  "req -x509 -newkey rsa:2048 -nodes -subj /CN=push -addext subjectAltName=IP:127.0.0.1";
const flags = ["-addext", "basicConstraints=CA:FALSE", "-keyout", KEY, "-out", CERTIFICATE];
execFileSync("openssl", [...SELF_SIGNED.split(" "), ...flags], { stdio: "ignore" });
const service = createServer(
  { key: readFileSync(KEY), cert: readFileSync(CERTIFICATE) },
  async (request, response) => {
    const url = new URL(request.url, "http://service");
    requests.push({
      url,
      at: Date.now(),
      method: request.method,
      headers: request.headers,
      body: await buffer(request),
      status,
    });
    if (url.pathname.startsWith("/topic")) response.end();
    else if (url.pathname !== "/stalled") response.writeHead(status, pause).end(refusal);
  },
);
await once(service.listen(0, "127.0.0.1"), "listening");
after(() => service.close().closeAllConnections());
const origin = `https://127.0.0.1:${service.address().port}`;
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
const everyPush = () => sentTo("/phone").map(decrypt);
const isNews = (notice) => !notice.is_a_withdrawal;
const pushed = () => everyPush().filter(isNews);
const taken = () =>
  sentTo("/phone")
    .filter((it) => it.status === 201)
    .map(decrypt)
    .filter(isNews);

const server = await serve({ env: { SSL_CERT_FILE: CERTIFICATE } });
const page = await pair(server);
const context = page.context();
const setPreferences = (from, data) => ask(from, "/push", data);
const subscribe = (from, subscription) => ask(from, "/push/subscription", subscription);
/** Nobody need be in front of a wall. */
const leave = () => page.goto("/wall");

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
  assert.match(await (await subscribe(page, subscription)).text(), /no known push service/);
});

test("the test button sends a signed push", async () => {
  await context.grantPermissions(["notifications"]);
  // Only the browser's own subscribing is stood in for, as that would reach its maker's service.
  await page.addInitScript(
    (subscription) => {
      const renewed = {
        ...subscription,
        endpoint: subscription.endpoint + (sessionStorage.renewal ?? ""),
      };
      PushManager.prototype.subscribe = async () => renewed;
      Notification.requestPermission = async () => "granted";
      Object.defineProperty(Notification, "permission", {
        get: () => sessionStorage.permission ?? "granted",
      });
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
  assert.equal(sender, await page.locator("[data-endpoint]").getAttribute("data-key"));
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
  const { aud, sub } = JSON.parse(Buffer.from(signed.split(".")[1], "base64url"));
  assert.deepEqual([aud, new URL(sub).hostname], [origin, "example.com"]);
  await leave();
});

test("a call is pushed past a stalled service, and not to a device that muted it", async () => {
  for (const [path, muted] of [
    ["stalled", []],
    ["muted", ["call"]],
  ]) {
    const other = await pair({ ...server, link: await newLink(page) });
    assert((await setPreferences(other, { muted })).ok());
    assert((await subscribe(other, { endpoint: `${origin}/${path}`, keys })).ok());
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
  assert.equal(pushed()[2].count, 2);
  assert.equal(new Set(sentTo("/phone").map((it) => it.headers.authorization)).size, 1);
});

/** Gives the titles of the notices that are shown afterwards. */
const deliver = (notice) =>
  context.serviceWorkers()[0].evaluate(async (data) => {
    const event = new self.PushEvent("push", { data });
    await new Promise((done) => {
      event.waitUntil = done;
      self.dispatchEvent(event);
    });
    return (await self.registration.getNotifications()).map((it) => it.title);
  }, JSON.stringify(notice));

test("a call that has ended is withdrawn from the phone, from its service and from ntfy", async () => {
  const [, one, two] = pushed();
  await deliver(one);
  await deliver(two);
  setCall(CAPTAIN, "one");
  await eventually(
    "it is withdrawn",
    () => everyPush().at(-1).is_a_withdrawal && sentTo(`/topic/${one.tag}`).length > 0,
  );
  assert.equal(sentTo("/phone").at(-1).headers.topic, sentTo("/phone")[1].headers.topic);
  assert.equal(sentTo("/topic")[0].headers["x-sequence-id"], one.tag);
  assert.equal(sentTo(`/topic/${one.tag}`)[0].method, "DELETE");
  assert.deepEqual((await deliver(everyPush().at(-1))).sort(), ["1 needs you", two.title]);
});

test("a tap opens its need in the window that is open", async () => {
  await context.serviceWorkers()[0].evaluate(async (tag) => {
    // Only a real tap may focus a window.
    self.WindowClient.prototype.focus = async function () {
      return this;
    };
    const [notification] = await self.registration.getNotifications({ tag });
    const event = new self.NotificationEvent("notificationclick", { notification });
    event.waitUntil = () => undefined;
    self.dispatchEvent(event);
  }, pushed()[2].tag);
  await page.getByRole("heading", { name: "Secret two?" }).waitFor();
});

test("nothing is pushed while the captain is at a board, and what still waits is afterwards", async () => {
  await page.goto("/");
  const before = pushed().length;
  for (const id of ["seen", "left"]) {
    setCall(CAPTAIN, id, `Is it ${id}?`);
    await see(page, `Is it ${id}?`);
  }
  await page.waitForTimeout(3000);
  setCall(CAPTAIN, "seen");
  await page.locator(".gone").waitFor();
  await leave();
  await eventually("it is pushed", () => pushed().length > before);
  assert.deepEqual(
    pushed()
      .slice(before)
      .map((it) => it.title),
    ["Captain's Call: captain/left"],
  );
});

test("a refusal's reason is shown, and the pause that it asks for is kept", async () => {
  [status, refusal, pause] = [429, '{"reason":"TooManyRequests"}', { "retry-after": "4" }];
  assert.match(await (await ask(page, "/push/test", {})).text(), /429.*TooManyRequests/);
  const refused = sentTo("/phone").at(-1);
  [status, refusal, pause] = [201, "", {}];
  await eventually("it is taken", async () =>
    (await page.waitForTimeout(500), await ask(page, "/push/test", {})).ok(),
  );
  assert(sentTo("/phone").find((it) => it.at > refused.at).at - refused.at >= 4000);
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
  const clock = (hours) => new Date(Date.now() + hours * 3600_000).toISOString().slice(11, 16);
  await setPreferences(page, { quiet_from: clock(-1), quiet_until: clock(1) });
  const before = pushed().length;
  for (const id of ["over", "night"]) {
    setCall(CAPTAIN, id, "At night?");
    await eventually("ntfy is told", () => sentTo("/topic").some((it) => it.body.includes(id)));
  }
  setCall(CAPTAIN, "over");
  await eventually(
    "it is over",
    async () => !(await (await ask(page, "/")).text()).includes("id=over"),
  );
  assert.equal(pushed().length, before);
  await setPreferences(page, {});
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
  await leave();
  await eventually("it is pushed", () => pushed().some((it) => it.title.startsWith("Look again")));
  await answer(/And then/);
  await see(page, "the work is released");
  assert.equal(await page.locator(".toast.red", { hasText: "captain/night" }).count(), 1);
});

test("a subscription that the browser has renewed is passed on, and one that it lost is said", async () => {
  await page.evaluate(() => (sessionStorage.renewal = "?new"));
  await page.goto("/settings");
  await page.locator("[data-endpoint$='?new']").waitFor({ state: "attached" });
  await page.evaluate(() => (sessionStorage.permission = "default"));
  await page.reload();
  await see(page, "has stopped taking push");
  await page.goto("/");
  await see(page, "Notices do not reach this device");
  await page.evaluate(() => sessionStorage.clear());
});

test("push can be turned off with half of its quiet hours filled in, from any tab", async () => {
  await page.goto("/settings");
  await press(page, "Turn on");
  await see(page, "Push is on");
  await page.getByLabel("From", { exact: true }).fill("22:00");
  await see(page, "both a start and an end");
  await press(page, "Turn off");
  await see(page, "Push is off");
});

test("a subscription that has ended is dropped, and the page says so", async () => {
  await press(page, "Turn on");
  await see(page, "Push is on");
  status = 410;
  await press(page, "Send a test");
  await see(page, "has ended the subscription");
  await see(page, "Push is off");
  assert.deepEqual(page.faults, []);
});
