// Typed text is never lost, and every action shows its result in words.

import assert from "node:assert/strict";
import { test } from "node:test";
import {
  CAPTAIN,
  eventually,
  pair,
  PHONE_WITHOUT_WORKER,
  press,
  recorded,
  see,
  serve,
  setCall,
} from "./support.js";

const page = await pair(await serve(), PHONE_WITHOUT_WORKER);
const answerIn = (tab) => tab.getByLabel("Answer", { exact: true });
const has = (box, text) =>
  eventually(`it has "${text}"`, async () => (await box.inputValue()) === text);

async function openCall(id, text) {
  setCall(CAPTAIN, id, `Call ${id}?`);
  await page.goto("/");
  await page.getByRole("link", { name: `Call ${id}?` }).tap();
  if (text) await answerIn(page).fill(text);
  return page.url();
}

async function send() {
  await page.getByRole("radio", { name: /^Release/ }).check();
  await press(page, "Send answer");
}

test("a plain go-ahead is one tap, and is not offered once there are words", async () => {
  await openCall("plain", "only if");
  assert.equal(await page.getByRole("button", { name: "Go ahead" }).count(), 0);
  await answerIn(page).fill("");
  await press(page, "Go ahead");
  await see(page, "the work is released");
  assert.deepEqual(recorded(), ["plain\tGo ahead.\trelease"]);
});

test("words that were undone are there when the call is reworded, and when it has closed", async () => {
  const address = await openCall("undone", "a long thought");
  await send();
  await page.waitForURL("/");
  await page.getByRole("button", { name: "Undo" }).waitFor();
  await page.keyboard.press("z");
  await see(page, "and nothing was sent");
  setCall(CAPTAIN, "undone", "In other words?");
  await see(page, "In other words?");
  await page.goto(address);
  await has(answerIn(page), "a long thought");
  setCall(CAPTAIN, "undone");
  await see(page, "no longer waits");
  await page.reload();
  await has(page.getByLabel("Your draft"), "a long thought");
  await page.getByRole("link", { name: "See what became of it" }).tap();
  await see(page, "call closed");
});

test("what is typed during a send stays, and a second tab keeps the first one's words", async () => {
  const address = await openCall("slow", "yes");
  const other = await page.context().newPage();
  await other.goto(address);
  await answerIn(other).waitFor();
  await answerIn(page).fill("yes, today");
  await has(answerIn(other), "yes, today");
  await other.getByRole("radio", { name: /^Release/ }).check();
  await other.close();
  await page.route(
    "/orders",
    async (route) => {
      await answerIn(page).fill("yes, today but not before noon");
      await route.continue();
    },
    { times: 1 },
  );
  await send();
  await see(page, "It is still here");
  await has(answerIn(page), "but not before noon");
});

test("a steer that is refused later comes back into its box", async () => {
  await page.goto("/task?home=captain&id=busy&show=controls");
  await page.getByText("Steer", { exact: true }).first().tap();
  const box = page.locator("details[open]").getByRole("textbox");
  const steer = async (text) => {
    await box.fill(text);
    await page.locator("details[open] form:not([aria-busy]) button.primary").click();
  };
  await steer("do:run");
  await page.locator("#waiting").getByText(/\d/).waitFor();
  await steer("please stop");
  await page
    .locator(".toast.red, .problem", { hasText: /dialog|ask/ })
    .first()
    .waitFor();
  await has(box, "please stop");
});

test("a reload keeps the place and the caret", async () => {
  await page.setViewportSize({ width: 390, height: 400 });
  await openCall("reloaded", "half a thought");
  await page.keyboard.press("Home");
  const scroll = await page.evaluate(() => scrollY);
  await page.reload();
  await page.locator("textarea:focus").waitFor();
  assert.equal(await page.evaluate(() => scrollY), scroll);
  await page.keyboard.type("only ");
  await has(answerIn(page), "only half a thought");
  await page.setViewportSize({ width: 390, height: 844 });
});

test("an undo that fails says so, and no tap goes through a notice", async () => {
  await openCall("late", "yes");
  await send();
  await page.waitForURL("/");
  await page.route("/orders", (route) => route.abort(), { times: 1 });
  await page.locator(".toast", { hasText: "late" }).getByRole("button", { name: "Undo" }).click();
  await see(page, "that may not have worked");
  assert.equal(
    await page.evaluate(() => document.getElementById("toasts").scrollWidth <= 390),
    true,
  );
  const wasLetThrough = await page.evaluate(() => {
    const { left, top } = document.getElementById("toasts").getBoundingClientRect();
    document.querySelectorAll(".toast .close").forEach((it) => it.click());
    const tap = { bubbles: true, cancelable: true, clientX: left + 9, clientY: top + 9 };
    return document.querySelector("main").dispatchEvent(new MouseEvent("click", tap));
  });
  assert.equal(wasLetThrough, false);
  assert.deepEqual(page.faults, []);
});
