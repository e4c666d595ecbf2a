// Beside a position: what players of each rating would play, and the judge's best lines.

import type { VNode } from "preact";
import type { Choice, Model, Share } from "../api";
import { lineText, nameOf } from "../chess";
import { choose, evaluate, type Judge } from "../engine";
import { useLoad, useStored } from "../hooks";
import { percent, t } from "../text";
import { Trouble } from "../widgets";
import type { View } from "./view";

const RATINGS = [800, 1000, 1200, 1400, 1600, 1800, 2000, 2200, 2400];
const CURVES = 4;
const LINES = 3;
const SHOWN_PLIES = 6;
/** The edges of the plot, in a picture of 300 by 150. */
const PLOT = { left: 42, right: 286, top: 8, bottom: 130 };

function Chart({ view, policies }: { view: View; policies: Share[][] }): VNode {
  const curves = (policies[0] ?? [])
    .map(({ move }) => ({
      move,
      shares: policies.map((policy) => policy.find((entry) => entry.move === move)?.share ?? 0),
    }))
    .sort((first, second) => Math.max(...second.shares) - Math.max(...first.shares))
    .slice(0, CURVES);
  const highest = Math.ceil(5 * Math.max(...curves.flatMap(({ shares }) => shares))) / 5;
  const across = (step: number): number =>
    PLOT.left + ((PLOT.right - PLOT.left) * step) / (RATINGS.length - 1);
  const down = (share: number): number => PLOT.bottom - ((PLOT.bottom - PLOT.top) * share) / highest;
  return (
    <figure class="curve ratings">
      <figcaption>{t("byRating")}</figcaption>
      <svg viewBox="0 0 300 150" role="img" aria-label={t("byRating")}>
        {[0, highest / 2, highest].map((share) => (
          <>
            <line x1={PLOT.left} x2={PLOT.right} y1={down(share)} y2={down(share)} />
            <text x={PLOT.left - 4} y={down(share) + 4}>
              {percent(share)}
            </text>
          </>
        ))}
        {RATINGS.filter((_, step) => step % 2 === 0).map((rating) => (
          <text class="middle" x={across(RATINGS.indexOf(rating))} y="145">
            {rating}
          </text>
        ))}
        {curves.map(({ shares }, place) => (
          <polyline
            class={`series${place}`}
            points={shares.map((share, step) => [across(step), down(share)]).join(" ")}
          />
        ))}
      </svg>
      <div class="row tight">
        {curves.map(({ move, shares }, place) => (
          <button class={`quiet series${place}`} onClick={() => view.showLine(view.node, [move])}>
            <b>{nameOf(view.game.fen, move)}</b>&nbsp;
            <small>
              {percent(shares[0] ?? 0)} → {percent(shares.at(-1) ?? 0)}
            </small>
          </button>
        ))}
      </div>
    </figure>
  );
}

function Lines({ view, lines }: { view: View; lines: Choice["lines"] }): VNode {
  const { fen, position } = view.game;
  const sign = position.turn === "white" ? 1 : -1;
  return (
    <div class="stack lines">
      <small>{t("bestLines")}</small>
      {lines.map(({ moves, value, mate }) => (
        <button class="quiet" onClick={() => view.showLine(view.node, moves)}>
          <b>{mate ? `#${sign * mate}` : percent((1 + sign * value) / 2)}</b>
          {lineText(fen, moves.slice(0, SHOWN_PLIES))}
        </button>
      ))}
    </div>
  );
}

function Contents({ view, models, judge }: Props): VNode {
  const { place } = view;
  const model = models?.find(({ kind, rating_aware }) => kind === "served" && rating_aware)?.name;
  const policies = useLoad(
    async (signal) => {
      if (!model) return undefined;
      const evaluations = await Promise.all(RATINGS.map((elo) => evaluate(place, model, signal, elo)));
      return evaluations.map(({ policy }) => policy);
    },
    [place, model],
  );
  // The usual judge's lines are `classic`'s.
  const best = useLoad(
    (signal) => choose({ ...place, model: judge ?? "classic", lines: LINES }, signal),
    [place, judge],
  );
  return (
    <div class="pair">
      <div>
        {policies.data && <Chart view={view} policies={policies.data} />}
        {models && !model && <small>{t("noRatings")}</small>}
        <Trouble error={policies.error ?? best.error} />
      </div>
      {best.data && <Lines view={view} lines={best.data.lines} />}
    </div>
  );
}

interface Props {
  view: View;
  models?: Model[];
  judge: Judge;
}

/** It gives moves away, so during play it starts closed. */
export function Choices({ page, ...props }: Props & { page: "play" | "review" }): VNode {
  const [{ isOpen }, keep] = useStored(`choices.${page}`, { isOpen: page === "review" });
  return (
    <details
      class="card choices"
      open={isOpen}
      onToggle={({ currentTarget: { open } }) => keep(() => ({ isOpen: open }))}
    >
      <summary>{t("choices")}</summary>
      {isOpen && !props.view.game.position.isEnd() && <Contents {...props} />}
    </details>
  );
}
