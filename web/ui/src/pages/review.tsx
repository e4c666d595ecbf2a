// Reviews games: what each move cost, why, and what else could have been tried.

import { COLORS, type Color } from "chessops/types";
import { opposite } from "chessops/util";
import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { ask } from "../api";
import { Board, TypedMove } from "../board";
import { INITIAL_FEN, replay } from "../chess";
import { markedName, useCoach, useHint, Verdict, type Decision, type Judge, type Standing } from "../coach";
import { Graphs } from "../graphs";
import { useAction, useLoad, useModels, useSession, useStored } from "../hooks";
import { MoveTree } from "../moves";
import { loadOpenings, openingOf } from "../openings";
import { download, textOf } from "../storage";
import { EvaluationBar } from "../table";
import { percent, signed, t } from "../text";
import { startsWith, withLine } from "../tree";
import { Card, Field, FileButton, Form, ModelSelect, Trouble } from "../widgets";

const ROLLOUTS = [0, 10, 25, 50];

interface Marks {
  name: string;
  accuracy: number | null;
  inaccuracies: number;
  mistakes: number;
  blunders: number;
}

interface Reviewed extends Record<Color, Marks> {
  result: string;
  fen: string;
  start: Standing;
  moves: Decision[];
  decisive: number[];
  stopped: { text: string } | null;
}

interface Review {
  report: { games: Reviewed[]; players: Marks[]; rollouts: { played: number; unfinished: number } | null };
  html: string;
  pgn: string;
  scenarios: object[];
  faults: string[];
}

interface Question {
  pgn: string;
  model: Judge;
  rollouts: number;
  ticket: number;
}

