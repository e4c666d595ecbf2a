// Reviews a game: what each move cost, why, and what else could have been tried. No move made here joins the game.

import { COLORS } from "chessops/types";
import type { VNode } from "preact";
import type { Model } from "../api";
import { markedName, useCoach, useHint, Verdict } from "../coach";
import { reviewOnServer } from "../engine";
import { Choices } from "../game/choices";
import { Import } from "../game/import";
import { ExportButton, GameList } from "../game/list";
import { gameOf, namedTree, type Saved } from "../game/saved";
import { Table } from "../game/table";
import { pathTo } from "../game/tree";
import { moveCursor, useView } from "../game/view";
import { useAction, useModels, useSession, useStored } from "../hooks";
import { host } from "../host";
import { annotated } from "../review/annotate";
import { Graphs } from "../review/graphs";
import * as jobs from "../review/jobs";
import { AllPlayers, MarksTable } from "../review/marks";
import { MistakeScenarios } from "../review/scenarios";
import { download } from "../storage";
import { signed, t } from "../text";
import { Card, Field, ModelSelect, Trouble } from "../widgets";

const ROLLOUTS = [0, 10, 25, 50];

function Underway({ id }: { id: string }): VNode {
  const { progress, left } = jobs.statusOf(id);
  return (
    <div class="row" role="status">
      {t(progress ? `stage.${progress.stage}` : "stage.waiting")}
      <progress value={progress?.share ?? 0} />
      {left > 1 && <small>{t("gamesLeft", { count: left })}</small>}
      <button onClick={() => jobs.stopReview()}>{t("stop")}</button>
    </div>
  );
}

function Decisive({ review, onGo }: { review: jobs.Review; onGo: (ply: number) => void }): VNode {
  const { start, moves, decisive } = review.reviewed;
  const standings = [start, ...moves.map(({ after }) => after)];
  const count = standings.reduce((sum, { rollouts }) => sum + (rollouts?.unfinished ?? 0), 0);
  return (
    <Card title={t("decisive")}>
      {decisive.length === 0 && <p>{t("noneDecisive")}</p>}
      {decisive
        .flatMap((ply) => moves[ply - 1] ?? [])
        .map((decision) => (
          <button class="spread" onClick={() => onGo(decision.ply)}>
            {markedName(decision)}
            <small>{signed(decision.impact?.change ?? 0)}</small>
          </button>
        ))}
      <small>{t("unfinished", { count, all: review.rollouts * standings.length })}</small>
    </Card>
  );
}

/** The page of its own is the server's to write. */
function HtmlButton({ saved, review: { model, rollouts } }: { saved: Saved; review: jobs.Review }): VNode {
  const { run, isBusy, error } = useAction();
  const save = (): void =>
    run(async () => {
      const { html } = await reviewOnServer<{ html: string }>({
        pgn: await jobs.pgnToReview(saved),
        model,
        rollouts,
      });
      download("review.html", new Blob([html]));
    });
  return (
    <>
      <button disabled={isBusy} onClick={save}>
        {t("exportAs", { format: "HTML" })}
      </button>
      <Trouble error={error} />
    </>
  );
}

interface SettingsProps {
  settings: jobs.Settings;
  models?: Model[];
  onChange: (change: Partial<jobs.Settings>) => void;
}

function SettingsFields({ settings, models, onChange }: SettingsProps): VNode {
  return (
    <div class="pair close">
      <Field label="judge">
        <ModelSelect
          models={models}
          kinds={["served", "classic", "class"]}
          none={t("usualJudge")}
          value={settings.model ?? ""}
          onChange={(model) => onChange({ model: model || null })}
        />
      </Field>
      <Field label="rollouts">
        <select
          value={settings.rollouts}
          onChange={({ currentTarget }) => onChange({ rollouts: Number(currentTarget.value) })}
        >
          {ROLLOUTS.map((count) => (
            <option value={count}>{count}</option>
          ))}
        </select>
      </Field>
    </div>
  );
}

export function ReviewPage({ id }: { id: string }): VNode {
  const session = useSession();
  const models = useModels().data;
  const view = useView(id);
  const [settings, setSettings] = useStored("judge", jobs.USUAL_SETTINGS);
  const { saved, tree, node, place, game } = view;
  const review = jobs.reviewOf(saved);
  const reviewed = review?.reviewed;
  const status = jobs.statusOf(id);
  const judge = (review ?? settings).model;

  const main = [0, ...pathTo(tree, tree.end)];
  const ply = main.indexOf(node);
  const tried = useCoach(ply < 0 ? place : undefined, judge);
  const decision = ply < 0 ? tried.data?.last : reviewed?.moves[ply - 1];
  const standing = ply === 0 ? reviewed?.start : decision?.after;
  const [hint, shapes] = useHint(view, judge);
  const goToPly = (wanted: number): void => view.go(main[wanted] ?? tree.end);
  const start = (): void => jobs.startReview(id, settings, session);
  const reviewImported = (added: string): void => {
    moveCursor(added, 0);
    if (gameOf(added)?.tree.end) jobs.startReview(added, settings, session);
  };

  const words = (
    <>
      {status.isWanted && <Underway id={id} />}
      <Trouble error={status.error} />
      {!review && !status.isWanted && tree.end > 0 && (
        <button class="primary" onClick={start}>
          {t("reviewThis")}
        </button>
      )}
      {tree.nodes.length === 1 && <p>{t("nothingToReview")}</p>}
      <Trouble error={tried.error} onRetry={tried.reload} />
      {decision && <Verdict view={view} node={node} decision={decision} onTryAnother={view.go} />}
      {!game.ending && hint}
    </>
  );
  const exported = (): Saved["tree"][] => [
    reviewed ? annotated(namedTree(saved), reviewed) : namedTree(saved),
  ];
  const buttons = (
    <>
      <ExportButton label={t("exportAs", { format: "PGN" })} name="review.pgn" trees={exported} />
      {review && host.hasServer && <HtmlButton saved={saved} review={review} />}
    </>
  );
  const lastPlyInGame = pathTo(tree, node).filter((step, before) => step === main[before + 1]).length;
  const underBoard = (
    <>
      {reviewed && (
        <Graphs start={reviewed.start} decisions={reviewed.moves} ply={lastPlyInGame} onGo={goToPly} />
      )}
      <Choices page="review" view={view} models={models} judge={judge} />
    </>
  );
  return (
    <Table
      view={view}
      chance={standing?.chance}
      shapes={shapes}
      labels={new Map(reviewed?.moves.map((decision) => [main[decision.ply] ?? 0, decision.label]))}
      onMove={game.ending ? undefined : (move) => view.showLine(node, [move])}
      words={words}
      buttons={buttons}
      underBoard={underBoard}
    >
      {reviewed && (
        <Card>
          <MarksTable players={COLORS.map((color) => reviewed[color])} />
        </Card>
      )}
      {review && review.rollouts > 0 && <Decisive review={review} onGo={goToPly} />}
      {reviewed && session.classroom && <MistakeScenarios reviewed={reviewed} />}
      <Import seating={saved} onAdd={reviewImported} />
      <Card>
        <SettingsFields
          settings={settings}
          models={models}
          onChange={(changed) => setSettings(() => changed)}
        />
        {review && <button onClick={start}>{t("reviewAgain")}</button>}
      </Card>
      <GameList open={id} />
      <AllPlayers />
    </Table>
  );
}
