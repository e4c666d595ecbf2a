// The competition: the teacher starts it, and the class watches.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { request, type Job } from "../api";
import { Board } from "../board";
import { INITIAL_FEN, numbered, replay, type Ending } from "../chess";
import { JobState } from "../class/job";
import { useAction, useGet, useModels, useSession } from "../hooks";
import { language, signed, spoken, t } from "../text";
import { Card, Field, Form, Trouble } from "../widgets";

const BOARDS_SHOWN = 8;
const LEVELS = ["level:1", "level:2", "level:3", "level:4", "level:5", "level:6"];

/** The round, and the places of White and Black among the players. */
type Pairing = [number, number, number];

interface Finished {
  pairing: Pairing;
  result: number;
  reason: Ending | "adjudication" | "length" | "time" | "illegal_move" | "crash";
  moves: string[];
}

interface Competition extends Job {
  number: number;
  players: string[];
  total: number;
  standings: { name: string; points: number; games: number; elo: number; elo_error: number }[];
  live: { pairing: Pairing; fen: string; last: string | null }[];
  games: Finished[];
}

function Setup({ onStart }: { onStart: () => void }): VNode {
  const models = useModels().data?.filter(({ kind, error }) => kind !== "checkpoint" && !error) ?? [];
  const { run, isBusy, error } = useAction();
  const start = ({ games, nodes }: Record<string, string>, form: HTMLFormElement): void =>
    run(() =>
      request("POST", "competition", {
        players: new FormData(form).getAll("player"),
        games: Number(games),
        nodes: Number(nodes),
      }).then(onStart),
    );
  const networks = models.filter(({ kind }) => kind !== "classic").map(({ name }) => name);
  return (
    <Card title={t("newCompetition")}>
      <Form onSubmit={start}>
        <fieldset class="row">
          <legend>{t("players")}</legend>
          {[...models.map(({ name }) => name), ...LEVELS].map((name) => (
            <label key={name}>
              <input type="checkbox" name="player" value={name} defaultChecked={networks.includes(name)} />{" "}
              {name}
            </label>
          ))}
        </fieldset>
        <div class="row bottom">
          <Field label="gamesEach">
            <input name="games" type="number" required min={2} step={2} defaultValue="4" />
          </Field>
          <Field label="nodes">
            <input name="nodes" type="number" required min={1} max={20000} defaultValue="50" />
          </Field>
          <button class="primary" disabled={isBusy}>
            {t("start")}
          </button>
        </div>
        <Trouble error={error} />
      </Form>
    </Card>
  );
}

function Replay({ number }: { number: number }): VNode {
  const { data, error } = useGet<Finished>(`competition/games/${number}`);
  const [wanted, setPly] = useState(Infinity);
  if (!data) return <Trouble error={error} />;
  const ply = Math.min(wanted, data.moves.length);
  const game = replay(INITIAL_FEN, data.moves.slice(0, ply));
  return (
    <>
      <Board fen={game.fen} orientation="white" last={data.moves[ply - 1]} isStill />
      <div class="row">
        <button aria-label={t("back")} disabled={ply === 0} onClick={() => setPly(ply - 1)}>
          ‹
        </button>
        <input
          type="range"
          aria-label={t("move")}
          min={0}
          max={data.moves.length}
          value={ply}
          onInput={({ currentTarget }) => setPly(Number(currentTarget.value))}
        />
        <button
          aria-label={t("forward")}
          disabled={ply === data.moves.length}
          onClick={() => setPly(ply + 1)}
        >
          ›
        </button>
      </div>
      <small>{numbered(INITIAL_FEN, game.sans.map(spoken)).slice(-6).join(" ")}</small>
    </>
  );
}

function Results({ job }: { job: Competition }): VNode {
  const [chosen, setChosen] = useState(0);
  const title = ([, white, black]: Pairing): string =>
    `${job.players[white] ?? ""} – ${job.players[black] ?? ""}`;
  return (
    <div class="beside even">
      <Card title={t("standings")}>
        <table>
          <thead>
            <tr>
              <th />
              <th>{t("player")}</th>
              <th>{t("points")}</th>
              <th>{t("games")}</th>
              <th>Elo</th>
            </tr>
          </thead>
          <tbody>
            {job.standings.map(({ name, points, games, elo, elo_error }, place) => (
              <tr key={name}>
                <td>{place + 1}</td>
                <th scope="row">{name}</th>
                <td>
                  <b>{points.toLocaleString(language)}</b>
                </td>
                <td>{games}</td>
                <td>
                  {games > 0 && (
                    <>
                      {signed(elo, 0)} {elo_error < 1_000 && <small>± {Math.round(elo_error)}</small>}
                    </>
                  )}
                </td>
              </tr>
            ))}
          </tbody>
        </table>
        <small>{t("eloText")}</small>
        {job.live.length > 0 && <h2>{t("live")}</h2>}
        <div class="gallery small">
          {job.live.slice(0, BOARDS_SHOWN).map(({ pairing, fen, last }) => (
            <div key={pairing.join()} class="tile">
              <Board fen={fen} orientation="white" last={last} isSmall />
              <small>{title(pairing)}</small>
            </div>
          ))}
        </div>
      </Card>
      {job.games.length > 0 && (
        <Card title={t("games")}>
          <select
            aria-label={t("games")}
            value={chosen}
            onChange={({ currentTarget }) => setChosen(Number(currentTarget.value))}
          >
            {job.games.map(({ pairing, result, reason }, number) => (
              <option key={number} value={number}>
                {title(pairing)}: {["0-1", "½-½", "1-0"][result + 1]}, {t(`ending.${reason}`)}
              </option>
            ))}
          </select>
          <Replay key={`${chosen} ${job.players.join()}`} number={chosen} />
        </Card>
      )}
    </div>
  );
}

export function CompetitionPage(): VNode {
  const { data: job, error, reload } = useGet<Competition | null>("competition", 700);
  const isTeacher = useSession().role === "teacher";
  const isRunning = job?.state === "running";
  return (
    <div class="stack">
      <h1>{t("competition")}</h1>
      {job && (
        <JobState
          route="competition"
          job={job}
          done={job.games.length}
          total={job.total}
          kept="kept.competition"
          onChange={reload}
        />
      )}
      <Trouble error={error} />
      {job && <Results key={`${job.number} ${job.games.length > 0}`} job={job} />}
      {job === null && !isTeacher && (
        <Card>
          <p>{t("noCompetition")}</p>
        </Card>
      )}
      {isTeacher && !isRunning && job !== undefined && <Setup onStart={reload} />}
    </div>
  );
}
