// What the judge and the coach answer.

import type { Schemas } from "../schema";

export type Standing = Schemas["PositionScore"];

export type Decision = Schemas["Decision"];

export type Coaching = Schemas["Coaching"];

export type Marks = Pick<
  Schemas["PlayerSummary"],
  "name" | "accuracy" | "inaccuracies" | "mistakes" | "blunders"
>;

export type Reviewed = Schemas["ReviewedGame"];

/** PGN's number for the mark of each bad move. */
export const GLYPHS: Partial<Record<Decision["label"], number>> = { inaccuracy: 6, mistake: 2, blunder: 4 };

// prettier-ignore
const MARKS: Record<number, string> = {
  1: "!", 2: "?", 3: "!!", 4: "??", 5: "!?", 6: "?!", 7: "□", 10: "=", 13: "∞",
  14: "⩲", 15: "⩱", 16: "±", 17: "∓", 18: "+−", 19: "−+",
};

export function markOf(glyph: number | undefined): string {
  return MARKS[glyph ?? 0] ?? "";
}
