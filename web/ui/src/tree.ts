// A game with its side lines, kept as the paths from its first position to each of its ends.

import { makeSanAndPlay } from "chessops/san";
import type { Chess } from "chessops/chess";
import { moveOf, positionOf } from "./chess";

/** The first is the main line. */
export type Lines = string[][];

/** A move, with its number where one is written, or a bracket around a side line. */
export type Token = { text: string; path: string[] } | "(" | ")";

export function startsWith(line: string[], path: string[]): boolean {
  return path.every((move, ply) => line[ply] === move);
}

/** A path lengthens the line that it goes on from, or else becomes a new one. */
export function withLine(lines: Lines, path: string[]): Lines {
  if (path.length === 0 || lines.some((line) => startsWith(line, path))) return lines;
  const shorter = lines.findIndex((line) => startsWith(path, line));
  return shorter < 0 ? [...lines, path] : lines.with(shorter, path);
}

/** In PGN's order. */
export function tokensOf(start: string, lines: Lines): Token[] {
  const tokens: Token[] = [];
  const write = (position: Chess, path: string[], needsNumber: boolean): void => {
    const number = position.turn === "white" ? "." : needsNumber ? "..." : "";
    const prefix = number && `${position.fullmoves}${number} `;
    tokens.push({ text: prefix + makeSanAndPlay(position, moveOf(position, path.at(-1) ?? "")), path });
  };
  const walk = (position: Chess, from: string[], needsNumber: boolean): void => {
    for (let path = from, own = lines; ;) {
      own = own.filter((line) => line.length > path.length && startsWith(line, path));
      const [main, ...others] = new Set(own.map((line) => line[path.length] ?? ""));
      if (!main) return;
      const before = position.clone();
      write(position, [...path, main], needsNumber);
      for (const other of others) {
        const aside = before.clone();
        tokens.push("(");
        write(aside, [...path, other], true);
        walk(aside, [...path, other], false);
        tokens.push(")");
      }
      [path, needsNumber] = [[...path, main], others.length > 0];
    }
  };
  walk(positionOf(start), [], true);
  return tokens;
}
