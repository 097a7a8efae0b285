/** Review: the files, the players' totals, and a game's mistakes. */

import { button, card, html } from "../dom.js";
import { severityMark } from "../parts/ranking.js";
import { checkerIcon } from "../parts/tabletop.js";
import { cost, counted, signed, size } from "../words.js";
import { namesAnOption } from "./files.js";

/** @import { Review, ReviewedGame, Totals } from "../types.js" */

/** @type {Record<string, (totals: Totals) => string>} */
const COLUMNS = {
  "Error rate": ({ error_rate: rate }) => rate.toFixed(1),
  Checker: ({ checker_error: error, unit }) => size(error, unit),
  Cube: ({ cube_error: error, unit }) => size(error, unit),
  Luck: ({ luck, unit }) => signed(luck, unit),
};

/**
 * How each file was read, or why it was not.
 * @param {Review} review
 * @param {() => void} again
 */
export function fileList({ records, failures }, again) {
  const read = records.map(({ file, headline, notes }) =>
    html("li", {}, html("b", {}, file), ` ${headline}`, ...notes.map((note) => html("p", { class: "quiet" }, note))),
  );
  return [
    html("ul", { class: "records" }, ...failures.map((text) => html("li", { class: "refusal" }, text)), ...read),
    failures.length > 0 && html("div", {}, button("Analyse again", again, { class: "small" })),
    [...failures, ...records.flatMap(({ notes }) => notes)].some(namesAnOption) &&
      html("p", { class: "quiet" }, "Here, a flag that begins with -- is set among the rules below."),
  ];
}

/**
 * @param {Review} review
 * @param {(player: Totals) => void} practise
 */
export function totalsCard({ players }, practise) {
  const rows = players.map((player) => {
    const figures = Object.entries(COLUMNS).map(([name, text]) =>
      html("div", {}, html("dt", {}, name), html("dd", {}, text(player))),
    );
    const attributes = {
      class: "small",
      disabled: !player.mistakes,
      "aria-label": `Practise the mistakes of ${player.name}`,
    };
    return html(
      "li",
      {},
      html(
        "p",
        {},
        html("bdi", { class: "name" }, player.name),
        " ",
        html("span", { class: "quiet" }, counted(player.mistakes, "mistake")),
      ),
      html("dl", { class: "figures" }, ...figures),
      button("Practise", () => practise(player), attributes),
    );
  });
  return card(
    "Totals",
    html("ul", { class: "totals" }, ...rows),
    html(
      "p",
      { class: "quiet" },
      "Error rate: thousandths of a point for each decision. Checker and cube: what mistakes cost in all.",
    ),
  );
}

/**
 * @param {ReviewedGame} game
 * @param {number} shown
 * @param {(mistake: number) => void} pick
 */
export function mistakeList({ mistakes, names, unit }, shown, pick) {
  const rows = mistakes.map(({ move, player, game, chosen: { name, loss, severity } }, index) => {
    const row = html(
      "button",
      { type: "button", name: `mistake ${index}`, "aria-pressed": String(index === shown), click: () => pick(index) },
      checkerIcon(player ? "dark" : "light"),
      html(
        "span",
        { class: "what" },
        html("b", {}, game.dice ? `${game.dice.join("")}: ${name}` : name),
        html("small", {}, `Move ${move}, `, html("bdi", {}, names[player])),
      ),
      html("span", { class: severity }, cost(loss, unit)),
      severityMark(severity),
    );
    return html("li", {}, row);
  });
  return html("ol", { class: "ranking" }, ...rows);
}
