// The teacher sets an exercise: first its position, and then its solution.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { ask } from "../api";
import { Board, sideToMove, TypedMove } from "../board";
import { lineText, replay } from "../chess";
import { PositionEditor } from "../class/position-editor";
import type { Exercise } from "../class/types";
import { WordFields } from "../class/words";
import { useAction, useGet } from "../hooks";
import { t } from "../text";
import { Card, Form, Trouble } from "../widgets";

function SolutionEditor({ fen, known }: { fen: string; known?: Exercise }): VNode {
  const [line, setLine] = useState(known?.solution?.line ?? []);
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
      location.hash = `#/exercises/${id}`;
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
          <WordFields words={known && { ...known, comment: known.hint }} />
          <button class="primary" disabled={isBusy || line.length === 0}>
            {t("saveExercise")}
          </button>
          <Trouble error={error} />
        </Form>
      </Card>
    </div>
  );
}

export function NewExercisePage(): VNode {
  const [fen, setFen] = useState<string>();
  const all = useGet<Exercise[]>("exercises").data;
  // A position that is an exercise already opens as it is, so that nothing of it is replaced unseen.
  const board = (position: string): string => position.split(" ", 4).join(" ");
  if (fen)
    return <SolutionEditor fen={fen} known={all?.find((exercise) => board(exercise.fen) === board(fen))} />;
  return (
    <PositionEditor
      title="newExercise"
      submit="nowTheSolution"
      onSubmit={async (position) => setFen(position)}
    />
  );
}

export function EditExercisePage({ id }: { id: string }): VNode {
  const { data, error } = useGet<Exercise>(`exercises/${id}`);
  return data ? <SolutionEditor fen={data.fen} known={data} /> : <Trouble error={error} />;
}
