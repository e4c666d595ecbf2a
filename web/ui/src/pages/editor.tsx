// Sets up a new scenario, on the board or from pasted text.

import { EMPTY_BOARD_FEN, INITIAL_BOARD_FEN, makeBoardFen, parseBoardFen } from "chessops/fen";
import { COLORS, ROLES, type Piece as Man, type SquareName } from "chessops/types";
import { parseSquare } from "chessops/util";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { ask, type Scenario } from "../api";
import { Board, Piece, sideToMove, Squares } from "../board";
import { INITIAL_FEN } from "../chess";
import { lastFenOf } from "../game/last-fen";
import { useAction } from "../hooks";
import { t } from "../text";
import { Card, Field, Form, Trouble } from "../widgets";

export function EditorPage(): VNode {
  const [fen, setFen] = useState(INITIAL_FEN);
  const [pasted, setPasted] = useState<string>();
  const [tool, setTool] = useState<Man>({ color: "white", role: "king" });
  const [reading, saving] = [useAction(), useAction()];
  const [placement = "", side = "w", castling = "-"] = fen.split(" ");

  // The server drops the castling rights that the men do not allow.
  const edit = (board: string, turn = side, rights = castling): void => {
    setFen(`${board} ${turn} ${rights} - 0 1`);
    setPasted(undefined);
  };
  const put = (name: SquareName): void => {
    const [board, square] = [parseBoardFen(placement).unwrap(), parseSquare(name)];
    const old = board.take(square);
    if (old?.role !== tool.role || old.color !== tool.color) {
      const king = board.kingOf(tool.color);
      if (tool.role === "king" && king !== undefined) board.take(king);
      board.set(square, tool);
    }
    edit(makeBoardFen(board));
  };
  const read = (text: string): void => reading.run(() => lastFenOf(text).then(setFen));
  const save = ({ title, themes = "", comment }: Record<string, string>): void =>
    saving.run(async () => {
      const added = await ask<Scenario>("POST", "scenarios", {
        position: pasted ?? fen,
        title,
        themes: [themes],
        comment,
      });
      location.hash = `#/scenarios/${added.id}`;
    });

  return (
    <div class="beside">
      <div class="stack">
        <Board fen={fen} orientation="white" isStill>
          <Squares
            orientation="white"
            draw={(name) => <button key={name} aria-label={name} onClick={() => put(name)} />}
          />
        </Board>
        <div class="palette">
          {COLORS.flatMap((color) =>
            ROLES.map((role) => (
              <button
                key={color + role}
                aria-label={`${t(role)} (${t(color)})`}
                aria-pressed={tool.color === color && tool.role === role}
                onClick={() => setTool({ color, role })}
              >
                <Piece color={color} role={role} />
              </button>
            )),
          )}
        </div>
      </div>
      <Card>
        <h1>{t("newScenario")}</h1>
        <p>{t("editorHint")}</p>
        <div class="row">
          <button onClick={() => edit(EMPTY_BOARD_FEN, side, "-")}>{t("clearBoard")}</button>
          <button onClick={() => edit(INITIAL_BOARD_FEN, "w", "KQkq")}>{t("firstPosition")}</button>
          <select
            aria-label={t("turn")}
            value={sideToMove(fen)}
            onChange={({ currentTarget }) => edit(placement, currentTarget.value[0])}
          >
            {COLORS.map((color) => (
              <option key={color} value={color}>
                {t(`${color}ToMove`)}
              </option>
            ))}
          </select>
        </div>
        <Form onSubmit={save}>
          <Field label="fenOrPgn">
            <textarea
              rows={3}
              required
              spellcheck={false}
              value={pasted ?? fen}
              onInput={({ currentTarget }) => setPasted(currentTarget.value)}
              onChange={({ currentTarget }) => read(currentTarget.value)}
            />
          </Field>
          <Field label="title">
            <input name="title" maxLength={120} autocomplete="off" />
          </Field>
          <Field label="themes">
            <input name="themes" autocomplete="off" placeholder={t("themesHint")} />
          </Field>
          <Field label="hint">
            <input name="comment" maxLength={500} autocomplete="off" />
          </Field>
          <button class="primary" disabled={saving.isBusy}>
            {t("saveScenario")}
          </button>
          <Trouble error={saving.error ?? (pasted && reading.error)} />
        </Form>
      </Card>
    </div>
  );
}
