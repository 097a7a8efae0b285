/** Review: the errors and the luck in match files, or in the games just played. */

import * as api from "../api.js";
import { reveal } from "../board/motion.js";
import { button, card, html, refill } from "../dom.js";
import { announce, warn } from "../notices.js";
import { selectField } from "../parts/forms.js";
import { exploreLink, verdictText } from "../parts/ranking.js";
import { submitForReview } from "../play/record.js";
import { Session, savedSitting } from "../play/session.js";
import { Deck } from "../practise/deck.js";
import { freshQuiz, savedQuiz } from "../practise/quiz.js";
import { Task } from "../task.js";
import { counted } from "../words.js";
import { Comparison } from "./comparison.js";
import { encoded, MOST_BYTES, namesAnOption, optionFields, savedFiles } from "./files.js";
import { graph } from "./graph.js";
import { fileList, mistakeList, totalsCard } from "./lists.js";

/** @import { Review, Totals } from "../types.js" */
/** @import { Reading } from "./files.js" */

export class ReviewScreen {
  /** @type {HTMLInputElement} */
  #chooser = html("input", {
    type: "file",
    multiple: true,
    hidden: true,
    change: () => this.#take([...(this.#chooser.files ?? [])]),
  });
  #intake = html("div", { class: "stack" });
  #options = html("div", { class: "stack" });
  #rules = html("details", {}, html("summary", {}, "Rules that a file leaves out"), this.#options);
  #source = html("section", { class: "card source", "aria-label": "Files" }, this.#intake, this.#rules, this.#chooser);
  #lists = html("div", { class: "stack" });
  #findings = html("div", { class: "stack" });
  #comparison = new Comparison();
  element = html(
    "div",
    { class: "review" },
    html("div", { class: "stack" }, this.#source, this.#lists),
    this.#findings,
  );
  task = new Task(this.element);
  /** @type {Reading} */
  #reading = { files: [], options: {}, game: 0, mistake: 0 };
  /** @type {Review | null} */
  #review = null;

  constructor() {
    /** @type {(type: "dragover" | "dragleave" | "drop") => void} */
    const watch = (type) =>
      addEventListener(type, (event) => {
        if (!this.element.isConnected || !event.dataTransfer?.types.includes("Files")) return;
        event.preventDefault();
        this.#source.classList.toggle("inviting", type === "dragover");
        if (type === "drop") this.#take([...event.dataTransfer.files]);
      });
    watch("dragover");
    watch("dragleave");
    watch("drop");
  }

  open() {
    const reading = savedFiles.read() ?? this.#reading;
    // A file that was refused may have needed a table that has been solved since.
    const isWhole = this.#review?.failures.length === 0;
    if (isWhole && JSON.stringify(reading) === JSON.stringify(this.#reading)) this.#showSource();
    else this.#analyse(reading);
  }

  /** @param {File[]} files */
  async #take(files) {
    this.#chooser.value = ""; // So that the same file can be chosen again.
    if (files.reduce((sum, { size }) => sum + size, 0) > MOST_BYTES) {
      return warn(`These files are over ${MOST_BYTES / 1e6} MB. Review fewer at a time, or use hypergammon analyse.`);
    }
    try {
      const read = await Promise.all(files.map(encoded));
      // What was said of earlier files would grade these under the wrong rules.
      const options = this.#reading.files.length ? {} : this.#reading.options;
      if (read.length) this.#analyse({ files: read, options, game: 0, mistake: 0 });
    } catch {
      warn("The browser could not read these files. If one is a folder, choose the files in it.");
    }
  }

  /** @param {Reading} reading */
  #analyse(reading) {
    this.#reading = reading;
    this.#review = null;
    this.task.stop();
    savedFiles.write(reading);
    refill(this.#lists);
    refill(this.#findings);
    this.#showSource();
    if (!reading.files.length) return;
    this.task.run(async (wait) => {
      refill(this.#lists, html("progress", { "aria-label": "Analysing" }));
      const review = await wait(api.review(reading.files, reading.options)).finally(() => refill(this.#lists));
      this.#review = review;
      this.#showSource();
      this.#show(review, reading.game < 0 ? review.games.length - 1 : reading.game, reading.mistake);
      announce([`${counted(review.games.length, "game")} analysed.`, ...review.failures].join(" "));
    });
  }

  #showSource() {
    const [review, { files, options }] = [this.#review, this.#reading];
    const saved = savedSitting();
    const sitting = saved.read();
    const session = sitting && new Session(sitting, saved);
    const reviewSession = () =>
      this.task.run(async (wait) => {
        if (session) await wait(submitForReview(session));
        this.open();
      });
    if (Object.keys(options).length || review?.failures.some(namesAnOption)) this.#rules.open = true;
    this.#source.classList.toggle("empty", !files.length);
    refill(
      this.#intake,
      html(
        "div",
        { class: "invitation" },
        html(
          "div",
          {},
          html("h2", {}, "Drop match files here"),
          !files.length &&
            html("p", { class: "quiet" }, ".mat, .txt or .sgf. Every decision is graded against perfect play."),
        ),
        html(
          "div",
          { class: "row" },
          button("Choose files", () => this.#chooser.click(), { class: files.length ? "small" : "primary" }),
          button("Take my last games", reviewSession, {
            class: files.length > 0 && "small",
            disabled: !session?.recorded.length,
          }),
        ),
      ),
      ...(review ? fileList(review, () => this.#analyse(this.#reading)) : []),
    );
    /** @type {(name: string, value: string) => void} */
    const change = (name, value) => {
      const kept = Object.entries({ ...options, [name]: value }).filter(([, each]) => each);
      this.#analyse({ files, options: Object.fromEntries(kept), game: 0, mistake: 0 });
    };
    refill(this.#options, ...optionFields(options, change));
  }

  /**
   * @param {Review} review
   * @param {number} number The game's place in the review.
   * @param {number} shown The mistake's place in the game.
   */
  #show(review, number, shown) {
    const game = review.games[number];
    if (!game) return;
    savedFiles.write(Object.assign(this.#reading, { game: number, mistake: shown }));
    const mistake = game.mistakes.at(shown);
    const pick = (/** @type {number} */ index) => {
      this.#show(review, number, index);
      reveal(this.#comparison.element);
    };
    const titles = review.games.map(
      ({ file, title, outcome }) => `${review.records.length > 1 ? `${file}: ` : ""}${title}: ${outcome}`,
    );
    /** @type {(label: string, step: number, key: string) => HTMLElement} */
    const stepButton = (label, step, key) => {
      const to = neighbour(review, number, shown, step);
      return button(label, () => to && this.#show(review, ...to), {
        class: "small",
        disabled: !to,
        "aria-keyshortcuts": key,
      });
    };
    if (mistake) this.#comparison.show(mistake, game.names);
    refill(
      this.#lists,
      totalsCard(review, (player) => practise(review, player)),
      card(
        "Mistakes",
        selectField("Game", Object.entries(titles), String(number), (chosen) => this.#show(review, Number(chosen), 0)),
        mistakeList(game, shown, pick),
      ),
    );
    refill(
      this.#findings,
      html(
        "section",
        { class: "card", "aria-label": "The mistake beside the best choice" },
        html(
          "div",
          { class: "row spread" },
          html("div", { class: "row" }, stepButton("Previous", -1, "["), stepButton("Next mistake", 1, "]")),
          mistake && exploreLink(mistake.game),
        ),
        mistake ? this.#comparison.element : html("p", {}, "Neither player made a mistake in this game."),
      ),
      html("section", { class: "card", "aria-label": "The course of the game" }, graph(game, shown, pick)),
    );
    if (mistake) announce(verdictText(mistake.chosen, mistake.best.name, game.unit));
  }
}

/**
 * The game and the place of the next mistake (1) or the one before (-1), which may be in another game.
 * @param {Review} review
 * @param {number} number
 * @param {number} shown
 * @param {number} step
 * @returns {[number, number] | null}
 */
function neighbour({ games }, number, shown, step) {
  if (games[number].mistakes[shown + step]) return [number, shown + step];
  for (let other = number + step; games[other]; other += step) {
    const { length } = games[other].mistakes;
    if (length) return [other, step > 0 ? 0 : length - 1];
  }
  return null;
}

/**
 * Go to Practise, with a player's mistakes first in the list, and the worst of them first.
 * @param {Review} review
 * @param {Totals} totals
 */
function practise({ games }, { name, unit }) {
  const mistakes = games
    .flatMap((game) => game.mistakes.filter(({ player }) => game.names[player] === name && game.unit === unit))
    .sort((a, b) => b.chosen.normalised_loss - a.chosen.normalised_loss);
  new Deck().add(mistakes.map(({ game }) => game));
  savedQuiz().write(freshQuiz("mistakes"));
  location.hash = "#/practise";
}
