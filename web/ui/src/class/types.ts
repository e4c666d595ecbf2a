// What the server says of exercises and profiles.

import type { Decision } from "../review/types";

export interface Standing {
  tries: number;
  solved_at: number | null;
  gave_up: boolean;
  is_open: boolean;
  is_back: boolean;
  comes_back: boolean;
  wrong_tries: number;
}

export interface Exercise {
  id: string;
  fen: string;
  last_move: string | null;
  title: string;
  themes: string[];
  hint: string;
  difficulty: number;
  played: string | null;
  standing: Standing;
  solution: { line: string[]; also_right: string[] } | null;
}

export type Mark =
  | { mark: "solved" }
  | { mark: "right"; reply: string }
  | { mark: "wrong"; refutation: string[]; remark: Decision["remarks"][number] | null };

export interface Assignment {
  id: string;
  title: string;
  exercises: string[];
}

export interface Student {
  nickname: string;
  is_claimed: boolean;
  has_joined: boolean;
  is_teacher: boolean;
  answers: number;
  games: number;
  solved: number;
}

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
