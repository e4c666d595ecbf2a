// How well the players played: in one game, and over all the reviewed games in this browser.

import { COLORS } from "chessops/types";
import type { VNode } from "preact";
import { allGames } from "../game/saved";
import { percent, t } from "../text";
import { Card } from "../widgets";
import { reviewOf } from "./jobs";
import type { Marks } from "./types";

export function MarksTable({ players }: { players: Marks[] }): VNode {
  const nameOf = (name: string): string =>
    name === "White" ? t("white") : name === "Black" ? t("black") : name;
  return (
    <table>
      <thead>
        <tr>
          <th>{t("accuracy")}</th>
          <th>{t("player")}</th>
          <th title={t("label.inaccuracy")}>?!</th>
          <th title={t("label.mistake")}>?</th>
          <th title={t("label.blunder")}>??</th>
        </tr>
      </thead>
      <tbody>
        {players.map(({ name, accuracy, inaccuracies, mistakes, blunders }) => (
          <tr>
            <td>{accuracy == null ? "-" : percent(accuracy / 100)}</td>
            <th>{nameOf(name)}</th>
            {[inaccuracies, mistakes, blunders].map((count) => (
              <td>{count}</td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function together(games: Marks[]): Marks {
  const sum = (counts: number[]): number => counts.reduce((total, count) => total + count, 0);
  const accuracies = games.flatMap(({ accuracy }) => accuracy ?? []);
  return {
    name: `${games[0]?.name} (${games.length})`,
    accuracy: accuracies.length > 0 ? sum(accuracies) / accuracies.length : null,
    inaccuracies: sum(games.map((marks) => marks.inaccuracies)),
    mistakes: sum(games.map((marks) => marks.mistakes)),
    blunders: sum(games.map((marks) => marks.blunders)),
  };
}

export function AllPlayers(): VNode | null {
  const reviews = allGames().flatMap((game) => reviewOf(game)?.reviewed ?? []);
  if (reviews.length < 2) return null;
  const sides = reviews.flatMap((reviewed) => COLORS.map((color) => reviewed[color]));
  const byName = [...Map.groupBy(sides, ({ name }) => name.toLowerCase()).values()];
  return (
    <Card title={t("allReviewed")}>
      <MarksTable players={byName.sort((first, second) => second.length - first.length).map(together)} />
    </Card>
  );
}
