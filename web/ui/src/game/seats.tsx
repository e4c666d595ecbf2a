// Who plays each side.

import { COLORS, type Color } from "chessops/types";
import { opposite } from "chessops/util";
import type { VNode } from "preact";
import type { Model } from "../api";
import { useSession } from "../hooks";
import { t } from "../text";
import { Card, Field, ModelSelect } from "../widgets";
import type { Seat } from "./saved";
import type { View } from "./view";

/** Level 0 is the model's own play, with no help. */
const LEVELS = [1, 2, 3, 4, 5, 6, 0] as const;
const RATINGS = { min: 400, max: 3000, step: 50 };
const MIDDLE_RATING = 1500;

interface Props {
  color: Color;
  seat: Seat;
  models?: Model[];
  onChange: (seat: Seat) => void;
}

function SeatFields({ color, seat, models, onChange }: Props): VNode {
  const isRatingAware = models?.some(({ name, rating_aware }) => name === seat.model && rating_aware);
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
        {seat.model && (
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
      {isRatingAware && (
        <Field label="playsLike">
          <div class="row">
            <input
              type="range"
              {...RATINGS}
              class={seat.elo ? "" : "unset"}
              value={seat.elo ?? MIDDLE_RATING}
              onInput={({ currentTarget }) => onChange({ ...seat, elo: Number(currentTarget.value) })}
            />
            <b>{seat.elo ?? t("levelsRating")}</b>
          </div>
        </Field>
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
    change(() => ({ [color]: person, [opposite(color)]: other, below: color, isPaused: false }));
  };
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
          onChange={(seat) => change(() => ({ [color]: seat, isPaused: false }))}
        />
      ))}
    </Card>
  );
}
