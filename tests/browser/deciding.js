// Each action, from the tap to the home's own files.

import assert from "node:assert/strict";
import { mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import {
  CAPTAIN,
  eventually,
  pair,
  PHONE_WITHOUT_WORKER,
  press,
  read,
  recorded,
  see,
  serve,
  setCall,
} from "./support.js";

const REEF_HOST = `${process.env.FLEET}/hosts/reef-host`;
const page = await pair(await serve(), PHONE_WITHOUT_WORKER);
const timesTold = (words) => {
  const files = readdirSync(`${CAPTAIN}/state`, { recursive: true }).filter((it) =>
    it.endsWith(".note"),
  );
  return files.filter((file) => read(`${CAPTAIN}/state/${file}`).includes(words)).length;
};

async function open(words, list = "/") {
  await page.goto(list);
  await page.getByRole("link", { name: words }).tap();
}

async function write(text) {
  await page.getByLabel("Answer", { exact: true }).fill(text);
  await page.getByRole("radio", { name: /^Release/ }).check();
}

test("an option is picked, undone, changed, and sent once by two taps", async () => {
  const options = [
    { value: "eu", label: "Europe" },
    { value: "us", label: "America" },
  ];
  const card = { key: "region", title: "Region", options, close: "done" };
  mkdirSync(`${CAPTAIN}/state/decision-cards`, { recursive: true });
  writeFileSync(`${CAPTAIN}/state/decision-cards/region.json`, JSON.stringify({ card }));
  setCall(CAPTAIN, "region", "Which region?");
  await open(/Which region/);
  await page.getByText("America").tap();
  await page.getByLabel("Note", { exact: true }).fill("it is near");
  await press(page, "Send answer");
  await page.waitForURL("/");
  await press(page, "Undo");
  await page.getByRole("link", { name: "Edit" }).tap();
  await page.getByText("Europe").tap();
  await page.getByRole("button", { name: "Send answer" }).evaluate((button) => {
    button.click();
    button.click();
  });
  await see(page, "in the first mate's inbox");
  assert.deepEqual(recorded(), ["region\teu - it is near\tdone"]);
  assert.equal(timesTold("answered region"), 1);
});

test("an answer whose reply is lost is kept, says so, and a retry sends it once", async () => {
  setCall(CAPTAIN, "lost", "Lost on the way?");
  await open(/Lost on the way/);
  await write("yes");
  await page.route("/orders", (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await press(page, "Send answer");
  await see(page, "It is kept here");
  await press(page, "Send answer");
  await page.waitForURL("/");
  await see(page, "the work is released");
  assert.deepEqual(recorded().slice(1), ["lost\tyes\trelease"]);
});

test("a retry of an answer that has been undone meanwhile says so", async () => {
  setCall(CAPTAIN, "twice", "Second thoughts?");
  await open(/Second thoughts/);
  await write("yes");
  await page.route("/orders", (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await press(page, "Send answer");
  await page.locator(".toast").getByRole("button", { name: "Undo" }).click();
  await see(page, "and nothing was sent");
  await page.getByRole("button", { name: "Send answer" }).dispatchEvent("click");
  await see(page, "press again to send it anew");
  setCall(CAPTAIN, "twice");
});

test("a question that changes takes no answer, and its draft is kept", async () => {
  setCall(CAPTAIN, "gate", "To staging?");
  await open(/To staging/);
  await write("go ahead");
  setCall(CAPTAIN, "gate", "To production?");
  await see(page, "This has changed");
  await press(page, "Send answer");
  await see(page, "Nothing was sent");
  await page.getByRole("link", { name: "Read it again" }).tap();
  await see(page, "To production?");
  assert.equal(await page.getByLabel("Answer", { exact: true }).inputValue(), "go ahead");
  assert.equal(await page.locator(":checked").count(), 0);
});

test("a call is put off and brought back", async () => {
  await open(/To production/);
  await page.getByText("Put it off").tap();
  await press(page, "Until tomorrow");
  await see(page, "put off until");
  await open(/To production/, "/?show=later");
  await page.getByText("Put it off").tap();
  await press(page, "Bring it back now");
  await see(page, "brought back");
  await page.getByRole("link", { name: /To production/ }).waitFor();
});

test("a reply, an approval and a correction each reach the first mate once", async () => {
  await open(/metres or fathoms/);
  await page.getByLabel("Reply", { exact: true }).fill("metres, please");
  await press(page, "Send reply");
  await page.waitForURL("/");
  await open(/Draw the map/);
  await press(page, "Approve");
  const toast = page.locator(".toast", { hasText: "map" });
  await toast.getByRole("link", { name: "Receipt" }).tap();
  await see(page, "inbox");
  await page.getByText("Correct", { exact: true }).tap();
  await page.getByLabel("Message").fill("wait a day");
  await press(page, "Send");
  const said = ["metres, please", "pull/7", "wait a day"];
  await eventually("all are told", () => said.every(timesTold));
  assert.deepEqual(said.map(timesTold), [1, 1, 1]);
});

test("a report is formatted, stays text, and can be dismissed", async () => {
  await open(/Compare <b>suppliers/);
  await see(page, "<script>window.hacked");
  assert.equal(await page.locator(".document strong").textContent(), "bold");
  assert.equal(await page.locator(".document :is(img, a, script)").count(), 0);
  await press(page, "Dismiss");
  await page.waitForURL("/");
  assert.equal(await page.getByText("suppliers").count(), 0);
});

test("an answer is held for an offline host, and goes when that returns", async () => {
  setCall(`${REEF_HOST}/reef`, "far", "Far away?");
  await open(/Far away/);
  await write("when you can");
  writeFileSync(`${REEF_HOST}/down`, "");
  const agent = Number(read(`${REEF_HOST}/pid`));
  assert(agent > 1, "the stand-in ssh has not recorded the agent that it started");
  process.kill(agent);
  await see(page, "reef is offline");
  await press(page, "Send answer");
  await see(page, "cannot be reached");
  await page.getByRole("checkbox", { name: /^Hold this until/ }).check();
  await press(page, "Send answer");
  await page.locator(".toast").getByText("held").waitFor();
  await page.goto("/hosts");
  await press(page, "Try again");
  await see(page, "is being tried now");
  rmSync(`${REEF_HOST}/down`);
  await eventually("it is delivered", () => recorded(`${REEF_HOST}/reef`).length > 0);
  assert.deepEqual(recorded(`${REEF_HOST}/reef`), ["far\twhen you can\trelease"]);
  assert.deepEqual(page.faults, []);
});
