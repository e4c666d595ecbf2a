// The rules, as far as a page needs them. Every FEN that arrives here has been checked.

import { Castles, castlingSide, Chess, normalizeMove } from "chessops/chess";
import { INITIAL_FEN, makeFen, parseFen } from "chessops/fen";
import { makeSan, makeSanAndPlay } from "chessops/san";
import type { Move } from "chessops/types";
import { kingCastlesTo, makeUci, opposite, parseUci } from "chessops/util";
import { spoken } from "./text";

export { INITIAL_FEN };

/** An annotator's way to pass, and so to show a threat. */
export const NULL_MOVE = "0000";

export type Ending = "checkmate" | "stalemate" | "repetition" | "fifty_moves" | "insufficient_material";

export interface Game {
  position: Chess;
  fen: string;
  /** In English SAN. */
  sans: string[];
  ending?: Ending;
  result: "1-0" | "0-1" | "1/2-1/2" | "*";
}

export function positionOf(fen: string): Chess {
  const setup = parseFen(fen).unwrap();
  // A composed problem may have a check that no move could have given, which chessops would refuse.
  const unchecked = (): Chess => Object.assign(Chess.default(), setup, { castles: Castles.fromSetup(setup) });
  return Chess.fromSetup(setup).unwrap((position) => position, unchecked);
}

export function moveOf(position: Chess, uci: string): Move {
  const move = parseUci(uci);
  if (!move || !position.isLegal(normalizeMove(position, move))) throw new Error(`${uci} is not legal`);
  return normalizeMove(position, move);
}

/** Castling as the king's two steps, however it was dragged. */
export function standardUci(position: Chess, uci: string): string {
  const move = moveOf(position, uci);
  const side = castlingSide(position, move);
  return makeUci(side ? { ...move, to: kingCastlesTo(position.turn, side) } : move);
}

/** In the page's language. */
export function nameOf(fen: string, uci: string): string {
  const position = positionOf(fen);
  return spoken(makeSan(position, moveOf(position, uci)));
}

/** Returns its English SAN. */
export function playMove(position: Chess, uci: string): string {
  if (uci !== NULL_MOVE) return makeSanAndPlay(position, moveOf(position, uci));
  position.fullmoves += Number(position.turn === "black");
  position.halfmoves += 1;
  position.epSquare = undefined;
  position.turn = opposite(position.turn);
  return "--";
}

export function replay(start: string, moves: string[]): Game {
  const position = positionOf(start);
  const key = (): string => makeFen(position.toSetup(), { epd: true });
  const keys = [key()];
  const sans = moves.map((uci) => {
    const san = playMove(position, uci);
    keys.push(key());
    return san;
  });
  const endings: [Ending, boolean][] = [
    ["checkmate", position.isCheckmate()],
    ["stalemate", position.isStalemate()],
    ["insufficient_material", position.isInsufficientMaterial()],
    ["fifty_moves", position.halfmoves >= 100],
    ["repetition", keys.filter((earlier) => earlier === keys.at(-1)).length >= 3],
  ];
  const ending = endings.find(([, holds]) => holds)?.[0];
  const result =
    ending === "checkmate" ? (position.turn === "white" ? "0-1" : "1-0") : ending ? "1/2-1/2" : "*";
  return { position, fen: makeFen(position.toSetup()), sans, ending, result };
}

/** UCI moves as numbered SAN, in the page's language. */
export function lineText(start: string, moves: string[]): string {
  return spoken(numbered(start, replay(start, moves).sans).join(" "));
}

/** Each move with its number, where one is written. */
export function numbered(start: string, sans: string[]): string[] {
  const { fullmoves, turn } = positionOf(start);
  const first = 2 * fullmoves + (turn === "black" ? 1 : 0);
  return sans.map((san, index) => {
    const ply = first + index;
    return ply % 2 === 0 ? `${ply / 2}. ${san}` : index === 0 ? `${(ply - 1) / 2}... ${san}` : san;
  });
}
