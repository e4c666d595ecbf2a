// The games that this browser keeps. Each has a key of its own, so one tab never writes over another's game.

import { COLORS, type Color } from "chessops/types";
import { opposite } from "chessops/util";
import { INITIAL_FEN, positionOf } from "../chess";
import { announce, FOLDER, store, stored, storedNames } from "../storage";
import { nodeOf, pathTo, tagOf, withTag, type GameTree } from "./tree";

/** No model is a person. */
export interface Seat {
  model: string;
  level: number;
  elo?: number;
  /** A second person at the same board. */
  isGuest?: boolean;
  /** What the model follows for as long as it can. */
  book?: { id: string; name: string };
}

export interface Seating extends Record<Color, Seat> {
  below: Color;
}

export interface Saved extends Seating {
  id: string;
  tree: GameTree;
  /** No engine moves until someone says so. */
  isPaused: boolean;
  /** The sides whose names someone has typed, which then stand whoever moves. */
  typedNames?: Color[];
  /** The second release's word for the same, of both sides. */
  isRenamed?: boolean;
  /** The id of the student whose list it is in, in a classroom. */
  owner?: string;
  /** Whether it has gone to their profile. */
  isSent?: boolean;
  /** When it was begun or imported. */
  added: number;
}

const PREFIX = `games${FOLDER}`;

/** Also holds a game that the browser has refused to store. */
const games = new Map<string, Saved>();
/** Those last changed by another tab. The engine answers there, and not here as well. */
const playedElsewhere = new Set<string>();
let lastAdded = 0;
/** The ids of whoever is at this browser. Outside a classroom there are none, and every game is theirs. */
let ownerIds: string[] = [];

function read(name: string): void {
  const game = stored<Partial<Saved>>(name, {});
  if (game.tree) games.set(name.slice(PREFIX.length), game as Saved);
  else games.delete(name.slice(PREFIX.length));
}

function isOurs(name: string): boolean {
  return name.startsWith(PREFIX) && !name.includes("/", PREFIX.length);
}

storedNames().filter(isOurs).forEach(read);
addEventListener("storage", ({ key }) => {
  const name = key?.replace(/^chessmarro\./, "") ?? "";
  if (!isOurs(name)) return;
  read(name);
  playedElsewhere.add(name.slice(PREFIX.length));
  announce();
});

/** The games from before they joined become theirs. */
export function setOwner(ids: string[]): void {
  ownerIds = ids;
  for (const game of games.values()) if (ids[0] && !game.owner) save({ ...game, owner: ids[0] });
}

function isOwn({ owner = "" }: Saved): boolean {
  return ownerIds.length === 0 || ownerIds.includes(owner);
}

/** Those of everyone's games. */
export function booksInUse(): string[] {
  return [...games.values()].flatMap((game) => COLORS.flatMap((color) => game[color].book?.id ?? []));
}

/** The newest first. */
export function allGames(): Saved[] {
  return [...games.values()].filter(isOwn).sort((first, second) => second.added - first.added);
}

export function gameOf(id: string): Saved | undefined {
  const game = games.get(id);
  return game && isOwn(game) ? game : undefined;
}

export function isPlayedElsewhere(id: string): boolean {
  return playedElsewhere.has(id);
}

export function isBlank({ tree }: Saved): boolean {
  return (
    tree.nodes.length === 1 && tree.fen === INITIAL_FEN && !nodeOf(tree, 0).comment && !tagOf(tree, "White")
  );
}

function save(game: Saved): void {
  games.set(game.id, game);
  playedElsewhere.delete(game.id);
  store(PREFIX + game.id, game);
  announce();
}

export function addGame(tree: GameTree, { white, black, below }: Seating, more: Partial<Saved> = {}): string {
  const id = Math.random().toString(36).slice(2, 12);
  lastAdded = Math.max(Date.now(), lastAdded + 1);
  save({ id, tree, white, black, below, owner: ownerIds[0], isPaused: false, added: lastAdded, ...more });
  return more.id ?? id;
}

export function changeGame(id: string, change: (game: Saved) => Partial<Saved>): void {
  const game = games.get(id);
  if (game) save({ ...game, ...change(game) });
}

export function removeGame(id: string): void {
  games.delete(id);
  store(PREFIX + id, undefined);
  announce();
}

export function tagFor(color: Color): string {
  return color === "white" ? "White" : "Black";
}

/** Whoever made a side's moves on these pages. */
export function moversOf(tree: GameTree, color: Color): string[] {
  const first = positionOf(tree.fen).turn;
  const ofColor = pathTo(tree, tree.end).filter(
    (_, ply) => (ply % 2 === 0 ? first : opposite(first)) === color,
  );
  return [...new Set(ofColor.flatMap((number) => nodeOf(tree, number).by ?? []))].filter(
    (name) => name !== "?",
  );
}

/** Its tree, with tags that name whoever made each side's moves. */
export function namedTree({ tree, typedNames, isRenamed }: Saved): GameTree {
  return COLORS.reduce((named, color) => {
    const written = tagOf(tree, tagFor(color));
    if (typedNames?.includes(color) || (isRenamed && written)) return named;
    const name = [...new Set([written, ...moversOf(tree, color)])].filter(Boolean).join(" / ");
    return name ? withTag(named, tagFor(color), name) : named;
  }, tree);
}
