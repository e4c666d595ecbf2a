// Names openings by position, so that move order does not matter.

import { Chess } from "chessops/chess";
import { makeFen } from "chessops/fen";
import { parseSan } from "chessops/san";
import { textFile } from "./files";
import { language } from "./text";

/** By position, the names by language. */
export type Openings = Map<string, Record<string, string | undefined>>;

function keysOf(sans: string[]): string[] {
  const position = Chess.default();
  return sans.map((san) => {
    const move = parseSan(position, san);
    if (!move) throw new Error(`${san} is not legal in ${sans.join(" ")}`);
    position.play(move);
    return makeFen(position.toSetup(), { epd: true });
  });
}

export async function loadOpenings(): Promise<Openings> {
  const lines = (await textFile("openings.tsv")).trim().split(/\r?\n/);
  const [header = [], ...rows] = lines.map((line) => line.split("\t"));
  const named = rows.map((row) => Object.fromEntries(header.map((column, index) => [column, row[index]])));
  return new Map(named.map((names) => [keysOf(names.moves?.split(" ") ?? []).at(-1) ?? "", names]));
}

/** The last named position of a game from the usual start. */
export function openingOf(openings: Openings, sans: string[]): string | undefined {
  const names = keysOf(sans.slice(0, 24))
    .map((key) => openings.get(key))
    .findLast(Boolean);
  return names?.[language] ?? names?.en;
}
