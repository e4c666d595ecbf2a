// A game: against a model or a level, between two people, or between two engines.
// A move at the end of an unfinished game is played. Any other is only tried, and becomes a variation.

import { opposite } from "chessops/util";
import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import type { Session } from "../api";
import { arrows } from "../board";
import { INITIAL_FEN } from "../chess";
import { useCoach, useHint, Verdict } from "../coach";
import { choose, evaluate } from "../engine";
import { bookOf, drawMove, movesIn } from "../game/book";
import { Choices } from "../game/choices";
import { Import } from "../game/import";
import { ExportButton, GameList } from "../game/list";
import { Practice } from "../game/practice";
import { addGame, isBlank, isPlayedElsewhere, namedTree, type Seat } from "../game/saved";
import { Seats } from "../game/seats";
import { Table } from "../game/table";
import { gameAt, newTree, nodeOf, pathTo, placeOf, playedOn, reopenedAt } from "../game/tree";
import { moveCursor, openGame, useView, type View } from "../game/view";
import { useLoad, useModels, useSession, useStored } from "../hooks";
import { host } from "../host";
import { reviewUnlessDone } from "../review/jobs";
import { t } from "../text";
import { Card, Checkbox, Trouble } from "../widgets";

/** An engine's move comes no sooner, so that the eye can follow. */
const PACE_MS = 350;

/** How the network plays on from a book: it draws from the moves of people of its rating, but for the rarest. */
const LIKE_PEOPLE = { nodes: 1, temperature: 1, top_p: 0.95 };

async function enginesMove(
  { saved, place, game }: View,
  signal: AbortSignal,
): Promise<string | null | undefined> {
  const { model, level, elo, book } = saved[game.position.turn];
  const table = book && (await bookOf(book.id))?.[game.position.turn];
  const counts = table && movesIn(table, game.position);
  if (counts) return drawMove(counts);
  const style = book ? { ...LIKE_PEOPLE, lookahead: elo !== undefined } : { level: level || null };
  return (await choose({ ...place, model, elo, ...style }, signal)).move;
}

function playerName({ model, level, elo, isGuest }: Seat, opponent: Seat, session: Session): string {
  if (isGuest && !opponent.model) return t("guest");
  if (!model) return session.nickname || t("player");
  const strength = [level, elo].filter(Boolean).join(", ");
  return host.playerName(model) + (strength && ` (${strength})`);
}

/** Of the last two moves up to a node, the later one that a person's side made; else 0. */
function personsMove({ saved, tree }: View, node: number): number {
  const mover = opposite(gameAt(tree, node).position.turn);
  if (!saved[mover].model) return node;
  return saved[opposite(mover)].model ? 0 : nodeOf(tree, node).parent;
}

/** A finished game stays as it was, and a copy of it goes on. */
function playOnFrom({ saved, change }: View, node: number): void {
  const tree = reopenedAt(saved.tree, node);
  const isPaused = Boolean(saved.white.model && saved.black.model);
  const { typedNames, isRenamed } = saved;
  if (saved.tree.result !== "*") return openGame(addGame(tree, saved, { isPaused, typedNames, isRenamed }));
  change(() => ({ tree, isPaused }));
  moveCursor(saved.id, null);
}

