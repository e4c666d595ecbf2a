// One scenario: answer it, then see the class's moves beside the network's.

import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { request, type Scenario, type Session, type Share } from "../api";
import { arrows, Board, sideToMove, TypedMove } from "../board";
import { nameOf, replay } from "../chess";
import { WordFields, wordsOf } from "../class/words";
import { evaluate } from "../engine";
import { forgetDrafts, useAction, useDraft, useGet, useLoad, useModels, useSession } from "../hooks";
import { t, themeName } from "../text";
import { Bars, Card, Field, Form, ModelSelect, Trouble } from "../widgets";

export function mayEdit({ author }: Scenario, { role, nickname }: Session): boolean {
  return role === "teacher" || author.toLowerCase() === nickname.toLowerCase();
}

function Editing({ scenario, onSave }: { scenario: Scenario; onSave: () => void }): VNode {
  const draft = `scenario.${scenario.id}`;
  const [{ isOpen }, keep] = useDraft(draft, { isOpen: false });
  const close = (): void => {
    keep(() => ({ isOpen: false }));
    forgetDrafts(draft);
  };
  const { run, isBusy, error } = useAction();
  const save = (fields: Record<string, string>): void =>
    run(async () => {
      await request("PUT", `scenarios/${scenario.id}`, wordsOf(fields));
      close();
      onSave();
    });
  if (!isOpen) return <button onClick={() => keep(() => ({ isOpen: true }))}>{t("edit")}</button>;
  return (
    <Form class="card stack whole" onSubmit={save}>
      <WordFields draft={draft} words={scenario} />
      <div class="row">
        <button class="primary" disabled={isBusy}>
          {t("saveScenario")}
        </button>
        <button type="button" onClick={close}>
          {t("cancel")}
        </button>
      </div>
      <Trouble error={error} />
    </Form>
  );
}

/** An imported answer with no author has a mark in the place of one. */
function authorName(author: string): string {
  return /^#[\da-f-]+$/.test(author) ? t("nameless") : author;
}

/** It starts from what they said the last time. */
function WhyField({ id, own_comment }: Scenario): VNode {
  const [{ comment }, keep] = useDraft(`answer.${id}`, { comment: own_comment });
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => input.current?.focus({ preventScroll: true }), []);
  return (
    <Field label="why">
      <input
        ref={input}
        name="comment"
        maxLength={500}
        autocomplete="off"
        value={comment}
        onInput={({ currentTarget: { value } }) => keep(() => ({ comment: value }))}
      />
    </Field>
  );
}

function Comments({ fen, proposals }: Scenario): VNode {
  return (
    <ul class="plain">
      {proposals?.map(({ move, votes }) => (
        <li key={move}>
          <b>{nameOf(fen, move)}</b> <small>{votes.map(({ author }) => authorName(author)).join(", ")}</small>
          {votes
            .filter(({ comment }) => comment)
            .map(({ author, comment }) => (
              <blockquote key={author}>
                {comment} <small>— {authorName(author)}</small>
              </blockquote>
            ))}
        </li>
      ))}
    </ul>
  );
}

export function ScenarioPage({ id }: { id: string }): VNode {
  const session = useSession();
  const models = useModels().data;
  const { data: scenario, error, reload } = useGet<Scenario>(`scenarios/${id}`, 3_000);
  const others = useGet<Scenario[]>("scenarios").data;
  const [model, setModel] = useState(session.model);
  const [chosen, setChosen] = useState<string>();
  const action = useAction();
  const revealed = scenario?.proposals ? scenario.fen : undefined;
  const network = useLoad(
    async (signal) => (revealed ? evaluate({ fen: revealed, moves: [] }, model, signal) : undefined),
    [revealed, model],
  );
  if (!scenario) return <Trouble error={error} />;

  const { fen, proposals, answered } = scenario;
  const votes: Share[] =
    proposals?.map(({ move, votes }) => ({ move, share: votes.length / answered })) ?? [];
  const policy = network.data?.policy ?? [];
  const next = others?.slice(others.findIndex((other) => other.id === id) + 1).find((other) => !other.own);
  const send = ({ comment }: Record<string, string>): void =>
    action.run(() =>
      request("PUT", `scenarios/${id}/answer`, { move: chosen, comment })
        .then(reload)
        .then(() => setChosen(undefined))
        .then(() => forgetDrafts(`answer.${id}`)),
    );
  const remove = (): void => {
    if (confirm(t("reallyDeleteScenario", { count: answered })))
      action.run(() => request("DELETE", `scenarios/${id}`).then(() => (location.hash = "#/scenarios")));
  };
  return (
    <div class="beside">
      <Board
        fen={chosen ? replay(fen, [chosen]).fen : fen}
        orientation={sideToMove(fen)}
        last={chosen}
        shapes={chosen ? [] : [...arrows(votes, "green", 18), ...arrows(policy, "blue", 9)]}
        onMove={chosen ? undefined : setChosen}
      />
      <div class="stack">
        <Card>
          <h1>{scenario.title || t("scenario")}</h1>
          <div class="row tight">
            <b>{t(`${sideToMove(fen)}ToMove`)}</b>
            {scenario.themes.map((word) => (
              <span key={word} class="tag">
                {themeName(word)}
              </span>
            ))}
            <small>{scenario.author}</small>
          </div>
          {scenario.comment && <p>{scenario.comment}</p>}
          {chosen ? (
            <Form onSubmit={send}>
              <p>{t("yourMove", { move: nameOf(fen, chosen) })}</p>
              <WhyField {...scenario} />
              <div class="row">
                <button class="primary" disabled={action.isBusy}>
                  {t("sendAnswer")}
                </button>
                <button type="button" onClick={() => setChosen(undefined)}>
                  {t("takeBack")}
                </button>
              </div>
            </Form>
          ) : (
            <>
              <p role="status">
                {scenario.own ? t("youAnswered", { move: nameOf(fen, scenario.own) }) : t("answerHint")}
              </p>
              <TypedMove fen={fen} onMove={setChosen} />
            </>
          )}
          <Trouble error={action.error ?? error} />
        </Card>
        {proposals && (
          <div class="pair">
            <Card title={t("theClass")}>
              <small>{t("answers", { count: answered })}</small>
              <Bars fen={fen} shares={votes} tone="class" own={scenario.own} />
              <Comments {...scenario} />
            </Card>
            <Card title={t("theNetwork")}>
              <Field label="model">
                <ModelSelect models={models} kinds={["served", "class"]} value={model} onChange={setModel} />
              </Field>
              <Bars fen={fen} shares={policy} tone="network" own={scenario.own} />
              <Trouble error={network.error} />
            </Card>
          </div>
        )}
        <div class="row">
          <a class="button" href={`#/scenarios/${next?.id ?? ""}`}>
            {t(next ? "nextScenario" : "allScenarios")}
          </a>
          {proposals && (
            <a class="button" href={`#/inside/${fen.replaceAll(" ", "_")}`}>
              {t("lookInside")}
            </a>
          )}
          {session.role === "teacher" && (
            <button class="danger" onClick={remove}>
              {t("delete")}
            </button>
          )}
          {mayEdit(scenario, session) && <Editing scenario={scenario} onSave={reload} />}
        </div>
      </div>
    </div>
  );
}
