// Which game a tab has open, and which of its positions is on the board.

import { useMemo } from "preact/hooks";
import type { Session } from "../api";
import { INITIAL_FEN, type Game } from "../chess";
import { useChanges } from "../hooks";
import { announce, FOLDER, store, stored } from "../storage";
import { addGame, allGames, changeGame, gameOf, type Saved } from "./saved";
import { gameShownAt, newTree, pathTo, placeOf, withLine, type GameTree, type Place } from "./tree";

interface Cursor {
  /** Null keeps to the end of the game as that grows. */
  node: number | null;
  /** The end of the line that stepping forward follows. */
  followed: number | null;
}

export interface View {
  saved: Saved;
  tree: GameTree;
  /** The node on the board. */
  node: number;
  followed: number;
  place: Place;
  game: Game;
  change: (change: (game: Saved) => Partial<Saved>) => void;
  go: (node: number) => void;
  /** Adds moves after a node as a variation, and shows the first of them. */
  showLine: (from: number, moves: string[]) => void;
}

/** The game that an address names, or else this tab's last one, the browser's newest, or a new one. */
export function gameToOpen(named: string, session: Session): string {
  const last = stored(`open${FOLDER}`, { id: "" }, "tab").id;
  const seat = { model: session.model, level: 2 };
  const id =
    (gameOf(named) ?? gameOf(last) ?? allGames()[0])?.id ??
    addGame(newTree(INITIAL_FEN), { white: { ...seat, model: "" }, black: seat, below: "white" });
  store(`open${FOLDER}`, { id }, "tab");
  return id;
}

/** On the page that is showing. The browser's Back button returns to the game before. */
export function openGame(id: string): void {
  location.hash = `#/${location.hash.split("/")[1] === "review" ? "review" : "play"}/${id}`;
}

export function moveCursor(id: string, node: number | null, followed: number | null = null): void {
  store(`cursor.${id}`, { node, followed }, "tab");
  announce();
}

export function useView(id: string): View {
  useChanges();
  const saved = gameOf(id) as Saved;
  const { tree } = saved;
  const cursor = stored<Cursor>(`cursor.${id}`, { node: null, followed: null }, "tab");
  const known = (number: number | null): number =>
    number !== null && number < tree.nodes.length ? number : tree.end;
  const node = known(cursor.node);
  const followed = known(cursor.followed);
  const show = (changed: GameTree, shown: number, onward: number): void => {
    const isInGame = shown === 0 || pathTo(changed, changed.end).includes(shown);
    const isFollowing = onward !== shown && pathTo(changed, onward).includes(shown);
    moveCursor(id, shown === changed.end ? null : shown, isInGame && !isFollowing ? null : onward);
  };
  return {
    saved,
    tree,
    node,
    followed,
    ...useMemo(() => ({ place: placeOf(tree, node), game: gameShownAt(tree, node) }), [tree, node]),
    change: (change) => changeGame(id, change),
    // From the game itself, stepping forward keeps to the game.
    go: (shown) => show(tree, shown, pathTo(tree, tree.end).includes(shown) ? tree.end : followed),
    showLine: (from, moves) => {
      const [longer, line] = withLine((gameOf(id) as Saved).tree, from, moves);
      changeGame(id, () => ({ tree: longer }));
      show(longer, line[0] ?? from, line.at(-1) ?? from);
    },
  };
}
