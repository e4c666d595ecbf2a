// A game: against a model or a level, between two people, or between two engines.

import { COLORS, type Color } from "chessops/types";
import { opposite } from "chessops/util";
import type { VNode } from "preact";
import { useEffect, useMemo } from "preact/hooks";
import { ask, evaluate, type Choice, type Model } from "../api";
import { arrows, Board, TypedMove } from "../board";
import { INITIAL_FEN, numbered, pgnOf, readGame, replay, type Game } from "../chess";
import { useAction, useLoad, useModels, useSession, useStored } from "../hooks";
import { loadOpenings, openingOf } from "../openings";
import { download } from "../storage";
import { signed, spoken, t } from "../text";
import { Card, Field, Form, ModelSelect, Trouble } from "../widgets";

const LEVELS = [1, 2, 3, 4, 5, 6] as const;
/** An engine's move comes no sooner, so that the eye can follow. */
const PACE_MS = 350;

/** No model is a person. Level 0 is the model's own play, with no help. */
interface Seat {
  model: string;
  level: number;
  elo?: number;
}

interface Table {
  start: string;
  moves: string[];
  white: Seat;
  black: Seat;
  below: Color;
  showsPolicy: boolean;
  isPaused: boolean;
}

function SeatFields({
  color,
  seat,
  models,
  onChange,
}: {
  color: Color;
  seat: Seat;
  models?: Model[];
  onChange: (seat: Seat) => void;
}): VNode {
  return (
    <div class="pair close">
      <Field label={color}>
        <ModelSelect
          models={models}
          kinds={["served", "classic", "class"]}
          none={t("person")}
          value={seat.model}
          onChange={(model) => onChange({ model, level: seat.level })}
        />
      </Field>
      {seat.model && (
        <Field label="level">
          <select
            value={seat.level}
            onChange={({ currentTarget }) => onChange({ ...seat, level: Number(currentTarget.value) })}
          >
            {[...LEVELS, 0 as const].map((level) => (
              <option key={level} value={level}>
                {t(`level${level}`)}
              </option>
            ))}
          </select>
        </Field>
      )}
      {models?.some(({ name, rating_aware }) => name === seat.model && rating_aware) && (
        <Field label="playsLike">
          <input
            type="number"
            min={1}
            max={4000}
            value={seat.elo}
            onChange={({ currentTarget }) =>
              onChange({ ...seat, elo: Number(currentTarget.value) || undefined })
            }
          />
        </Field>
      )}
    </div>
  );
}

/** `value` is White's. */
function EvaluationBar({ value, below }: { value?: number; below: Color }): VNode {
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

export function PlayPage(): VNode {
  const session = useSession();
  const models = useModels().data;
  const [table, update] = useStored<Table>("game", {
    start: INITIAL_FEN,
    moves: [],
    white: { model: "", level: 2 },
    black: { model: session.model, level: 2 },
    below: "white",
    showsPolicy: false,
    isPaused: false,
  });
  const { start, moves } = table;
  const game = useMemo(() => replay(start, moves), [start, moves]);
  const { turn } = game.position;
  const seat = table[turn];
  const areBothEngines = Boolean(table.white.model && table.black.model);
  const isThinking = Boolean(seat.model) && !game.ending && !(areBothEngines && table.isPaused);
  // A move is for the game that it was chosen in, and is dropped if that has changed.
  const play = (move: string): void =>
    update((now) => (now.moves === moves && now.start === start ? { moves: [...moves, move] } : {}));

  const choice = useLoad(
    async (signal) => {
      if (!isThinking) return undefined;
      const question = { fen: start, moves, model: seat.model, level: seat.level || null, elo: seat.elo };
      const pace = new Promise((done) => setTimeout(done, PACE_MS));
      return (await Promise.all([ask<Choice>("POST", "move", question, signal), pace]))[0].move;
    },
    [start, moves, seat, isThinking],
  );
  useEffect(() => void (choice.data && play(choice.data)), [choice.data, moves]);

  const adviser =
    [seat, table[opposite(turn)]].map(({ model }) => model).find((model) => model && model !== "classic") ??
    session.model;
  const advice = useLoad((signal) => evaluate(game.fen, adviser, signal), [game.fen, adviser]).data;
  const value = game.result === "1/2-1/2" ? 0 : advice && advice.value * (turn === "white" ? 1 : -1);
  const openings = useLoad(loadOpenings, []);
  const opening = start === INITIAL_FEN && openings.data ? openingOf(openings.data, game.sans) : undefined;

  const loading = useAction();
  const load = ({ text = "" }: Record<string, string>): void =>
    loading.run(async () => {
      const read = await readGame(text);
      update(() => ({ start: read.fen, moves: read.moves }));
    });
  const playerName = ({ model, level }: Seat): string =>
    model ? model + (level ? ` (${level})` : "") : session.nickname || "?";
  const save = (): void =>
    download("game.pgn", new Blob([pgnOf(start, game, playerName(table.white), playerName(table.black))]));
  // Against an engine it goes back to the person's own turn.
  const takeBack = (): void =>
    update(() => ({
      moves: moves.slice(0, !seat.model && table[opposite(turn)].model ? -2 : -1),
      isPaused: true,
    }));
  const onMove = seat.model || game.ending ? undefined : play;

  return (
    <div class="beside">
      <div class="gauged">
        <EvaluationBar value={value} below={table.below} />
        <Board
          fen={game.fen}
          orientation={table.below}
          last={moves.at(-1)}
          onMove={onMove}
          shapes={table.showsPolicy && !game.ending ? arrows(advice?.policy ?? [], "blue") : []}
        />
      </div>
      <div class="stack">
        <Card>
          <h1 aria-live="polite">{statusOf(game)}</h1>
          {opening && <small>{opening}</small>}
          <p class="moves" aria-live="polite">
            {numbered(start, game.sans.map(spoken)).map((move, ply) => (
              <span key={ply}>{move} </span>
            ))}
          </p>
          <TypedMove fen={game.fen} onMove={onMove} />
          <Trouble error={choice.error ?? openings.error} />
          <div class="row">
            {choice.error && <button onClick={choice.reload}>{t("retry")}</button>}
            <button onClick={() => update(() => ({ start: INITIAL_FEN, moves: [], isPaused: false }))}>
              {t("newGame")}
            </button>
            <button disabled={moves.length === 0} onClick={takeBack}>
              {t("takeBack")}
            </button>
            <button onClick={() => update(({ below }) => ({ below: opposite(below) }))}>{t("flip")}</button>
            {areBothEngines && (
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
        <Card title={t("players")}>
          {COLORS.map((color) => (
            <SeatFields
              key={color}
              color={color}
              seat={table[color]}
              models={models}
              onChange={(own) => update(() => ({ [color]: own, isPaused: false }))}
            />
          ))}
        </Card>
        <Card>
          <Form onSubmit={load}>
            <Field label="fenOrPgn">
              <textarea name="text" rows={2} required spellcheck={false} />
            </Field>
            <div class="row">
              <button>{t("load")}</button>
              <button type="button" onClick={save}>
                {t("exportAs", { format: "PGN" })}
              </button>
              <a class="button" href={`#/inside/${game.fen.replaceAll(" ", "_")}`}>
                {t("lookInside")}
              </a>
            </div>
            <Trouble error={loading.error} />
          </Form>
        </Card>
      </div>
    </div>
  );
}
