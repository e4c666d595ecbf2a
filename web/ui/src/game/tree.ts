// A game with its variations: the same tree that the module reads from PGN and writes to it.
// Nodes are only ever added, so a node's number means the same in every tab. Only `end` says what was played.

import type { Sentence } from "../api";
import { makeFen } from "chessops/fen";
import { playMove, positionOf, replay, NULL_MOVE, type Game } from "../chess";

export interface Node {
  parent: number;
  /** In UCI. The first node, which stands for the first position, has none. */
  move: string;
  preface?: string;
  comment?: string;
  glyphs?: number[];
  /** Who made the move, if it was played on these pages; `?` if that is no longer known. */
  by?: string;
}

export interface GameTree {
  tags: [string, string][];
  fen: string;
  result: Game["result"];
  nodes: Node[];
  /** The last move of the game as it was played. The way to it is the main line. */
  end: number;
  /** Why some of its PGN could not be read as moves. Version 1 stored the English alone. */
  fault?: Sentence | string;
}

/** A position with its history, as the engine takes it. */
export interface Place {
  fen: string;
  moves: string[];
}

export function timeOf(date: Date): string {
  return date.toTimeString().slice(0, 8);
}

export function newTree(fen: string): GameTree {
  const now = new Date();
  const date = [now.getFullYear(), now.getMonth() + 1, now.getDate()].map((part) =>
    String(part).padStart(2, "0"),
  );
  const tags: GameTree["tags"] = [
    ["Event", "Casual game"],
    ["Site", "Chessmarro"],
    ["Date", date.join(".")],
    ["Round", "-"],
    // It tells two games with the same moves apart.
    ["Time", timeOf(now)],
  ];
  return { tags, fen, result: "*", nodes: [{ parent: 0, move: "" }], end: 0 };
}

export function nodeOf(tree: GameTree, number: number): Node {
  return tree.nodes[number] as Node;
}

/** Empty if it is missing or unknown. */
export function tagOf({ tags }: GameTree, name: string): string {
  return tags.find(([key, value]) => key === name && !/^[?.]*$/.test(value))?.[1] ?? "";
}

export function withTag(tree: GameTree, name: string, value: string): GameTree {
  const place = tree.tags.findIndex(([key]) => key === name);
  const tag: [string, string] = [name, value || "?"];
  return { ...tree, tags: place < 0 ? [...tree.tags, tag] : tree.tags.with(place, tag) };
}

/** The nodes of the moves that lead to one, and that one. */
export function pathTo(tree: GameTree, number: number): number[] {
  const path = [];
  for (let step = number; step > 0; step = nodeOf(tree, step).parent) path.push(step);
  return path.reverse();
}

export function movesTo(tree: GameTree, number: number): string[] {
  return pathTo(tree, number).map((step) => nodeOf(tree, step).move);
}

/** The engine knows no null move, so its history begins after the last one. */
export function placeOf(tree: GameTree, number: number): Place {
  const moves = movesTo(tree, number);
  const passed = moves.lastIndexOf(NULL_MOVE) + 1;
  if (passed === 0) return { fen: tree.fen, moves };
  const position = positionOf(tree.fen);
  for (const move of moves.slice(0, passed)) playMove(position, move);
  return { fen: makeFen(position.toSetup()), moves: moves.slice(passed) };
}

export function gameAt(tree: GameTree, number: number): Game {
  const { fen, moves } = placeOf(tree, number);
  return replay(fen, moves);
}

/** For each node. The main line's comes first. */
export function childrenOf(tree: GameTree): number[][] {
  const main = new Set(pathTo(tree, tree.end));
  const children = tree.nodes.map((): number[] => []);
  tree.nodes.forEach(({ parent }, number) => {
    if (main.has(number)) children[parent]?.unshift(number);
    else if (number > 0) children[parent]?.push(number);
  });
  return children;
}

/** The tree with these moves after a node, and their nodes. The game that was played stays as it is. */
export function withLine(tree: GameTree, from: number, moves: string[]): [GameTree, number[]] {
  const children = childrenOf(tree);
  const nodes = [...tree.nodes];
  let parent = from;
  const line = moves.map((move) => {
    const known = children[parent]?.find((child) => nodeOf(tree, child).move === move);
    parent = known ?? nodes.push({ parent, move }) - 1;
    return parent;
  });
  return [{ ...tree, nodes }, line];
}

export function withNode(tree: GameTree, number: number, change: Partial<Node>): GameTree {
  return { ...tree, nodes: tree.nodes.with(number, { ...nodeOf(tree, number), ...change }) };
}

/** A repetition, or fifty moves, ends a game only where the draw was taken. */
export function gameShownAt(tree: GameTree, number: number): Game {
  const game = gameAt(tree, number);
  const isClaimed = number === tree.end && tree.result === "1/2-1/2";
  const goesOn = (game.ending === "repetition" || game.ending === "fifty_moves") && !isClaimed;
  return goesOn ? { ...game, ending: undefined, result: "*" } : game;
}

/** The game now ends at this node. What came after it stays, as a variation. */
export function endingAt(tree: GameTree, end: number): GameTree {
  return { ...tree, end, result: gameAt(tree, end).result };
}

/** Likewise, to be played on. */
export function reopenedAt(tree: GameTree, end: number): GameTree {
  const open: GameTree = { ...tree, end, result: "*" };
  return { ...open, result: gameShownAt(open, end).result };
}

/** The game, one move longer. */
export function playedOn(tree: GameTree, move: string, by: string): GameTree {
  const [longer, [end = 0]] = withLine(tree, tree.end, [move]);
  return endingAt(withNode(longer, end, { by }), end);
}

/** The game that was played, with no comments, and only as far as its first null move. */
export function bareMainLine(tree: GameTree): GameTree {
  const moves = movesTo(tree, tree.end);
  const real = moves.includes(NULL_MOVE) ? moves.slice(0, moves.indexOf(NULL_MOVE)) : moves;
  const [bare] = withLine({ ...tree, nodes: [{ parent: 0, move: "" }], end: 0 }, 0, real);
  return { ...bare, end: real.length };
}
