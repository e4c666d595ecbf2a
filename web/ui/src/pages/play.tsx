// A game: against a model or a level, between two people, or between two engines.

import { COLORS, type Color } from "chessops/types";
import { opposite } from "chessops/util";
import type { VNode } from "preact";
import { ask, evaluate, type Choice, type Model } from "../api";
import { readGame } from "../chess";
import { useCoach, useHint, Verdict } from "../coach";
import { useAction, useModels, useSession } from "../hooks";
import { store } from "../storage";
import { pgnOfTable, TableView, useTable, type Engines, type Seat, type Table } from "../table";
import { t } from "../text";
import { Card, Field, Form, ModelSelect, Trouble } from "../widgets";

/** Level 0 is the model's own play, with no help. */
const LEVELS = [1, 2, 3, 4, 5, 6] as const;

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

/** The moves up to the last that a person made. */
function untilPersons(table: Table): string[] | undefined {
  const { moves, game } = table;
  const back = [opposite(game.position.turn), game.position.turn].findIndex((color) => !table[color].model);
  return back >= 0 && moves.length > back ? moves.slice(0, moves.length - back) : undefined;
}

export function PlayPage(): VNode {
  const session = useSession();
  const models = useModels().data;
  const table = useTable("game", { model: session.model, level: 2 });
  const { game, update } = table;
  const { turn } = game.position;
  const adviser =
    [table[turn], table[opposite(turn)]]
      .map(({ model }) => model)
      .find((model) => model && model !== "classic") ?? session.model;
  const engines: Engines = {
    choose: async ({ start, moves }, { model, level, elo }, signal) =>
      (await ask<Choice>("POST", "move", { fen: start, moves, model, level: level || null, elo }, signal))
        .move,
    evaluate: ({ start, moves }, signal) => evaluate(start, adviser, signal, moves),
    adviser,
    nameOf: ({ model, level }) => (model ? model + (level ? ` (${level})` : "") : session.nickname || "?"),
  };

  const graded = table.isCoached ? untilPersons(table) : undefined;
  const coaching = useCoach(table.start, graded, null);
  const [hint, shapes] = useHint(table.start, table.moves, null, table.go);
  const loading = useAction();
  const load = ({ text = "" }: Record<string, string>): void =>
    loading.run(async () => {
      const read = await readGame(text);
      table.begin(read.fen, read.moves);
    });
  const followed = table.followed.length > table.moves.length ? table.followed : table.moves;

  return (
    <TableView table={table} engines={engines} shapes={shapes}>
      <Card title={t("coach")}>
        <label>
          <input
            type="checkbox"
            checked={table.isCoached}
            onChange={() => update(({ isCoached }) => ({ isCoached: !isCoached }))}
          />{" "}
          {t("gradeMoves")}
        </label>
        <Trouble error={coaching.error} />
        {graded && coaching.data?.last && (
          <Verdict decision={coaching.data.last} moves={graded} go={table.go} />
        )}
        {!game.ending && !table[turn].model && hint}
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
            <a
              class="button"
              href="#/review"
              onClick={() => store("review", { pgn: pgnOfTable(table, engines, [followed]) })}
            >
              {t("reviewThis")}
            </a>
            <a class="button" href={`#/inside/${game.fen.replaceAll(" ", "_")}`}>
              {t("lookInside")}
            </a>
          </div>
          <Trouble error={loading.error} />
        </Form>
      </Card>
    </TableView>
  );
}
