// What the coach says of a move, and its hints.

import type { DrawShape } from "@lichess-org/chessground/draw";
import type { Key } from "@lichess-org/chessground/types";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { arrows } from "./board";
import { coach, type Judge } from "./engine";
import { nodeOf, type Place } from "./game/tree";
import type { View } from "./game/view";
import { useLoad, useSession, type Loaded } from "./hooks";
import { GLYPHS, markOf, type Coaching, type Decision } from "./review/types";
import { percent, said, spoken, t } from "./text";
import { Trouble } from "./widgets";

/** With no `place` it asks nothing. A hint alone takes half as long. */
export function useCoach(
  place: Place | undefined,
  model: Judge,
  isHintOnly = false,
): Loaded<Coaching | undefined> {
  const session = useSession();
  const load = async (signal: AbortSignal): Promise<Coaching | undefined> =>
    place && coach({ ...place, model, hint_only: isHintOnly }, session, signal);
  return useLoad(load, [place, model, isHintOnly]);
}

export function markedName({ name, label }: Decision): string {
  return spoken(name) + markOf(GLYPHS[label]);
}

export interface Statement {
  text: string;
  line: string[];
  /** Whether the line follows the move, or stands in its place. */
  isAfter: boolean;
}

/** The coach's sentences on a move. A bad one always gets its refutation, and the better line. */
export function statementsOf(decision: Decision): Statement[] {
  const { remarks, refutation, better } = decision;
  const statements = remarks.map((remark) => ({
    text: said(remark),
    line: remark.line,
    isAfter: remark.bearing === "allowed",
  }));
  if (!(decision.label in GLYPHS)) return statements;
  if (refutation.length > 0 && !statements.some(({ isAfter }) => isAfter)) {
    const text = t("refutation", { line: spoken(decision.refutation_text) });
    statements.push({ text, line: refutation, isAfter: true });
  }
  return [
    ...statements,
    { text: t("better", { line: spoken(decision.better_text) }), line: better, isAfter: false },
  ];
}

interface Props {
  view: View;
  /** The move that was graded. */
  node: number;
  decision: Decision;
  /** Gets the node before that move. */
  onTryAnother: (node: number) => void;
}

export function Verdict({ view, node, decision, onTryAnother }: Props): VNode {
  const { parent } = nodeOf(view.tree, node);
  const isBad = decision.label in GLYPHS;
  return (
    <div class="stack verdict" aria-live="polite">
      <p>
        <b class={decision.label}>
          {markedName(decision)} · {t(`label.${decision.label}`)}
        </b>{" "}
        {isBad && <small>{t("lostChance", { share: percent(Math.floor(100 * decision.lost) / 100) })}</small>}
      </p>
      {statementsOf(decision).map(({ text, line, isAfter }) => (
        <p>
          {text}{" "}
          {line.length > 0 && (
            <button class="quiet link" onClick={() => view.showLine(isAfter ? node : parent, line)}>
              {t("showLine")}
            </button>
          )}
        </p>
      ))}
      {isBad && <button onClick={() => onTryAnother(parent)}>{t("tryAnother")}</button>}
    </div>
  );
}

/** The hint's part of a page, and what it draws on the board. */
export function useHint(view: View, model: Judge): [VNode, DrawShape[]] {
  const place = JSON.stringify(view.place);
  const [asked, setAsked] = useState({ place, steps: 0 });
  const steps = asked.place === place ? asked.steps : 0;
  const { data, error, reload } = useCoach(steps > 0 ? view.place : undefined, model, true);
  const line = data?.hint?.line ?? [];
  const [move] = line;
  const circle = [{ orig: move?.slice(0, 2) as Key, brush: "green" }];
  const shapes = !move || steps < 2 ? [] : steps === 2 ? circle : arrows([{ move, share: 1 }], "green");
  const next = (["hintIdea", "hintPiece", "hintMove"] as const)[steps];
  return [
    <div class="stack hints" aria-live="polite">
      {data?.hint?.steps.slice(0, steps).map((step) => (
        <p>{said(step)}</p>
      ))}
      <Trouble error={error} onRetry={reload} />
      {next && !error && <button onClick={() => setAsked({ place, steps: steps + 1 })}>{t(next)}</button>}
      {!next && line.length > 1 && (
        <button onClick={() => view.showLine(view.node, line)}>{t("showLine")}</button>
      )}
    </div>,
    shapes,
  ];
}
