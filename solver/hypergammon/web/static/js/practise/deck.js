/** The user's own mistakes, in the order in which they will be asked. */

import { forThisStore, Saved } from "../saved.js";

/** @import { Game } from "../types.js" */

/** @typedef {{game: Game, streak: number}} Card `streak` counts the right answers since the last wrong one. */

const MOST_CARDS = 500;
export const STREAK_TO_LEARN = 2;

/**
 * The same for the same decision, whichever player met it.
 * @param {Game} game
 */
function identity({ rules, position, dice, phase, cube, owner, on_roll: onRoll, score, crawford }) {
  const match = rules.length ? [score[onRoll], score[1 - onRoll], crawford] : [];
  return JSON.stringify([rules, position, dice, phase, cube, owner === null ? null : owner ^ onRoll, match]);
}

export class Deck {
  /** @type {Saved<Card[]>} */
  #saved = new Saved(forThisStore("mistakes"), "list of mistakes");

  get cards() {
    return this.#saved.read() ?? [];
  }

  /**
   * They are asked first. Past the limit, those at the back are forgotten.
   * @param {Game[]} games
   */
  add(games) {
    const fresh = new Map(games.map((game) => [identity(game), { game, streak: 0 }]));
    const others = this.cards.filter(({ game }) => !fresh.has(identity(game)));
    this.#saved.write([...fresh.values(), ...others].slice(0, MOST_CARDS));
  }

  /**
   * Send a card to the back, or drop it once it is learnt.
   * @param {Game} game
   * @param {boolean} right
   */
  answered(game, right) {
    const streak = right ? (this.cards.find((card) => identity(card.game) === identity(game))?.streak ?? 0) + 1 : 0;
    this.#saved.write([...this.#without(game), ...(streak < STREAK_TO_LEARN ? [{ game, streak }] : [])]);
  }

  /** @param {Game} game */
  remove(game) {
    this.#saved.write(this.#without(game));
  }

  /** @param {Game} game */
  #without(game) {
    return this.cards.filter((card) => identity(card.game) !== identity(game));
  }
}
