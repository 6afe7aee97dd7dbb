// Every page of the sample fleet, at each size and in both colour schemes.
// With SCREENSHOTS set to a folder, it leaves a picture of each there.

import assert from "node:assert/strict";
import { test } from "node:test";
import { AxeBuilder } from "@axe-core/playwright";
import { DESK, PHONE, browser, eventually, pair, press, see, serve } from "./support.js";

const server = await serve({ before: ["demo"] });
const first = await pair(server);

async function addressOf(path, link) {
  await first.goto(path);
  return first.getByRole("link", { name: link }).first().getAttribute("href");
}

const call = await addressOf("/", /region/);
const report = await addressOf("/", /▤ report/);
const merge = await addressOf("/", /◍ merge.*dock-map/);
const task = await addressOf(merge, "Open the task");
const thread = await addressOf(call, "Message the first mate");
await first.goto(thread);
await first.getByLabel("Message").fill("Which is cheaper?");
await press(first, "Send");
await see(first, "Aye, captain.");

const PAGES = {
  needs: "/",
  later: "/?show=later",
  call,
  report,
  question: await addressOf("/", /\? question/),
  merge,
  prompt: await addressOf("/", /prompt/),
  stopped: await addressOf("/", /stopped/),
  board: "/board",
  "no-match": "/board?filter=zzz",
  task,
  screen: `${task}&show=screen`,
  brief: `${task}&show=brief`,
  transcript: `${task}&show=chat`,
  history: "/history",
  search: "/search?filter=map",
  usage: "/usage",
  receipts: "/receipts",
  receipt: await addressOf("/receipts", /cheaper/),
  threads: "/thread",
  thread,
  chat: await addressOf("/thread", /^captain/),
  hosts: "/hosts",
  wall: "/wall",
  settings: "/settings",
  missing: "/nowhere",
};
const SCREENS = {
  phone: { ...PHONE, deviceScaleFactor: 2 },
  desk: { ...DESK, colorScheme: "dark" },
  narrowest: { ...PHONE, viewport: { width: 320, height: 568 }, colorScheme: "dark" },
  widest: { viewport: { width: 2560, height: 1440 } },
};

for (const [screen, options] of Object.entries(SCREENS)) {
  test(`every page on the ${screen} screen`, async () => {
    const storageState = await first.context().storageState();
    const context = await browser.newContext({ ...options, storageState, baseURL: server.origin });
    const page = await context.newPage();
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("request", (it) => it.url().startsWith(server.origin) || faults.push(it.url()));
    for (const [name, address] of Object.entries(PAGES)) {
      await page.goto(address);
      await eventually(`${name} is whole`, async () => {
        return (await page.locator("[aria-busy]:not(details:not([open]) *)").count()) === 0;
      });
      if (process.env.SCREENSHOTS) {
        await page.screenshot({ path: `${process.env.SCREENSHOTS}/${screen}-${name}.png` });
      }
      const width = await page.evaluate(() => document.documentElement.scrollWidth);
      if (width > options.viewport.width) faults.push(`${name} is ${width} wide`);
      if (screen === "phone" || screen === "desk") {
        const { violations } = await new AxeBuilder({ page }).setLegacyMode().analyze();
        faults.push(...violations.map((it) => `${name}: ${it.id}: ${it.nodes[0].html}`));
      }
    }
    await context.close();
    assert.deepEqual(faults, []);
  });
}

test("the board's filter and home are in its address", async () => {
  await first.goto("/board?show=captains_call");
  await first.getByLabel("Filter").fill("region");
  await press(first, "Show");
  await first.waitForURL(/filter=region/);
  await see(first, "region");
  assert.equal(await first.locator(".card").count(), 1);
  assert.deepEqual(first.faults, []);
});
