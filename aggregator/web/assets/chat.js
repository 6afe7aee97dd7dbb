// Keeps the end of a conversation in sight, and attaches files to what is being written.

import { say } from "./forms.js";
import { ask } from "./session.js";

const MOST_BYTES = 10 * 2 ** 20;
/** A reader who is this near the end is following it. */
const NEAR_PX = 160;

const page = document.documentElement;
const toEnd = () => scrollTo(0, page.scrollHeight);

if (document.getElementById("chat")) {
  let isAtEnd = true;
  document.addEventListener("updating", () => {
    isAtEnd = page.scrollHeight - scrollY - innerHeight < NEAR_PX;
  });
  document.addEventListener("updated", () => isAtEnd && toEnd());
  history.scrollRestoration = "manual";
  toEnd();
}

/** @param {string} home @param {File} file @returns {Promise<string>} The line that names it. */
async function upload(home, file) {
  if (file.size > MOST_BYTES) throw new Error("it is over 10 MiB; send a smaller one");
  const address = `/attach?${new URLSearchParams({ home, name: file.name })}`;
  const response = await ask(address, { method: "POST", body: file });
  if (!response.ok) throw new Error(await response.text());
  return response.text();
}

/** @param {HTMLFormElement} form @param {Iterable<File>} files */
async function attach(form, files) {
  const home = form.querySelector("[data-attach]")?.getAttribute("data-attach");
  const text = form.querySelector("textarea");
  if (!home || !text) return;
  // It cannot be sent meanwhile, as it would go without the file.
  form.ariaBusy = "true";
  say(form, "");
  for (const file of files) {
    try {
      const line = await upload(home, file);
      text.value = `${text.value.trimEnd()}\n${line}\n`.trimStart();
      text.dispatchEvent(new Event("input", { bubbles: true }));
    } catch (error) {
      say(form, `${file.name} was not attached: ${error instanceof Error ? error.message : ""}`);
    }
  }
  form.ariaBusy = null;
}

document.addEventListener("change", ({ target }) => {
  if (!(target instanceof HTMLInputElement) || !target.form || !target.files) return;
  void attach(target.form, [...target.files]).then(() => (target.value = ""));
});
document.addEventListener("paste", ({ target, clipboardData }) => {
  const files = [...(clipboardData?.files ?? [])];
  if (target instanceof HTMLTextAreaElement && target.form && files.length > 0) {
    void attach(target.form, files);
  }
});
