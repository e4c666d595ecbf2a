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
}

export interface Seating extends Record<Color, Seat> {
  below: Color;
}

export interface Saved extends Seating {
  id: string;
  tree: GameTree;
  /** No engine moves until someone says so. */
  isPaused: boolean;
  /** Whether someone has typed the players' names, which then stand whoever moves. */
  isRenamed?: boolean;
  /** When it was begun or imported. */
  added: number;
}

const PREFIX = `games${FOLDER}`;

/** Also holds a game that the browser has refused to store. */
const games = new Map<string, Saved>();
/** Those last changed by another tab. The engine answers there, and not here as well. */
const playedElsewhere = new Set<string>();
let lastAdded = 0;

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

/** The newest first. */
export function allGames(): Saved[] {
  return [...games.values()].sort((first, second) => second.added - first.added);
}

export function gameOf(id: string): Saved | undefined {
  return games.get(id);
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
  save({ id, tree, white, black, below, isPaused: false, added: lastAdded, ...more });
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

/** Its tree, with tags that name whoever made each side's moves. */
export function namedTree({ tree, isRenamed }: Saved): GameTree {
  if (isRenamed) return tree;
  const first = positionOf(tree.fen).turn;
  const main = pathTo(tree, tree.end);
  return COLORS.reduce((named, color) => {
    const tag = color === "white" ? "White" : "Black";
    const ofColor = main.filter((_, ply) => (ply % 2 === 0 ? first : opposite(first)) === color);
    const names = new Set([tagOf(tree, tag), ...ofColor.map((number) => nodeOf(tree, number).by)]);
    const name = [...names].filter(Boolean).join(" / ");
    return name ? withTag(named, tag, name) : named;
  }, tree);
}
