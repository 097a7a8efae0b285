/** The dialog that begins a match or a money session. */

import { html } from "../dom.js";
import { field, offered, openDialog, rulesField, selectField } from "../parts/forms.js";
import { matchesNote, payoffsNote, status } from "../server.js";
import { sentence } from "../words.js";

/** @import { Setup } from "./session.js" */

const LONGEST_NAME = 30;

/** @returns {Setup} */
export function usualSetup() {
  return { rules: offered(undefined), level: status.levels[1].name, name: "You" };
}

/**
 * @param {Setup} last
 * @param {boolean} replaces Whether there is a record that the new game would take the place of.
 * @param {(setup: Setup) => void} begin
 */
export function askForSetup(last, replaces, begin) {
  const setup = { ...last, rules: offered(last.rules) };
  const levels = Object.fromEntries(
    status.levels.map(({ name, error_rate: rate }) => [name, `${sentence(name)} (error rate ${rate})`]),
  );
  const name = html("input", { value: setup.name, maxlength: LONGEST_NAME, autocomplete: "nickname" });
  openDialog("New game", "Start", () => begin({ ...setup, name: name.value.trim() || "You" }), [
    rulesField(setup.rules, (rules) => Object.assign(setup, { rules })),
    payoffsNote(),
    matchesNote(),
    selectField("Opponent", levels, setup.level, (level) => Object.assign(setup, { level })),
    field("Your name", name),
    replaces && html("p", { class: "quiet" }, "This replaces the games so far. To keep them, first choose Save .mat."),
  ]);
}