function MarksTable({ players }: { players: Marks[] }): VNode {
  return (
    <table>
      <thead>
        <tr>
          <th>{t("accuracy")}</th>
          <th>{t("player")}</th>
          <th title={t("label.inaccuracy")}>?!</th>
          <th title={t("label.mistake")}>?</th>
          <th title={t("label.blunder")}>??</th>
        </tr>
      </thead>
      <tbody>
        {players.map(({ name, accuracy, inaccuracies, mistakes, blunders }) => (
          <tr>
            <td>{accuracy === null ? "-" : percent(accuracy / 100)}</td>
            <th>{name}</th>
            {[inaccuracies, mistakes, blunders].map((count) => (
              <td>{count}</td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function GameReview({ reviewed, model }: { reviewed: Reviewed; model: Judge }): VNode {
  const start = reviewed.fen;
  const main = useMemo(() => reviewed.moves.map(({ move }) => move), [reviewed]);
  const [{ lines, moves, followed }, setPlace] = useState({
    lines: [main],
    moves: [] as string[],
    followed: main,
  });
  const [below, setBelow] = useState<Color>("white");
  const go = (line: string[], plies?: number): void =>
    setPlace({
      lines: withLine(lines, line),
      moves: line.slice(0, plies),
      followed: startsWith(main, line) ? main : startsWith(followed, line) ? followed : line,
    });
  const known = (path: string[]): Decision | undefined =>
    startsWith(main, path) ? reviewed.moves[path.length - 1] : undefined;
  const tried = useCoach(start, startsWith(main, moves) ? undefined : moves, model);
  const decision = known(moves) ?? tried.data?.last;
  const standing = moves.length === 0 ? reviewed.start : decision?.after;
  const game = useMemo(() => replay(start, moves), [start, moves]);
  const [hint, shapes] = useHint(start, moves, model, go);
  const openings = useLoad(loadOpenings, []).data;
  const opening = useMemo(
    () => start === INITIAL_FEN && openings && openingOf(openings, replay(start, main).sans),
    [openings],
  );
  const onMove = game.ending ? undefined : (move: string): void => go([...moves, move]);
  const decisive = reviewed.decisive.flatMap((ply) => reviewed.moves[ply - 1] ?? []);
  return (
    <div class="beside">
      <div class="stack">
        <div class="gauged">
          <EvaluationBar value={standing && 2 * standing.chance - 1} below={below} />
          <Board fen={game.fen} orientation={below} last={moves.at(-1)} onMove={onMove} shapes={shapes} />
        </div>
        <Graphs
          start={reviewed.start}
          decisions={reviewed.moves}
          ply={moves.filter((_, ply) => startsWith(main, moves.slice(0, ply + 1))).length}
          onGo={(ply) => go(main, ply)}
        />
      </div>
      <div class="stack">
        <Card>
          {opening && <small>{opening}</small>}
          <MoveTree
            start={start}
            lines={lines}
            moves={moves}
            followed={followed}
            onGo={go}
            labelOf={(path) => known(path)?.label}
          />
          <Trouble error={tried.error ?? reviewed.stopped?.text} />
          {decision && <Verdict decision={decision} moves={moves} go={go} />}
          {!game.ending && hint}
          <TypedMove fen={game.fen} onMove={onMove} />
          <button onClick={() => setBelow(opposite(below))}>{t("flip")}</button>
        </Card>
        <Card>
          <MarksTable players={COLORS.map((color) => reviewed[color])} />
        </Card>
        {decisive.length > 0 && (
          <Card title={t("decisive")}>
            {decisive.map((own) => (
              <button class="spread" onClick={() => go(main, own.ply)}>
                {markedName(own)}
                <small>
                  {signed(own.impact?.change ?? 0)} {own.impact?.within_noise && t("withinNoise")}
                </small>
              </button>
            ))}
          </Card>
        )}
      </div>
    </div>
  );
}

function Underway({ ticket }: { ticket: number }): VNode {
  type Progress = { stage: "judging" | "rollouts"; done: number; total: number } | null;
  const { data } = useLoad(
    (signal) => ask<Progress>("GET", `review/${ticket}`, undefined, signal),
    [ticket],
    400,
  );
  return (
    <div class="row" role="status">
      {t(`stage.${data?.stage ?? "judging"}`)}
      <progress value={data?.done ?? 0} max={data?.total || 1} />
    </div>
  );
}

function Findings({ review, model }: { review: Review; model: Judge }): VNode {
  const { games, players, rollouts } = review.report;
  const [number, setNumber] = useState(0);
  const [added, setAdded] = useState<number>();
  const adding = useAction();
  const add = (): void =>
    adding.run(async () => {
      for (const scenario of review.scenarios) await ask("POST", "scenarios", scenario);
      setAdded(review.scenarios.length);
    });
  const reviewed = games[number];
  return (
    <>
      <div class="row">
        <select
          aria-label={t("games")}
          onChange={({ currentTarget }) => setNumber(currentTarget.selectedIndex)}
        >
          {games.map(({ white, black, result }) => (
            <option>{`${white.name} – ${black.name}, ${result}`}</option>
          ))}
        </select>
        <button onClick={() => download("review.html", new Blob([review.html]))}>
          {t("exportAs", { format: "HTML" })}
        </button>
        <button onClick={() => download("review.pgn", new Blob([review.pgn]))}>
          {t("exportAs", { format: "PGN" })}
        </button>
        {useSession().classroom && review.scenarios.length > 0 && (
          <button disabled={adding.isBusy || added !== undefined} onClick={add}>
            {added === undefined ? t("toScenarios") : t("scenariosAdded", { count: added })}
          </button>
        )}
        {rollouts && <small>{t("unfinished", { count: rollouts.unfinished, all: rollouts.played })}</small>}
      </div>
      <Trouble error={adding.error ?? review.faults.join("\n")} />
      {reviewed && <GameReview key={number} reviewed={reviewed} model={model} />}
      {games.length > 1 && (
        <Card title={t("players")}>
          <MarksTable players={players} />
        </Card>
      )}
    </>
  );
}

export function ReviewPage(): VNode {
  const [{ pgn }, keep] = useStored("review", { pgn: "" });
  const [model, setModel] = useState("");
  const [question, setQuestion] = useState<Question>();
  const review = useLoad(
    async (signal) => question && ask<Review>("POST", "review", question, signal),
    [question],
  );
  const submit = ({ rollouts }: Record<string, string>): void =>
    setQuestion({
      pgn,
      model: model || null,
      rollouts: Number(rollouts),
      ticket: Math.floor(Math.random() * 2 ** 31),
    });
  return (
    <div class="stack">
      {question && review.data && (
        <Findings key={question.ticket} review={review.data} model={question.model} />
      )}
      <Card title={t("review")}>
        <Form onSubmit={submit}>
          <Field label="gamesInPgn">
            <textarea
              rows={4}
              required
              spellcheck={false}
              value={pgn}
              onInput={({ currentTarget: { value } }) => keep(() => ({ pgn: value }))}
            />
          </Field>
          <div class="row bottom">
            <FileButton
              label="openFile"
              onFile={(file) => void textOf(file).then((text) => keep(() => ({ pgn: text })))}
            />
            <Field label="judge">
              <ModelSelect
                models={useModels().data}
                kinds={["served", "classic", "class"]}
                none={t("usualJudge")}
                value={model}
                onChange={setModel}
              />
            </Field>
            <Field label="rollouts">
              <select name="rollouts">
                {ROLLOUTS.map((count) => (
                  <option>{count}</option>
                ))}
              </select>
            </Field>
            <button class="primary">{t("startReview")}</button>
          </div>
          {question && !review.data && !review.error && <Underway ticket={question.ticket} />}
          <Trouble error={review.error} />
        </Form>
      </Card>
    </div>
  );
}
