/** A session's record: saving it as a file, or handing it to Review. */

import * as api from "../api.js";
import { html } from "../dom.js";
import { encoded, savedFiles } from "../review/files.js";

/** @import { Session } from "./session.js" */

/** @param {Session} session */
async function matFile({ recorded, names }) {
  const name = `hypergammon-${new Date().toLocaleDateString("sv")}.mat`; // Sweden writes 2030-12-31.
  const actions = recorded.flatMap(({ action }) => action ?? []);
  return new File([await api.mat(recorded[0].game, actions, names)], name, { type: "text/plain" });
}

/** @param {Session} session */
export async function download(session) {
  const file = await matFile(session);
  html("a", { href: URL.createObjectURL(file), download: file.name }).click();
}

/**
 * Make the session the one file under review.
 * @param {Session} session
 */
export async function submitForReview(session) {
  const files = [await encoded(await matFile(session))];
  savedFiles.write({ files, options: {}, game: -1, mistake: 0 });
}
