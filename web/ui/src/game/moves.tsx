// The moves of a game tree, to click and to step through.

import type { Chess } from "chessops/chess";
import type { VNode } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { playMove, positionOf } from "../chess";
import { GLYPHS, markOf, type Decision } from "../review/types";
import { spoken, t } from "../text";
import { childrenOf, nodeOf, pathTo, type GameTree } from "./tree";
import type { View } from "./view";

/** A move, with its number where one is written; a bracket around a variation; or a comment. */
type Token = { node: number; text: string; isAside: boolean } | { bracket: string } | { comment: string };

/** In PGN's order. Moves that go on from the end of the game come last, as a variation. */
function tokensOf(tree: GameTree): Token[] {
  const children = childrenOf(tree);
  const tokens: Token[] = [];
  const note = (text = ""): void => {
    // Commands, such as clock times, are for programs.
    const comment = text.replace(/\[%[^\]]*\]/g, "").trim();
    if (comment) tokens.push({ comment });
  };
  const write = (node: number, position: Chess, isAside: boolean): void => {
    const { move, preface, comment } = nodeOf(tree, node);
    note(preface);
    const dots = position.turn === "white" ? "." : "node" in (tokens.at(-1) ?? {}) ? "" : "...";
    const number = dots && `${position.fullmoves}${dots} `;
    tokens.push({ node, text: number + playMove(position, move), isAside });
    note(comment);
  };
  const variation = (first: number, position: Chess): void => {
    tokens.push({ bracket: "(" });
    write(first, position, true);
    line(first, position, true);
    tokens.push({ bracket: ")" });
  };
  const line = (from: number, position: Chess, isAside: boolean): void => {
    for (let node: number | undefined = from; node !== undefined;) {
      const others: number[] = [...(children[node] ?? [])];
      const before = position.clone();
      node = node === tree.end ? undefined : others.shift();
      if (node !== undefined) write(node, position, isAside);
      for (const other of others) variation(other, before.clone());
    }
  };
  note(nodeOf(tree, 0).comment);
  line(0, positionOf(tree.fen), false);
  return tokens;
}

export function MoveList({ view, labels }: { view: View; labels?: Map<number, Decision["label"]> }): VNode {
  const { tree, node, go } = view;
  const tokens = useMemo(() => tokensOf(tree), [tree]);
  const list = useRef<HTMLParagraphElement>(null);
  useLayoutEffect(() => {
    const now = list.current?.querySelector<HTMLElement>("[aria-current]");
    list.current?.scrollTo(0, now ? now.offsetTop - 48 : 0);
  }, [node, tokens]);
  return (
    <p class="moves" ref={list}>
      {tokens.map((token) => {
        if ("bracket" in token) return <i>{token.bracket}</i>;
        if ("comment" in token) return <em>{token.comment} </em>;
        const label = labels?.get(token.node);
        const graded = label && GLYPHS[label];
        const marks = graded ? [graded] : (nodeOf(tree, token.node).glyphs ?? []);
        return (
          <span
            class={token.isAside ? "aside" : label}
            aria-current={token.node === node || undefined}
            onClick={() => go(token.node)}
          >
            {spoken(token.text) + marks.map(markOf).join("")}{" "}
          </span>
        );
      })}
    </p>
  );
}

/** The buttons under a board, and the keys that do the same. Up and down go through a move's alternatives. */
export function Steps({ view }: { view: View }): VNode {
  const { tree, node, followed, go } = view;
  const children = useMemo(() => childrenOf(tree), [tree]);
  const { parent } = nodeOf(tree, node);
  const siblings = node > 0 ? (children[parent] ?? []) : [];
  const first = node > 0 ? 0 : undefined;
  const back = node > 0 ? parent : undefined;
  const onward = pathTo(tree, followed).find((step) => nodeOf(tree, step).parent === node);
  const forward = onward ?? (node === tree.end ? undefined : children[node]?.[0]);
  const last = node === tree.end ? undefined : tree.end;
  const targets: Record<string, number | undefined> = {
    Home: first,
    ArrowLeft: back,
    k: back,
    ArrowRight: forward,
    j: forward,
    End: last,
    ArrowUp: siblings[siblings.indexOf(node) - 1],
    ArrowDown: siblings[siblings.indexOf(node) + 1],
  };
  // A plain effect would wait for the next frame, and a quick key would step from the position before.
  useLayoutEffect(() => {
    const press = (event: KeyboardEvent): void => {
      const field = (event.target as Element).closest<HTMLInputElement>(
        "input, textarea, select, [role=dialog]",
      );
      if (event.key === "Escape") field?.blur();
      // The box for a typed move keeps the focus after each move. While it is empty it has no use for arrows.
      const isFree = !field || (field.classList.contains("typed") && !field.value && event.key.length > 1);
      const target = targets[event.key];
      if (!isFree || target === undefined || event.altKey || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      go(target);
    };
    addEventListener("keydown", press);
    return () => removeEventListener("keydown", press);
  });
  const buttons = [
    ["firstPosition", "«", first],
    ["back", "‹", back],
    ["forward", "›", forward],
    ["lastMove", "»", last],
  ] as const;
  return (
    <div class="steps">
      {buttons.map(([name, sign, target]) => (
        // A disabled button would lose the keyboard's focus.
        <button aria-label={t(name)} aria-disabled={target === undefined} onClick={() => go(target ?? node)}>
          {sign}
        </button>
      ))}
    </div>
  );
}
