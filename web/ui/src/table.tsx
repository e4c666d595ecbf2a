// A game at a board, with whoever plays the other side. The play page and static sites share it.

import type { DrawShape } from "@lichess-org/chessground/draw";
import type { Color } from "chessops/types";
import { opposite } from "chessops/util";
import type { ComponentChildren, VNode } from "preact";
import { useEffect, useMemo } from "preact/hooks";
import type { Evaluation } from "./api";
import { arrows, Board, TypedMove, type MoveReader } from "./board";
import { INITIAL_FEN, replay, type Game } from "./chess";
import { useLoad, useStored } from "./hooks";
import { MoveTree } from "./moves";
import { loadOpenings, openingOf } from "./openings";
import { pgnOf } from "./pgn";
import { download } from "./storage";
import { signed, t } from "./text";
import { startsWith, withLine, type Lines } from "./tree";
import { Card, Trouble } from "./widgets";

/** An engine's move comes no sooner, so that the eye can follow. */
const PACE_MS = 350;

/** No model is a person. */
export interface Seat {
  model: string;
  level: number;
  elo?: number;
}

interface Stored {
  start: string;
  /** The path to the position on the board. */
  moves: string[];
  lines: Lines;
  /** The line last played or looked at, to its end. */
  followed: string[];
  white: Seat;
  black: Seat;
  below: Color;
  showsPolicy: boolean;
  isCoached: boolean;
  /** No engine moves while someone looks back through the game. */
  isPaused: boolean;
}

export interface Table extends Stored {
  game: Game;
  update: (change: (last: Stored) => Partial<Stored>) => void;
  /** Shows the position so many plies along a line, which joins the tree. */
  go: (line: string[], plies?: number) => void;
  begin: (start: string, moves: string[]) => void;
}

export interface Engines {
  choose: (table: Table, seat: Seat, signal: AbortSignal) => Promise<string | null>;
  evaluate: (table: Table, signal: AbortSignal) => Promise<Evaluation | undefined>;
  /** Changes whenever `evaluate` would answer otherwise. */
  adviser: unknown;
  nameOf: (seat: Seat) => string;
  readMove?: MoveReader;
}

export function useTable(name: string, opponent: Seat): Table {
  const [stored, update] = useStored<Stored>(name, {
    start: INITIAL_FEN,
    moves: [],
    lines: [],
    followed: [],
    white: { ...opponent, model: "" },
    black: opponent,
    below: "white",
    showsPolicy: false,
    isCoached: false,
    isPaused: false,
  });
  const { start, moves } = stored;
  const lines = useMemo(() => withLine(stored.lines, moves), [stored.lines, moves]);
  return {
    ...stored,
    lines,
    update,
    game: useMemo(() => replay(start, moves), [start, moves]),
    go: (line, plies) =>
      update(({ followed }) => ({
        moves: line.slice(0, plies),
        lines: withLine(lines, line),
        followed: startsWith(followed, line) ? followed : line,
        isPaused: true,
      })),
    begin: (start, moves) => update(() => ({ start, moves, lines: [], followed: moves, isPaused: false })),
  };
}

/** `value` is White's. */
export function EvaluationBar({ value, below }: { value?: number; below: Color }): VNode {
  return (
    <div class={`gauge ${below}`} role="img" aria-label={`${t("value")} ${signed(value ?? 0)}`}>
      <i style={value === undefined ? undefined : { height: `${50 + 50 * value}%` }} />
    </div>
  );
}

function statusOf({ ending, result, position }: Game): string {
  if (!ending) return t(`${position.turn}ToMove`);
  return `${t(result)}: ${t(`ending.${ending}`)}`;
}

export function pgnOfTable(table: Table, { nameOf }: Engines, lines = table.lines): string {
  return pgnOf(table.start, lines, nameOf(table.white), nameOf(table.black));
}

interface Props {
  table: Table;
  engines: Engines;
  shapes?: DrawShape[];
  children: ComponentChildren;
}

export function TableView({ table, engines, shapes = [], children }: Props): VNode {
  const { start, moves, lines, game, update } = table;
  const { turn } = game.position;
  const seat = table[turn];
  const isEnginesTurn = Boolean(seat.model) && !game.ending;
  const isThinking = isEnginesTurn && !table.isPaused;
  // A move is for the game that it was chosen in, and is dropped if that has changed.
  const play = (move: string): void =>
    update((now) => {
      if (now.moves !== moves || now.start !== start) return {};
      const path = [...moves, move];
      return { moves: path, lines: withLine(lines, path), followed: path, isPaused: false };
    });

  const choice = useLoad(
    async (signal) => {
      if (!isThinking) return undefined;
      const pace = new Promise((done) => setTimeout(done, PACE_MS));
      return (await Promise.all([engines.choose(table, seat, signal), pace]))[0];
    },
    [start, moves, seat, isThinking],
  );
  useEffect(() => void (choice.data && play(choice.data)), [choice.data, moves]);

  const advice = useLoad((signal) => engines.evaluate(table, signal), [start, moves, engines.adviser]).data;
  const value = game.result === "1/2-1/2" ? 0 : advice && advice.value * (turn === "white" ? 1 : -1);
  const openings = useLoad(loadOpenings, []);
  const opening = start === INITIAL_FEN && openings.data ? openingOf(openings.data, game.sans) : undefined;
  // Against an engine it goes back to the person's own turn.
  const takeBack = (): void => table.go(moves.slice(0, !seat.model && table[opposite(turn)].model ? -2 : -1));
  const onMove = seat.model || game.ending ? undefined : play;
  const policy = table.showsPolicy && !game.ending ? arrows(advice?.policy ?? [], "blue") : [];

  return (
    <div class="beside">
      <div class="gauged">
        <EvaluationBar value={value} below={table.below} />
        <Board
          fen={game.fen}
          orientation={table.below}
          last={moves.at(-1)}
          onMove={onMove}
          shapes={[...policy, ...shapes]}
        />
      </div>
      <div class="stack">
        <Card>
          <h1 aria-live="polite">{statusOf(game)}</h1>
          {opening && <small>{opening}</small>}
          <MoveTree start={start} lines={lines} moves={moves} followed={table.followed} onGo={table.go} />
          <TypedMove fen={game.fen} onMove={onMove} read={engines.readMove} />
          <Trouble error={choice.error ?? openings.error} />
          <div class="row">
            {choice.error && <button onClick={choice.reload}>{t("retry")}</button>}
            <button onClick={() => table.begin(INITIAL_FEN, [])}>{t("newGame")}</button>
            <button disabled={moves.length === 0} onClick={takeBack}>
              {t("takeBack")}
            </button>
            <button onClick={() => update(({ below }) => ({ below: opposite(below) }))}>{t("flip")}</button>
            <button onClick={() => download("game.pgn", new Blob([pgnOfTable(table, engines)]))}>
              {t("exportAs", { format: "PGN" })}
            </button>
            {isEnginesTurn && (table.isPaused || table[opposite(turn)].model) && (
              <button onClick={() => update(({ isPaused }) => ({ isPaused: !isPaused }))}>
                {t(table.isPaused ? "resume" : "pause")}
              </button>
            )}
          </div>
          <label>
            <input
              type="checkbox"
              checked={table.showsPolicy}
              onChange={() => update(({ showsPolicy }) => ({ showsPolicy: !showsPolicy }))}
            />{" "}
            {t("showPolicy")}
          </label>
        </Card>
        {children}
      </div>
    </div>
  );
}
