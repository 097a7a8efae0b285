/** Every request that the page makes. The paths are relative, so a proxy may serve it all under any prefix. */

/** @import { Address, Decision, Explored, Game, Moment, Review, Rules, Status } from "./types.js" */

/** A request that failed, with a message that is fit to show. The status is 0 if no answer came. */
export class Refusal extends Error {
  /**
   * @param {string} message
   * @param {number} status
   */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/**
 * @param {string} path
 * @param {unknown} [body]
 */
async function request(path, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  let reply;
  let text;
  try {
    reply = await fetch(`api/v1/${path}`, body === undefined ? {} : post);
    text = await reply.text();
  } catch {
    throw new Refusal("The server does not answer. Is hypergammon web still running? Nothing here is lost.", 0);
  }
  const isJson = reply.headers.get("Content-Type")?.includes("json");
  const content = isJson ? JSON.parse(text) : text;
  if (reply.ok) return content;
  throw new Refusal(content.error ?? `The server failed, with status ${reply.status}.`, reply.status);
}

/** @type {Promise<any>} */
let latestLong = Promise.resolve();

/**
 * The server takes only a few analyses at once, so a tab sends its own one after another.
 * @param {() => Promise<any>} send
 */
function inTurn(send) {
  latestLong = latestLong.then(send, send);
  return latestLong;
}

/** @type {() => Promise<Status>} */
export const status = () => request("status");

/** @type {(rules: Rules) => Promise<Moment>} */
export const start = (rules) => request("games/start", { rules });

/** @type {(game: Game, action: string) => Promise<Moment>} */
export const act = (game, action) => request("games/act", { game, action });

/** @type {(game: Game, level: string, seed: number) => Promise<string>} */
export const choose = async (game, level, seed) => (await request("choose", { game, level, seed })).action;

/** @type {(first: Game, actions: string[], names: string[]) => Promise<string>} */
export const mat = (first, actions, names) =>
  inTurn(() => request(`mat?${new URLSearchParams(names.map((name) => ["names", name]))}`, [first, ...actions]));

/** @type {(game: Game) => Promise<Decision>} */
export const decision = (game) => request("page/decision", { game });

/** @type {(game: Game, topic: string, seed: number) => Promise<Game>} */
export const question = (game, topic, seed) => request("page/question", { game, topic, seed });

/** @type {(address: Address) => Promise<Explored>} */
export const explore = (address) => request(`page/position?${new URLSearchParams(address)}`);

let newestReview = 0;

/**
 * One that is overtaken while it waits its turn is never sent, since an analysis can take many seconds.
 * @type {(files: {name: string, content: string}[], options: Record<string, string>) => Promise<Review>}
 */
export const review = (files, options) => {
  const number = ++newestReview;
  return inTurn(() => {
    if (number !== newestReview) throw new Refusal("A newer review took the place of this one.", 0);
    return request(`page/review?${new URLSearchParams(options)}`, { files });
  });
};
