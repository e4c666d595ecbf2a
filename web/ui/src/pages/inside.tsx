// Inside the network: what it is shown of a position, what it answers, and how search uses that.

import { COLORS, ROLES } from "chessops/types";
import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import type { Share, Tree } from "../api";
import { arrows, Board, sideToMove, Squares, TypedMove } from "../board";
import { INITIAL_FEN, nameOf, replay } from "../chess";
import { choose, evaluate, planesOf } from "../engine";
import { lastFenOf } from "../game/last-fen";
import { useAction, useLoad, useModels, useSession } from "../hooks";
import { store, stored } from "../storage";
import { percent, signed, t } from "../text";
import { Bars, Card, Field, Form, ModelSelect, Trouble } from "../widgets";

const NODES = [50, 200, 800];
const DIRECTIONS = "↑↗→↘↓↙←↖";
const KNIGHT_STEPS = ["↑↑→", "↑→→", "↓→→", "↓↓→", "↓↓←", "↓←←", "↑←←", "↑↑←"];
const BRANCHES_SHOWN = 6;

function planeName(plane: number): string {
  const code = plane - 13;
  if (plane < 12) return `${t(ROLES[plane >> 1] ?? "pawn")} (${t(COLORS[plane % 2] ?? "white")})`;
  if (plane === 12) return t("whiteToMove");
  return KNIGHT_STEPS[code - 56] ?? `${DIRECTIONS[code % 8] ?? ""} ${(code >> 3) + 1}`;
}

function Planes({ planes, from, to }: { planes: string[]; from: number; to: number }): VNode {
  const cells = (plane: string): string =>
    [...plane.matchAll(/1/g)].map(({ index }) => `M${index % 8} ${index >> 3}h1v1h-1z`).join("");
  return (
    <div class="planes">
      {planes.slice(from, to).map((plane, index) => (
        <figure key={index} class={plane.includes("1") ? "" : "empty"}>
          <svg viewBox="0 0 8 8" aria-hidden="true">
            <path d={cells(plane)} />
          </svg>
          <figcaption>
            {from + index}: {planeName(from + index)}
          </figcaption>
        </figure>
      ))}
    </div>
  );
}

function Heat({ fen, policy }: { fen: string; policy: Share[] }): VNode {
  const cell = (square: string): VNode => {
    const share = policy
      .filter(({ move }) => move.slice(2, 4) === square)
      .reduce((sum, entry) => sum + entry.share, 0);
    return (
      <span key={square} style={{ background: `rgb(232 56 13 / ${0.8 * Math.sqrt(share)})` }}>
        {share >= 0.02 && percent(share)}
      </span>
    );
  };
  return <Squares orientation={sideToMove(fen)} draw={cell} />;
}

function Branches({ fen, tree, isRoot }: { fen: string; tree: Tree; isRoot?: boolean }): VNode {
  return (
    <>
      {tree.children.slice(0, BRANCHES_SHOWN).map((child, place) => (
        <details
          key={child.move}
          class={child.children.length ? "branch" : "branch leaf"}
          open={isRoot && place === 0}
        >
          <summary>
            <b>{nameOf(fen, child.move ?? "")}</b>
            <span>{child.visits}</span>
            <span>{percent(child.prior)}</span>
            <span>{child.mate ? `#${child.mate}` : signed(child.value)}</span>
          </summary>
          <Branches fen={replay(fen, [child.move ?? ""]).fen} tree={child} />
        </details>
      ))}
    </>
  );
}

/** The positions that this tab has shown, the present one last. */
function shownFens(): string[] {
  return stored<{ fens: string[] }>("inside", { fens: [] }, "tab").fens;
}

