/** The positions that were visited one after another, for stepping back and forwards. */

import { Saved } from "../saved.js";

const LONGEST = 200;

export class Trail {
  /** @type {Saved<{hashes: string[], at: number}>} */
  #saved = new Saved("trail", "trail of positions", "sessionStorage");
  #state = this.#saved.read() ?? { hashes: [], at: -1 };

  /**
   * Note an arrival, by whatever way: the browser's own buttons also move along the trail.
   * @param {string} hash
   */
  visit(hash) {
    const state = this.#state;
    const step = [0, -1, 1].find((each) => this.peek(each) === hash);
    if (step === undefined) state.hashes = [...state.hashes.slice(0, state.at + 1), hash].slice(-LONGEST);
    state.at = step === undefined ? state.hashes.length - 1 : state.at + step;
    this.#saved.write(state);
  }

  /**
   * @param {number} steps From the position in hand.
   * @returns {string | undefined}
   */
  peek(steps) {
    return this.#state.hashes[this.#state.at + steps];
  }
}
