// One exercise. The server marks each move; the solution comes only once it is solved or given up.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { ask, request } from "../api";
import { arrows, Board, sideToMove, TypedMove } from "../board";
import { lineText, nameOf, replay } from "../chess";
import { StandingTag, Tags, titleOf } from "../class/tiles";
import type { Exercise, Mark, Standing } from "../class/types";
import { useAction, useGet, useSession } from "../hooks";
import { said, t } from "../text";
import { Card, Trouble } from "../widgets";

function Solution({ exercise, isEdited }: { exercise: Exercise; isEdited: boolean }): VNode | null {
  const { fen, solution, standing } = exercise;
  if (!solution) return null;
  const others = isEdited ? "" : solution.also_right.map((move) => nameOf(fen, move)).join(", ");
  return (
    <p class="solution">
      {t("solution", { line: lineText(fen, solution.line) })} {others && t("alsoRight", { moves: others })}{" "}
      {standing.comes_back && <small>{t("comesBack")}</small>}
    </p>
  );
}

/** The teacher's choice of the other first moves that count. One that is unticked stays in sight. */
function OtherMoves({
  exercise,
  onSave,
}: {
  exercise: Exercise;
  onSave: (saved: Exercise) => void;
}): VNode | null {
  const { fen, title, themes, hint, solution } = exercise;
  const accepted = solution?.also_right ?? [];
  const [listed] = useState(accepted);
  const { run, isBusy, error } = useAction();
  const toggle = (move: string): void =>
    run(async () => {
      const also_right = listed.filter((other) => accepted.includes(other) !== (other === move));
      onSave(await ask("POST", "exercises", { fen, title, themes, hint, line: solution?.line, also_right }));
    });
  if (listed.length === 0) return null;
  return (
    <fieldset class="row">
      <legend>{t("alsoAccepted")}</legend>
      {listed.map((move) => (
        <label key={move}>
          <input
            type="checkbox"
            disabled={isBusy}
            checked={accepted.includes(move)}
            onChange={() => toggle(move)}
          />{" "}
          {nameOf(fen, move)}
        </label>
      ))}
      <Trouble error={error} />
    </fieldset>
  );
}

/** Playing a solution that one has been shown solves nothing. */
function verdictOf({ mark }: Mark, { solved_at, solved_later }: Standing): string {
  return t(mark === "solved" && !solved_at && !solved_later ? "mark.shown" : `mark.${mark}`);
}

export function ExercisePage({ id }: { id: string }): VNode {
  const isTeacher = useSession().role === "teacher";
  const loaded = useGet<Exercise>(`exercises/${id}`);
  const all = useGet<Exercise[]>("exercises").data ?? [];
  // `moves` are on the board: the student's, and the replies between them.
  const [state, setState] = useState<{ moves: string[]; mark?: Mark | null; exercise?: Exercise }>({
    moves: [],
  });
  const { run, isBusy, error } = useAction();
  const exercise = state.exercise ?? loaded.data;
  if (!exercise) return <Trouble error={loaded.error} />;

  const { moves, mark } = state;
  const { fen } = replay(exercise.fen, moves);
  const send = (body: object): Promise<{ result: Mark | null; exercise: Exercise }> =>
    ask("POST", `exercises/${id}/attempts`, body);
  const play = (move: string): void =>
    run(async () => {
      const { result, exercise } = await send({ moves: [...moves.filter((_, ply) => ply % 2 === 0), move] });
      setState({
        moves: [...moves, move, ...(result?.mark === "right" ? [result.reply] : [])],
        mark: result,
        exercise,
      });
    });
  const giveUp = (): void =>
    run(async () => setState({ moves: [], exercise: (await send({ gives_up: true })).exercise }));
  const remove = (): void => {
    if (confirm(t("reallyDeleteExercise")))
      run(() => request("DELETE", `exercises/${id}`).then(() => (location.hash = "#/exercises")));
  };
  const onMove = !isBusy && (!mark || mark.mark === "right") ? play : undefined;
  const place = all.findIndex((other) => other.id === id);
  const next = [...all.slice(place + 1), ...all.slice(0, place)].find(({ standing }) => standing.is_open);
  const isEdited = isTeacher && !exercise.played;
  const side = sideToMove(exercise.fen);
  const shownMove =
    mark?.mark === "wrong" ? mark.refutation[0] : moves.length === 0 && exercise.solution?.line[0];
  return (
    <div class="beside">
      <Board
        fen={fen}
        orientation={side}
        last={moves.at(-1) ?? exercise.last_move}
        shapes={arrows(shownMove ? [{ move: shownMove, share: 1 }] : [], mark ? "red" : "green")}
        onMove={onMove}
      />
      <Card>
        <h1>{titleOf(exercise)}</h1>
        <div class="stack verdict" aria-live="polite">
          {!mark && (
            <p>
              {exercise.mate_in ? t(`findMate.${side}`, { count: exercise.mate_in }) : t(`findMove.${side}`)}
            </p>
          )}
          {mark && (
            <b class={mark.mark === "wrong" ? "blunder" : "best"}>{verdictOf(mark, exercise.standing)}</b>
          )}
          {mark?.mark === "wrong" && mark.refutation.length > 0 && (
            <p>
              {mark.remark ? said(mark.remark) : t("refutation", { line: lineText(fen, mark.refutation) })}
            </p>
          )}
          <Solution exercise={exercise} isEdited={isEdited} />
        </div>
        {isEdited && (
          <OtherMoves exercise={exercise} onSave={(saved) => setState({ moves: [], exercise: saved })} />
        )}
        {exercise.hint && <p>{exercise.hint}</p>}
        {onMove && <TypedMove fen={fen} onMove={onMove} />}
        <Trouble error={error} />
        <div class="row">
          {mark?.mark === "wrong" && (
            <button
              class="primary"
              autofocus
              onClick={() => setState({ moves: moves.slice(0, -1), exercise })}
            >
              {t("retry")}
            </button>
          )}
          {!exercise.solution && exercise.standing.wrong_tries > 0 && (
            <button onClick={giveUp}>{t("showSolution")}</button>
          )}
          <a
            class={mark?.mark === "solved" ? "button primary" : "button"}
            href={`#/exercises/${next?.id ?? ""}`}
          >
            {t(next ? "nextExercise" : "allExercises")}
          </a>
          {isEdited && (
            <>
              <a class="button" href={`#/exercises/${id}/edit`}>
                {t("edit")}
              </a>
              <button class="danger" onClick={remove}>
                {t("delete")}
              </button>
            </>
          )}
        </div>
        <span class="row tight">
          <StandingTag standing={exercise.standing} />
          <Tags exercise={exercise} />
        </span>
      </Card>
    </div>
  );
}
