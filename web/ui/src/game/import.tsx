// Takes a FEN, PGN or a file. Of several games, the user picks which to keep.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Problem } from "../api";
import { readGames } from "../engine";
import { useAction, useStored } from "../hooks";
import { textOf } from "../storage";
import { said, t, type Sentence } from "../text";
import { Card, Field, FileButton, Form, Trouble } from "../widgets";
import { subtitleOf, titleOf } from "./list";
import { addGame, type Seating } from "./saved";
import { newTree, tagOf, type GameTree } from "./tree";
import { openGame } from "./view";

const MAX_MEGABYTES = 5;
/** Of a long file. Searching shows the others. */
const MAX_LISTED = 200;

export async function gamesIn(source: Blob | string): ReturnType<typeof readGames> {
  const isText = typeof source === "string";
  if ((isText ? source.length : source.size) > MAX_MEGABYTES * 1e6) {
    throw new Problem("", t("fileTooLarge", { megabytes: MAX_MEGABYTES }));
  }
  return readGames(isText ? source : await textOf(source));
}

export function Unread({ faults }: { faults: Sentence[] }): VNode {
  return (
    <Trouble error={faults[0] && `${t("unreadGames", { count: faults.length })} (${said(faults[0])})`} />
  );
}

function Picker({ games, onPick }: { games: GameTree[]; onPick: (games: GameTree[]) => void }): VNode {
  const [search, setSearch] = useState("");
  const [picked, setPicked] = useState<GameTree[]>([]);
  const words = search.toLowerCase().split(" ");
  const textOfTags = (game: GameTree): string => game.tags.map(([, value]) => value.toLowerCase()).join(" ");
  const found = games.filter((game) => words.every((word) => textOfTags(game).includes(word)));
  const listed = found.slice(0, MAX_LISTED);
  const toggle = (game: GameTree): void =>
    setPicked(picked.includes(game) ? picked.filter((other) => other !== game) : [...picked, game]);
  return (
    <div class="stack">
      <p role="status">{t("pickGames", { count: games.length })}</p>
      <input
        type="search"
        aria-label={t("searchGames")}
        placeholder={t("searchGames")}
        onInput={({ currentTarget }) => setSearch(currentTarget.value)}
      />
      <ul class="plain ruled picker">
        {listed.map((game) => (
          <li>
            <label>
              <input type="checkbox" checked={picked.includes(game)} onChange={() => toggle(game)} />{" "}
              {titleOf(game)}{" "}
              <small>
                {subtitleOf(game)} {tagOf(game, "Event")}
              </small>
            </label>
          </li>
        ))}
      </ul>
      {found.length > listed.length && (
        <small>{t("moreGames", { count: found.length - listed.length })}</small>
      )}
      <div class="row">
        <button
          class="primary"
          disabled={picked.length === 0}
          onClick={() => onPick(games.filter((game) => picked.includes(game)))}
        >
          {t("openPicked", { count: picked.length })}
        </button>
        <button onClick={() => setPicked([...new Set([...picked, ...listed])])}>{t("pickAll")}</button>
        <button onClick={() => onPick([])}>{t("cancel")}</button>
      </div>
    </div>
  );
}

function withoutBooks({ white, black, below }: Seating): Seating {
  return { white: { ...white, book: undefined }, black: { ...black, book: undefined }, below };
}

/** New games get these seats. `onAdd` hears of each, in the file's order. */
export function Import({ seating, onAdd }: { seating: Seating; onAdd?: (id: string) => void }): VNode {
  const [{ pgn }, keep] = useStored("review", { pgn: "" });
  const [choice, setChoice] = useState<GameTree[]>();
  const [faults, setFaults] = useState<Sentence[]>([]);
  const { run, error, isBusy } = useAction();
  const add = (games: GameTree[]): void => {
    const dated = (tree: GameTree): GameTree =>
      tree.tags.length + tree.end > 0 ? tree : { ...tree, tags: newTree("").tags };
    // The list shows the newest first. No engine adds to someone's game unasked.
    const ids = games
      .toReversed()
      .map((tree) => addGame(dated(tree), withoutBooks(seating), { isPaused: tree.end > 0 }));
    for (const id of ids.reverse()) onAdd?.(id);
    setChoice(undefined);
    if (ids[0]) openGame(ids[0]);
  };
  const read = (source: Blob | string): void =>
    run(async () => {
      setFaults([]);
      setChoice(undefined);
      const { games, faults } = await gamesIn(source);
      setFaults(faults);
      // Opening a game at once would take the notice away with this card.
      if (games.length + faults.length > 1) return setChoice(games);
      add(games);
      if (typeof source === "string") keep(() => ({ pgn: "" }));
    });
  return (
    <Card>
      <Form onSubmit={() => read(pgn)}>
        <Field label="fenOrPgn">
          <textarea
            rows={2}
            required
            spellcheck={false}
            value={pgn}
            onInput={({ currentTarget: { value } }) => keep(() => ({ pgn: value }))}
          />
        </Field>
        <div class="row">
          <button disabled={isBusy}>{t("load")}</button>
          <FileButton label="openFile" onFile={read} />
        </div>
      </Form>
      <Trouble error={error} />
      <Unread faults={faults} />
      {choice && <Picker games={choice} onPick={add} />}
    </Card>
  );
}