export function PlayPage({ id }: { id: string }): VNode {
  const session = useSession();
  const models = useModels().data;
  const view = useView(id);
  const [settings, setSettings] = useStored("play", { showsPolicy: false, isCoached: false });
  const { saved, tree, node, place, game, change } = view;
  const { turn } = game.position;
  const seat = saved[turn];
  const isOver = tree.result !== "*";
  const isLive = node === tree.end && !isOver && !game.ending;
  const isEnginesTurn = isLive && Boolean(seat.model);
  const isThinking = isEnginesTurn && !saved.isPaused && !isPlayedElsewhere(id);

  // A move is for the position that it was chosen in, and is dropped if the game has gone on or back.
  const play = (move: string): void =>
    change((now) =>
      now.tree.end === node && now.tree.result === "*"
        ? {
            tree: playedOn(now.tree, move, playerName(seat, saved[opposite(turn)], session)),
            isPaused: false,
          }
        : {},
    );
  const choice = useLoad(
    async (signal) => {
      if (!isThinking) return undefined;
      const pace = new Promise((done) => setTimeout(done, PACE_MS));
      return { move: (await Promise.all([enginesMove(view, signal), pace]))[0] };
    },
    [place, seat, isThinking],
  );
  useEffect(() => void (choice.data?.move && play(choice.data.move)), [choice.data]);

  const networks = [seat.model, saved[opposite(turn)].model].filter((model) => model && model !== "classic");
  const adviser = networks[0] ?? session.model;
  const advice = useLoad((signal) => evaluate(place, adviser, signal), [place, adviser]).data;
  const forWhite = advice?.value == null ? undefined : advice.value * (turn === "white" ? 1 : -1);
  const value = game.result === "1/2-1/2" ? 0 : forWhite;
  const policy = settings.showsPolicy && !game.ending ? arrows(advice?.policy ?? [], "blue") : [];

  const isInGame = pathTo(tree, tree.end).includes(node);
  const graded = !settings.isCoached ? 0 : isInGame ? personsMove(view, node) : node;
  const coaching = useCoach(graded > 0 ? placeOf(tree, graded) : undefined, null);
  const [hint, hintShapes] = useHint(view, null);
  const tryMove = (move: string): void => view.showLine(node, [move]);
  const onMove = game.ending || isEnginesTurn ? undefined : isLive ? play : tryMove;
  const takeBack = (): void => playOnFrom(view, nodeOf(tree, personsMove(view, tree.end) || tree.end).parent);
  const resign = (): void => {
    const result = turn === "white" ? "0-1" : "1-0";
    if (confirm(t("reallyResign", { color: t(turn) }))) change((now) => ({ tree: { ...now.tree, result } }));
  };

  const words = (
    <>
      <Trouble error={choice.error} onRetry={choice.reload} />
      <Trouble error={coaching.error} onRetry={coaching.reload} />
      {coaching.data?.last && (
        <Verdict
          view={view}
          node={graded}
          decision={coaching.data.last}
          onTryAnother={isInGame && !isOver ? (from) => playOnFrom(view, from) : view.go}
        />
      )}
      {onMove && hint}
      {node !== tree.end && (
        <div class="row looking">
          <small>{t("onlyLooking")}</small>
          <button onClick={() => view.go(tree.end)}>{t("backToGame")}</button>
          {!game.ending && <button onClick={() => playOnFrom(view, node)}>{t("playFromHere")}</button>}
        </div>
      )}
    </>
  );
  const buttons = (
    <>
      {isEnginesTurn && (!isThinking || saved[opposite(turn)].model) && (
        <button class={isThinking ? "" : "primary"} onClick={() => change(() => ({ isPaused: isThinking }))}>
          {t(isThinking ? "pause" : "resume")}
        </button>
      )}
      <button onClick={() => isBlank(saved) || openGame(addGame(newTree(INITIAL_FEN), saved))}>
        {t("newGame")}
      </button>
      <button disabled={tree.end === 0} onClick={takeBack}>
        {t("takeBack")}
      </button>
      <button disabled={!isLive || isEnginesTurn || tree.end === 0} onClick={resign}>
        {t("resign")}
      </button>
      <ExportButton
        label={t("exportAs", { format: "PGN" })}
        name="game.pgn"
        trees={() => [namedTree(saved)]}
      />
    </>
  );
  return (
    <Table
      view={view}
      chance={value === undefined ? undefined : (1 + value) / 2}
      shapes={[...policy, ...hintShapes]}
      onMove={onMove}
      words={words}
      buttons={buttons}
      underBoard={<Choices page="play" view={view} models={models} judge={null} />}
    >
      <Seats view={view} models={models} />
      <Practice models={models} />
      <Card title={t("coach")}>
        <Checkbox
          label="gradeMoves"
          checked={settings.isCoached}
          onChange={(isCoached) => setSettings(() => ({ isCoached }))}
        />
        <Checkbox
          label="showPolicy"
          checked={settings.showsPolicy}
          onChange={(showsPolicy) => setSettings(() => ({ showsPolicy }))}
        />
        <div class="row">
          <a class="button" href={`#/review/${id}`} onClick={() => void reviewUnlessDone(saved, session)}>
            {t("reviewThis")}
          </a>
          <a class="button" href={`#/inside/${game.fen.replaceAll(" ", "_")}`}>
            {t("lookInside")}
          </a>
        </div>
      </Card>
      <Import seating={saved} />
      <GameList open={id} />
    </Table>
  );
}
