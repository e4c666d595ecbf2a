// The teacher's page: how students join, who they are, and what the class should work on.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { request } from "../api";
import { kindName, Losses, WorkOn } from "../class/losses";
import type { Breakdown, Profile, Student, Weakness } from "../class/types";
import { useAction, useGet } from "../hooks";
import { t } from "../text";
import { Card, Checkbox, Form, Trouble } from "../widgets";

interface Report {
  players: Profile[];
  class: Breakdown;
  class_work_on: Weakness[];
}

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
  const { nickname } = student;
  const { run, error } = useAction();
  const change = (action: string, to = "", question = ""): void => {
    if (!question || confirm(question))
      run(() => request("POST", "students", { action, nickname, to }).then(onChange));
  };
  return (
    <div class="stack whole">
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

function Roster({ profiles }: { profiles: Profile[] }): VNode {
  const { data, error, reload } = useGet<Student[]>("students", 2_000);
  const [open, setOpen] = useState<string>();
  const students = data ?? [];
  const facts = ({ nickname, answers, games, solved, is_claimed, is_teacher }: Student): string => {
    const profile = profiles.find(({ name }) => name === nickname);
    const weakness = profile?.work_on[0];
    const parts = [
      is_teacher && t("teacher"),
      !is_claimed && t("unclaimed"),
      t("studentCounts", { answers, games, solved }),
      profile?.plays_like && t("playsLikeShort", { rating: profile.plays_like }),
      weakness && `${t("workOn")}: ${kindName(weakness.split, weakness.name)}`,
    ];
    return parts.filter(Boolean).join(" · ");
  };
  return (
    <Card title={t("students")}>
      <Trouble error={error} />
      <ul class="plain ruled roster">
        {students.map((student) => (
          <li key={student.nickname} class="row">
            <span>
              <b>{student.nickname}</b>
              <br />
              <small>{facts(student)}</small>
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

export function ClassPage(): VNode {
  const { data, error } = useGet<Report>("profiles", 5_000);
  return (
    <div class="stack">
      <div class="beside">
        <Roster profiles={data?.players ?? []} />
        <Invitation />
      </div>
      <Trouble error={error} />
      {data && <WorkOn weaknesses={data.class_work_on} isOwn={false} />}
      {data && <Losses losses={data.class} />}
    </div>
  );
}
