// Where points go, and what to work on: for a student, or for the class.

import type { VNode } from "preact";
import { arrows, Board } from "../board";
import { nameOf } from "../chess";
import { decimal, t, themeName } from "../text";
import { Card } from "../widgets";
import { SPLITS, type Breakdown, type Split, type Weakness } from "./types";

const MAX_ROWS = 6;

export function kindName(split: Split, name: string): string {
  return split === "opening" ? name : themeName(name);
}

export function Losses({ losses }: { losses: Breakdown }): VNode | null {
  const splits = SPLITS.filter((split) => losses[`by_${split}`].length > 0);
  if (splits.length === 0) return null;
  return (
    <Card title={t("pointsLost")}>
      <small>{t("pointsText")}</small>
      <div class="pair">
        {splits.map((split) => (
          <table class="losses">
            <thead>
              <tr>
                <th>{t(`split.${split}`)}</th>
                <th>{t("lost")}</th>
                <th>{t("usual")}</th>
              </tr>
            </thead>
            <tbody>
              {losses[`by_${split}`].slice(0, MAX_ROWS).map(({ name, lost, usual }) => (
                <tr>
                  <th scope="row">{kindName(split, name)}</th>
                  <td>
                    <b>{decimal(lost)}</b>
                  </td>
                  <td>{decimal(usual)}</td>
                </tr>
              ))}
            </tbody>
          </table>
        ))}
      </div>
    </Card>
  );
}

/** With `isOwn`, a board that is an exercise leads to it. */
export function WorkOn({ weaknesses, isOwn }: { weaknesses: Weakness[]; isOwn: boolean }): VNode | null {
  if (weaknesses.length === 0) return null;
  return (
    <Card title={t("workOn")}>
      <div class="weaknesses">
        {weaknesses.map(({ split, name, lost, usual, boards }) => (
          <section class="stack">
            <p>
              <b>{kindName(split, name)}</b>
              <br />
              <small>{t("lostAndUsual", { lost: decimal(lost), usual: decimal(usual) })}</small>
            </p>
            <div class="gallery small">
              {boards.map(({ fen, played, better, exercise }) => (
                <div class="tile">
                  <Board
                    fen={fen}
                    isSmall
                    shapes={[
                      ...arrows([{ move: played, share: 1 }], "red"),
                      ...arrows(better ? [{ move: better, share: 1 }] : [], "green"),
                    ]}
                  />
                  <small>{t("wasPlayed", { move: nameOf(fen, played) })}</small>
                  {isOwn && exercise && (
                    <a class="button" href={`#/exercises/${exercise}`}>
                      {t("findBetter")}
                    </a>
                  )}
                </div>
              ))}
            </div>
          </section>
        ))}
      </div>
    </Card>
  );
}
