// Brings in the one game that the first release's pages kept. Its own key is left as it is.

import { host } from "../host";
import { FOLDER, isStorageFull, store, stored } from "../storage";
import { addGame, type Seating } from "./saved";
import { endingAt, newTree, withLine } from "./tree";

interface Released extends Seating {
  start: string;
  /** The way to the position on the board. */
  moves: string[];
  /** The way to each end of the tree. The first was exported as the main line. */
  lines: string[][];
  /** Whether its player was looking back through it. */
  isPaused: boolean;
}

export function importReleasedGames(): void {
  for (const name of host.hasServer ? ["game"] : [`site${FOLDER}`, `site${FOLDER}index.html`]) {
    const old = stored<Partial<Released>>(name, {});
    if (!old.start || stored(`imported.${name}`, { isDone: false }).isDone) continue;
    const { start, moves, lines, isPaused, ...seating } = old as Released;
    const whole = lines.reduce((tree, line) => withLine(tree, 0, line)[0], newTree(start));
    const [tree, main] = withLine(whole, 0, isPaused ? (lines[0] ?? moves) : moves);
    const undated = { ...tree, tags: tree.tags.filter(([tag]) => tag !== "Date" && tag !== "Time") };
    // Two tabs that both do this write the same game.
    const id = name.endsWith(".html") ? "released-index" : "released";
    addGame(endingAt(undated, main.at(-1) ?? 0), seating, { id, isPaused });
    if (!isStorageFull()) store(`imported.${name}`, { isDone: true });
  }
}
