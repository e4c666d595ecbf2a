// What the server says of exercises and profiles.

import type { Schemas } from "../schema";

export type Standing = Schemas["ExerciseStanding"];

export type Exercise = Required<Schemas["Exercise"]>;

export type Mark = Schemas["Mark"];

export type Assignment = Schemas["Assignment"];

export type Student = Schemas["Student"];

export type Split = Schemas["Split"];

export const SPLITS: Split[] = ["phase", "motif", "opening", "time_left"];

export type Breakdown = Schemas["Breakdown"];

export type Weakness = Schemas["Weakness"];

export type Period = Schemas["Period"];

export type StudentsGame = Schemas["StudentsGame"];
