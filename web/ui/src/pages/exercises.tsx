// A student's exercises: those that have come back, the assigned ones, and those from their own games.

import type { VNode } from "preact";
import { TeachersExercises } from "../class/assignments";
import { StandingTag, Tiles } from "../class/tiles";
import type { Assignment, Exercise } from "../class/types";
import { useGet, useSession } from "../hooks";
import { t } from "../text";
import { Trouble } from "../widgets";

function Section({ title, exercises }: { title: string; exercises: Exercise[] }): VNode | null {
  if (exercises.length === 0) return null;
  return (
    <section class="stack">
      <h2>
        {title}{" "}
        <small>
          {exercises.filter(({ standing }) => !standing.is_open).length} / {exercises.length}
        </small>
      </h2>
      <Tiles exercises={exercises} under={({ standing }) => <StandingTag standing={standing} />} />
    </section>
  );
}

export function ExercisesPage(): VNode {
  const isTeacher = useSession().role === "teacher";
  const exercises = useGet<Exercise[]>("exercises", 5_000);
  const assignments = useGet<Assignment[]>("assignments", 5_000);
  const all = exercises.data ?? [];
  const inOrder = (ids: string[]): Exercise[] =>
    ids.flatMap((id) => all.find((exercise) => exercise.id === id) ?? []);
  return (
    <div class="stack">
      <h1>{t("exercises")}</h1>
      <Trouble error={exercises.error ?? assignments.error} />
      {isTeacher && <TeachersExercises exercises={exercises} assignments={assignments} />}
      {!isTeacher && exercises.data?.length === 0 && <p>{t("noExercises")}</p>}
      <Section title={t("backAgain")} exercises={all.filter(({ standing }) => standing.is_back)} />
      {!isTeacher &&
        assignments.data?.map((assignment) => (
          <Section key={assignment.id} title={assignment.title} exercises={inOrder(assignment.exercises)} />
        ))}
      <Section title={t("fromYourGames")} exercises={all.filter(({ played }) => played)} />
    </div>
  );
}
