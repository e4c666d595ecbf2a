// Reviews, one game after another. They go on while other pages are showing, and after a reload.
// The browser keeps each finished one beside its game.

import { createStore, del, entries, set } from "idb-keyval";
import type { Session } from "../api";
import { review, writeGames, type Judge } from "../engine";
import type { Progress } from "../engine/worker";
import { gameOf, namedTree, type Saved } from "../game/saved";
import { bareMainLine, movesTo } from "../game/tree";
import { announce, FOLDER, noteStorageFull, store, stored } from "../storage";
import { explain } from "../text";
import type { Reviewed } from "./types";

export interface Settings {
  model: Judge;
  rollouts: number;
}

export interface Review extends Settings {
  reviewed: Reviewed;
}

type Job = Settings & { id: string };

export const USUAL_SETTINGS: Settings = { model: null, rollouts: 0 };

// Reviews are too large for localStorage, which the games need.
const shelf = createStore(`chessmarro${FOLDER}`, "reviews");
const reviews = new Map<string, Review>();
const failures = new Map<string, string>();
let waiting = stored<{ jobs: Job[] }>(`reviewing${FOLDER}`, { jobs: [] }, "tab").jobs;
let running: { id: string; stop: AbortController; progress?: Progress } | undefined;

const loaded = entries<string, Review>(shelf).then((kept) => {
  for (const [id, stored] of kept) reviews.set(id, stored);
  announce();
}, noteStorageFull);

function setWaiting(jobs: Job[]): void {
  waiting = jobs;
  store(`reviewing${FOLDER}`, { jobs }, "tab");
  announce();
}

/** Undefined too if the game has gone on or back since. */
export function reviewOf({ id, tree }: Saved): Review | undefined {
  const stored = reviews.get(id);
  if (!stored) return undefined;
  const bare = bareMainLine(tree);
  return stored.reviewed.moves.map(({ move }) => move).join() === movesTo(bare, bare.end).join()
    ? stored
    : undefined;
}

export function statusOf(id: string): {
  isWanted: boolean;
  progress?: Progress;
  error?: string;
  left: number;
} {
  return {
    isWanted: waiting.some((job) => job.id === id),
    progress: running?.id === id ? running.progress : undefined,
    error: failures.get(id),
    left: waiting.length,
  };
}

export function pgnToReview(game: Saved): Promise<string> {
  return writeGames([bareMainLine(namedTree(game))]);
}

export function startReview(id: string, settings: Settings, session: Session): void {
  stopReview(id);
  failures.delete(id);
  setWaiting([...waiting, { ...settings, id }]);
  void resumeReviews(session);
}

export async function reviewUnlessDone(game: Saved, session: Session): Promise<void> {
  await loaded;
  if (game.tree.end > 0 && !reviewOf(game) && !statusOf(game.id).isWanted) {
    startReview(game.id, stored("judge", USUAL_SETTINGS), session);
  }
}

/** With no `id`, all of them. */
export function stopReview(id?: string): void {
  if (id === undefined || running?.id === id) running?.stop.abort();
  setWaiting(waiting.filter((job) => id !== undefined && job.id !== id));
}

export function forgetReview(id: string): void {
  stopReview(id);
  reviews.delete(id);
  del(id, shelf).catch(noteStorageFull);
}

export async function resumeReviews(session: Session): Promise<void> {
  while (!running && waiting[0]) {
    const job = waiting[0];
    running = { id: job.id, stop: new AbortController() };
    await run(job, running, session);
    running = undefined;
    setWaiting(waiting.filter((other) => other !== job));
  }
}

async function run(
  { id, ...settings }: Job,
  state: NonNullable<typeof running>,
  session: Session,
): Promise<void> {
  const game = gameOf(id);
  if (!game) return;
  const follow = (progress: Progress): void => {
    state.progress = progress;
    announce();
  };
  try {
    const reviewed = await review(
      { ...settings, pgn: await pgnToReview(game) },
      session,
      state.stop.signal,
      follow,
    );
    reviews.set(id, { ...settings, reviewed });
    await set(id, reviews.get(id), shelf).catch(noteStorageFull);
  } catch (error) {
    if (!state.stop.signal.aborted) failures.set(id, explain(error));
  }
}
