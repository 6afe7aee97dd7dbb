// The sample fleet's chat, dialog and review, as they are used on a phone.

import assert from "node:assert/strict";
import { test } from "node:test";
import { pair, press, see, serve } from "./support.js";

const page = await pair(await serve({ before: ["demo"] }));

async function open(name, list = "/") {
  await page.goto(list);
  await page.getByRole("link", { name }).first().tap();
}

test("a message of two lines and a picture is answered", async () => {
  await open(/^captain/, "/thread");
  await page.getByLabel("Message").fill("Look at this\nand say");
  const picture = { name: "berth.png", mimeType: "image/png", buffer: Buffer.from("picture") };
  await page.getByLabel("Attach a file").setInputFiles(picture);
  await page.waitForFunction(() =>
    document.querySelector("form:not([aria-busy]) textarea")?.value.includes("berth.png"),
  );
  await press(page, "Send");
  const said = page.locator(".entry-of.captain", { hasText: "berth.png" });
  await page
    .locator("#chat > :has(.captain) ~ * .agent", { hasText: "Aye, captain." })
    .last()
    .waitFor();
  assert.match(await said.innerText(), /Look at this\nand say/);
  assert.equal(await page.getByLabel("Message").inputValue(), "");
});

test("a dialog is answered by its button", async () => {
  await open(/prompt/);
  await page.locator("button.option").first().tap();
  await page.waitForURL("/");
  // Its toast gives way as soon as the first mate acknowledges the earlier message.
  await page.goto("/receipts");
  await see(page, "is answered");
});

test("a change is commented on and sent back", async () => {
  await open(/◍ merge.*dock-map/);
  await page
    .locator("[data-path='src/depth.rs']")
    .getByRole("button", { name: "Comment on line 4" })
    .tap();
  await page.getByLabel("Your comment").fill("make it 2.0");
  await see(page, "with 1 comment");
  await page.getByRole("button", { name: "Ask for changes" }).tap();
  await page.waitForURL("/");
  await open(/dock-map/, "/receipts");
  await see(page, "make it 2.0");
  assert.deepEqual(page.faults, []);
});
