/** How figures and rules are written. */

/** @import { Game, Rules, Unit } from "./types.js" */

/** @type {(rules: Rules) => Unit} */
export const unitOf = (rules) => (rules.length ? "match" : "points");

/** @type {(text: string) => string} A path or a name of a file at its start is left as it is. */
export const sentence = (text) => text.replace(/^[a-z](?=[a-z]*,?( |$))/, (first) => first.toUpperCase());

/** @type {(play: string) => string} A play that is split over two lines is easily misread. */
export const unbroken = (play) => play.replaceAll(" ", "\u00a0");

/** @type {(count: number, noun: string) => string} */
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** @type {(chance: number, digits?: number) => string} */
export const percent = (chance, digits = 2) => `${Math.max(100 * chance, 0).toFixed(digits)}%`;

/** @type {(amount: number, unit: Unit) => string} */
export const size = (amount, unit) => (unit === "match" ? percent(Math.abs(amount)) : Math.abs(amount).toFixed(4));

/** @type {(text: string) => boolean} */
const isNothing = (text) => !/[1-9]/.test(text);

/**
 * @param {number} amount
 * @param {Unit} unit
 */
export function signed(amount, unit) {
  const text = size(amount, unit);
  return isNothing(text) ? text : (amount < 0 ? "−" : "+") + text;
}

/** @type {(value: number, unit: Unit) => string} */
export const figure = (value, unit) => (unit === "match" ? percent(value) : signed(value, unit));

/**
 * A mistake never shows as nothing.
 * @param {number} loss
 * @param {Unit} unit
 */
export function cost(loss, unit) {
  const text = size(loss, unit);
  return loss > 0 && isNothing(text) ? `<${size(0.0001, unit)}` : text;
}

/** @param {Rules} rules */
export function rulesName({ length, cube = true, jacoby, beavers, match_jacoby }) {
  const extras = [!cube && "no cube", (jacoby || match_jacoby) && "Jacoby", beavers && "beavers"];
  return [length ? `Match to ${length}` : "Money", ...extras].filter(Boolean).join(", ");
}

/** @type {(game: Game) => string} */
export const gameStakes = (game) => rulesName(game.rules) + (game.crawford ? ", Crawford game" : "");
