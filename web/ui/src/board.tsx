// The board: moves by dragging, tapping or typing, arrows, and squares to lay over it.

import { Chessground } from "@lichess-org/chessground";
import type { Api } from "@lichess-org/chessground/api";
import type { DrawShape } from "@lichess-org/chessground/draw";
import type { Key } from "@lichess-org/chessground/types";
import { chessgroundDests } from "chessops/compat";
import type { Color, SquareName } from "chessops/types";
import { makeSquare, parseSquare, roleToChar } from "chessops/util";
import { createElement, type ComponentChildren, type VNode } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Share } from "./api";
import { positionOf, standardUci } from "./chess";
import { readMove } from "./engine";
import { useAction } from "./hooks";
import { t } from "./text";
import { Form, Trouble } from "./widgets";

const PROMOTIONS = ["queen", "rook", "bishop", "knight"] as const;

export function sideToMove(fen: string): Color {
  return fen.includes(" b ") ? "black" : "white";
}

/** The likeliest few moves, each as bold as its share. */
export function arrows(shares: Share[], brush: "green" | "blue" | "red", boldest = 14): DrawShape[] {
  const shown = shares.slice(0, 4).filter(({ share }) => share >= 0.04);
  return shown.map(({ move, share }) => ({
    orig: move.slice(0, 2) as Key,
    dest: move.slice(2, 4) as Key,
    brush,
    modifiers: { lineWidth: Math.round(3 + (boldest - 3) * share) },
  }));
}

export function Piece({ color, role }: { color: Color; role: string }): VNode {
  return <span class="cg-wrap man">{createElement("piece", { class: `${color} ${role}` })}</span>;
}

interface Props {
  fen: string;
  /** By default the side to move is below. */
  orientation?: Color;
  last?: string | null;
  shapes?: DrawShape[];
  /** Lets the side to move play. */
  onMove?: (uci: string) => void;
  /** A board that never takes a move, whose position need not be legal. */
  isStill?: boolean;
  isSmall?: boolean;
  children?: ComponentChildren;
}

export function Board({
  fen,
  orientation,
  last,
  shapes = [],
  onMove,
  isStill,
  isSmall,
  children,
}: Props): VNode {
  const element = useRef<HTMLDivElement>(null);
  const ground = useRef<Api | null>(null);
  const moved = useRef<((from: Key, to: Key) => void) | null>(null);
  const [promoting, setPromoting] = useState<string>();
  const [round, setRound] = useState(0);
  const turn = sideToMove(fen);

  // The board is set anew after each try, so that a move that was not taken goes back.
  const play = (uci?: string): void => {
    if (uci) onMove?.(standardUci(positionOf(fen), uci));
    setPromoting(undefined);
    setRound(round + 1);
  };
  moved.current = (from, to) => {
    const promotes =
      positionOf(fen).board.getRole(parseSquare(from as SquareName)) === "pawn" && /[18]/.test(to);
    if (promotes) setPromoting(from + to);
    else play(from + to);
  };

  useLayoutEffect(() => {
    const viewOnly = isStill || isSmall;
    ground.current = Chessground(element.current as HTMLElement, {
      fen,
      orientation: orientation ?? turn,
      viewOnly,
      premovable: { enabled: false },
      drawable: { enabled: !viewOnly },
      movable: { free: false, events: { after: (from, to) => moved.current?.(from, to) } },
    });
    // The board remembers where it is on the screen, and text above it may have moved it.
    const forget = (): void => ground.current?.state.dom.bounds.clear();
    element.current?.addEventListener("pointerdown", forget, { capture: true });
    return () => ground.current?.destroy();
  }, []);
  useLayoutEffect(() => {
    const position = isStill || isSmall ? undefined : positionOf(fen);
    setPromoting(undefined);
    ground.current?.set({
      fen,
      orientation: orientation ?? turn,
      turnColor: turn,
      check: position?.isCheck() ?? false,
      lastMove: last ? ([last.slice(0, 2), last.slice(2, 4)] as Key[]) : undefined,
      movable: {
        color: onMove ? turn : undefined,
        dests: position && onMove ? chessgroundDests(position) : new Map(),
      },
    });
  }, [fen, orientation, last, Boolean(onMove), round]);
  useEffect(() => ground.current?.setAutoShapes(shapes), [JSON.stringify(shapes), fen]);

  return (
    <div class={isSmall ? "board small" : "board"} data-fen={fen}>
      <div ref={element} role="img" aria-label={fen} />
      {children}
      {promoting && <Promotion color={turn} onChoice={(letter) => play(letter && promoting + letter)} />}
    </div>
  );
}

function Promotion({ color, onChoice }: { color: Color; onChoice: (letter?: string) => void }): VNode {
  const dialog = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const earlier = document.activeElement as HTMLElement | null;
    dialog.current?.querySelector("button")?.focus();
    return () => earlier?.focus({ preventScroll: true });
  }, []);
  return (
    <div
      ref={dialog}
      class="promotion"
      role="dialog"
      aria-label={t("promoteTo")}
      onKeyDown={({ key }) => key === "Escape" && onChoice()}
    >
      {PROMOTIONS.map((role) => (
        <button key={role} aria-label={t(role)} onClick={() => onChoice(roleToChar(role))}>
          <Piece color={color} role={role} />
        </button>
      ))}
      <button aria-label={t("cancel")} onClick={() => onChoice()}>
        ×
      </button>
    </div>
  );
}

/** Something on each square of a board. */
export function Squares({
  orientation,
  draw,
}: {
  orientation: Color;
  draw: (square: SquareName) => VNode;
}): VNode {
  const squares = Array.from({ length: 64 }, (_, cell) =>
    makeSquare(cell ^ (orientation === "white" ? 56 : 7)),
  );
  return <div class="squares">{squares.map(draw)}</div>;
}

interface TypedProps extends Pick<Props, "fen" | "onMove"> {
  /** Gets a FEN that no move leads to. */
  onPosition?: (text: string) => Promise<void>;
}

/** The keyboard's way to move. */
export function TypedMove({ fen, onMove, onPosition }: TypedProps): VNode {
  const { run, error } = useAction();
  const submit = ({ text = "" }: Record<string, string>, form: HTMLFormElement): void =>
    run(async () => {
      await readMove(fen, text).then(onMove, (refusal: unknown) => {
        if (!onPosition || !text.includes("/")) throw refusal;
        return onPosition(text);
      });
      form.reset();
    });
  return (
    <Form class="row" onSubmit={submit}>
      <input
        name="text"
        class="typed"
        required
        autocomplete="off"
        autocapitalize="off"
        spellcheck={false}
        aria-label={t("typeMove")}
        placeholder={t("typeMoveHint")}
      />
      <button disabled={!onMove}>{t("playMove")}</button>
      <Trouble error={error} />
    </Form>
  );
}
