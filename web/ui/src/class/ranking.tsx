// The class's networks, scored on a suite.

import type { VNode } from "preact";
import { request, type Job, type Model } from "../api";
import { useAction, useGet, useSession } from "../hooks";
import { percent, t } from "../text";
import { Card, Field, Form, Trouble } from "../widgets";
import { JobState } from "./job";

const SUITES = ["pre-mate", "classics"] as const;

interface Ranking extends Job {
  suite: (typeof SUITES)[number];
  models: string[];
  scores: { model: string; positions: number; top1: number; top1_interval: [number, number] }[];
}

export function RankingCard({ models = [] }: { models?: Model[] }): VNode | null {
  const { data: job, error, reload } = useGet<Ranking | null>("ranking", 1_000);
  const action = useAction();
  const isTeacher = useSession().role === "teacher";
  const start = ({ suite }: Record<string, string>, form: HTMLFormElement): void =>
    action.run(() =>
      request("POST", "ranking", { suite, models: new FormData(form).getAll("model") }).then(reload),
    );
  const networks = models.filter(({ kind, error }) => (kind === "served" || kind === "class") && !error);
  if (!job && !isTeacher) return null;
  return (
    <Card title={t("compareNetworks")}>
      {isTeacher && job?.state !== "running" && (
        <Form onSubmit={start}>
          <fieldset class="row">
            <legend>{t("models")}</legend>
            {networks.map(({ name }) => (
              <label key={name}>
                <input type="checkbox" name="model" value={name} defaultChecked /> {name}
              </label>
            ))}
          </fieldset>
          <div class="row bottom">
            <Field label="suite">
              <select name="suite">
                {SUITES.map((suite) => (
                  <option value={suite}>{t(`suite.${suite}`)}</option>
                ))}
              </select>
            </Field>
            <button disabled={action.isBusy}>{t("compare")}</button>
          </div>
        </Form>
      )}
      <Trouble error={action.error ?? error} />
      {job && job.state !== "done" && (
        <JobState
          route="ranking"
          job={job}
          done={job.scores.length}
          total={job.models.length}
          kept="kept.ranking"
          onChange={reload}
        />
      )}
      {job?.scores[0] && (
        <>
          <table class="ranking">
            <tbody>
              {job.scores.map(({ model, top1, top1_interval }, place) => (
                <tr key={model}>
                  <td>{place + 1}</td>
                  <th scope="row">{model}</th>
                  <td>
                    <b>{percent(top1)}</b> <small>{top1_interval.map(percent).join(" – ")}</small>
                  </td>
                </tr>
              ))}
            </tbody>
          </table>
          <small>
            {t("rankingText", { suite: t(`suite.${job.suite}`), count: job.scores[0].positions })}
          </small>
        </>
      )}
    </Card>
  );
}
