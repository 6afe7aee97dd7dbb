// Real windows of Chromium and Firefox, whose tabs are really hidden, behind a network that can be
// slow or broken. Playwright makes every tab count as visible, so Puppeteer drives these.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { createInterface } from "node:readline";
import { after, test } from "node:test";
import puppeteer from "puppeteer-core";
import { CAPTAIN, PATIENCE_MS, eventually, recorded, serve, setCall } from "./support.js";

const screen = spawn(process.env.XVFB, ["-displayfd", "1"], {
  stdio: ["ignore", "pipe", "ignore"],
});
const [display] = await once(createInterface(screen.stdout), "line");
after(() => screen.kill());

/** Passes each piece on late, and while `losesAnswers` cuts the connection of an order. */
async function network(server) {
  const state = { losesAnswers: false, sockets: new Set() };
  const relay = createServer((near) => {
    const far = connect(new URL(server.origin).port, "127.0.0.1");
    let isAnOrder = false;
    near.on("data", (piece) => {
      isAnOrder ||= state.losesAnswers && piece.includes("POST /orders");
      setTimeout(() => far.write(piece), 100);
    });
    far.on("data", (piece) =>
      isAnOrder ? near.destroy() : setTimeout(() => near.write(piece), 100),
    );
    for (const [one, other] of [
      [near, far],
      [far, near],
    ]) {
      state.sockets.add(one);
      one.on("error", () => undefined).on("close", () => setTimeout(() => other.destroy(), 150));
    }
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");
  state.origin = `http://127.0.0.1:${relay.address().port}`;
  state.close = () => {
    relay.close();
    state.sockets.forEach((socket) => socket.destroy());
  };
  return state;
}

const BROWSERS = {
  chrome: {
    executablePath: process.env.CHROMIUM,
    args: process.getuid() === 0 ? ["--no-sandbox"] : [],
  },
  firefox: { executablePath: process.env.FIREFOX },
};
const textOf = (page) => page.evaluate(() => document.body.innerText).catch(() => "");
const see = (page, words) =>
  eventually("", async () => (await textOf(page)).includes(words)).catch(async () =>
    assert.fail(`no "${words}" in:\n${await textOf(page)}`),
  );

for (const [name, options] of Object.entries(BROWSERS)) {
  test(`${name} answers once, with eight tabs hidden and the first answer lost`, async (context) => {
    const server = await serve();
    const net = await network(server);
    const env = { ...process.env, DISPLAY: `:${display}` };
    const browser = await puppeteer.launch({
      ...options,
      browser: name,
      headless: false,
      defaultViewport: null,
      timeout: PATIENCE_MS,
      env,
    });
    context.after(async () => {
      await browser.close();
      net.close();
      await server.stop();
    });
    setCall(CAPTAIN, name, `Is it ${name}?`);
    const [page] = await browser.pages();
    page.setDefaultTimeout(PATIENCE_MS);
    await page.goto(server.link.replace(server.origin, net.origin));
    await page.click("button");
    await see(page, `Is it ${name}?`);
    const address = await page.$eval("a.row", (link) => link.href);
    const tabs = [];
    while (tabs.length < 8) tabs.push(await browser.newPage());
    await page.bringToFront();
    await eventually("the last is hidden", () => tabs[7].evaluate(() => document.hidden));
    for (const tab of tabs) await tab.goto(address);
    await eventually("eight tabs are loaded and hidden", async () => {
      const isSo = (tab) =>
        tab.evaluate(() => document.hidden && document.title.includes("Is it")).catch(() => false);
      return (await Promise.all(tabs.map(isSo))).every(Boolean);
    });
    await page.click("a.row");
    await see(page, "Send answer");
    await page.type("textarea", "it is");
    await page.click("[value=release][type=radio]");
    net.losesAnswers = true;
    await page.click("button.primary");
    await see(page, "It is kept here");
    net.losesAnswers = false;
    await page.click("button.primary");
    await see(page, "Yours");
    await eventually("it is recorded", () => recorded().some((it) => it.startsWith(name)));
    assert.deepEqual(
      recorded().filter((it) => it.startsWith(name)),
      [`${name}\tit is\trelease`],
    );
    await tabs[0].bringToFront();
    await see(tabs[0], "no longer waits");
  });
}
