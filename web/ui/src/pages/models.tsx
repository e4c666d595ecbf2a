// The class's models: uploading one, fine-tuning one, and what that changed.

import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { request, type Job, type Model } from "../api";
import { arrows, Board } from "../board";
import { nameOf } from "../chess";
import { JobState } from "../class/job";
import { RankingCard } from "../class/ranking";
import { useAction, useGet, useModels, useSession, type Loaded } from "../hooks";
import { download } from "../storage";
import { said, language, percent, t } from "../text";
import { Card, Field, Form, ModelSelect, Trouble } from "../widgets";

const CHANGES_SHOWN = 24;
const FORMATS = ["safetensors", "onnx", "pt", "pth"];

/** Before and after. */
type Pair<T> = [T, T];

interface Comparison {
  pre_mate: Pair<number>;
  agreement: Pair<number>;
  scenarios: { id: string; title: string; fen: string; favourites: string[]; moves: Pair<string> }[];
}

interface Training extends Job {
  name: string;
  parent: string;
  steps: number;
  curve: { step: number; loss: number; val_top1: number | null }[];
  comparison: Comparison | null;
}

function Curve({
  title,
  steps,
  points,
}: {
  title: string;
  steps: number;
  points: Pair<number>[];
}): VNode | null {
  if (points.length === 0) return null;
  const highest = Math.max(...points.map(([, y]) => y), 1e-3);
  const lowest = Math.min(...points.map(([, y]) => y), highest - 1e-3);
  const height = (y: number): number => 130 - (120 * (y - lowest)) / (highest - lowest);
  const places = points.map(([x, y]) => [44 + (346 * x) / steps, height(y)]);
  return (
    <figure class="curve">
      <figcaption>{title}</figcaption>
      <svg viewBox="0 0 400 152" role="img" aria-label={title}>
        {[lowest, (lowest + highest) / 2, highest].map((y) => (
          <g key={y}>
            <line x1="44" x2="390" y1={height(y)} y2={height(y)} />
            <text x="38" y={height(y) + 4}>
              {y.toFixed(2)}
            </text>
          </g>
        ))}
        <polyline points={places.join(" ")} />
        {places.map(([x, y]) => (
          <circle key={x} cx={x} cy={y} r="3" />
        ))}
        <text x="390" y="149">
          {t("stepCount", { count: steps })}
        </text>
      </svg>
    </figure>
  );
}

function Changes({ pre_mate, agreement, scenarios }: Comparison): VNode {
  const figures = [[t("agreement"), agreement] as const, [t("preMate"), pre_mate] as const];
  const changedFirst = [...scenarios].sort(
    (a, b) => Number(a.moves[0] === a.moves[1]) - Number(b.moves[0] === b.moves[1]),
  );
  return (
    <>
      <div class="pair close">
        {figures.map(([title, [before, after]]) => (
          <p key={title} class="figure">
            <small>{title}</small>
            {percent(before)} → <b>{percent(after)}</b>
          </p>
        ))}
      </div>
      {scenarios.length > 0 && <small>{t("changesText")}</small>}
      <div class="gallery small">
        {changedFirst
          .slice(0, CHANGES_SHOWN)
          .map(({ id, title, fen, favourites, moves: [before, after] }) => (
            <a key={id} class="tile" href={`#/scenarios/${id}`}>
              <Board
                fen={fen}
                isSmall
                shapes={[
                  ...arrows(
                    favourites.map((move) => ({ move, share: 1 })),
                    "green",
                    20,
                  ),
                  ...arrows([{ move: after, share: 1 }], "blue", 9),
                ]}
              />
              <span>
                {nameOf(fen, before)} → <b>{nameOf(fen, after)}</b> {favourites.includes(after) && "✓"}
              </span>
              <small>{title}</small>
            </a>
          ))}
      </div>
    </>
  );
}

