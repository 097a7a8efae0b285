/** Explore: the chances and the cube action. */

import { button, card, html } from "../dom.js";
import { cost, figure, percent, sentence, unbroken } from "../words.js";
import { sideNames } from "./form.js";

/** @import { Address, Explored, Unit, Verdict } from "../types.js" */

const RESULTS = ["", "a single game", "a gammon", "a backgammon"];

/** @type {(explored: Explored) => Unit} */
export const unitAt = ({ stakes }) => (stakes?.score ? "match" : "points");

/** @param {Explored} explored */
export function stakesName({ stakes }) {
  if (!stakes) return "Money, no cube";
  const { score, jacoby, match_jacoby: matchJacoby, beavers } = stakes;
  const rules = [score?.crawford && "Crawford", (jacoby || matchJacoby) && "Jacoby", beavers && "beavers"];
  return [score ? `${score.away}-away ${score.opponent_away}-away` : "Money", ...rules].filter(Boolean).join(", ");
}

/**
 * One sentence on the position, or on a worse play that is drawn on it.
 * @param {Explored} explored
 * @param {Verdict["plays"][number]} [shown]
 */
export function summary(explored, shown) {
  const { top, result, roll, verdict } = explored;
  const names = sideNames(top);
  if (result) return `${names[Number(result < 0)]} has won ${RESULTS[Math.abs(result)]}.`;
  if (!verdict) return "These stakes are not solved here.";
  if (shown?.loss) return `${unbroken(shown.name)} loses ${cost(shown.loss, unitAt(explored))}.`;
  if (roll) return `${names[0]} to play ${roll.join("-")}: ${unbroken((shown ?? verdict.plays[0]).name)}.`;
  return `${names[0]} on roll${verdict.cube_action ? `: ${verdict.cube_action.action}` : ""}.`;
}

/**
 * @param {Explored} explored
 * @param {Verdict} verdict
 */
export function chancesCard(explored, { values, value }) {
  const names = sideNames(explored.top);
  const unit = unitAt(explored);
  const figures = [
    value !== null && [unit === "match" ? "Wins the match" : "Equity with cube", figure(value, unit)],
    "equity" in values && ["Cubeless equity", figure(values.equity, "points")],
  ].filter((each) => each !== false);
  return card(
    `${names[0]}'s chances before the roll`,
    html(
      "dl",
      { class: "figures" },
      ...figures.map(([name, text]) => html("div", {}, html("dt", {}, name), html("dd", {}, text))),
    ),
    ...("win" in values ? outcomes(values, names) : []),
  );
}

/**
 * @param {Record<string, number>} values
 * @param {string[]} names
 */
function outcomes(values, names) {
  const rows = [
    [values.win, values.win_gammon, values.win_backgammon],
    [1 - values.win, values.lose_gammon, values.lose_backgammon],
  ];
  const shares = rows.map(([wins], side) => {
    const share = html("span", { class: names[side].toLowerCase() });
    share.style.flexGrow = String(Math.max(wins, 0));
    return share;
  });
  const cells = (/** @type {number[]} */ row) =>
    row.map((chance) => html("td", {}, chance === undefined ? "" : percent(chance)));
  const table = html(
    "table",
    {},
    html("tr", {}, html("td"), ...["Wins", "Gammon", "Backg."].map((title) => html("th", { scope: "col" }, title))),
    ...rows.map((row, side) => html("tr", {}, html("th", { scope: "row" }, names[side]), ...cells(row))),
  );
  return [html("div", { class: "shares" }, ...shares), table];
}

/**
 * @param {Explored} explored
 * @param {NonNullable<Verdict["cube_action"]>} cubeAction
 * @param {(address: Address) => void} go
 */
export function cubeCard(explored, { action, best, options, taken }, go) {
  const rows = Object.entries(options).map(([name, value]) =>
    html(
      "tr",
      { class: name === best && "chosen" },
      html("th", { scope: "row" }, sentence(name), name === best && html("span", { class: "unseen" }, " (best)")),
      html("td", {}, figure(value, unitAt(explored))),
    ),
  );
  const step = button("Double and take", () => go(taken), { class: "small" });
  return card(
    "Cube action",
    html("div", { class: "row spread" }, html("p", { class: "headline" }, sentence(action)), step),
    html("table", {}, ...rows),
  );
}

/** @param {string} message The server's, which may end in a command. */
export function unsolvedCard(message) {
  const [why, command] = message.split(/(?<=Run: )/);
  return card("Not solved", html("p", { class: "quiet" }, sentence(why), command && html("code", {}, command)));
}
