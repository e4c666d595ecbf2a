// Who plays each side.

import { COLORS, type Color } from "chessops/types";
import { opposite } from "chessops/util";
import type { VNode } from "preact";
import type { Model } from "../api";
import { useSession } from "../hooks";
import { t } from "../text";
import { Card, Field, ModelSelect } from "../widgets";
import { addGame, type Seat } from "./saved";
import { newTree } from "./tree";
import { openGame, type View } from "./view";

/** Level 0 is the model's own play, with no help. */
const LEVELS = [1, 2, 3, 4, 5, 6, 0] as const;
const RATINGS = { min: 400, max: 3000, step: 50 };
export const MIDDLE_RATING = 1500;

interface Props {
  color: Color;
  seat: Seat;
  models?: Model[];
  onChange: (seat: Seat) => void;
}

export function RatingField({ elo, onChange }: { elo?: number; onChange: (elo: number) => void }): VNode {
  return (
    <Field label="playsLike">
      <div class="row">
        <input
          type="range"
          {...RATINGS}
          class={elo ? "" : "unset"}
          value={elo ?? MIDDLE_RATING}
          onInput={({ currentTarget }) => onChange(Number(currentTarget.value))}
        />
        <b>{elo ?? t("levelsRating")}</b>
      </div>
    </Field>
  );
}

export function knowsRatings(model: string, models: Model[] = []): boolean {
  return models.some(({ name, rating_aware }) => name === model && rating_aware);
}

function SeatFields({ color, seat, models, onChange }: Props): VNode {
  return (
    <>
      <div class="pair close">
        <Field label={color}>
          <ModelSelect
            models={models}
            kinds={["served", "classic", "class"]}
            none={t("person")}
            value={seat.model}
            onChange={(model) => onChange({ model, level: seat.level })}
          />
        </Field>
        {seat.book && <small>{t("followsBook", { name: seat.book.name })}</small>}
        {seat.model && !seat.book && (
          <Field label="level">
            <select
              value={seat.level}
              onChange={({ currentTarget }) =>
                onChange({ model: seat.model, level: Number(currentTarget.value) })
              }
            >
              {LEVELS.map((level) => (
                <option key={level} value={level}>
                  {t(`level${level}`)}
                </option>
              ))}
            </select>
          </Field>
        )}
      </div>
      {knowsRatings(seat.model, models) && (
        <RatingField elo={seat.elo} onChange={(elo) => onChange({ ...seat, elo })} />
      )}
    </>
  );
}

export function Seats({ view, models }: { view: View; models?: Model[] }): VNode {
  const { saved, change } = view;
  const { model } = useSession();
  const playAs = (color: Color): void => {
    const other = [saved[opposite(color)], saved[color]].find((seat) => seat.model) ?? {
      ...saved.black,
      model,
    };
    const person = { model: "", level: other.level };
    const [white, black] = color === "white" ? [person, other] : [other, person];
    const seating = { white, black, below: color };
    const isSeated = !saved[color].model && saved[opposite(color)].model;
    // A game that has been played in stays as it is.
    if (!isSeated && saved.tree.nodes.some(({ by }) => by))
      openGame(addGame(newTree(saved.tree.fen), seating));
    else change(() => ({ ...seating, isPaused: false }));
  };
  const seat = (color: Color, chosen: Seat): void =>
    change((now) => {
      const other = now[opposite(color)];
      const isGuest = !chosen.model && !other.model && !other.isGuest;
      return { [color]: { ...chosen, isGuest }, isPaused: false };
    });
  return (
    <Card title={t("players")}>
      <div class="pair close">
        {COLORS.map((color) => (
          <button
            aria-pressed={!saved[color].model && saved[opposite(color)].model !== ""}
            onClick={() => playAs(color)}
          >
            {t(`playAs.${color}`)}
          </button>
        ))}
      </div>
      {COLORS.map((color) => (
        <SeatFields
          key={color}
          color={color}
          seat={saved[color]}
          models={models}
          onChange={(chosen) => seat(color, chosen)}
        />
      ))}
    </Card>
  );
}
