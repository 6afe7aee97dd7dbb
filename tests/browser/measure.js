// The part of the benchmarks that needs a browser. tests/benches/bench/web.rs runs it as
// `node measure.js MODE PAIRING_LINK [ARGUMENT]`, and reads one sample from each line.

import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "playwright-core";

const [mode, link, argument] = process.argv.slice(2);
const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM,
  args: ["--disable-background-networking", "--disable-component-update"],
});
const page = await browser.newPage({ baseURL: new URL(link).origin });
const devtools = await page.context().newCDPSession(page);
await page.goto(link);
await page.getByRole("button", { name: "Pair" }).click();
await page.waitForURL("/");

/** Milliseconds from writing the backlog until the frame that shows the call. */
async function calls(backlog) {
  const original = readFileSync(backlog, "utf8");
  const write = (text) => {
    writeFileSync(`${backlog}.new`, text);
    renameSync(`${backlog}.new`, backlog);
  };
  for (let number = 0; number < 40; number++) {
    const key = `call-${number}-x`;
    const shown = await page.waitForFunction((key) => {
      const frame = new Promise((resolve) => {
        const look = () =>
          document.body.textContent.includes(key)
            ? resolve(Date.now())
            : requestAnimationFrame(look);
        look();
      });
      return { frame };
    }, key);
    const row = `- [ ] ${key} - Which? (kind: captain) (hold: why) (hold-kind: captain)\n`;
    const written = Date.now();
    write(original.replace("## Queued\n", `## Queued\n${row}`));
    console.log((await shown.evaluate(({ frame }) => frame)) - written);
    write(original);
    await sleep(150 + ((37 * number) % 400));
  }
}

/** Milliseconds until the page and its scripts have loaded, and the bytes sent, with no cache. */
async function firstPage(path) {
  await devtools.send("Network.enable");
  await devtools.send("Network.emulateNetworkConditions", {
    offline: false,
    latency: 150,
    downloadThroughput: 1.6e6 / 8,
    uploadThroughput: 750e3 / 8,
  });
  let bytes;
  devtools.on("Network.loadingFinished", (it) => (bytes += it.encodedDataLength));
  for (let number = 0; number < 10; number++) {
    await page.goto("about:blank");
    await devtools.send("Network.clearBrowserCache");
    bytes = 0;
    await page.goto(path);
    await sleep(1000);
    const loaded = () => performance.getEntriesByType("navigation")[0].loadEventStart;
    console.log(await page.evaluate(loaded), bytes);
  }
}

/** The page's heap and nodes every five minutes, after a garbage collection. */
async function wall() {
  await page.goto("/wall");
  await devtools.send("Performance.enable");
  for (let minute = 5; minute <= 30; minute += 5) {
    await sleep(5 * 60_000);
    await devtools.send("HeapProfiler.collectGarbage");
    const { metrics } = await devtools.send("Performance.getMetrics");
    const metric = (name) => metrics.find((it) => it.name === name).value;
    const heap = (metric("JSHeapUsedSize") / 1e6).toFixed(2);
    console.log(`minute ${minute}: heap ${heap} MB, ${metric("Nodes")} nodes`);
  }
}

await { calls, firstPage, wall }[mode](argument);
await browser.close();