function FineTuning({ models }: { models: Loaded<Model[]> }): VNode {
  const session = useSession();
  const { data: job, error, reload } = useGet<Training | null>("training", 1_000);
  const [parent, setParent] = useState(session.model);
  const action = useAction();
  useEffect(models.reload, [job?.state, job?.name]);
  const start = ({ name, steps }: Record<string, string>): void =>
    action.run(() => request("POST", "training", { name, parent, steps: Number(steps) }).then(reload));
  const isTeacher = session.role === "teacher";
  return (
    <Card title={t("fineTuning")}>
      <p>{t(isTeacher ? "fineTuningText" : "fineTuningForStudents")}</p>
      {isTeacher && job?.state !== "running" && (
        <Form class="row bottom" onSubmit={start}>
          <Field label="parent">
            <ModelSelect
              models={models.data}
              kinds={["served", "class"]}
              value={parent}
              onChange={setParent}
            />
          </Field>
          <Field label="newName">
            <input name="name" required maxLength={40} size={12} autocomplete="off" />
          </Field>
          <Field label="steps">
            <input name="steps" type="number" required min={1} max={100000} defaultValue="300" />
          </Field>
          <button class="primary" disabled={action.isBusy}>
            {t("fineTune")}
          </button>
        </Form>
      )}
      <Trouble error={action.error ?? error} />
      {job && (
        <>
          <h2>
            {job.parent} → {job.name}
          </h2>
          <JobState
            route="training"
            job={job}
            done={job.curve.at(-1)?.step ?? 0}
            total={job.steps}
            kept="kept.training"
            onChange={reload}
          />
          <Curve
            title={t("loss")}
            steps={job.steps}
            points={job.curve.map(({ step, loss }) => [step, loss])}
          />
          <Curve
            title={t("heldOut")}
            steps={job.steps}
            points={job.curve.flatMap(({ step, val_top1 }) =>
              val_top1 === null ? [] : [[step, val_top1] as Pair<number>],
            )}
          />
          {job.comparison && <Changes {...job.comparison} />}
        </>
      )}
    </Card>
  );
}

function Download({ name }: { name: string }): VNode {
  const { run, isBusy, error } = useAction();
  const save = (format: string): void =>
    run(async () => {
      const file = await (await request("GET", `models/${encodeURIComponent(name)}/export/${format}`)).blob();
      download(format === "site" ? `${name}-site.zip` : `${name}.${format}`, file);
    });
  return (
    <>
      <select
        aria-label={t("download")}
        disabled={isBusy}
        value=""
        onChange={({ currentTarget }) => save(currentTarget.value)}
      >
        <option value="" hidden>
          {t("download")}
        </option>
        {FORMATS.map((format) => (
          <option value={format}>.{format}</option>
        ))}
        <option value="site">{t("aSite")}</option>
      </select>
      <Trouble error={error} />
    </>
  );
}

export function ModelsPage(): VNode {
  const session = useSession();
  const models = useModels();
  const [uploading, removing] = [useAction(), useAction()];
  const path = (name: string): string => `models/${encodeURIComponent(name)}`;
  const upload = ({ name = "" }: Record<string, string>, form: HTMLFormElement): void =>
    uploading.run(() =>
      request("PUT", path(name), new FormData(form).get("file") as File)
        .then(models.reload)
        .then(() => form.reset()),
    );
  const remove = (name: string): void => {
    if (confirm(t("reallyDelete"))) removing.run(() => request("DELETE", path(name)).then(models.reload));
  };
  const about = ({ kind, parameters, parent }: Model): string =>
    kind === "classic"
      ? t("classicText")
      : [
          parameters && t("parameters", { count: parameters.toLocaleString(language) }),
          parent && t("tunedFrom", { parent }),
        ]
          .filter(Boolean)
          .join(" · ");
  return (
    <div class="beside even">
      <div class="stack">
        <Card>
          <h1>{t("models")}</h1>
          <ul class="plain ruled models">
            {models.data
              ?.filter(({ kind }) => kind !== "checkpoint")
              .map((model) => (
                <li key={model.name} class="row spread">
                  <span>
                    <b>{model.name}</b>
                    <br />
                    <small>{about(model)}</small>
                  </span>
                  {model.kind !== "classic" && !model.error_sentence && <Download name={model.name} />}
                  {session.role === "teacher" && model.kind === "class" && (
                    <button class="danger" onClick={() => remove(model.name)}>
                      {t("delete")}
                    </button>
                  )}
                  <Trouble
                    error={model.error_sentence && `${t("problem.bad_model")} ${said(model.error_sentence)}`}
                  />
                </li>
              ))}
          </ul>
          <Trouble error={removing.error ?? models.error} />
        </Card>
        <Card title={t("uploadModel")}>
          <Form onSubmit={upload}>
            <Field label="modelFile">
              <input name="file" type="file" required />
            </Field>
            <Field label="modelName">
              <input name="name" required maxLength={40} autocomplete="off" />
            </Field>
            <button disabled={uploading.isBusy}>{t("upload")}</button>
            <Trouble error={uploading.error} />
          </Form>
        </Card>
      </div>
      <div class="stack">
        <FineTuning models={models} />
        <RankingCard models={models.data} />
      </div>
    </div>
  );
}
