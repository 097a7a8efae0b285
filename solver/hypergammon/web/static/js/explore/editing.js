/** Changes to a position, each as the address of the position that it leads to. */

import { BAR, OFF } from "../board/geometry.js";
import { seated } from "../board/scene.js";

/** @import { Handling } from "../board/hand.js" */
/** @import { Address, Explored } from "../types.js" */

const PLACES = Array.from({ length: BAR + 1 }, (_, index) => BAR - index);

/** @type {(address: Address) => string} The separators are left readable. */
export const hashOf = (address) => `#/explore?${new URLSearchParams(address).toString().replaceAll("%2C", ",")}`;

/**
 * @param {Address} address
 * @param {Record<string, string | number | boolean | null>} changes Null, false and "" take a parameter away.
 * @returns {Address}
 */
export function changed(address, changes) {
  const kept = Object.entries({ ...address, ...changes }).filter(([, value]) => value);
  return Object.fromEntries(kept.map(([name, value]) => [name, String(value)]));
}

/**
 * Any checker may go anywhere that the other side is not.
 * @param {Explored} explored
 * @param {(address: Address) => void} go
 * @returns {Handling}
 */
export function freeHandling({ address, position, top }, go) {
  const sides = seated(position.mover, position.opponent, Number(top));
  return {
    sources: sides.flatMap((side, seat) => [...new Set(side)].map((point) => ({ seat, point }))),
    targets: ({ seat, point }) =>
      PLACES.filter((to) => to !== point && (to === BAR || to === OFF || !sides[1 - seat].includes(BAR - to))),
    move: ({ seat, point }, to) => {
      const after = seated(sides[seat].with(sides[seat].indexOf(point), to), sides[1 - seat], seat ^ Number(top));
      go(changed(address, { position: after.join(" v ") }));
    },
  };
}
