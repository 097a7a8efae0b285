/** What has happened in a game: as sentences, and as a list of turns. */

import { html } from "../dom.js";
import { severityMark } from "../parts/ranking.js";
import { checkerIcon } from "../parts/tabletop.js";
import { cost, counted, unitOf } from "../words.js";
import { PERSON } from "./session.js";

/** @import { Entry, Session } from "./session.js" */

/** @type {(player: number, verb: string) => string} */
const does = (player, verb) => (player === PERSON ? `You ${verb}` : `The bot ${verb}s`);

/** @param {Entry} entry The last of a game. */
export function result({ game, match_over: matchOver }) {
  const won = `${does(game.winner ?? 0, "win")} ${counted(game.points, "point")}`;
  return `${won}${matchOver ? " and the match" : ""}.`;
}

/**
 * The action that led to an entry.
 * @param {Entry} entry
 */
export function told({ game, action }) {
  if (!game.last) return "";
  const [player, kind, moves] = game.last;
  if (kind === "roll") return `${does(player, "roll")} ${game.dice?.join("-")}.`;
  if (kind !== "play") return `${does(player, kind)}.`;
  return moves.length ? `${does(player, "play")} ${action}.` : `${player === PERSON ? "You" : "The bot"} cannot move.`;
}

/**
 * The turns of the game in hand, newest first, each mistake with its cost.
 * @param {Session} session
 */
export function turnList({ entries, game }) {
  const rows = entries.flatMap(({ game: after, action, decided }, index) => {
    if (!after.last || (after.dice && !decided?.severity)) return [];
    const row = html(
      "li",
      {},
      checkerIcon(after.last[0] === PERSON ? "light" : "dark"),
      html("span", { class: "quiet" }, entries[index - 1].game.dice?.join("")),
      html(
        "span",
        { class: "what" },
        decided?.name ?? action,
        decided?.severity && html("small", {}, `best: ${decided.best}`),
      ),
      decided?.severity &&
        html(
          "span",
          { class: decided.severity },
          `${cost(decided.loss, unitOf(game.rules))} `,
          severityMark(decided.severity),
        ),
    );
    return [row];
  });
  if (!rows.length)
    return html("p", { class: "quiet" }, "The moves will be listed here, with the cost of any mistake.");
  return html(
    "ol",
    { class: "turns", reversed: true, tabindex: 0, name: "turns", "aria-label": "Turns, newest first" },
    ...rows.reverse(),
  );
}
