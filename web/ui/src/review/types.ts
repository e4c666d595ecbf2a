// What the judge and the coach answer.

import type { Color } from "chessops/types";
import type { Sentence } from "../text";

export interface Standing {
  chance: number;
  centipawns: number | null;
  mate: number | null;
  rollouts?: { score: number | null; band: [number, number] | null; unfinished: number };
}

export interface Decision {
  ply: number;
  side: Color;
  move: string;
  name: string;
  label: "best" | "good" | "inaccuracy" | "mistake" | "blunder";
  lost: number;
  after: Standing;
  better: string[];
  better_text: string;
  refutation: string[];
  refutation_text: string;
  remarks: (Sentence & {
    bearing: "allowed" | "missed" | "found";
    motif: string;
    is_tactic: boolean;
    line: string[];
  })[];
  impact?: { change: number; within_noise: boolean };
}

export interface Coaching {
  last: Decision | null;
  hint: { steps: Sentence[]; line: string[] } | null;
}

export interface Marks {
  name: string;
  accuracy: number | null;
  inaccuracies: number;
  mistakes: number;
  blunders: number;
}

export interface Reviewed extends Record<Color, Marks> {
  fen: string;
  start: Standing;
  moves: Decision[];
  decisive: number[];
}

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
