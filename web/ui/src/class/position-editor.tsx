// Sets up a position, on the board or from pasted text.

import { EMPTY_BOARD_FEN, INITIAL_BOARD_FEN, makeBoardFen, parseBoardFen } from "chessops/fen";
import { COLORS, ROLES, type Piece as Man, type SquareName } from "chessops/types";
import { parseSquare } from "chessops/util";
import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { Board, Piece, sideToMove, Squares } from "../board";
import { INITIAL_FEN } from "../chess";
import { lastFenOf } from "../game/last-fen";
import { useAction, useDraft } from "../hooks";
import { t, type Key } from "../text";
import { Card, Field, Form, Trouble } from "../widgets";

/** Each right's letter in a FEN, and the squares that its king and rook must stand on. */
const CASTLING = [
  { letter: "K", color: "white", king: "e1", rook: "h1", name: "O-O" },
  { letter: "Q", color: "white", king: "e1", rook: "a1", name: "O-O-O" },
  { letter: "k", color: "black", king: "e8", rook: "h8", name: "O-O" },
  { letter: "q", color: "black", king: "e8", rook: "a8", name: "O-O-O" },
] as const;

function Castling({ fen, onChange }: { fen: string; onChange: (rights: string) => void }): VNode | null {
  const [placement = "", , rights = ""] = fen.split(" ");
  const board = parseBoardFen(placement).unwrap();
  const possible = CASTLING.filter(
    ({ color, king, rook }) =>
      board.kingOf(color) === parseSquare(king) && board.pieces(color, "rook").has(parseSquare(rook)),
  );
  const toggle = (letter: string): void => {
    const kept = possible.filter((right) => rights.includes(right.letter) !== (right.letter === letter));
    onChange(kept.map((right) => right.letter).join("") || "-");
  };
  if (possible.length === 0) return null;
  return (
    <fieldset class="row">
      <legend>{t("mayCastle")}</legend>
      {possible.map(({ letter, color, name }) => (
        <label>
          <input type="checkbox" checked={rights.includes(letter)} onChange={() => toggle(letter)} />{" "}
          {t(color)} {name}
        </label>
      ))}
    </fieldset>
  );
}

interface Props {
  /** The name under which the position is kept until it is saved. */
  draft: string;
  title: Key;
  submit: Key;
  /** Gets a position that has been checked, and the fields among the children. */
  onSubmit: (fen: string, fields: Record<string, string>) => Promise<void>;
  children?: ComponentChildren;
}

export function PositionEditor({ draft, title, submit, onSubmit, children }: Props): VNode {
  const [{ fen }, keep] = useDraft(`${draft}.position`, { fen: INITIAL_FEN });
  const setFen = (changed: string): void => keep(() => ({ fen: changed }));
  const [pasted, setPasted] = useState<string>();
  const [tool, setTool] = useState<Man>({ color: "white", role: "king" });
  const [reading, saving] = [useAction(), useAction()];
  const [placement = "", side = "w", castling = "-"] = fen.split(" ");

  // Reading it drops the castling rights that the men do not allow.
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
  const save = (fields: Record<string, string>): void =>
    saving.run(async () => onSubmit(await lastFenOf(pasted ?? fen), fields));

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
        <h1>{t(title)}</h1>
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
        <Castling fen={fen} onChange={(rights) => edit(placement, side, rights)} />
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
          {children}
          <button class="primary" disabled={saving.isBusy}>
            {t(submit)}
          </button>
          <Trouble error={saving.error ?? (pasted && reading.error)} />
        </Form>
      </Card>
    </div>
  );
}
