// The games that a profile is made of: to look at, to say which side was the student's, and to take out.

import { COLORS } from "chessops/types";
import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { ask, request } from "../api";
import { lineText } from "../chess";
import { addGame, gameOf, type Saved } from "../game/saved";
import { gameAt, newTree, withLine, type GameTree } from "../game/tree";
import { moveCursor } from "../game/view";
import { useAction, useLoad, useSession } from "../hooks";
import { reviewUnlessDone } from "../review/jobs";
import { t } from "../text";
import { Card, Trouble } from "../widgets";
import type { StudentsGame } from "./types";

const SHOWN_AT_FIRST = 10;
const SHOWN_PLIES = 8;

/** `student` is the teacher's choice, and empty for the visitor's own. */
export function routeFor(student: string, path: string, more: Record<string, string> = {}): string {
  return `${path}?${new URLSearchParams({ ...(student && { student }), ...more })}`;
}

function treeOf({ fen, moves, date, result }: StudentsGame): GameTree {
  const [tree] = withLine(newTree(fen), 0, moves);
  const tags: GameTree["tags"] = date ? [["Date", date.split(" ")[0] ?? ""]] : [];
  return { ...tree, tags, end: moves.length, result: result as GameTree["result"] };
}

interface ShowProps {
  id: string;
  student: string;
  /** The position to show it at. */
  fen?: string;
  children: ComponentChildren;
}

/** Opens a copy of the game in Review. */
export function ShowGame({ id, student, fen, children }: ShowProps): VNode {
  const session = useSession();
  const { run, error } = useAction();
  const show = (): void =>
    run(async () => {
      const game = await ask<StudentsGame>("GET", routeFor(student, `games/${id}`));
      const [copy, tree] = [`sent-${session.student_ids[0]}-${id}`, treeOf(game)];
      const [white, black] = [
        { model: "", level: 2 },
        { model: "", level: 2 },
      ];
      if (!gameOf(copy))
        addGame(tree, { white, black, below: game.side ?? "white" }, { id: copy, isSent: true });
      const place = (position = ""): string => position.split(" ").toSpliced(2, 3).join(" ");
      moveCursor(
        copy,
        Math.max(
          0,
          tree.nodes.findIndex((_, node) => place(gameAt(tree, node).fen) === place(fen)),
        ),
      );
      location.hash = `#/review/${copy}`;
      await reviewUnlessDone(gameOf(copy) as Saved, session);
    });
  return (
    <>
      <button class="quiet link" onClick={show}>
        {children}
      </button>
      <Trouble error={error} />
    </>
  );
}

/** It is loaded again whenever `version` changes. */
export function SentGames({ student, version }: { student: string; version: unknown }): VNode | null {
  const route = routeFor(student, "games");
  const loaded = useLoad((signal) => ask<StudentsGame[]>("GET", route, undefined, signal), [route, version], {
    keepsLast: true,
  });
  const [shown, setShown] = useState(SHOWN_AT_FIRST);
  const { run, error } = useAction();
  const games = loaded.data?.toSorted((first, second) => Number(!second.side) - Number(!first.side)) ?? [];
  const change = (method: string, path: string, body?: object): void =>
    run(() => request(method, routeFor(student, path), body).then(loaded.reload));
  const remove = (path: string, count: number): void => {
    if (confirm(t("reallyTakeOut", { count }))) change("DELETE", path);
  };
  if (games.length === 0) return null;
  return (
    <Card title={t("sentGames", { count: games.length })}>
      <ul class="plain ruled sent">
        {games.slice(0, shown).map(({ id, side, date, result, fen, moves }) => (
          <li key={id} class="row">
            <span>
              <ShowGame id={id} student={student}>
                {lineText(fen, moves.slice(0, SHOWN_PLIES))} …
              </ShowGame>
              <br />
              <small>
                {[
                  t(result as GameTree["result"]),
                  t("moveCount", { count: Math.ceil(moves.length / 2) }),
                  date,
                ]
                  .filter(Boolean)
                  .join(" · ")}
              </small>
            </span>
            <select
              aria-label={t("mySide")}
              value={side ?? ""}
              onChange={({ currentTarget }) => change("PUT", `games/${id}`, { side: currentTarget.value })}
            >
              {!side && <option value="">{t("whichSide")}</option>}
              {COLORS.map((color) => (
                <option value={color}>{t(`playedAs.${color}`)}</option>
              ))}
            </select>
            <button class="danger" onClick={() => remove(`games/${id}`, 1)}>
              {t("takeOut")}
            </button>
          </li>
        ))}
      </ul>
      <div class="row">
        {games.length > shown && <button onClick={() => setShown(4 * shown)}>{t("more")}</button>}
        <button class="danger" onClick={() => remove("games", games.length)}>
          {t("takeOutAll")}
        </button>
      </div>
      <Trouble error={error ?? loaded.error} />
    </Card>
  );
}
