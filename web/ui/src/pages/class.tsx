// The teacher's page: how students join, who they are, and what the class should work on.
// It is projected for its code, so it shows nothing of anyone's work until the teacher opens that.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Problem, request } from "../api";
import { Losses, WorkOn } from "../class/losses";
import type { Student } from "../class/types";
import { useAction, useGet } from "../hooks";
import type { Schemas } from "../schema";
import { t } from "../text";
import { Card, Checkbox, Form, Trouble } from "../widgets";

function Invitation(): VNode {
  const { data } = useGet<{ addresses: string[]; class_code: string; qr_svg: string | null }>("invitation");
  const settings = useGet<{ allows_accounts: boolean }>("settings");
  const { run, error } = useAction();
  const allow = (allows_accounts: boolean): void =>
    run(() => request("PUT", "settings", { allows_accounts }).then(settings.reload));
  return (
    <Card title={t("howToJoin")}>
      {data?.addresses.length === 0 && <p>{t("onlyThisMachine")}</p>}
      {data?.addresses.map((address) => (
        <p class="figure">{address}</p>
      ))}
      {data && <p class="figure">{t("code", { code: data.class_code })}</p>}
      {data?.qr_svg && (
        <img class="qr" alt={t("qrCode")} src={`data:image/svg+xml,${encodeURIComponent(data.qr_svg)}`} />
      )}
      {settings.data && (
        <Checkbox label="allowAccounts" checked={settings.data.allows_accounts} onChange={allow} />
      )}
      <Trouble error={error ?? settings.error} />
    </Card>
  );
}

function Actions({
  student,
  others,
  onChange,
}: {
  student: Student;
  others: string[];
  onChange: () => void;
}): VNode {
  const { nickname, answers, games, solved } = student;
  const [clash, setClash] = useState<{ to: string; count: string }>();
  const { run, error } = useAction();
  const send = (change: Omit<Schemas["NicknameChange"], "nickname">): void =>
    run(() =>
      request("POST", "students", { ...change, nickname }).then(onChange, (refusal: unknown) => {
        if (!(refusal instanceof Problem && refusal.code === "answers_differ")) throw refusal;
        setClash({ to: change.to ?? "", count: refusal.sentence.blanks?.count?.text ?? "" });
      }),
    );
  const change = (action: Schemas["Action"], to = "", question = ""): void => {
    if (!question || confirm(question)) send({ action, to });
  };
  if (clash) {
    const { to, count } = clash;
    return (
      <div class="stack whole">
        <p role="status">{t("answersDiffer", { from: nickname, to, count })}</p>
        <div class="row">
          {(["nickname", "to"] as const).map((keep) => (
            <button onClick={() => send({ action: "merge", to, keep })}>
              {t("keepAnswersOf", { name: keep === "to" ? to : nickname })}
            </button>
          ))}
          <button onClick={() => setClash(undefined)}>{t("cancel")}</button>
        </div>
        <Trouble error={error} />
      </div>
    );
  }
  return (
    <div class="stack whole">
      <small>{t("studentCounts", { answers, games, solved })}</small>
      <Form class="row" onSubmit={({ to }) => change("rename", to)}>
        <input
          name="to"
          required
          maxLength={40}
          aria-label={t("newNickname")}
          placeholder={t("newNickname")}
        />
        <button>{t("rename")}</button>
      </Form>
      {others.length > 0 && (
        <Form
          class="row"
          onSubmit={({ to = "" }) => change("merge", to, t("reallyMerge", { from: nickname, to }))}
        >
          <select name="to" aria-label={t("mergeInto")}>
            {others.map((name) => (
              <option>{name}</option>
            ))}
          </select>
          <button>{t("mergeInto")}</button>
        </Form>
      )}
      <div class="row">
        {student.is_claimed && <button onClick={() => change("release")}>{t("release")}</button>}
        <button class="danger" onClick={() => change("erase", "", t("reallyErase", { name: nickname }))}>
          {t("erase")}
        </button>
      </div>
      <small>{t("releaseText")}</small>
      <Trouble error={error} />
    </div>
  );
}

function Roster(): VNode {
  const { data, error, reload } = useGet<Student[]>("students", 2_000);
  const [open, setOpen] = useState<string>();
  const students = data ?? [];
  const facts = ({ is_claimed, is_teacher }: Student): string =>
    [is_teacher && t("teacher"), !is_claimed && t("unclaimed")].filter(Boolean).join(" · ");
  return (
    <Card title={t("students")}>
      <Trouble error={error} />
      <ul class="plain ruled roster">
        {students.map((student) => (
          <li key={student.nickname} class="row">
            <span>
              <b>{student.nickname}</b> <small>{facts(student)}</small>
            </span>
            {student.has_joined && (
              <a class="button" href={`#/profile/${encodeURIComponent(student.nickname)}`}>
                {t("profile")}
              </a>
            )}
            <button
              aria-label={t("change")}
              aria-expanded={open === student.nickname}
              onClick={() => setOpen(open === student.nickname ? undefined : student.nickname)}
            >
              …
            </button>
            {open === student.nickname && (
              <Actions
                student={student}
                others={students.map(({ nickname }) => nickname).filter((name) => name !== open)}
                onChange={reload}
              />
            )}
          </li>
        ))}
      </ul>
    </Card>
  );
}

function ClassProfile(): VNode {
  const { data, error } = useGet<Schemas["ProfileReport"]>("profiles", 5_000);
  return (
    <div class="stack">
      <Trouble error={error} />
      {data?.class.by_phase.length === 0 && <p>{t("noClassProfile")}</p>}
      {data && <WorkOn weaknesses={data.class_work_on} />}
      {data && <Losses losses={data.class} />}
    </div>
  );
}

export function ClassPage(): VNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <div class="stack">
      <div class="beside">
        <Roster />
        <Invitation />
      </div>
      <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
        <summary>{t("classProfile")}</summary>
        {isOpen && <ClassProfile />}
      </details>
    </div>
  );
}
