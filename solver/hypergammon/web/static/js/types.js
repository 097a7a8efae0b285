/** What the server sends. /openapi.json has the same, with the meaning of each field. */

/** @typedef {[start: number, end: number, hit: boolean]} Move */
/** @typedef {{mover: number[], opponent: number[]}} Position */
/** @typedef {"inaccuracy" | "error" | "blunder"} Severity */
/** @typedef {"points" | "match"} Unit */

/**
 * @typedef {object} Rules
 * @property {number} [length]
 * @property {boolean} [cube]
 * @property {boolean} [jacoby]
 * @property {boolean} [beavers]
 * @property {boolean} [match_jacoby]
 */

/**
 * @typedef {object} Game
 * @property {Rules} rules
 * @property {Position} position
 * @property {[number, number]} score
 * @property {boolean} crawford
 * @property {number} on_roll
 * @property {"opening" | "roll" | "play" | "doubled" | "over"} phase
 * @property {[number, number] | null} dice
 * @property {number} cube
 * @property {number | null} owner
 * @property {number | null} winner
 * @property {number} points
 * @property {[player: number, kind: string, moves: Move[]] | null} last
 */

/**
 * A game, and the action that led to it.
 * @typedef {object} Moment
 * @property {Game} game
 * @property {string | null} action
 * @property {[number, number]} score_after
 * @property {boolean} match_over
 */

/**
 * @typedef {object} Status
 * @property {number} checkers
 * @property {number[]} payoffs
 * @property {string[]} tables
 * @property {string[]} lacking_tables
 * @property {{cubeless: boolean, cube: boolean, jacoby: boolean, jacoby_beavers: boolean}} money
 * @property {number[]} match_lengths
 * @property {number[]} jacoby_match_lengths
 * @property {string | null} match_command
 * @property {boolean} published
 * @property {boolean} solve_missing
 * @property {{table: string | null, sweeps: number, progress: number} | null} solving
 * @property {string | null} solve_error
 * @property {{name: string, error_rate: number}[]} levels
 */

/** @typedef {{name: string, value: number, loss: number, moves: Move[], severity?: Severity | null}} Ranked */
/** @typedef {Ranked & {action: string, normalised_loss: number, severity: Severity | null}} Choice */
/** @typedef {{die: number, move: Move, leads_to: number}} NextMove */
/** @typedef {{dice: number[], next_moves: NextMove[], play: string | null}} PartialPlay */
/** @typedef {{choices: Choice[], partial_plays: PartialPlay[]}} Decision */

/** @typedef {Record<string, string>} Address The parameters of a position's URL. */
/**
 * @typedef {object} Stakes
 * @property {number} cube
 * @property {"centred" | "mover" | "opponent"} owner
 * @property {boolean} jacoby
 * @property {boolean} beavers
 * @property {boolean} match_jacoby
 * @property {{away: number, opponent_away: number, crawford: boolean} | null} score
 */
/**
 * @typedef {object} Verdict
 * @property {Record<string, number>} values
 * @property {number | null} value
 * @property {{action: string, best: string, options: Record<string, number>, taken: Address} | null} cube_action
 * @property {(Ranked & {win: number | null, leads_to: Address})[]} plays
 */
/**
 * @typedef {object} Explored
 * @property {Address} address
 * @property {Address} turned
 * @property {Position} position
 * @property {boolean} top
 * @property {Stakes | null} stakes
 * @property {[number, number] | null} roll
 * @property {number} result
 * @property {string} xgid
 * @property {string} gnubg_id
 * @property {Verdict | null} verdict
 * @property {string | null} unsolved
 */

/**
 * @typedef {object} Totals
 * @property {string} name
 * @property {Unit} unit
 * @property {number} error_rate
 * @property {number} checker_error
 * @property {number} cube_error
 * @property {number} luck
 * @property {number} mistakes
 */
/**
 * @typedef {object} Mistake
 * @property {number} event
 * @property {number} move
 * @property {number} player
 * @property {Game} game
 * @property {Choice & {severity: Severity}} chosen
 * @property {Choice} best
 */
/**
 * @typedef {object} ReviewedGame
 * @property {string} file
 * @property {[string, string]} names
 * @property {Unit} unit
 * @property {string} title
 * @property {string} outcome
 * @property {number[]} equities
 * @property {Mistake[]} mistakes
 */
/**
 * @typedef {object} Review
 * @property {Totals[]} players
 * @property {{file: string, headline: string, notes: string[]}[]} records
 * @property {ReviewedGame[]} games
 * @property {string[]} failures
 */

export {};
