/** A mistake on one board, beside the best choice on another. */

import { html, refill } from "../dom.js";
import { severityMark } from "../parts/ranking.js";
import { gameScene, scoreText, Tabletop } from "../parts/tabletop.js";
import { cost, figure, unitOf } from "../words.js";

/** @import { Mistake } from "../types.js" */

export class Comparison {
  #halves = [0, 1].map(() => ({ caption: html("figcaption"), tabletop: new Tabletop() }));
  element = html(
    "div",
    { class: "comparison" },
    ...this.#halves.map(({ caption, tabletop }) => html("figure", {}, caption, tabletop.element)),
  );

  /**
   * The player who erred sits at the bottom.
   * @param {Mistake} mistake
   * @param {string[]} names
   */
  show({ game, player, chosen, best }, names) {
    const unit = unitOf(game.rules);
    const plates = [player, 1 - player].map((each) => ({
      name: names[each],
      score: scoreText(game.rules, game.score[each]),
    }));
    [chosen, best].forEach(({ name, moves, severity, loss, value }, half) => {
      const { caption, tabletop } = this.#halves[half];
      refill(
        caption,
        html("span", { class: "quiet" }, half ? "Best" : "Played"),
        html("b", {}, name),
        html("span", { class: "quiet" }, figure(value, unit)),
        severity && html("span", { class: `loses ${severity}` }, `loses ${cost(loss, unit)} `, severityMark(severity)),
      );
      tabletop.show(
        { ...gameScene(game, player), play: { seat: 0, moves, tone: half ? "best" : "other" } },
        plates,
        null,
        false,
      );
    });
  }
}
