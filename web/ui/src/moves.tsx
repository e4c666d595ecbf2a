// The moves of a game tree, to click and to step through.

import type { VNode } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { spoken, t } from "./text";
import { startsWith, tokensOf, type Lines } from "./tree";

interface Props {
  start: string;
  lines: Lines;
  /** The path to the position on the board. */
  moves: string[];
  /** The line that stepping forward follows, where it can. */
  followed?: string[];
  onGo: (path: string[]) => void;
  /** A move's label, if it has one. */
  labelOf?: (path: string[]) => string | undefined;
}

export const MARKS: Record<string, string | undefined> = { inaccuracy: "?!", mistake: "?", blunder: "??" };

export function MoveTree({ start, lines, moves, followed = [], onGo, labelOf }: Props): VNode {
  const tokens = useMemo(() => tokensOf(start, lines), [start, lines]);
  const onward = [followed, ...lines].find((line) => line.length > moves.length && startsWith(line, moves));
  const back = moves.length > 0 ? () => onGo(moves.slice(0, -1)) : undefined;
  const forward = onward && ((): void => onGo(onward.slice(0, moves.length + 1)));
  const list = useRef<HTMLParagraphElement>(null);
  // A plain effect would wait for the next frame, and a quick key would step from the position before.
  useLayoutEffect(() => {
    const keys: Record<string, typeof back> = { ArrowLeft: back, k: back, ArrowRight: forward, j: forward };
    const press = ({ key, target, altKey, ctrlKey, metaKey }: KeyboardEvent): void => {
      const isTyping = (target as Element).closest("input, textarea, select");
      if (!isTyping && !altKey && !ctrlKey && !metaKey) keys[key]?.();
    };
    const now = list.current?.querySelector<HTMLElement>("[aria-current]");
    if (now) list.current?.scrollTo(0, now.offsetTop - 48);
    addEventListener("keydown", press);
    return () => removeEventListener("keydown", press);
  }, [moves, lines, followed]);
  return (
    <>
      <p class="moves" ref={list}>
        {tokens.map((token) => {
          if (typeof token === "string") return <i>{token}</i>;
          const label = labelOf?.(token.path) ?? "";
          const isNow = token.path.length === moves.length && startsWith(moves, token.path);
          return (
            <span class={label} aria-current={isNow || undefined} onClick={() => onGo(token.path)}>
              {spoken(token.text) + (MARKS[label] ?? "")}{" "}
            </span>
          );
        })}
      </p>
      {lines.length > 0 && (
        <div class="pair close">
          <button aria-label={t("back")} disabled={!back} onClick={back}>
            ‹
          </button>
          <button aria-label={t("forward")} disabled={!forward} onClick={forward}>
            ›
          </button>
        </div>
      )}
    </>
  );
}