function Inside({ start }: { start: string }): VNode {
  const [fens, setFens] = useState(() => (shownFens().at(-1) === start ? shownFens() : [start]));
  const [model, setModel] = useState(useSession().model);
  const [nodes, setNodes] = useState(200);
  const { run, error } = useAction();
  const fen = fens.at(-1) ?? start;
  // The address names the position, so that a reload finds it.
  useLayoutEffect(() => {
    store("inside", { fens }, "tab");
    history.replaceState(null, "", `#/inside/${fen.replaceAll(" ", "_")}`);
  }, [fens]);
  const planes = useLoad((signal) => planesOf(fen, signal), [fen]).data ?? [];
  const opinion = useLoad((signal) => evaluate({ fen, moves: [] }, model, signal), [fen, model]);
  const search = useLoad(
    (signal) => choose({ fen, model, nodes, tree_plies: 3 }, signal),
    [fen, model, nodes],
  );
  const policy = opinion.data?.policy ?? [];
  const play = (move: string): void => setFens([...fens, replay(fen, [move]).fen]);
  const show = async (text: string): Promise<void> => setFens([...fens, await lastFenOf(text)]);
  const load = ({ text = "" }: Record<string, string>): void => run(() => show(text));
  return (
    <div class="stack">
      <div class="beside">
        <div class="stack">
          <Board fen={fen} onMove={play} shapes={arrows(policy.slice(0, 1), "blue", 8)}>
            <Heat fen={fen} policy={policy} />
          </Board>
          <TypedMove fen={fen} onMove={play} onPosition={show} />
          <Form class="row" onSubmit={load}>
            <input
              name="text"
              required
              autocomplete="off"
              spellcheck={false}
              aria-label={t("fenOrPgn")}
              placeholder={t("fenOrPgn")}
            />
            <button>{t("load")}</button>
            <button type="button" disabled={fens.length === 1} onClick={() => setFens(fens.slice(0, -1))}>
              {t("takeBack")}
            </button>
          </Form>
          <Trouble error={error} />
        </div>
        <div class="stack">
          <Card>
            <h1>{t("insideTitle")}</h1>
            <Field label="modelOrCheckpoint">
              <ModelSelect
                models={useModels().data}
                kinds={["served", "class", "checkpoint"]}
                value={model}
                onChange={setModel}
              />
            </Field>
            <Trouble error={opinion.error ?? search.error} />
            <h2>
              {t("value")}:{" "}
              <output>
                {opinion.data && (opinion.data.value === null ? "–" : signed(opinion.data.value))}
              </output>
            </h2>
            <small>{t("valueText")}</small>
            <h2>{t("policy")}</h2>
            <small>{t("policyText")}</small>
            <Bars fen={fen} shares={policy} tone="network" />
          </Card>
          <Card>
            <div class="row spread">
              <h2>{t("searchTree")}</h2>
              <select
                aria-label={t("nodes")}
                value={nodes}
                onChange={({ currentTarget }) => setNodes(Number(currentTarget.value))}
              >
                {NODES.map((count) => (
                  <option key={count} value={count}>
                    {t("nodeCount", { count })}
                  </option>
                ))}
              </select>
            </div>
            <small>{t("treeText")}</small>
            <div>
              <div class="branch heading">
                <b />
                {(["visits", "prior", "mean"] as const).map((key) => (
                  <small key={key}>{t(key)}</small>
                ))}
              </div>
              {search.data?.tree && <Branches fen={fen} tree={search.data.tree} isRoot />}
            </div>
          </Card>
        </div>
      </div>
      <Card title={t("planes")}>
        <small>{t("piecePlanes")}</small>
        <Planes planes={planes} from={0} to={13} />
        <small>{t("movePlanes")}</small>
        <Planes planes={planes} from={13} to={77} />
      </Card>
    </div>
  );
}

export function InsidePage({ first }: { first: string }): VNode {
  const { data, error } = useLoad(() => lastFenOf(first || (shownFens().at(-1) ?? INITIAL_FEN)), [first]);
  return data ? <Inside start={data} /> : <Trouble error={error} />;
}
