// A game with its review written into it, for export. The user's own comments and variations stay.

import { statementsOf } from "../coach";
import { nodeOf, pathTo, withLine, withNode, withTag, type GameTree } from "../game/tree";
import { GLYPHS, type Reviewed, type Standing } from "./types";

/** PGN's marks up to this number judge a move, and a move has only one of them. */
const LAST_MOVE_GLYPH = 6;
/** What stands around the coach's words, as in the command's reports. */
const [BEGIN, END] = ["[%coach begin]", "[%coach end]"];

/** Without what an earlier review wrote. The earlier releases did not mark that, so it is also known by its words. */
function ownWords(comment: string, remarks: string[]): string {
  const unmarked = comment.replace(/\[%eval[^\]]*\]|\[%coach begin\].*?\[%coach end\]/gs, "");
  return remarks.reduce((text, remark) => text.replaceAll(remark, ""), unmarked);
}

function evaluationOf({ mate, centipawns }: Standing): string {
  if (mate) return `[%eval #${mate}]`;
  return centipawns == null ? "" : `[%eval ${(centipawns / 100).toFixed(2)}]`;
}

export function annotated(game: GameTree, reviewed: Reviewed): GameTree {
  const main = pathTo(game, game.end);
  let tree = withTag(game, "Annotator", "Chessmarro");
  for (const decision of reviewed.moves) {
    const number = main[decision.ply - 1] ?? 0;
    const { parent, comment = "", glyphs = [] } = nodeOf(tree, number);
    const statements = statementsOf(decision);
    const remarks = statements.map(({ text }) => text);
    const words = [ownWords(comment, remarks), ...(remarks.length > 0 ? [BEGIN, ...remarks, END] : [])];
    const glyph = GLYPHS[decision.label];
    tree = withNode(tree, number, {
      comment: [evaluationOf(decision.after), ...words].join(" "),
      glyphs: glyph ? [glyph, ...glyphs.filter((other) => other > LAST_MOVE_GLYPH)] : glyphs,
    });
    for (const { line, isAfter } of glyph ? statements : [])
      [tree] = withLine(tree, isAfter ? number : parent, line);
  }
  return tree;
}
