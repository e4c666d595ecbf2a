// Where points go, and what to work on: for a student, or for the class.

import type { VNode } from "preact";
import { arrows, Board } from "../board";
import { nameOf } from "../chess";
import { decimal, percent, said, t, themeName } from "../text";
import { Card } from "../widgets";
import { ShowGame } from "./games";
import { SPLITS, type Breakdown, type Split, type Weakness } from "./types";

const MAX_ROWS = 6;

function kindName(split: Split, name: string): string {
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

/** `student` is empty for the visitor's own, and then a board that is an exercise leads to it. The class's has none. */
export function WorkOn({ weaknesses, student }: { weaknesses: Weakness[]; student?: string }): VNode | null {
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
              {boards.map(({ fen, played, better, reason, exercise, game, lost, kinds }) => (
                <div class="tile">
                  <Board
                    fen={fen}
                    isSmall
                    shapes={[
                      ...arrows([{ move: played, share: 1 }], "red"),
                      ...arrows(better ? [{ move: better, share: 1 }] : [], "green"),
                    ]}
                  />
                  <small>
                    {t("wasPlayed", { move: nameOf(fen, played), share: percent(lost) })}{" "}
                    {reason ? said(reason) : better && kinds.motif && `(${themeName(kinds.motif)})`}{" "}
                    {better && <b>{t("better", { line: nameOf(fen, better) })}</b>}
                  </small>
                  {student !== undefined && game && (
                    <ShowGame id={game} student={student} fen={fen}>
                      {t("showInGame")}
                    </ShowGame>
                  )}
                  {student === "" && exercise && !better && (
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
