// What the browser tests share. tests/tests/browser.rs makes the fleet, and runs each file.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "playwright-core";

/** Tests wait for what should happen. This only ends one that would hang. */
export const PATIENCE_MS = 60_000;
export const PHONE = { viewport: { width: 390, height: 844 }, hasTouch: true, isMobile: true };
/** For a test that intercepts requests, which is not reliable under a service worker. */
export const PHONE_WITHOUT_WORKER = { ...PHONE, serviceWorkers: "block" };
export const DESK = { viewport: { width: 1440, height: 900 } };
export const CAPTAIN = `${process.env.HOME}/firstmate`;

const servers = [];
export const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM,
  args: ["--disable-background-networking", "--disable-component-update"],
});
after(async () => {
  await browser.close();
  await Promise.all(servers.map((server) => server.stop()));
});

export async function serve({ listen = "127.0.0.1:0", before = [], env = {} } = {}) {
  const options = { stdio: ["ignore", "pipe", "inherit"], env: { ...process.env, ...env } };
  const child = spawn(process.env.DECK, [...before, "web", "--listen", listen], options);
  const ended = once(child, "exit");
  const [link] = await Promise.race([once(createInterface(child.stdout), "line"), ended]);
  const stop = () => {
    child.kill("SIGCONT");
    child.kill("SIGTERM");
    return ended;
  };
  const server = { link, origin: new URL(link).origin, child, stop };
  servers.push(server);
  return server;
}

/** A paired page. Whatever its scripts throw, or its security policy refuses, is in `faults`. */
export async function pair(server, options = PHONE) {
  const context = await browser.newContext({ baseURL: server.origin, ...options });
  context.setDefaultTimeout(PATIENCE_MS);
  const page = await context.newPage();
  page.faults = [];
  page.on("pageerror", (error) => page.faults.push(error.message));
  page.on(
    "console",
    (line) => /Security Policy/.test(line.text()) && page.faults.push(line.text()),
  );
  await page.goto(server.link);
  await page.getByRole("button", { name: "Pair" }).click();
  await page.waitForURL("/");
  return page;
}

/** A request as the page's own scripts would make it. With `data`, it is a POST. */
export async function ask(page, path, data) {
  const key = await page.evaluate(() => localStorage.getItem("key"));
  const headers = { origin: new URL(page.url()).origin, "fleet-deck-key": key };
  return page.request.fetch(path, { method: data ? "POST" : "GET", data, headers });
}

/** A failure says what the page showed. */
export async function see(page, words) {
  try {
    await page.getByText(words).filter({ visible: true }).first().waitFor();
  } catch (cause) {
    const shown = await page.locator("body").innerText();
    throw new Error(`${page.url()} never showed ${words}:\n${shown}`, { cause });
  }
}

export const press = (page, name) => page.getByRole("button", { name }).click();
export const read = (file) => (existsSync(file) ? readFileSync(file, "utf8") : "");

export async function eventually(what, check) {
  const deadline = Date.now() + PATIENCE_MS;
  while (!(await check())) {
    assert(Date.now() < deadline, `it never came true that ${what}`);
    await sleep(50);
  }
}

/** Puts a call at the top of the backlog, in place of any with its id. Without a title, removes it. */
export function setCall(home, id, title) {
  const file = `${home}/data/backlog.md`;
  const others = read(file)
    .split("\n")
    .filter((line) => !line.includes(`] ${id} - `));
  const row = `- [ ] ${id} - ${title} (kind: captain) (hold: why) (hold-kind: captain)\n`;
  writeFileSync(
    `${file}.new`,
    others.join("\n").replace("## Queued\n", `## Queued\n${title ? row : ""}`),
  );
  renameSync(`${file}.new`, file);
}

export async function newLink(page) {
  return (await (await ask(page, "/devices/link", {})).text()).match(/http[^"]+\/pair\/\w+/)[0];
}

export const recorded = (home = CAPTAIN) =>
  read(`${home}/state/intake.log`).split("\n").filter(Boolean);
