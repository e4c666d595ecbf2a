// Books to practise against: how often each move was played in each position.

import type { Chess } from "chessops/chess";
import { makeFen } from "chessops/fen";
import { parseSan } from "chessops/san";
import type { Color } from "chessops/types";
import { makeUci } from "chessops/util";
import { createStore, delMany, get, keys, set } from "idb-keyval";
import OPENING_TABLE from "../../../../core/chess/opening-names.tsv";
import { INITIAL_FEN, NULL_MOVE, playMove, positionOf, standardUci } from "../chess";
import { FOLDER, noteStorageFull } from "../storage";
import { language } from "../text";
import { booksInUse, tagFor } from "./saved";
import { newTree, nodeOf, pathTo, tagOf, withLine, type GameTree } from "./tree";

/** For each move in UCI, the games that have it. */
export type Counts = Map<string, number>;
/** By position, so that the order of the moves does not matter. */
export type Table = Map<string, Counts>;
/** By the side that the engine has. */
export type Book = Record<Color, Table>;

const MAX_PLIES = 60;
/** PGN's numbers for `?`, `??` and `?!`. */
const BAD_MOVE_GLYPHS = [2, 4, 6];

// Books are too large for localStorage, which the games need.
const shelf = createStore(`chessmarro.books${FOLDER}`, "books");
const books = new Map<string, Book>();

function keyOf(position: Chess): string {
  return makeFen(position.toSetup(), { epd: true });
}

export function movesIn(table: Table, position: Chess): Counts | undefined {
  return table.get(keyOf(position));
}

/** `nodes` come after their parents. A move of the student's that is marked as bad is no part of the book. */
function count(table: Table, tree: GameTree, nodes: number[], engine: Color): void {
  const reached = new Map([[0, { position: positionOf(tree.fen), plies: 0 }]]);
  const counted = new Set<string>();
  for (const number of nodes) {
    const { parent, move, glyphs = [] } = nodeOf(tree, number);
    const before = reached.get(parent);
    if (!before || before.plies >= MAX_PLIES || move === NULL_MOVE) continue;
    if (before.position.turn !== engine && glyphs.some((glyph) => BAD_MOVE_GLYPHS.includes(glyph))) continue;
    const [key, position] = [keyOf(before.position), before.position.clone()];
    playMove(position, move);
    reached.set(number, { position, plies: before.plies + 1 });
    if (counted.has(key + move)) continue;
    counted.add(key + move);
    const counts = table.get(key) ?? new Map<string, number>();
    table.set(key, counts.set(move, (counts.get(move) ?? 0) + 1));
  }
}

/** Of a `player`, only what they played with each side. Otherwise every line, the variations too. */
export function bookFrom(games: GameTree[], player = ""): Book {
  const tableFor = (engine: Color): Table => {
    const table: Table = new Map();
    for (const tree of games) {
      if (!player) count(table, tree, [...tree.nodes.keys()].slice(1), engine);
      else if (tagOf(tree, tagFor(engine)).toLowerCase() === player.toLowerCase()) {
        count(table, tree, pathTo(tree, tree.end), engine);
      }
    }
    return table;
  };
  return { white: tableFor("white"), black: tableFor("black") };
}

/** Each with its name in the page's language, and its moves in SAN. */
export function openings(): { name: string; line: string }[] {
  const [header = [], ...rows] = OPENING_TABLE.trim()
    .split("\n")
    .map((row) => row.split("\t"));
  const column = Math.max(1, header.indexOf(language));
  const named = rows.map((row) => ({ name: row[column] ?? "", line: row[0] ?? "" }));
  return named.sort((first, second) => first.name.localeCompare(second.name, language));
}

/** An opening's own line, and the named ones that go on from it. */
export function linesOfOpening(chosen: string): GameTree[] {
  const treeOf = ({ line }: { line: string }): GameTree => {
    const position = positionOf(INITIAL_FEN);
    const moves = line.split(" ").flatMap((san) => {
      const move = parseSan(position, san);
      const uci = move ? [standardUci(position, makeUci(move))] : [];
      if (move) position.play(move);
      return uci;
    });
    return withLine(newTree(INITIAL_FEN), 0, moves)[0];
  };
  return openings()
    .filter(({ line }) => `${line} `.startsWith(`${chosen} `))
    .map(treeOf);
}

/** By how often each was played. */
export function drawMove(counts: Counts): string | undefined {
  let left = Math.random() * [...counts.values()].reduce((sum, games) => sum + games, 0);
  return [...counts].find(([, games]) => (left -= games) < 0)?.[0];
}

/** Returns its id. The books that no game has any more make way. */
export async function keepBook(book: Book): Promise<string> {
  const id = Math.random().toString(36).slice(2, 12);
  books.set(id, book);
  const replace = async (): Promise<void> => {
    const used = booksInUse();
    const unused = (await keys<string>(shelf)).filter((other) => !used.includes(other));
    await delMany(unused, shelf);
    await set(id, book, shelf);
  };
  await replace().catch(noteStorageFull);
  return id;
}

/** Undefined if the browser has lost it. */
export async function bookOf(id: string): Promise<Book | undefined> {
  const book = books.get(id) ?? (await get<Book>(id, shelf).catch(() => undefined));
  if (book) books.set(id, book);
  return book;
}

export interface Exit {
  /** The last move that is in the book. */
  node: number;
  /** The move with which someone left it, and the moves that it has there. Without them, it simply ends. */
  left?: { node: number; counts: Counts };
}

/** Undefined while the game is still in the book. */
export function exitFrom(table: Table, tree: GameTree): Exit | undefined {
  const position = positionOf(tree.fen);
  let node = 0;
  for (const next of pathTo(tree, tree.end)) {
    const [counts, { move }] = [movesIn(table, position), nodeOf(tree, next)];
    if (!counts?.has(move)) return { node, left: counts && { node: next, counts } };
    playMove(position, move);
    node = next;
  }
  return movesIn(table, position) ? undefined : { node };
}
