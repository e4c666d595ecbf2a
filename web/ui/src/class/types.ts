// What the server says of exercises and profiles.

import type { Schemas } from "../schema";
import type { Decision } from "../review/types";

export type Standing = Schemas["ExerciseStanding"];

export type Exercise = Required<Schemas["Exercise"]>;

export type Mark =
  | { mark: "solved" }
  | { mark: "right"; reply: string }
  | { mark: "wrong"; refutation: string[]; remark: Decision["remarks"][number] | null };

export type Assignment = Schemas["Assignment"];

export type Student = Schemas["Student"];

export const SPLITS = ["phase", "motif", "opening", "time_left"] as const;
export type Split = (typeof SPLITS)[number];

export interface Loss {
  name: string;
  moves: number;
  lost: number;
  usual: number;
}

export type Breakdown = Record<`by_${Split}`, Loss[]>;

export interface Weakness extends Loss {
  split: Split;
  boards: { fen: string; played: string; better: string | null; exercise: string | null }[];
}

export interface Period {
  until_game: number;
  plays_like: number;
  plays_like_interval: [number, number];
}

export interface Profile extends Breakdown {
  name: string;
  games: number;
  has_enough_games: boolean;
  plays_like: number | null;
  plays_like_interval: [number, number] | null;
  trend: Period[];
  work_on: Weakness[];
}
