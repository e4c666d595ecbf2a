// A game at a board, as Play and Review both lay it out. On a phone the coach's words come right under the board.

import type { DrawShape } from "@lichess-org/chessground/draw";
import { opposite } from "chessops/util";
import type { ComponentChildren, VNode } from "preact";
import { Board, TypedMove } from "../board";
import { NULL_MOVE } from "../chess";
import { openingOf } from "../engine";
import { useLoad } from "../hooks";
import type { Decision } from "../review/types";
import { isStorageFull } from "../storage";
import { said, language, percent, t } from "../text";
import { Card, Trouble } from "../widgets";
import { Details } from "./details";
import { MoveList, Steps } from "./moves";
import { BookNote } from "./practice";
import { nodeOf } from "./tree";
import type { View } from "./view";

function statusOf({ game, tree, node }: View): string {
  if (game.ending) return `${t(game.result)}: ${t(`ending.${game.ending}`)}`;
  return node === tree.end && tree.result !== "*" ? t(tree.result) : t(`${game.position.turn}ToMove`);
}

function Gauge({ chance, view }: { chance?: number; view: View }): VNode {
  const label = `${t("whitesChance")}: ${percent(chance ?? 0.5)}`;
  return (
    <div class={`gauge ${view.saved.below}`} role="img" aria-label={label} title={label}>
      <i style={chance === undefined ? undefined : { height: `${100 * chance}%` }} />
    </div>
  );
}

interface Props {
  view: View;
  /** White's, from 0 to 1. */
  chance?: number;
  shapes: DrawShape[];
  labels?: Map<number, Decision["label"]>;
  onMove?: (move: string) => void;
  /** What the coach says. */
  words: ComponentChildren;
  buttons: ComponentChildren;
  underBoard: ComponentChildren;
  children: ComponentChildren;
}

export function Table({
  view,
  chance,
  shapes,
  labels,
  onMove,
  words,
  buttons,
  underBoard,
  children,
}: Props): VNode {
  const { saved, tree, node, place, game } = view;
  const opening = useLoad((signal) => openingOf(place, signal), [place, language], { keepsLast: true });
  const { move } = nodeOf(tree, node);
  return (
    <div class="beside table">
      <div class="stack">
        <div class="gauged">
          <Gauge chance={chance} view={view} />
          <Board
            fen={game.fen}
            orientation={saved.below}
            last={move === NULL_MOVE ? null : move}
            onMove={onMove}
            shapes={shapes}
          />
          <Steps view={view} />
        </div>
        <div class="stack later">{underBoard}</div>
      </div>
      <div class="stack">
        <Card>
          <h1 aria-live="polite">{statusOf(view)}</h1>
          {words}
          <BookNote view={view} />
          <Trouble error={isStorageFull() ? t("storageFull") : opening.error} />
          {opening.data && <small>{opening.data}</small>}
          <MoveList view={view} labels={labels} />
          <Trouble error={tree.fault && `${t("unreadMoves")} (${said(tree.fault)})`} />
          <TypedMove fen={game.fen} onMove={onMove} />
          <div class="row">
            {buttons}
            <button onClick={() => view.change(({ below }) => ({ below: opposite(below) }))}>
              {t("flip")}
            </button>
          </div>
          <Details view={view} />
        </Card>
        <div class="stack later">{children}</div>
      </div>
    </div>
  );
}
