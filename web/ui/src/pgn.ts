// Writes a game tree as PGN.

import { INITIAL_FEN, replay } from "./chess";
import { tokensOf, type Lines } from "./tree";

export function pgnOf(start: string, lines: Lines, white: string, black: string): string {
  const { result } = replay(start, lines[0] ?? []);
  const date = new Date().toISOString().slice(0, 10).replaceAll("-", ".");
  const setup = start === INITIAL_FEN ? {} : { SetUp: "1", FEN: start };
  const tags = {
    Event: "Casual game",
    Site: "Chessmarro",
    Date: date,
    Round: "-",
    White: white,
    Black: black,
    Result: result,
    ...setup,
  };
  const quoted = (value: string): string => value.replace(/\p{Cc}/gu, " ").replace(/["\\]/g, "\\$&");
  const header = Object.entries(tags).map(([name, value]) => `[${name} "${quoted(value)}"]\n`);
  const words = tokensOf(start, lines).map((token) => (typeof token === "string" ? token : token.text));
  const moves = [...words, result].join(" ").replaceAll("( ", "(").replaceAll(" )", ")");
  return `${header.join("")}\n${moves.replace(/(.{1,79})(?: |$)/g, "$1\n")}`;
}
