/** The files under review. They are kept for the life of the tab, so that they take no room from saved games. */

import { html } from "../dom.js";
import { checkField, selectField } from "../parts/forms.js";
import { Saved } from "../saved.js";
import { hasStandardPayoffs, status } from "../server.js";

/**
 * @typedef {object} Reading
 * @property {{name: string, content: string}[]} files The content is in base 64.
 * @property {Record<string, string>} options Named like the flags of `hypergammon analyse`.
 * @property {number} game The one that is shown, or -1 for the last.
 * @property {number} mistake
 */

/** @type {Saved<Reading>} */
export const savedFiles = new Saved("review", "review", "sessionStorage");

/** In base 64, this is a little under the server's limit for a body. */
export const MOST_BYTES = 1_400_000;

/** The rules that a file may fail to record. */
const SWITCHES = {
  money: "Money session",
  jacoby: "Jacoby rule",
  beavers: "Beavers",
  crawford: "Crawford rule",
  match_jacoby: "Jacoby rule in a match",
};

/**
 * Whether a message, which is the command line's, names a flag that has a field here.
 * @param {string} message
 */
export function namesAnOption(message) {
  const [advice] = message.split("Run: ");
  return /--(no-)?(money|jacoby|beavers|crawford|match-jacoby|cubeless|unfinished|payoffs)\b/.test(advice);
}

/**
 * The bytes are sent as they are, for the server to tell their encoding.
 * @param {File} file
 */
export async function encoded(file) {
  const bytes = new Uint8Array(await file.arrayBuffer());
  return { name: file.name, content: btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join("")) };
}

/**
 * @param {Record<string, string>} options
 * @param {(name: string, value: string) => void} change The value is empty to leave the matter to the file.
 */
export function optionFields(options, change) {
  const answers = { "": "Automatic", true: "Yes", false: "No" };
  /** @type {(label: string, name: string, value?: string) => HTMLElement} */
  const flag = (label, name, value = "true") =>
    checkField(label, name in options, (on) => change(name, on ? value : ""));
  const payoffs = String(status.payoffs);
  const selects = Object.entries(SWITCHES).map(([name, label]) =>
    selectField(label, answers, options[name] ?? "", (value) => change(name, value)),
  );
  return [
    html("div", { class: "fields" }, ...selects),
    html(
      "div",
      { class: "row" },
      flag("Cubeless", "cubeless"),
      flag("Unfinished", "unfinished"),
      !hasStandardPayoffs() && flag(`Payoffs ${payoffs}`, "payoffs", payoffs),
    ),
  ];
}
