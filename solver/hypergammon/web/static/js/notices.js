/** What the page says outside any one screen: failures, and announcements for screen readers. */

import { button, byId, html, refill } from "./dom.js";
import { sentence } from "./words.js";

const KEPT_ANNOUNCEMENTS = 8;

/** @param {string} text */
export function announce(text) {
  const log = byId("announcements");
  log.append(html("p", {}, text));
  if (log.children.length > KEPT_ANNOUNCEMENTS) log.firstElementChild?.remove();
}

/**
 * It stays until it is dismissed.
 * @param {string} message
 */
export function warn(message) {
  const [shown, text] = [byId("warnings"), sentence(message)];
  if ([...shown.querySelectorAll("p")].some(({ textContent }) => textContent === text)) return;
  const notice = html("div", { class: "notice" }, html("p", {}, text));
  notice.append(button("Dismiss", () => notice.remove(), { class: "small" }));
  shown.append(notice);
}

/** @type {Map<object, {message: string, retry: () => unknown}>} What has failed, by whose work it was. */
const failures = new Map();

/**
 * One notice shows the latest failure, and its button tries them all again.
 * @param {object} owner
 * @param {string} message
 * @param {() => unknown} retry
 */
export function showFailure(owner, message, retry) {
  if (failures.get(owner)?.message === message) return;
  failures.set(owner, { message, retry });
  drawFailure();
}

/** @param {object} owner */
export function clearFailure(owner) {
  if (failures.delete(owner)) drawFailure();
}

function drawFailure() {
  const all = [...failures.values()];
  const latest = all.at(-1);
  const again = () => {
    failures.clear();
    drawFailure();
    for (const { retry } of all) retry();
  };
  const retry = button("Try again", again, { class: "small" });
  refill(
    byId("failure"),
    latest && html("div", { class: "notice failure" }, html("p", {}, sentence(latest.message)), retry),
  );
}
