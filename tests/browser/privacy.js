// What another program on this machine, or the next person at this browser, can get.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";
import { CAPTAIN, PHONE, eventually, pair, press, read, see, serve, setCall } from "./support.js";

const server = await serve();
const page = await pair(server, { ...PHONE, timezoneId: "Pacific/Kiritimati" });
setCall(CAPTAIN, "plan", "The secret plan?");
await see(page, "The secret plan?");

test("the cookie that another port gets opens nothing", async () => {
  let cookie = "";
  const other = createServer((request, response) => {
    cookie ||= request.headers.cookie;
    response.end();
  }).listen(0, "127.0.0.1");
  await once(other, "listening");
  await page.goto(`http://127.0.0.1:${other.address().port}/`);
  other.close();
  other.closeAllConnections();
  assert.match(cookie, /^fleet-deck-/);
  for (const headers of [{ cookie }, { cookie, "fleet-deck-key": "a guess" }]) {
    for (const path of ["/", "/live?page=/"]) {
      assert.equal((await fetch(server.origin + path, { headers })).status, 401);
    }
  }
});

test("tomorrow is by the browser's clock", async () => {
  await page.goto("/");
  await page.getByRole("link", { name: "The secret plan?" }).click();
  await page.getByLabel("Answer", { exact: true }).fill("a private draft");
  await page.getByText("Put it off").click();
  const tomorrow = new Date(Date.now() + (24 + 14) * 3600_000).toISOString().slice(0, 10);
  await press(page, `Until tomorrow (${tomorrow})`);
  await eventually("it is put off", () => read(`${CAPTAIN}/data/backlog.md`).includes(tomorrow));
});

test("an app with a copy of the cookie pairs beside its browser, and a browser in its own place", async () => {
  /** Pairs with a new link, and gives how many devices there then are. */
  const pairAgain = async (other) => {
    await page.goto("/settings");
    await press(page, "Pair another");
    await other.goto(await page.getByLabel("Pairing link").inputValue());
    await press(other, "Pair");
    await other.getByRole("link", { name: "Settings" }).waitFor();
    await page.goto("/settings");
    return page.locator("button", { hasText: /Revoke/ }).count();
  };
  const app = await page.context().browser().newContext();
  await app.addCookies(await page.context().cookies());
  const appPage = await app.newPage();
  assert.equal(await pairAgain(appPage), 2);
  assert.equal(await pairAgain(appPage), 2);
  await appPage.goto(new URL("/settings", page.url()).href);
  await appPage.getByText("this browser", { exact: false }).last().click();
  await press(appPage, /Revoke/);
  await see(appPage, "has been revoked");
  await app.close();
});

test("a browser that is revoked keeps no draft", async () => {
  const kept = () => page.evaluate(() => JSON.stringify(localStorage));
  await page.goto("/settings");
  assert.match(await kept(), /a private draft/);
  await press(page, "Pair another");
  await page.getByRole("img", { name: "QR code" }).waitFor();
  await page.getByText("this browser", { exact: false }).last().click();
  await press(page, /Revoke/);
  await see(page, "has been revoked");
  await see(page, "Pair this browser");
  assert.equal(await kept(), "{}");
  assert.deepEqual(page.faults, []);
});
