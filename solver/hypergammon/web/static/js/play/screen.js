/** Play: the course of a game against the bot. */

import * as api from "../api.js";
import { html } from "../dom.js";
import { announce } from "../notices.js";
import { Moving } from "../parts/moving.js";
import { verdictText } from "../parts/ranking.js";
import { playerInTurn } from "../parts/tabletop.js";
import { Deck } from "../practise/deck.js";
import { poll } from "../server.js";
import { pause } from "../settings.js";
import { Task } from "../task.js";
import { unitOf } from "../words.js";
import { download, submitForReview } from "./record.js";
import { BOT, newSeed, Session, savedSitting } from "./session.js";
import { askForSetup, usualSetup } from "./setup.js";
import { result, told } from "./story.js";
import { PlayView } from "./view.js";

/** @import { Wait } from "../task.js" */
/** @import { Choice, Decision } from "../types.js" */
/** @import { Decided, Setup } from "./session.js" */

export class PlayScreen {
  element = html("div", { class: "screen" });
  task = new Task(this.element);
  /** Saving a file must not stop the bot in the middle of its turn. */
  #errand = new Task(html("div"));
  #saved = savedSitting();
  #view = new PlayView(this);
  /** @type {Session} Set by `open`, before anything is shown. */
  session = /** @type {any} */ (null);
  /** @type {Decision | null} The person's, while the game waits for it. */
  decision = null;
  /** @type {Choice | null} The hint that is on the board. */
  hinted = null;

  constructor() {
    // Without this, a second tab would write its older game over the one that was played on in the first.
    addEventListener("storage", ({ key }) => key === this.#saved.key && this.#outdate());
  }

  #outdate() {
    this.task.stop();
    this.decision = null;
    this.#view.showElsewhere(() => this.open());
  }

  open() {
    const sitting = this.#saved.read();
    // Until there is something to save, the game follows what the server has solved.
    if (!sitting) return this.#begin(usualSetup(), false);
    this.session = new Session(sitting, this.#saved);
    this.#advance();
  }

  /**
   * @param {Setup} setup
   * @param {boolean} keep
   */
  #begin(setup, keep) {
    this.task.run(async (wait) => {
      const first = await wait(api.start(setup.rules));
      this.session = new Session({ setup, seed: newSeed(), games: [[first]], rolls: {}, made: [] }, this.#saved);
      if (keep) this.session.save();
      this.#advance();
    });
  }

  get moving() {
    return this.decision && this.session.game.dice && new Moving(this.decision, this.session.made);
  }

  /**
   * Go on until the person has something to do.
   * @param {(wait: Wait) => Promise<void>} [first] The person's own action. A retry does not repeat it once it is made.
   */
  #advance(first) {
    const { session } = this;
    const from = session.game;
    this.decision = this.hinted = null;
    this.task.run(async (wait) => {
      if (first && session.game === from) {
        this.#view.showControls(true);
        await first(wait);
      }
      await wait(this.#view.show(true));
      while (session.game.phase !== "over" && session.game.phase !== "opening" && !this.decision) {
        await this.#turn(wait);
      }
      this.#view.show(false);
    });
  }

  /**
   * Do one thing that needs no choice of the person's, or else find its decision.
   * @param {Wait} wait
   */
  async #turn(wait) {
    const { game, setup, seed } = this.session;
    if (playerInTurn(game) === BOT) {
      const [action] = await wait(Promise.all([api.choose(game, setup.level, seed), pause()]));
      return this.#do(wait, action);
    }
    const decision = await wait(api.decision(game));
    const [first] = decision.choices;
    if (first && (!game.dice || first.moves.length)) {
      this.decision = decision;
    } else {
      await wait(pause());
      await this.#do(wait, first?.action ?? "roll");
    }
  }

  /**
   * @param {Wait} wait
   * @param {string} action
   * @param {Decided} [decided]
   */
  async #do(wait, action, decided) {
    const { session } = this;
    const before = session.game;
    const moment = await wait(api.act(before, action === "roll" ? session.roll : action));
    const { game } = moment;
    const alreadyMoved = session.made.length > 0;
    session.add(moment, decided);
    if (decided?.severity) {
      new Deck().add([before]);
      announce(verdictText(decided, decided.best, unitOf(game.rules)));
    }
    announce(game.phase === "over" ? `${told(moment)} ${result(moment)}` : told(moment));
    if (!alreadyMoved) await this.#view.actOut(wait, before, game);
    await wait(this.#view.show(true));
  }

  /** @param {Choice} choice */
  decide({ action, name, loss, severity }) {
    if (!this.decision) return; // A double click.
    const best = this.decision.choices[0].name;
    this.#advance((wait) => this.#do(wait, action, { name, best, loss, severity }));
  }

  /** Make the opening roll of this game, or of the next if this one is over. */
  rollToBegin() {
    const { session } = this;
    this.#advance(async (wait) => {
      if (session.game.phase === "over") session.add(await wait(api.act(session.game, "next")));
      await wait(this.#view.show(true));
      await this.#do(wait, "roll");
    });
  }

  undo() {
    const wholeTurn = !this.session.made.length || !this.decision;
    this.session.undo();
    announce(wholeTurn ? "Back to your last decision." : "Move taken back.");
    if (wholeTurn) this.#advance();
    else this.#view.show(false);
  }

  /** @param {Choice | null} choice */
  hint(choice) {
    this.hinted = choice;
    if (choice) this.session.made = [];
    this.#view.show(false);
  }

  async newGame() {
    await poll(); // A match may have been solved since the page was loaded.
    askForSetup(this.session.setup, this.session.recorded.length > 0, (setup) => this.#begin(setup, true));
  }

  save() {
    this.#errand.run(() => download(this.session));
  }

  review() {
    this.#errand.run(async () => {
      await submitForReview(this.session);
      location.hash = "#/review";
    });
  }
}
