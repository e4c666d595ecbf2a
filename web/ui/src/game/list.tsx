// The games that this browser keeps, to open, export and delete.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { writeGames } from "../engine";
import { useAction } from "../hooks";
import { forgetReview } from "../review/jobs";
import { download } from "../storage";
import { t } from "../text";
import { Card, Trouble } from "../widgets";
import { allGames, isBlank, namedTree, removeGame } from "./saved";
import { pathTo, tagOf, type GameTree } from "./tree";
import { openGame } from "./view";

const SHOWN_AT_FIRST = 5;

export function titleOf(tree: GameTree): string {
  return `${tagOf(tree, "White") || t("white")} – ${tagOf(tree, "Black") || t("black")}`;
}

export function subtitleOf(tree: GameTree): string {
  const moves = t("moveCount", { count: Math.ceil(pathTo(tree, tree.end).length / 2) });
  return [t(tree.result), moves, tagOf(tree, "Date")].filter(Boolean).join(" · ");
}

export function ExportButton({
  label,
  name,
  trees,
}: {
  label: string;
  name: string;
  trees: () => GameTree[];
}): VNode {
  const { run, error } = useAction();
  const save = (): void => run(async () => download(name, new Blob([await writeGames(trees())])));
  return (
    <>
      <button onClick={save}>{label}</button>
      <Trouble error={error} />
    </>
  );
}

export function GameList({ open }: { open: string }): VNode | null {
  const [shown, setShown] = useState(SHOWN_AT_FIRST);
  const games = allGames().filter((game) => !isBlank(game));
  const remove = (id: string): void => {
    if (!confirm(t("reallyDelete"))) return;
    forgetReview(id);
    removeGame(id);
  };
  if (games.length === 0) return null;
  return (
    <Card title={t("yourGames")}>
      <ul class="plain ruled games">
        {games.slice(0, shown).map((game) => (
          <li key={game.id}>
            <button
              class="quiet"
              aria-current={game.id === open || undefined}
              onClick={() => openGame(game.id)}
            >
              {titleOf(namedTree(game))}
              <small>{subtitleOf(game.tree)}</small>
            </button>
            <button class="quiet danger" aria-label={t("delete")} onClick={() => remove(game.id)}>
              ×
            </button>
          </li>
        ))}
      </ul>
      <div class="row">
        {games.length > shown && <button onClick={() => setShown(4 * shown)}>{t("more")}</button>}
        <ExportButton label={t("exportAll")} name="games.pgn" trees={() => games.map(namedTree)} />
      </div>
      <small>{t("keptHere")}</small>
    </Card>
  );
}
