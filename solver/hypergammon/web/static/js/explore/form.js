/** Explore: the fields for the dice, the cube, the score and an ID. */

import { button, html } from "../dom.js";
import { checkField, field, selectField } from "../parts/forms.js";
import { hasStandardPayoffs, matchesNote, payoffsNote, status, USUAL_LENGTH } from "../server.js";
import { changed } from "./editing.js";

/** @import { Address, Explored, Stakes } from "../types.js" */

/** @typedef {(address: Address) => void} Go */

const LONGEST_MATCH = 25;
const CUBES = [2, 4, 8, 16, 32, 64];
const FACES = [6, 5, 4, 3, 2, 1];
const ROLLS = FACES.flatMap((high) => FACES.filter((low) => low <= high).map((low) => `${high}${low}`));

/** @type {(top: boolean) => string[]} The side on roll, then its opponent. */
export const sideNames = (top) => (top ? ["Dark", "Light"] : ["Light", "Dark"]);

/**
 * @param {Explored} explored
 * @param {Go} go
 */
export function rollField({ address }, go) {
  /** @type {[string, string][]} */
  const rolls = ROLLS.map((roll) => [roll, [...roll].join("-")]);
  return selectField("Dice", [["", "Not rolled"], ...rolls], address.roll ?? "", (roll) =>
    go(changed(address, { roll })),
  );
}

/**
 * @param {Explored} explored
 * @param {Go} go
 */
export function stakesFields(explored, go) {
  const { address, stakes, top, turned } = explored;
  const { position, roll } = address;
  const base = changed({}, { position, roll, top });
  /** @type {Record<string, Address>} */
  const kinds = {
    cubeless: { cubeless: "true" },
    money: { cube: "1" },
    match: { score: `${usualLength()},${usualLength()}` },
  };
  const kind = stakes?.score ? "match" : stakes ? "money" : "cubeless";
  const names = { money: "Money", cubeless: "Money, no cube", ...(hasStandardPayoffs() && { match: "Match" }) };
  /** @type {(label: string, name: string) => HTMLElement} */
  const rule = (label, name) => checkField(label, name in address, (on) => go(changed(address, { [name]: on })));
  return [
    html(
      "div",
      { class: "fields" },
      selectField("On roll", { light: "Light", dark: "Dark" }, top ? "dark" : "light", () => go(turned)),
      selectField("Game", names, kind, (chosen) => go({ ...base, ...kinds[chosen] })),
      ...(stakes?.score ? scoreFields(explored, stakes.score, go) : []),
      stakes && !stakes.score?.crawford && cubeField(explored, stakes, go),
    ),
    html(
      "div",
      { class: "row" },
      kind === "money" && rule("Jacoby rule", "jacoby"),
      kind === "money" && rule("Beavers", "beavers"),
      kind === "match" &&
        ("match_jacoby" in address || status.jacoby_match_lengths.length > 1 || status.solve_missing) &&
        rule("Jacoby rule", "match_jacoby"),
      stakes?.score &&
        (stakes.score.away === 1) !== (stakes.score.opponent_away === 1) &&
        checkField("Crawford game", stakes.score.crawford, (crawford) =>
          go(changed(address, { crawford, cube: 1, owner: null })),
        ),
    ),
    kind === "match" && matchesNote(),
    payoffsNote(),
    html("p", { class: "quiet" }, "Move the checkers of either side to wherever you like."),
  ];
}

/** The longest solved match, up to the usual length. */
function usualLength() {
  return Math.min(status.match_lengths.at(-1) ?? 3, USUAL_LENGTH);
}

/**
 * @param {Explored} explored
 * @param {NonNullable<Stakes["score"]>} score
 * @param {Go} go
 */
function scoreFields({ address, top }, { away, opponent_away: opponentAway, crawford }, go) {
  const needs = [away, opponentAway];
  const options = Object.fromEntries(
    Array.from({ length: LONGEST_MATCH }, (_, index) => [index + 1, `${index + 1}-away`]),
  );
  const fields = sideNames(top).map((name, side) =>
    selectField(`${name} is`, options, String(needs[side]), (value) => {
      const score = needs.with(side, Number(value));
      const stillCrawford = crawford && (score[0] === 1) !== (score[1] === 1);
      go(changed(address, { score: String(score), crawford: stillCrawford }));
    }),
  );
  return top ? fields.reverse() : fields;
}

/**
 * @param {Explored} explored
 * @param {Stakes} stakes
 * @param {Go} go
 */
function cubeField({ address, top }, { cube, owner }, go) {
  const [mover, opponent] = sideNames(top);
  /** @type {Record<string, string>} */
  const owners = { centred: "centred", mover: `${mover}'s`, opponent: `${opponent}'s` };
  const owned = CUBES.flatMap((value) => [`${value} mover`, `${value} opponent`]);
  const states = [...new Set(["1 centred", ...owned, `${cube} ${owner}`])];
  const options = Object.fromEntries(
    states.map((state) => [state, `${state.split(" ")[0]}, ${owners[state.split(" ")[1]]}`]),
  );
  return selectField("Cube", options, `${cube} ${owner}`, (state) => {
    const [value, holder] = state.split(" ");
    go(changed(address, { cube: value, owner: holder }));
  });
}

/**
 * The field keeps what was typed, so that a refused ID can be mended.
 * @param {Go} go
 */
export function pasteForm(go) {
  const input = html("input", {
    required: true,
    placeholder: "XGID, GNU ID, OGID or points",
    autocapitalize: "off",
    spellcheck: "false",
  });
  /** @param {Event} event */
  const submit = (event) => {
    event.preventDefault();
    go({ position: input.value });
  };
  /** @param {ClipboardEvent} event A field of one line would run the lines of a whole clipboard together. */
  const paste = (event) => {
    const text = event.clipboardData?.getData("text") ?? "";
    if (!text.trim().includes("\n")) return;
    event.preventDefault();
    go({ position: text });
  };
  return html("form", { class: "paste", submit, paste }, field("Paste a position", input), html("button", {}, "Show"));
}

/** @param {Explored} explored */
export function identities({ xgid, gnubg_id: gnubgId, stakes }) {
  const rows = Object.entries({ XGID: xgid, "GNU ID": gnubgId }).map(([name, id]) => {
    const code = html("code", {}, id);
    const copy = () => {
      getSelection()?.selectAllChildren(code); // Plain HTTP has no clipboard, so there it is left selected.
      navigator.clipboard?.writeText(id).catch(() => {});
    };
    return html("li", {}, code, button("Copy", copy, { class: "small", name, "aria-label": `Copy the ${name}` }));
  });
  const leftOut = [
    !stakes && "No ID records that there is no cube",
    stakes?.match_jacoby && "No ID records the Jacoby rule in a match",
    stakes?.beavers && "A GNU ID does not record beavers",
  ].find(Boolean);
  return [
    html("ul", { class: "ids" }, ...rows),
    leftOut && html("p", { class: "quiet" }, `${leftOut}. This page's address does.`),
  ];
}
