/** Explore: any position, with all that the tables say of it. The URL is its whole state. */

import * as api from "../api.js";
import { seated } from "../board/scene.js";
import { button, card, html, refill } from "../dom.js";
import { announce, warn } from "../notices.js";
import { ranking } from "../parts/ranking.js";
import { Tabletop } from "../parts/tabletop.js";
import { Task } from "../task.js";
import { percent, sentence } from "../words.js";
import { changed, freeHandling, hashOf } from "./editing.js";
import { identities, pasteForm, rollField, stakesFields } from "./form.js";
import { chancesCard, cubeCard, stakesName, summary, unitAt, unsolvedCard } from "./report.js";
import { Trail } from "./trail.js";

/** @import { Scene } from "../board/scene.js" */
/** @import { Wait } from "../task.js" */
/** @import { Address, Explored, Verdict } from "../types.js" */

/** @typedef {Verdict["plays"][number]} Play */
/** @typedef {"URL" | "paste" | "control"} Origin Where an address came from. */

/** @type {(hash: string | undefined) => Address} */
const addressIn = (hash) => Object.fromEntries(new URLSearchParams(hash?.split("?")[1]));

const throwDie = () => 1 + Math.floor(6 * Math.random());

export class ExploreScreen {
  #tabletop = new Tabletop();
  #controls = html("div", { class: "controls" });
  #findings = html("div", { class: "stack" });
  #refusal = html("p", { class: "refusal", role: "alert" });
  #paste = pasteForm((address) => this.#load(address, "paste"));
  #fields = html("div", { class: "stack" });
  #stakes = html("span", { class: "quiet" });
  #setUp = html(
    "details",
    { class: "card set-up" },
    html("summary", {}, html("b", {}, "Set up"), this.#stakes),
    html("div", { class: "stack" }, this.#paste, this.#refusal, this.#fields),
  );
  element = html(
    "div",
    { class: "screen" },
    this.#tabletop.element,
    this.#controls,
    html("div", { class: "side" }, this.#setUp, this.#findings),
  );
  task = new Task(this.element);
  #trail = new Trail();

  /** @param {Address} address With none, the position that was last shown. */
  open(address) {
    if (!this.#trail.peek(0) && !address.position) this.#setUp.open = true;
    this.#load(Object.keys(address).length ? address : addressIn(this.#trail.peek(0)), "URL");
  }

  /** @param {Address} address */
  #go = (address) => this.#load(address, "control");

  /**
   * @param {Address} address
   * @param {Origin} origin
   */
  #load(address, origin) {
    this.task.run(async (wait) => {
      const explored = await this.#fetch(wait, address, origin);
      if (!explored) return;
      const hash = hashOf(explored.address);
      history[origin === "URL" || hash === location.hash ? "replaceState" : "pushState"](null, "", hash);
      this.#trail.visit(hash);
      if (origin === "paste") this.#paste.reset();
      this.#show(explored, explored.verdict?.plays[0]);
      announce(summary(explored));
    });
  }

  /**
   * What is refused changes nothing, but for a URL, which gives way to the starting position.
   * @param {Wait} wait
   * @param {Address} address
   * @param {Origin} origin
   */
  async #fetch(wait, address, origin) {
    refill(this.#refusal);
    try {
      return await wait(api.explore(address));
    } catch (error) {
      if (!(error instanceof api.Refusal && [400, 414].includes(error.status))) throw error;
      if (origin === "paste") refill(this.#refusal, sentence(error.message));
      else warn(`That gives no position: ${error.message}`);
      return origin === "URL" ? wait(api.explore({})) : null;
    }
  }

  /**
   * @param {Explored} explored
   * @param {Play | undefined} shown
   */
  #show(explored, shown) {
    const { position, stakes, roll, verdict, unsolved } = explored;
    const onRoll = Number(explored.top);
    const owner = { centred: null, mover: onRoll, opponent: 1 - onRoll }[stakes?.owner ?? "centred"];
    /** @type {Scene} */
    const scene = {
      sides: seated(position.mover, position.opponent, onRoll),
      onRoll,
      numbered: onRoll,
      dice: roll ?? undefined,
      cube: stakes && !stakes.score?.crawford ? { value: stakes.cube, owner, offered: false } : null,
      play: shown && { seat: onRoll, moves: shown.moves, tone: shown.loss ? "other" : "best" },
    };
    const plates = ["Light", "Dark"].map((name, seat) => {
      const inTurn = seat === onRoll && !explored.result;
      const away = seat === onRoll ? stakes?.score?.away : stakes?.score?.opponent_away;
      return { name, inTurn, detail: inTurn ? "on roll" : "", score: away ? `${away}-away` : "" };
    });
    this.#tabletop.show(scene, plates, freeHandling(explored, this.#go));
    this.#showControls(explored, shown);
    const plays = ranking(verdict?.plays ?? [], unitAt(explored), {
      shown,
      pick: (play) => this.#show(explored, play),
      board: this.#tabletop.element,
      note: ({ win }) => win !== null && `wins ${percent(win, 1)}`,
    });
    refill(
      this.#findings,
      unsolved && unsolvedCard(unsolved),
      shown && card(`Plays of ${roll?.join("-")}`, plays),
      verdict && chancesCard(explored, verdict),
      verdict?.cube_action && cubeCard(explored, verdict.cube_action, this.#go),
      card("IDs", ...identities(explored)),
    );
    refill(this.#fields, ...stakesFields(explored, this.#go));
    refill(this.#stakes, stakesName(explored));
    this.#tabletop.leadFocus(this.#controls);
  }

  /**
   * @param {Explored} explored
   * @param {Play | undefined} shown
   */
  #showControls(explored, shown) {
    const { address, result } = explored;
    /** @type {(label: string, steps: number, key: string) => HTMLElement} */
    const step = (label, steps, key) => {
      const hash = this.#trail.peek(steps);
      return button(label, () => this.#go(addressIn(hash)), { disabled: !hash, "aria-keyshortcuts": key });
    };
    const main = { name: "main", class: "primary", disabled: Boolean(result), "aria-keyshortcuts": "r" };
    refill(
      this.#controls,
      html(
        "div",
        { class: "prompt with-field" },
        html("p", {}, summary(explored, shown)),
        rollField(explored, this.#go),
      ),
      html(
        "div",
        { class: "actions" },
        button("Reset", () => this.#go(changed(address, { position: null, roll: null, top: null }))),
        step("Back", -1, "["),
        step("Forward", 1, "]"),
        shown
          ? button("Play it", () => this.#go(shown.leads_to), { ...main, "aria-label": `Play it: ${shown.name}` })
          : button("Roll", () => this.#go(changed(address, { roll: `${throwDie()}${throwDie()}` })), main),
      ),
    );
  }
}
