// Asks the engine in this browser. The server gets the same question only for what it alone can run.

import { ask, type Choice, type Evaluation, type Sentence, type Session } from "../api";
import type { Coaching, Reviewed } from "../review/types";
import type { GameTree, Place } from "../game/tree";
import { host } from "../host";
import type { Schemas } from "../schema";
import { language, t } from "../text";
import { loadParts, Thread, type Question } from "./thread";
import type { Progress } from "./worker";

/** A model's name, or null for the usual judge. */
export type Judge = string | null;

export type MoveRequest = Schemas["MoveRequest"] & { model: string };

export interface ReviewRequest {
  pgn: string;
  model: Judge;
  rollouts: number;
}

const PROGRESS_EVERY_MS = 400;
/** Each holds a copy of the network. */
const MAX_REVIEW_THREADS = 4;

// A typed move waits for no search, and a hint for no review.
const textThread = new Thread();
const searchThread = new Thread();
const reviewThreads = Array.from(
  { length: Math.min(navigator.hardwareConcurrency || 1, MAX_REVIEW_THREADS) },
  () => new Thread(true),
);

const networks = new Map<string, Promise<Blob | null>>();

/** A name that comes back may be another network's. */
export function forgetNetworksExcept(names: string[]): void {
  for (const name of networks.keys()) if (!names.includes(name)) networks.delete(name);
}

function networkOf(name: string): Promise<Blob | null> {
  const file = networks.get(name) ?? host.network(name);
  networks.set(name, file);
  file.catch(() => networks.delete(name));
  return file;
}

/** Fetches what Play and Review need, so that they work if the server goes away. They report a failure themselves. */
export function prepareEngine(model: string): void {
  void Promise.allSettled([loadParts(), networkOf(model)]);
}

/** Undefined if one of them runs only on the server. */
async function filesOf(models: string[]): Promise<Question["networks"]> {
  const files = new Map<string, Blob>();
  for (const name of models.filter((model) => model !== "classic")) {
    const file = await networkOf(name);
    if (!file) return undefined;
    files.set(name, file);
  }
  return files;
}

async function askModel<T>(route: string, body: { model: string }, signal?: AbortSignal): Promise<T> {
  const files = await filesOf([body.model]);
  return files
    ? searchThread.ask({ route, body, networks: files, signal })
    : ask("POST", route, body, signal);
}

async function filesOfJudge(
  model: Judge,
  session: Session,
  hasRollouts = false,
): Promise<Question["networks"]> {
  if (!model && session.has_engine) return undefined;
  return filesOf([model === "classic" && hasRollouts ? session.model : (model ?? session.model)]);
}

export function choose(request: MoveRequest, signal?: AbortSignal): Promise<Choice> {
  const seeded = { ...request, seed: Math.floor(Math.random() * 2 ** 32) };
  return askModel("move", seeded, signal);
}

/** `elo` asks how people of that rating play: both players then have it, and the network looks ahead. */
export async function evaluate(
  { fen, moves }: Place,
  model: string,
  signal?: AbortSignal,
  elo?: number,
): Promise<Evaluation> {
  const people = { elo, context: { opponent_elo: elo }, lookahead: elo !== undefined };
  const batch = { fens: [fen], moves: [moves], model, ...people };
  return (await askModel<[Evaluation]>("evaluate", batch, signal))[0];
}

export async function coach(
  request: Place & { model: Judge; hint_only: boolean },
  session: Session,
  signal: AbortSignal,
): Promise<Coaching> {
  const files = await filesOfJudge(request.model, session);
  if (!files) return ask("POST", "coach", request, signal);
  const body = { request, default_model: session.model };
  return searchThread.ask({ route: "coach", body, networks: files, signal });
}

export async function review(
  request: ReviewRequest,
  session: Session,
  signal?: AbortSignal,
  onProgress?: (progress: Progress) => void,
): Promise<Reviewed> {
  const networks = await filesOfJudge(request.model, session, request.rollouts > 0);
  if (!networks) {
    return (await reviewOnServer<{ report: { games: [Reviewed] } }>(request, signal, onProgress)).report
      .games[0];
  }
  const states = reviewThreads.map((): Progress => ({ stage: "judging", share: 0 }));
  // When one part fails, the others are of no use.
  const others = new AbortController();
  signal?.throwIfAborted();
  signal?.addEventListener("abort", () => others.abort(signal.reason), { signal: others.signal });
  const examine = (thread: Thread, part: number): Promise<unknown> =>
    thread.ask({
      route: "examine",
      body: { request: { ...request, part, parts: reviewThreads.length }, default_model: session.model },
      networks,
      signal: others.signal,
      onProgress: (progress) => {
        states[part] = progress;
        onProgress?.(progressOfAll(states));
      },
    });
  const parts = await Promise.all(reviewThreads.map(examine)).finally(() => others.abort());
  return textThread.ask({ route: "review", body: { pgn: request.pgn, parts }, signal });
}

/** A part that has begun its rollouts has done all its judging. */
function progressOfAll(parts: Progress[]): Progress {
  const stage = parts.some((part) => part.stage === "judging") ? "judging" : "rollouts";
  const done = parts.reduce((sum, part) => sum + (part.stage === stage ? part.share : 1), 0);
  return { stage, share: done / parts.length };
}

export function reviewOnServer<T>(
  request: ReviewRequest,
  signal?: AbortSignal,
  onProgress?: (progress: Progress) => void,
): Promise<T> {
  type Underway = (Schemas["Underway"] & Pick<Progress, "stage">) | null;
  const ticket = Math.floor(Math.random() * 2 ** 31);
  const tell = (underway: Underway): unknown =>
    underway && onProgress?.({ stage: underway.stage, share: underway.done / (underway.total || 1) });
  // The review's own request reports a failure.
  const poll = (): void => void ask<Underway>("GET", `review/${ticket}`).then(tell, () => undefined);
  const timer = setInterval(poll, PROGRESS_EVERY_MS);
  return ask<T>("POST", "review", { ...request, ticket }, signal).finally(() => clearInterval(timer));
}

/** SAN with the page's piece letters or others, UCI, or the FEN after the move. Gives UCI. */
export function readMove(fen: string, text: string): Promise<string> {
  const body = { fen, text, language: t("pieceLetters") === "KQRBN" ? "en" : language };
  return textThread.ask({ route: "read-move", body });
}

/** PGN or a FEN. There is at least one game, and a fault for each that could not be read. */
export function readGames(text: string): Promise<{ games: [GameTree, ...GameTree[]]; faults: Sentence[] }> {
  return textThread.ask({ route: "read-games", body: { text } });
}

export function writeGames(games: GameTree[]): Promise<string> {
  return textThread.ask({ route: "write-games", body: games });
}

export function openingOf(place: Place, signal: AbortSignal): Promise<string | null> {
  return textThread.ask({ route: "opening", body: { ...place, language }, signal });
}

/** Each as 64 digits, row by row from rank 8. */
export function planesOf(fen: string, signal: AbortSignal): Promise<string[]> {
  return textThread.ask({ route: "planes", body: { fen }, signal });
}
