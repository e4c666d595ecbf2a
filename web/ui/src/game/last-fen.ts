// The position that a user means by a FEN or by one game.

import { Problem } from "../api";
import { readGames } from "../engine";
import { t } from "../text";
import { gameAt } from "./tree";

export async function lastFenOf(text: string): Promise<string> {
  const { games, faults } = await readGames(text);
  const [tree] = games;
  if (games.length + faults.length > 1) throw new Problem("", t("oneGameOnly"));
  if (tree.fault) throw new Problem("bad_position", tree.fault);
  return gameAt(tree, tree.end).fen;
}
