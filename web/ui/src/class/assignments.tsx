// The teacher's side of exercises: the class's pool, giving some out, and the marks.

import type { Schemas } from "../schema";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { request } from "../api";
import { useAction, useDraft, useGet, type Loaded } from "../hooks";
import { download } from "../storage";
import { t, themeName } from "../text";
import { Card, Field, Form, Trouble } from "../widgets";
import { Importing } from "./importing";
import { Tiles } from "./tiles";
import type { Assignment, Exercise, Standing, Student } from "./types";

type Marks = Schemas["Marks"];

function cellOf({ solved_at, tries, gave_up, solved_later }: Standing): VNode {
  if (solved_at) return <td class="best">✓{solved_at}</td>;
  if (gave_up) return <td class="blunder">{`✗${tries}${solved_later ? " (✓)" : ""}`}</td>;
  return tries > 0 ? <td class="inaccuracy">…{tries}</td> : <td>·</td>;
}

function MarksCard({ assignment, onChange }: { assignment: Assignment; onChange: () => void }): VNode {
  const path = `assignments/${assignment.id}`;
  const { data, error } = useGet<Marks>(path, 3_000);
  const action = useAction();
  const save = (): void =>
    action.run(async () => download("marks.csv", await (await request("GET", `${path}/csv`)).blob()));
  const withdraw = (): void => {
    if (confirm(t("reallyWithdraw"))) action.run(() => request("DELETE", path).then(onChange));
  };
  return (
    <Card title={assignment.title}>
      <div class="wide">
        <table class="marks">
          <thead>
            <tr>
              <th>{t("solved")}</th>
              <th>{t("nickname")}</th>
              {data?.exercises.map((title, place) => (
                <th title={title}>
                  <a href={`#/exercises/${data.exercise_ids[place]}`}>{place + 1}</a>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {data?.students.map(({ nickname, standings }) => (
              <tr key={nickname}>
                <td>
                  {standings.filter(({ solved_at }) => solved_at).length} / {standings.length}
                </td>
                <th scope="row">{nickname}</th>
                {standings.map(cellOf)}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <small>{t("marksText")}</small>
      <div class="row">
        <button onClick={save}>{t("exportAs", { format: "CSV" })}</button>
        <button class="danger" onClick={withdraw}>
          {t("withdraw")}
        </button>
      </div>
      <Trouble error={action.error ?? error} />
    </Card>
  );
}

function toggled(list: string[], item: string): string[] {
  return list.includes(item) ? list.filter((other) => other !== item) : [...list, item];
}

function NewAssignment({ picked, onAssign }: { picked: string[]; onAssign: () => void }): VNode {
  const students = useGet<Student[]>("students", 5_000).data?.filter(
    (student) => student.has_joined && !student.is_teacher,
  );
  const { run, isBusy, error } = useAction();
  const [{ title, chosen }, keep] = useDraft("assignment", { title: "", chosen: [] as string[] });
  // One who has been renamed since stays in sight, so that it does not become the whole class's.
  const nicknames = [...new Set([...(students?.map(({ nickname }) => nickname) ?? []), ...chosen])];
  const assign = (): void =>
    run(async () => {
      await request("POST", "assignments", {
        title,
        exercises: picked,
        students: chosen.length > 0 ? chosen : null,
      });
      keep(() => ({ title: "", chosen: [] }));
      onAssign();
    });
  return (
    <Card title={t("newAssignment")}>
      <Form onSubmit={assign}>
        <fieldset class="row">
          <legend>{t("onlyFor")}</legend>
          {nicknames.map((nickname) => (
            <label key={nickname}>
              <input
                type="checkbox"
                checked={chosen.includes(nickname)}
                onChange={() => keep(() => ({ chosen: toggled(chosen, nickname) }))}
              />{" "}
              {nickname}
            </label>
          ))}
        </fieldset>
        <div class="row bottom">
          <Field label="title">
            <input
              required
              maxLength={120}
              autocomplete="off"
              value={title}
              onInput={({ currentTarget: { value } }) => keep(() => ({ title: value }))}
            />
          </Field>
          <button class="primary" disabled={isBusy || picked.length === 0}>
            {t("assign", { count: picked.length })}
          </button>
        </div>
        <Trouble error={error} />
      </Form>
    </Card>
  );
}

interface Props {
  exercises: Loaded<Exercise[]>;
  assignments: Loaded<Assignment[]>;
}

export function TeachersExercises({ exercises, assignments }: Props): VNode {
  const [draft, keep] = useDraft("picking", { picked: [] as string[], theme: "" });
  const [marked, setMarked] = useState("");
  const pool = (exercises.data ?? []).filter(({ played }) => !played);
  const picked = draft.picked.filter((id) => !exercises.data || pool.some((exercise) => exercise.id === id));
  const setPicked = (ids: string[]): void => keep(() => ({ picked: ids }));
  const theme = pool.some(({ themes }) => themes.includes(draft.theme)) ? draft.theme : "";
  const shown = pool
    .filter(({ themes }) => !theme || themes.includes(theme))
    .sort((a, b) => a.difficulty - b.difficulty);
  const given = assignments.data ?? [];
  const open = given.find(({ id }) => id === marked) ?? given[0];
  const afterAssigning = (): void => {
    setPicked([]);
    setMarked("");
    assignments.reload();
  };
  return (
    <>
      <div class="row">
        <a class="button primary" href="#/exercises/new">
          {t("newExercise")}
        </a>
        <Importing label="importExercises" route="exercises/import" onImport={exercises.reload} />
        {given.length > 1 && (
          <select
            aria-label={t("assignment")}
            value={open?.id}
            onChange={({ currentTarget }) => setMarked(currentTarget.value)}
          >
            {given.map(({ id, title }) => (
              <option value={id}>{title}</option>
            ))}
          </select>
        )}
      </div>
      {open && <MarksCard key={open.id} assignment={open} onChange={assignments.reload} />}
      {pool.length === 0 ? (
        <p>{t("emptyPool")}</p>
      ) : (
        <NewAssignment picked={picked} onAssign={afterAssigning} />
      )}
      {pool.length > 0 && (
        <div class="row bottom">
          <Field label="theme">
            <select value={theme} onChange={({ currentTarget: { value } }) => keep(() => ({ theme: value }))}>
              <option value="">{t("all")}</option>
              {[...new Set(pool.flatMap(({ themes }) => themes))].sort().map((name) => (
                <option value={name}>{themeName(name)}</option>
              ))}
            </select>
          </Field>
          <button onClick={() => setPicked([...new Set([...picked, ...shown.map(({ id }) => id)])])}>
            {t("pickEvery")}
          </button>
          <button onClick={() => setPicked([])}>{t("pickNone")}</button>
        </div>
      )}
      <Tiles
        exercises={shown}
        under={({ id }) => (
          <label>
            <input
              type="checkbox"
              checked={picked.includes(id)}
              onChange={() => setPicked(toggled(picked, id))}
            />{" "}
            {t("pick")}
          </label>
        )}
      />
    </>
  );
}
