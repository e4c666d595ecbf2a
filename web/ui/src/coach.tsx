// What the coach says of a move, and its hints.

import type { DrawShape } from "@lichess-org/chessground/draw";
import type { Key } from "@lichess-org/chessground/types";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { ask } from "./api";
import { arrows } from "./board";
import { useLoad, type Loaded } from "./hooks";
import { MARKS } from "./moves";
import { percent, said, spoken, t, type Sentence } from "./text";
import { Trouble } from "./widgets";

export interface Standing {
  chance: number;
  rollouts?: { score: number | null; band: [number, number] | null };
}

export interface Decision {
  ply: number;
  move: string;
  name: string;
  label: "best" | "good" | "inaccuracy" | "mistake" | "blunder";
  lost: number;
  after: Standing;
  better: string[];
  better_text: string;
  remarks: (Sentence & { bearing: string; line: string[] })[];
  impact?: { change: number; within_noise: boolean };
}

interface Coaching {
  last: Decision | null;
  hint: { steps: Sentence[]; line: string[] } | null;
}

/** Shows the position so many plies along a line. */
type Go = (line: string[], plies?: number) => void;

/** A model's name, or null for the server's own judge. */
export type Judge = string | null;

/** With no `moves` it asks nothing. A hint alone takes the server half as long. */
export function useCoach(
  fen: string,
  moves: string[] | undefined,
  model: Judge,
  isHintOnly = false,
): Loaded<Coaching | undefined> {
  const load = async (signal: AbortSignal): Promise<Coaching | undefined> =>
    moves && ask<Coaching>("POST", "coach", { fen, moves, model, hint_only: isHintOnly }, signal);
  return useLoad(load, [fen, moves, model, isHintOnly]);
}

export function markedName({ name, label }: Decision): string {
  return spoken(name) + (MARKS[label] ?? "");
}

/** `moves` end with the move that was graded. */
export function Verdict({ decision, moves, go }: { decision: Decision; moves: string[]; go: Go }): VNode {
  const before = moves.slice(0, -1);
  const show = (from: string[], line: string[]): VNode => (
    <button class="quiet link" onClick={() => go([...from, ...line], from.length + 1)}>
      {t("showLine")}
    </button>
  );
  const isBad = decision.label in MARKS;
  return (
    <div class="stack verdict" aria-live="polite">
      <p>
        <b class={decision.label}>
          {markedName(decision)} · {t(`label.${decision.label}`)}
        </b>{" "}
        {isBad && <small>{t("lostChance", { share: percent(Math.floor(100 * decision.lost) / 100) })}</small>}
      </p>
      {decision.remarks.map((remark) => (
        <p>
          {said(remark)} {show(remark.bearing === "allowed" ? moves : before, remark.line)}
        </p>
      ))}
      {isBad && (
        <p>
          {t("better", { line: spoken(decision.better_text) })} {show(before, decision.better)}
        </p>
      )}
      {isBad && <button onClick={() => go(before)}>{t("tryAnother")}</button>}
    </div>
  );
}

/** The hint's part of a page, and what it draws on the board. */
export function useHint(fen: string, moves: string[], model: Judge, go: Go): [VNode, DrawShape[]] {
  const place = JSON.stringify([fen, moves]);
  const [asked, setAsked] = useState({ place, steps: 0 });
  const steps = asked.place === place ? asked.steps : 0;
  const { data, error } = useCoach(fen, steps > 0 ? moves : undefined, model, true);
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
      <Trouble error={error} />
      {next && <button onClick={() => setAsked({ place, steps: steps + 1 })}>{t(next)}</button>}
      {!next && line.length > 1 && (
        <button onClick={() => go([...moves, ...line], moves.length + 1)}>{t("showLine")}</button>
      )}
    </div>,
    shapes,
  ];
}
