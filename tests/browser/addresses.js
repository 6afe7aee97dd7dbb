// Every address leads somewhere: links that are used up, names that are typed, and long lists.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import {
  CAPTAIN,
  PHONE,
  ask,
  browser,
  eventually,
  newLink,
  pair,
  press,
  see,
  serve,
  setCall,
} from "./support.js";

const server = await serve();
const page = await pair(server);
const devices = () =>
  JSON.parse(execFileSync(process.env.DECK, ["web", "devices", "--json"])).devices;

test("a used link leads to the board, and a home may be named by its label", async () => {
  await page.goto(server.link);
  await page.waitForURL("/");
  await page.goto("/board?home=Reef&filter=reef/far");
  await see(page, "Far away?");
  await page.goto("/board?home=nowhere");
  await see(page, "not on your board");
});

test("a filtered board turns to the column where its first match arrives", async () => {
  await page.goto("/board?filter=latecomer");
  await see(page, "None matches");
  setCall(CAPTAIN, "latecomer", "Still in time?");
  await see(page, "Still in time?");
  setCall(CAPTAIN, "latecomer");
});

test("a search finds a report, and opens it", async () => {
  await page.getByRole("link", { name: "Search" }).tap();
  await page.getByLabel("Words").fill("muller");
  await eventually("it is found", async () =>
    (await (await ask(page, "/parts/hits?filter=muller")).text()).includes("yard"),
  );
  await press(page, "Search");
  await page.getByRole("link", { name: /survey.*Müller yard/ }).tap();
  await page.locator(".document").getByText("The Müller yard.").waitFor();
});

test("a browser that came for a need gets it once it is paired, however often it taps", async () => {
  await page.goto("/");
  const need = await page.getByRole("link", { name: "Far away?" }).getAttribute("href");
  const [link, [old]] = [
    execFileSync(process.env.DECK, ["web", "pair"]).toString().trim(),
    devices(),
  ];
  const lost = await pair({ ...server, link: await newLink(page) });
  execFileSync(process.env.DECK, ["web", "revoke", devices().find((it) => it.id !== old.id).id]);
  await see(lost, "has been revoked");
  const phone = await (await browser.newContext({ ...PHONE, baseURL: server.origin })).newPage();
  await phone.goto(need);
  await phone.goto(link);
  // The first tap arrives, and its answer is never seen.
  await phone.evaluate(() => {
    const body = new URLSearchParams(new FormData(document.forms[0]));
    return fetch("/pair", { method: "POST", body, credentials: "omit", redirect: "manual" });
  });
  await press(phone, "Pair");
  await phone.waitForURL(need);
  assert.equal(devices().length, 2);
});

test("more cards are shown from where the column ended, and a tall wall is filled", async () => {
  for (let number = 0; number < 40; number++) setCall(CAPTAIN, `c${number}`, `Call ${number}?`);
  await page.goto("/board?show=captains_call");
  await page.getByRole("link", { name: "Show 16 more" }).tap();
  await eventually("it is scrolled", () => page.evaluate(() => scrollY > 2000).catch(() => false));
  await page.setViewportSize({ width: 1080, height: 1920 });
  await page.goto("/wall");
  const { y } = await page.getByText(/and \d+ more/).boundingBox();
  assert(y > 1700 && y < 1920, `${y}`);
});

test("with no connection a page says so, and comes back by itself", async () => {
  await page.evaluate(() => navigator.serviceWorker.ready);
  await page.goto("/");
  await server.stop();
  await page.goto("/history");
  await see(page, "cannot be reached");
  await serve({ listen: new URL(server.origin).host });
  await see(page, "Events");
  assert.deepEqual(page.faults, []);
});
