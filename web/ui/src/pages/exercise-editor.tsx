// The teacher sets an exercise: first its position, and then its solution.

import type { VNode } from "preact";
import { ask } from "../api";
import { Board, sideToMove, TypedMove } from "../board";
import { lineText, replay } from "../chess";
import { PositionEditor } from "../class/position-editor";
import type { Exercise } from "../class/types";
import { WordFields } from "../class/words";
import { forgetDrafts, useAction, useDraft, useGet } from "../hooks";
import { t } from "../text";
import { Card, Form, Trouble } from "../widgets";

const NEW = "exercise.new";

function SolutionEditor({ draft, fen, known }: { draft: string; fen: string; known?: Exercise }): VNode {
  const [{ line }, keep] = useDraft(`${draft}.line`, { line: known?.solution?.line ?? [] });
  const setLine = (changed: string[]): void => keep(() => ({ line: changed }));
  const close = (id = ""): void => {
    forgetDrafts(draft);
    location.hash = `#/exercises/${id}`;
  };
  const { run, isBusy, error } = useAction();
  const game = replay(fen, line);
  const play = (move: string): void => setLine([...line, move]);
  const save = ({ title, themes, comment }: Record<string, string>): void =>
    run(async () => {
      const { id } = await ask<Exercise>("POST", "exercises", {
        fen,
        line,
        title,
        themes: [themes],
        hint: comment,
      });
      close(id);
    });
  return (
    <div class="beside">
      <Board fen={game.fen} orientation={sideToMove(fen)} last={line.at(-1)} onMove={play} />
      <Card>
        <h1>{t(known ? "edit" : "newExercise")}</h1>
        <p>{t("playSolution")}</p>
        <b>{lineText(fen, line)}</b>
        <TypedMove fen={game.fen} onMove={play} />
        <button disabled={line.length === 0} onClick={() => setLine(line.slice(0, -1))}>
          {t("takeBack")}
        </button>
        <Form onSubmit={save}>
          <WordFields draft={draft} words={known && { ...known, comment: known.hint }} />
          <button class="primary" disabled={isBusy || line.length === 0}>
            {t("saveExercise")}
          </button>
          <button type="button" onClick={() => close(known?.id)}>
            {t("cancel")}
          </button>
          {known && <small>{t("markedAgain")}</small>}
          <Trouble error={error} />
        </Form>
      </Card>
    </div>
  );
}

export function NewExercisePage(): VNode {
  const [{ fen }, keep] = useDraft(NEW, { fen: "" });
  const { data: all, error } = useGet<Exercise[]>("exercises");
  // A position that is an exercise already opens as it is, so that nothing of it is replaced unseen.
  const board = (position: string): string => position.split(" ", 4).join(" ");
  if (fen && !all) return <Trouble error={error} />;
  if (fen)
    return (
      <SolutionEditor
        draft={NEW}
        fen={fen}
        known={all?.find((exercise) => board(exercise.fen) === board(fen))}
      />
    );
  return (
    <PositionEditor
      draft={NEW}
      title="newExercise"
      submit="nowTheSolution"
      onSubmit={async (position) => keep(() => ({ fen: position }))}
    />
  );
}

export function EditExercisePage({ id }: { id: string }): VNode {
  const { data, error } = useGet<Exercise>(`exercises/${id}`);
  return data ? (
    <SolutionEditor draft={`exercise.${id}`} fen={data.fen} known={data} />
  ) : (
    <Trouble error={error} />
  );
}
