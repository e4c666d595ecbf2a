// Practice: the other side follows an opening, an opponent's games or a repertoire, and then the network plays on.

import { COLORS, type Color } from "chessops/types";
import { opposite } from "chessops/util";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Problem, type Model } from "../api";
import { INITIAL_FEN, lineText, nameOf, positionOf } from "../chess";
import { useAction, useLoad, useSession, useStored } from "../hooks";
import { t, type Sentence } from "../text";
import { Field, FileButton, Trouble } from "../widgets";
import { bookFrom, bookOf, exitFrom, keepBook, linesOfOpening, movesIn, openings } from "./book";
import { gamesIn, Unread } from "./import";
import { addGame, tagFor } from "./saved";
import { knowsRatings, MIDDLE_RATING, RatingField } from "./seats";
import { gameAt, newTree, nodeOf, tagOf, withTag, type GameTree } from "./tree";
import { openGame, type View } from "./view";

const MAX_PLAYERS_LISTED = 200;
const MAX_MOVES_LISTED = 5;
/** In the list of openings, the file that was opened. */
const FILE = "file";

interface Opened {
  name: string;
  games: GameTree[];
  faults: Sentence[];
}

/** Those with the most games first. */
function playersIn(games: GameTree[]): string[][] {
  const names = games.flatMap((tree) => COLORS.map((color) => tagOf(tree, tagFor(color)))).filter(Boolean);
  const byName = [...Map.groupBy(names, (name) => name.toLowerCase()).values()];
  return byName.sort((first, second) => second.length - first.length).slice(0, MAX_PLAYERS_LISTED);
}

/** One who is in most of a file's games, with both sides, is the opponent. A repertoire has nobody like that. */
function opponentIn(games: GameTree[]): string {
  const [names = []] = playersIn(games);
  const [name = ""] = names;
  const hasSide = (color: Color): boolean => games.some((tree) => tagOf(tree, tagFor(color)) === name);
  return 2 * names.length > games.length && COLORS.every(hasSide) ? name : "";
}

function PracticeForm({ models }: { models?: Model[] }): VNode {
  const { model } = useSession();
  const [{ line, elo }, keep] = useStored("practice", { line: "e4 e5", elo: MIDDLE_RATING });
  const [file, setFile] = useState<Opened>();
  const [player, setPlayer] = useState("");
  const { run, isBusy, error } = useAction();
  const isRated = knowsRatings(model, models);
  const open = (chosen: File): void =>
    run(async () => {
      const read = await gamesIn(chosen);
      setFile({ name: chosen.name, ...read });
      setPlayer(opponentIn(read.games));
    });
  const start = (side: Color): void =>
    run(async () => {
      const games = file?.games ?? linesOfOpening(line);
      const name = file
        ? player || file.name
        : (openings().find((opening) => opening.line === line)?.name ?? "");
      const book = bookFrom(games, file && player);
      const starts = [INITIAL_FEN, ...games.map(({ fen }) => fen)];
      const fen = starts.find((first) => movesIn(book[opposite(side)], positionOf(first)));
      if (!fen) throw new Problem("", t("emptyBook", { name, color: t(opposite(side)) }));
      const engine = {
        model,
        level: 0,
        elo: isRated ? elo : undefined,
        book: { id: await keepBook(book), name },
      };
      const person = { model: "", level: 2 };
      const [white, black] = side === "white" ? [person, engine] : [engine, person];
      openGame(
        addGame(withTag(newTree(fen), "Event", t("practiceOf", { name })), { white, black, below: side }),
      );
    });
  const choose = (chosen: string): void => {
    if (chosen === FILE) return;
    setFile(undefined);
    keep(() => ({ line: chosen }));
  };
  return (
    <div class="stack">
      <small>{t("practiceText")}</small>
      <Field label="book">
        <select value={file ? FILE : line} onChange={({ currentTarget }) => choose(currentTarget.value)}>
          {file && <option value={FILE}>{file.name}</option>}
          {openings().map((opening) => (
            <option value={opening.line}>{opening.name}</option>
          ))}
        </select>
      </Field>
      <FileButton label="openBook" onFile={open} />
      {file && <Unread faults={file.faults} />}
      {file && (
        <Field label="whoseMoves">
          <select value={player} onChange={({ currentTarget }) => setPlayer(currentTarget.value)}>
            <option value="">{t("everyLine")}</option>
            {playersIn(file.games).map((names) => (
              <option value={names[0]}>
                {names[0]} ({names.length})
              </option>
            ))}
          </select>
        </Field>
      )}
      {isRated && <RatingField elo={elo} onChange={(chosen) => keep(() => ({ elo: chosen }))} />}
      <div class="pair close">
        {COLORS.map((side) => (
          <button disabled={isBusy || !models} onClick={() => start(side)}>
            {t(`practiseAs.${side}`)}
          </button>
        ))}
      </div>
      <Trouble error={error} />
    </div>
  );
}

export function Practice({ models }: { models?: Model[] }): VNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <details class="card practice" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>{t("practice")}</summary>
      {isOpen && <PracticeForm models={models} />}
    </details>
  );
}

/** Where a game of practice left its book. */
export function BookNote({ view: { saved, tree, go } }: { view: View }): VNode | null {
  const engine = COLORS.find((color) => saved[color].book);
  const id = engine && saved[engine].book?.id;
  const { data: book } = useLoad(async () => (id && (await bookOf(id))) || null, [id]);
  if (!engine || book === undefined) return null;
  if (!book) return <Trouble error={t("bookLost")} />;
  const exit = exitFrom(book[engine], tree);
  if (!exit) return <p class="book">{t("inBook")}</p>;
  const named = (node: number): string => {
    const { parent, move } = nodeOf(tree, node);
    return lineText(gameAt(tree, parent).fen, [move]);
  };
  const { fen } = gameAt(tree, exit.node);
  const moves = [...(exit.left?.counts ?? [])]
    .sort(([, first], [, second]) => second - first)
    .slice(0, MAX_MOVES_LISTED)
    .map(([move, games]) => `${nameOf(fen, move)} (${games})`);
  return (
    <p class="book">
      {exit.left
        ? t("leftBook", { move: named(exit.left.node), moves: moves.join(", ") })
        : t("bookEnded", { move: exit.node > 0 ? named(exit.node) : t("firstPosition") })}{" "}
      <button class="quiet link" onClick={() => go(exit.node)}>
        {t("showPosition")}
      </button>
    </p>
  );
}
