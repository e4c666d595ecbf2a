// `make types` writes this file from the server's OpenAPI description.

export type Action = "release" | "rename" | "merge" | "erase";
export type AddedGames = Faults & {
  added: number;
  known: number;
  others: number;
  player?: string | null;
};
export type Elo = number | string;
export type Bearing = "allowed" | "missed" | "found";
export type RolloutScore = RolloutCounts & {
  band?: number[] | null;
  score?: number | null;
};
export type Label = "best" | "good" | "inaccuracy" | "mistake" | "blunder";
export type Remark = Sentence & {
  bearing: Bearing;
  is_tactic: boolean;
  line: string[];
  motif: Motif;
};
export type Motif =
  | "backRankMate"
  | "mate"
  | "hangingPiece"
  | "fork"
  | "skewer"
  | "discoveredAttack"
  | "pin"
  | "material"
  | "trappedPiece"
  | "capturingDefender"
  | "promotion"
  | "stalemate"
  | "draw"
  | "gain"
  | "recapture"
  | "mateThreat"
  | "threat"
  | "check"
  | "passedPawn";
export type Imported = Faults & {
  answers: number;
  completed?: number;
  conflicts?: number;
  exercises?: number;
  other_solutions?: number;
  other_words?: number;
  scenarios: number;
  unchanged?: number;
};
export type Keep = "nickname" | "to";
export type Kind = "served" | "classic" | "class" | "checkpoint";
export type LatestCompetition = Status_Competition | null;
export type Status_Competition = Stage & {
  games: Finished[];
  nodes?: number | null;
  number?: number;
  players: string[];
  standings: Place[];
  total: number;
} & {
  error_sentence?: Sentence | null;
};
export type Stage =
  | {
      state: "running";
    }
  | {
      state: "done";
    }
  | {
      state: "stopped";
    }
  | {
      error: string;
      state: "failed";
    };
export type LatestRanking = Status_Ranking | null;
export type Status_Ranking = Stage & {
  models: string[];
  scores: SuiteScore[];
  suite: string;
} & {
  error_sentence?: Sentence | null;
};
export type LatestTraining = Status_Training | null;
export type Status_Training = Stage & {
  comparison?: Comparison | null;
  curve: Point[];
  name: string;
  parent: string;
  steps: number;
} & {
  error_sentence?: Sentence | null;
};
export type Listed = Failure & {
  kind: Kind;
  name: string;
  parameters?: number | null;
  parent?: string | null;
  rating_aware: boolean;
};
export type Mark =
  | {
      mark: "solved";
    }
  | {
      mark: "right";
      reply: string;
    }
  | {
      mark: "wrong";
      refutation: string[];
      remark?: Remark | null;
    };
export type Side = "white" | "black";
export type Profile = Breakdown & {
  exercises: WholeExercise[];
  games: number;
  has_enough_games: boolean;
  moves: number;
  name: string;
  plays_like?: number | null;
  plays_like_interval?: number[] | null;
  trend: Period[];
  work_on: Weakness[];
};
export type Weakness = Loss & {
  boards: Mistake[];
  split: Split;
};
export type Split = "phase" | "motif" | "opening" | "time_left";
export type Review = Faults & {
  html: string;
  pgn: string;
  report: {};
  scenarios: {}[];
};
export type Role = "stranger" | "student" | "teacher";
export type ShownProfile = Failure & {
  account?: string | null;
  allows_accounts: boolean;
  games_with_no_side: number;
  is_fetching: boolean;
  min_games: number;
  profile: Profile;
  waiting_games: number;
};

