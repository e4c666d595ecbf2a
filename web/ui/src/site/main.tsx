// A static site's page: a game against its one network.

import { COLORS, type Color } from "chessops/types";
import { render, type VNode } from "preact";
import { useState } from "preact/hooks";
import { readMove } from "../chess";
import { readFilesWith } from "../files";
import { useLoad } from "../hooks";
import { Languages } from "../languages";
import { TableView, useTable, type Engines, type Seat } from "../table";
import { chooseLanguage, t } from "../text";
import { Card, Field, Trouble } from "../widgets";
import { BYTES, loadNetwork, pick, type Network, type Sampling } from "./network";
import { pinned, site } from "./pinned";

const NETWORK = "network";
const BEST: Sampling = { temperature: 0, topP: 1 };
/** From the weakest. */
const LEVELS: Sampling[] = [
  { temperature: 2.5, topP: 1 },
  { temperature: 1.5, topP: 0.98 },
  { temperature: 1, topP: 0.95 },
  { temperature: 0.7, topP: 0.9 },
  { temperature: 0.4, topP: 0.8 },
  BEST,
];
const RATINGS = { min: 400, max: 3000, step: 1 };

function SeatFields({
  color,
  seat,
  onChange,
}: {
  color: Color;
  seat: Seat;
  onChange: (seat: Seat) => void;
}): VNode {
  const choose = (level: number): void => onChange({ ...seat, model: level ? NETWORK : "", level });
  const elo = seat.elo ?? site.rating;
  return (
    <>
      <Field label={color}>
        <select
          value={seat.model ? seat.level : 0}
          onChange={({ currentTarget }) => choose(Number(currentTarget.value))}
        >
          <option value={0}>{t("person")}</option>
          {LEVELS.map(({ temperature, topP }, place) => (
            <option value={place + 1}>{t("sampledLevel", { level: place + 1, temperature, topP })}</option>
          ))}
        </select>
      </Field>
      {seat.model && site.rating !== null && (
        <Field label="playsLike">
          <div class="row">
            <input
              type="range"
              {...RATINGS}
              value={elo ?? 0}
              onInput={({ currentTarget }) => onChange({ ...seat, elo: Number(currentTarget.value) })}
            />
            <b>{elo}</b>
          </div>
        </Field>
      )}
    </>
  );
}

function Play({ network }: { network: Network }): VNode {
  // Sites on one host share their storage.
  const table = useTable(`site${location.pathname}`, { model: NETWORK, level: 4 });
  const { elo } = table[table.game.position.turn];
  const engines: Engines = {
    choose: async ({ game }, seat) =>
      pick((await network(game.fen, seat.elo)).policy, LEVELS[seat.level - 1] ?? BEST),
    evaluate: ({ game }) => network(game.fen, elo),
    adviser: elo,
    nameOf: ({ model, level }) => (model ? `${document.title} (${level})` : "?"),
    readMove,
  };
  return (
    <TableView table={table} engines={engines}>
      <Card title={t("players")}>
        {COLORS.map((color) => (
          <SeatFields
            key={color}
            color={color}
            seat={table[color]}
            onChange={(own) => table.update(() => ({ [color]: own, isPaused: false }))}
          />
        ))}
      </Card>
    </TableView>
  );
}

function Site(): VNode {
  const [arrived, setArrived] = useState(0);
  const [, setSpoken] = useState({});
  const { data, error } = useLoad(async () => {
    await chooseLanguage(site.languages);
    const network = await loadNetwork((bytes) => setArrived((sum) => sum + bytes));
    const move = async (
      fen: string,
      { elo, ...sampling }: Partial<Sampling> & { elo?: number } = {},
    ): Promise<string | null> => pick((await network(fen, elo)).policy, { ...BEST, ...sampling });
    // For a script of the site's owner.
    Object.assign(window, { chessmarro: { move } });
    return { network };
  }, []);
  return (
    <>
      <header>
        <strong>♞ {document.title}</strong>
        {data && <Languages codes={site.languages} onChange={() => setSpoken({})} />}
      </header>
      <main>
        {data ? (
          <Play network={data.network} />
        ) : (
          <div class="narrow">
            <Card title={t(error ? "loadFailed" : "loading")}>
              <Trouble error={error} />
              {error ? (
                <button onClick={() => location.reload()}>{t("retry")}</button>
              ) : (
                <div class="row">
                  <progress value={arrived} max={BYTES} />
                  {(arrived / 1e6).toFixed(1)} / {(BYTES / 1e6).toFixed(1)} MB
                </div>
              )}
            </Card>
          </div>
        )}
      </main>
    </>
  );
}

readFilesWith(async (name) => (await pinned(name)).text());
document.getElementById("unstarted")?.remove();
render(<Site />, document.body);
