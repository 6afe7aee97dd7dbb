// What a live update may and may not do to a page, and what a lost connection looks like.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { test } from "node:test";
import { CAPTAIN, eventually, pair, read, see, serve, setCall } from "./support.js";

let server = await serve();
const page = await pair(server);
const row = (name) => page.getByRole("link", { name });

test("a list keeps its places, its focus and its scroll, until it is left alone", async () => {
  await see(page, "All clear");
  for (const number of [1, 2, 3, 4, 5, 6, 7, 8, 9])
    setCall(CAPTAIN, `m${number}`, `Call ${number}?`);
  await row("Call 9?").waitFor();
  await page.clock.install();
  await page.reload();
  await row("Call 8?").focus();
  await page.keyboard.press("Shift");
  const place = await row("Call 8?").boundingBox();
  setCall(CAPTAIN, "m1");
  setCall(CAPTAIN, "m2", `A much longer question, ${"and on ".repeat(30)}?`);
  setCall(CAPTAIN, "a0", "Newest?");
  await row("Newest?").waitFor();
  await page.locator(".gone").first().waitFor();
  assert.deepEqual(await row("Call 8?").boundingBox(), place);
  await page.clock.fastForward(20_000);
  await page.locator(".gone").waitFor({ state: "detached" });
  assert.match(await page.locator(":focus").textContent(), /Call 8/);
});

test("a draft outlasts updates and a reload", async () => {
  await page.goto(await row("Call 5?").getAttribute("href"));
  const answer = page.getByLabel("Answer", { exact: true });
  await answer.fill("half a tho");
  setCall(CAPTAIN, "m3");
  await page.locator("#waiting").getByText("8").waitFor();
  await page.keyboard.type("ught");
  await page.reload();
  assert.equal(await answer.inputValue(), "half a thought");
});

test("a frozen or stopped server is said, with the board's age, and the page heals", async () => {
  await page.goto("/");
  server.child.kill("SIGSTOP");
  await see(page, /No connection. This is \d+ s old/);
  server.child.kill("SIGCONT");
  await see(page, "live · 1 home");
  await server.stop();
  await see(page, "No connection");
  setCall(CAPTAIN, "meanwhile", "Asked meanwhile?");
  server = await serve({ listen: new URL(server.origin).host });
  await row("Asked meanwhile?").waitFor();
  await see(page, "live · 1 home");
});

test("after an absence it says what happened, until that has been read", async () => {
  await page.goto("about:blank");
  await server.stop();
  const file = `${process.env.HOME}/.local/state/fleet-deck/devices.json`;
  const stored = JSON.parse(read(file));
  stored.data.devices[0].looked_at -= 7200;
  writeFileSync(file, JSON.stringify(stored));
  server = await serve({ listen: new URL(server.origin).host });
  await page.goto("/");
  await row(/While you were away \(2h\): \d+ new calls/).tap();
  await see(page, "Asked meanwhile?");
  await eventually("it has been read", () => JSON.parse(read(file)).data.devices[0].has_read_away);
  await page.goto("/");
  assert.equal(await page.getByText("While you were away").count(), 0);
});

test("a revoked browser is shown the way to pair again", async () => {
  const [{ id }] = JSON.parse(execFileSync(process.env.DECK, ["web", "devices", "--json"])).devices;
  execFileSync(process.env.DECK, ["web", "revoke", id]);
  await see(page, "Pair this browser");
  assert.deepEqual(page.faults, []);
});