export interface Schemas {
  Action: Action;
  AddedGames: AddedGames;
  Answer: Answer;
  Assignment: Assignment;
  Batch: Batch;
  Bearing: Bearing;
  Breakdown: Breakdown;
  Change: Change;
  Choice: Choice;
  CoachRequest: CoachRequest;
  Coaching: Coaching;
  Comparison: Comparison;
  Context: Context;
  Decision: Decision;
  Elo: Elo;
  Evaluation: Evaluation;
  Exercise: Exercise;
  ExerciseStanding: ExerciseStanding;
  Failure: Failure;
  Faults: Faults;
  Finished: Finished;
  Health: Health;
  Hint: Hint;
  Impact: Impact;
  Imported: Imported;
  Invitation: Invitation;
  Keep: Keep;
  Kind: Kind;
  Label: Label;
  LatestCompetition: LatestCompetition;
  LatestRanking: LatestRanking;
  LatestTraining: LatestTraining;
  Line: Line;
  Listed: Listed;
  Loss: Loss;
  Mark: Mark;
  Marked: Marked;
  Marks: Marks;
  Mistake: Mistake;
  Motif: Motif;
  MoveRequest: MoveRequest;
  Moves: Moves;
  NewAccount: NewAccount;
  NewAnswer: NewAnswer;
  NewAssignment: NewAssignment;
  NewAttempt: NewAttempt;
  NewCompetition: NewCompetition;
  NewExercise: NewExercise;
  NewRanking: NewRanking;
  NewScenario: NewScenario;
  NewSide: NewSide;
  NewTraining: NewTraining;
  NicknameChange: NicknameChange;
  Node: Node;
  Period: Period;
  Place: Place;
  PlayerSummary: PlayerSummary;
  Point: Point;
  PositionScore: PositionScore;
  Problem: Problem;
  Profile: Profile;
  ProfileReport: ProfileReport;
  Proposal: Proposal;
  Question: Question;
  Remark: Remark;
  Review: Review;
  ReviewRequest: ReviewRequest;
  ReviewedGame: ReviewedGame;
  Role: Role;
  RolloutCounts: RolloutCounts;
  RolloutScore: RolloutScore;
  Sentence: Sentence;
  Session: Session;
  Settings: Settings;
  Share: Share;
  Shown: Shown;
  ShownProfile: ShownProfile;
  ShownSolution: ShownSolution;
  Side: Side;
  Split: Split;
  Stage: Stage;
  Status_Competition: Status_Competition;
  Status_Ranking: Status_Ranking;
  Status_Training: Status_Training;
  Stop: Stop;
  Student: Student;
  StudentMarks: StudentMarks;
  StudentsGame: StudentsGame;
  SuiteScore: SuiteScore;
  Text: Text;
  Tree: Tree;
  TypedMove: TypedMove;
  Underway: Underway;
  Vote: Vote;
  Weakness: Weakness;
  WholeExercise: WholeExercise;
  Words: Words;
}
export interface Faults {
  fault_sentences?: Sentence[];
  faults: string[];
}
export interface Sentence {
  blanks?: {
    [k: string]: Sentence;
  };
  key?: string;
  text: string;
}
export interface Answer {
  alternatives: unknown[][];
  mcts_tree?: Node | null;
  move?: string | null;
  visits: number;
}
export interface Node {
  children: Node[];
  move?: string | null;
  n_children: number;
  value: number;
  visits: number;
}
export interface Assignment {
  exercises: string[];
  id: string;
  title: string;
}
export interface Batch {
  context?: Context;
  elo?: Elo | null;
  /**
   * @maxItems 256
   */
  fens: string[];
  lookahead?: boolean;
  model?: string | null;
  moves?: string[][];
}
export interface Context {
  clock?: number | null;
  opponent_elo?: number | null;
  time_control?: string | null;
}
export interface Breakdown {
  by_motif: Loss[];
  by_opening: Loss[];
  by_phase: Loss[];
  by_time_left: Loss[];
}
export interface Loss {
  lost: number;
  moves: number;
  name: string;
  usual: number;
}
export interface Change {
  favourites: string[];
  fen: string;
  id: string;
  moves: string[];
  title: string;
}
export interface Choice {
  ending?: string | null;
  lines: Line[];
  move?: string | null;
  nodes: number;
  tree?: Tree | null;
  value: number;
}
export interface Line {
  mate?: number | null;
  moves: string[];
  share: number;
  value: number;
  visits: number;
}
export interface Tree {
  children: Tree[];
  mate?: number | null;
  move?: string | null;
  prior: number;
  value: number;
  visits: number;
}
export interface CoachRequest {
  fen?: string | null;
  hint_only?: boolean;
  model?: string | null;
  moves?: string[];
}
export interface Coaching {
  hint?: Hint | null;
  last?: Decision | null;
}
export interface Hint {
  line: string[];
  steps: Sentence[];
}
export interface Decision {
  accuracy: number;
  after: PositionScore;
  better: string[];
  better_text: string;
  impact?: Impact | null;
  label: Label;
  lost: number;
  move: string;
  name: string;
  ply: number;
  refutation: string[];
  refutation_text: string;
  remarks: Remark[];
  side: string;
}
export interface PositionScore {
  centipawns?: number | null;
  chance: number;
  mate?: number | null;
  rollouts?: RolloutScore | null;
}
export interface RolloutCounts {
  draws: number;
  losses: number;
  unfinished: number;
  wins: number;
}
export interface Impact {
  change: number;
  within_noise: boolean;
}
export interface Comparison {
  agreement: number[];
  pre_mate: number[];
  scenarios: Change[];
}
export interface Evaluation {
  policy: Share[];
  value?: number | null;
}
export interface Share {
  move: string;
  san: string;
  share: number;
}
export interface Exercise {
  difficulty: number;
  fen: string;
  hint: string;
  id: string;
  last_move?: string | null;
  mate_in?: number | null;
  played?: string | null;
  solution?: ShownSolution | null;
  standing: ExerciseStanding;
  themes: string[];
  title: string;
}
export interface ShownSolution {
  also_right: string[];
  line: string[];
}
export interface ExerciseStanding {
  comes_back: boolean;
  gave_up: boolean;
  is_back: boolean;
  is_open: boolean;
  solved_at?: number | null;
  solved_later: boolean;
  tries: number;
  wrong_tries: number;
}
export interface Failure {
  error?: string | null;
  error_sentence?: Sentence | null;
}
export interface Finished {
  moves: string[];
  pairing: number[];
  reason: string;
  result: number;
}
export interface Health {
  device: string;
  evaluated: number;
  model: string;
  searches: number;
  status: string;
  version: string;
}
export interface Invitation {
  addresses: string[];
  class_code: string;
  qr_svg?: string | null;
}
export interface Place {
  elo: number;
  elo_error: number;
  games: number;
  name: string;
  points: number;
}
export interface SuiteScore {
  fingerprint?: string;
  model: string;
  positions: number;
  top1: number;
  top1_interval: number[];
  top3?: number | null;
}
export interface Point {
  loss: number;
  step: number;
  val_top1?: number | null;
}
export interface Marked {
  exercise: Exercise;
  result?: Mark | null;
}
export interface Marks {
  exercise_ids: string[];
  exercises: string[];
  fens: string[];
  students: StudentMarks[];
  title: string;
}
export interface StudentMarks {
  nickname: string;
  standings: ExerciseStanding[];
}
export interface Mistake {
  better?: string | null;
  exercise?: string | null;
  fen: string;
  game?: string;
  kinds: {
    [k: string]: string;
  };
  lost: number;
  played: string;
  reason?: Sentence | null;
}
export interface MoveRequest {
  context?: Context1;
  elo?: Elo | null;
  fen?: string | null;
  level?: number | null;
  lines?: number | null;
  lookahead?: boolean;
  model?: string | null;
  moves?: string[];
  nodes?: number | null;
  seed?: number | null;
  temperature?: number | null;
  top_p?: number | null;
  tree_plies?: number;
}
export interface Context1 {
  clock?: number | null;
  opponent_elo?: number | null;
  time_control?: string | null;
}
export interface Moves {
  fen: string;
  moves: string[];
}
export interface NewAccount {
  account: string;
}
export interface NewAnswer {
  comment?: string | null;
  language?: string | null;
  move: string;
}
export interface NewAssignment {
  exercises: string[];
  students?: string[] | null;
  title: string;
}
export interface NewAttempt {
  gives_up?: boolean;
  moves?: string[];
}
export interface NewCompetition {
  games: number;
  nodes?: number | null;
  players: string[];
}
export interface NewExercise {
  also_right?: string[] | null;
  fen: string;
  hint?: string;
  line: string[];
  themes?: string[];
  title?: string;
}
export interface NewRanking {
  models: string[];
  suite: string;
}
export interface NewScenario {
  comment?: string;
  position: string;
  themes?: string[];
  title?: string;
}
export interface NewSide {
  side: Side;
}
export interface NewTraining {
  name: string;
  parent?: string | null;
  steps?: number | null;
}
export interface NicknameChange {
  action: Action;
  keep?: Keep | null;
  nickname: string;
  to?: string;
}
export interface Period {
  plays_like: number;
  plays_like_interval: number[];
  until_game: number;
}
export interface PlayerSummary {
  accuracy?: number | null;
  best: number;
  blunders: number;
  games: number;
  inaccuracies: number;
  mistakes: number;
  moves: number;
  name: string;
  points: number;
}
export interface Problem {
  code: string;
  error: string;
  sentence: Sentence;
}
export interface WholeExercise {
  also_right: string[];
  difficulty: number;
  fen: string;
  hint: string;
  id: string;
  last_move?: string | null;
  line: string[];
  played?: string | null;
  steps: number;
  themes: string[];
  title: string;
}
export interface ProfileReport {
  class: Breakdown;
  class_work_on: Weakness[];
  players: Profile[];
}
export interface Proposal {
  move: string;
  votes: Vote[];
}
export interface Vote {
  author: string;
  comment: string;
}
export interface Question {
  fen: string;
  mcts_tree?: boolean | null;
  simulations?: number | null;
}
export interface ReviewRequest {
  model?: string | null;
  nodes?: number | null;
  pgn: string;
  rollouts?: number;
  ticket?: number | null;
}
export interface ReviewedGame {
  black: PlayerSummary;
  decisive: number[];
  fen: string;
  moves: Decision[];
  opening?: string | null;
  result: string;
  start: PositionScore;
  stopped?: Stop | null;
  white: PlayerSummary;
}
export interface Stop {
  ply: number;
  text: string;
}
export interface Session {
  class_code?: string | null;
  classroom: boolean;
  damaged_files: string[];
  has_claimed: boolean;
  has_engine: boolean;
  languages: string[];
  model: string;
  nickname: string;
  personal_code?: string | null;
  role: Role;
  student_ids: string[];
}
export interface Settings {
  allows_accounts?: boolean;
}
export interface Shown {
  answered: number;
  author: string;
  comment: string;
  fen: string;
  id: string;
  own?: string | null;
  own_comment: string;
  proposals?: Proposal[] | null;
  themes: string[];
  title: string;
}
export interface Student {
  answers: number;
  games: number;
  has_joined: boolean;
  is_claimed: boolean;
  is_teacher: boolean;
  nickname: string;
  solved: number;
}
export interface StudentsGame {
  date: string;
  fen: string;
  id: string;
  is_examined: boolean;
  moves: string[];
  result: string;
  side?: Side | null;
}
export interface Text {
  text: string;
}
export interface TypedMove {
  fen: string;
  language?: string | null;
  text: string;
}
export interface Underway {
  done: number;
  stage: string;
  total: number;
}
export interface Words {
  comment: string;
  themes: string[];
  title: string;
}
