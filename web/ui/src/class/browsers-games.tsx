// The student picks which of this browser's finished games are theirs, and which side they had.

import { COLORS, type Color } from "chessops/types";
import type { VNode } from "preact";
import { writeGames } from "../engine";
import { subtitleOf, titleOf } from "../game/list";
import { allGames, changeGame, moversOf, namedTree, tagFor, type Saved } from "../game/saved";
import { tagOf, timeOf, withTag, type GameTree } from "../game/tree";
import { useAction, useSession } from "../hooks";
import { t } from "../text";
import { Form, Trouble } from "../widgets";

export function finishedGames(): Saved[] {
  return allGames().filter(({ tree }) => tree.end > 0 && tree.result !== "*");
}

/** Only where the nickname made all of one side's moves and none of the other's, or is written for just one. */
function ownSide({ tree, isSent }: Saved, nickname: string): Color | undefined {
  const namesOf = (color: Color): string[] =>
    [...moversOf(tree, color), ...(tree.nodes.some(({ by }) => by) ? [] : [tagOf(tree, tagFor(color))])].map(
      (name) => name.toLowerCase(),
    );
  const [side, other] = COLORS.filter((color) => namesOf(color).includes(nickname.toLowerCase()));
  return side && !other && !isSent && namesOf(side).length === 1 ? side : undefined;
}

/** A game that the second release began has no time, and needs one to tell it from others with its moves. */
function treeToSend(game: Saved): GameTree {
  const named = namedTree(game);
  const lacksTime = named.nodes.some(({ by }) => by) && !tagOf(named, "Time");
  return lacksTime ? withTag(named, "Time", timeOf(new Date(game.added))) : named;
}

interface Props {
  /** Gets the games of each side that has any. */
  onSend: (files: [Color, Blob][]) => Promise<void>;
  onClose: () => void;
}

export function BrowsersGames({ onSend, onClose }: Props): VNode {
  const { nickname } = useSession();
  const { run, isBusy, error } = useAction();
  const games = finishedGames();
  const send = (sides: Record<string, string>): void =>
    run(async () => {
      const files: [Color, Blob][] = [];
      for (const color of COLORS) {
        const trees = games.filter(({ id }) => sides[id] === color).map(treeToSend);
        if (trees.length > 0) files.push([color, new Blob([await writeGames(trees)])]);
      }
      await onSend(files);
      for (const { id } of games) if (sides[id]) changeGame(id, () => ({ isSent: true }));
      onClose();
    });
  return (
    <Form onSubmit={send}>
      <small>{t("pickOwnGames")}</small>
      <ul class="plain ruled picker">
        {games.map((game) => (
          <li key={game.id} class="row">
            <span>
              {titleOf(namedTree(game))}
              <br />
              <small>
                {subtitleOf(game.tree)} {game.isSent && `· ${t("sentBefore")}`}
              </small>
            </span>
            <select name={game.id} aria-label={t("mySide")}>
              <option value="">{t("doNotSend")}</option>
              {COLORS.map((color) => (
                <option value={color} selected={color === ownSide(game, nickname) || undefined}>
                  {t(`playedAs.${color}`)}
                </option>
              ))}
            </select>
          </li>
        ))}
      </ul>
      <div class="row">
        <button class="primary" disabled={isBusy}>
          {t("sendThese")}
        </button>
        <button type="button" onClick={onClose}>
          {t("cancel")}
        </button>
      </div>
      <Trouble error={error} />
    </Form>
  );
}
