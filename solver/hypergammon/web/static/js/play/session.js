/** A match or a money session against the bot, saved after every change. */

import { forThisStore, Saved } from "../saved.js";
import { sentence } from "../words.js";

/** @import { Made } from "../parts/moving.js" */
/** @import { Moment, Rules, Severity } from "../types.js" */

export const PERSON = 0;
export const BOT = 1;

/** @typedef {{rules: Rules, level: string, name: string}} Setup */
/** @typedef {{name: string, best: string, loss: number, severity: Severity | null}} Decided */
/** @typedef {Moment & {decided?: Decided}} Entry `decided` is there if the person chose the action. */
/**
 * @typedef {object} Sitting
 * @property {Setup} setup
 * @property {number} seed For the bot's choices.
 * @property {Entry[][]} games
 * @property {Record<string, string>} rolls By game and turn. They outlive an undo, which so cannot change the dice.
 * @property {Made} made
 */

/** @returns {Saved<Sitting>} */
export const savedSitting = () => new Saved(forThisStore("play"), "game");

export const newSeed = () => crypto.getRandomValues(new Uint32Array(1))[0];

export class Session {
  #sitting;
  #saved;

  /**
   * @param {Sitting} sitting
   * @param {Saved<Sitting>} saved
   */
  constructor(sitting, saved) {
    this.#sitting = sitting;
    this.#saved = saved;
  }

  save() {
    this.#saved.write(this.#sitting);
  }

  get setup() {
    return this.#sitting.setup;
  }

  /** @returns {[string, string]} */
  get names() {
    return [this.setup.name, `${sentence(this.setup.level)} bot`];
  }

  /** The number of the game in hand. */
  get number() {
    return this.#sitting.games.length;
  }

  /** Of the game in hand. */
  get entries() {
    return this.#sitting.games[this.number - 1];
  }

  get latest() {
    return this.entries[this.entries.length - 1];
  }

  get game() {
    return this.latest.game;
  }

  /** The entries that a record needs, which leaves out a last game in which nobody has moved. */
  get recorded() {
    return this.#sitting.games.filter((entries) => entries.length > 2).flat();
  }

  get seed() {
    return this.#sitting.seed;
  }

  get #turn() {
    return `${this.number}:${this.entries.filter(({ game }) => game.dice).length}`;
  }

  /** The action that rolls: with this turn's dice if they were thrown before, and otherwise left to the server. */
  get roll() {
    return this.#sitting.rolls[this.#turn] ?? "roll";
  }

  get made() {
    return this.#sitting.made;
  }

  set made(made) {
    this.#sitting.made = made;
    this.save();
  }

  /**
   * @param {Moment} moment
   * @param {Decided} [decided]
   */
  add({ game, action, score_after, match_over }, decided) {
    if (this.game.phase === "over") this.#sitting.games.push([]);
    if (game.dice && action) this.#sitting.rolls[this.#turn] = action;
    this.entries.push({ game, action, score_after, match_over, decided });
    this.made = [];
  }

  get canUndo() {
    return this.made.length > 0 || this.#sitting.games.some((entries) => entries.some(({ decided }) => decided));
  }

  /** Take back the last move of a play in the making, or else go back to the person's last decision. */
  undo() {
    if (!this.made.length && this.canUndo) {
      const { games } = this.#sitting;
      games.length = games.findLastIndex((entries) => entries.some(({ decided }) => decided)) + 1;
      this.entries.length = this.entries.findLastIndex(({ decided }) => decided);
    }
    this.made = this.made.slice(0, -1);
  }
}
