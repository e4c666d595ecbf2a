// The 77 planes and the policy's indices, as docs/networks.md lays them out.

import { castlingSide, type Chess } from "chessops/chess";
import { ROLES } from "chessops/types";
import { kingCastlesTo, makeUci, squareFile, squareRank } from "chessops/util";

const TURN_PLANE = 12;
const FIRST_MOVE_PLANE = 13;
/** (file, rank) steps. */
const LINES = ["0,1", "1,1", "1,0", "1,-1", "0,-1", "-1,-1", "-1,0", "-1,1"];
const JUMPS = ["1,2", "2,1", "2,-1", "1,-2", "-1,-2", "-2,-1", "-2,1", "-1,2"];

export interface Encoded {
  planes: Float32Array;
  /** The legal moves by rising index. A pawn promotes to a queen. */
  legal: { move: string; index: number }[];
}

function codeOf(files: number, ranks: number): number {
  const jump = JUMPS.indexOf(`${files},${ranks}`);
  const distance = Math.max(Math.abs(files), Math.abs(ranks));
  return jump >= 0
    ? 56 + jump
    : 8 * (distance - 1) + LINES.indexOf(`${files / distance},${ranks / distance}`);
}

export function encode(position: Chess): Encoded {
  const planes = new Float32Array(77 * 64);
  // Row 0 is rank 8.
  const cell = (square: number): number => square ^ 56;
  for (const [square, { role, color }] of position.board) {
    planes[64 * (2 * ROLES.indexOf(role) + Number(color === "black")) + cell(square)] = 1;
  }
  planes.fill(Number(position.turn === "white"), 64 * TURN_PLANE, 64 * FIRST_MOVE_PLANE);
  const legal = [...position.allDests()].flatMap(([from, targets]) =>
    [...targets].map((target) => {
      const side = castlingSide(position, { from, to: target });
      const to = side ? kingCastlesTo(position.turn, side) : target;
      const promotes = position.board.pawn.has(from) && squareRank(to) % 7 === 0;
      const code = codeOf(squareFile(to) - squareFile(from), squareRank(to) - squareRank(from));
      return {
        move: makeUci({ from, to, promotion: promotes ? "queen" : undefined }),
        index: 64 * code + cell(from),
      };
    }),
  );
  for (const { index } of legal) planes[64 * FIRST_MOVE_PLANE + index] = 1;
  return { planes, legal: legal.sort((first, second) => first.index - second.index) };
}
