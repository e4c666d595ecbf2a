// Exercises as small boards.

import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { Board, sideToMove } from "../board";
import { nameOf } from "../chess";
import { t, themeName } from "../text";
import type { Exercise, Standing } from "./types";

const PAGE_SIZE = 24;

export function titleOf({ title, fen, played }: Exercise): string {
  return title || (played ? t("betterThan", { move: nameOf(fen, played) }) : t(`${sideToMove(fen)}ToMove`));
}

export function Tags({ exercise }: { exercise: Exercise }): VNode {
  return (
    <span class="row tight">
      <span class="tag" title={t("difficultyText")}>
        {t("difficulty", { rating: Math.round(exercise.difficulty / 50) * 50 })}
      </span>
      {exercise.themes.map((theme) => (
        <span class="tag">{themeName(theme)}</span>
      ))}
    </span>
  );
}

export function StandingTag({ standing }: { standing: Standing }): VNode | null {
  if (standing.is_back) return <span class="tag running">{t("isBack")}</span>;
  if (standing.solved_at)
    return <span class="tag done">✓ {t("solvedAt", { count: standing.solved_at })}</span>;
  if (standing.solved_later) return <span class="tag done">✓ {t("solvedLater")}</span>;
  if (standing.gave_up) return <span class="tag failed">{t("gaveUp")}</span>;
  return standing.tries > 0 ? <span class="tag failed">{t("notSolved")}</span> : null;
}

/** `under` draws what goes under each board. */
export function Tiles({
  exercises,
  under,
}: {
  exercises: Exercise[];
  under: (exercise: Exercise) => ComponentChildren;
}): VNode {
  const [count, setCount] = useState(PAGE_SIZE);
  return (
    <>
      <div class="gallery">
        {exercises.slice(0, count).map((exercise) => (
          <div key={exercise.id} class="card tile">
            <a class="tile" href={`#/exercises/${exercise.id}`}>
              <Board fen={exercise.fen} last={exercise.last_move} isSmall />
              <b>{titleOf(exercise)}</b>
            </a>
            <Tags exercise={exercise} />
            <span>{under(exercise)}</span>
          </div>
        ))}
      </div>
      {exercises.length > count && <button onClick={() => setCount(count + PAGE_SIZE)}>{t("more")}</button>}
    </>
  );
}
