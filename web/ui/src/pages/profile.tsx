// What a student's games show. The teacher can open anyone's.

import type { Schemas } from "../schema";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { AddGames } from "../class/add-games";
import { routeFor, SentGames } from "../class/games";
import { Losses, WorkOn } from "../class/losses";
import type { Period } from "../class/types";
import { useGet, useSession } from "../hooks";
import { said, t } from "../text";
import { Card, Trouble } from "../widgets";

function Trend({ periods }: { periods: Period[] }): VNode {
  const ends = periods.flatMap((period) => period.plays_like_interval);
  const [low, high] = [Math.floor(Math.min(...ends) / 200) * 200, Math.ceil(Math.max(...ends) / 200) * 200];
  const across = (place: number): number => 50 + (330 * place) / (periods.length - 1);
  const down = (rating: number): number => 100 - (90 * (rating - low)) / (high - low);
  const points = (rating: (period: Period) => number): string[] =>
    periods.map((period, place) => `${across(place)},${down(rating(period))}`);
  const band = [
    ...points((period) => Math.min(...period.plays_like_interval)),
    ...points((period) => Math.max(...period.plays_like_interval)).reverse(),
  ];
  return (
    <figure class="curve trend">
      <figcaption>{t("trend")}</figcaption>
      <svg viewBox="0 0 400 120" role="img" aria-label={t("trend")}>
        {[low, (low + high) / 2, high].map((rating) => (
          <>
            <line x1="44" x2="390" y1={down(rating)} y2={down(rating)} />
            <text x="38" y={down(rating) + 4}>
              {rating}
            </text>
          </>
        ))}
        <polygon points={band.join(" ")} />
        <polyline points={points((period) => period.plays_like).join(" ")} />
        {[0, periods.length - 1].map((place) => (
          <text x={across(place) + 8} y="116">
            {periods[place]?.until_game}
          </text>
        ))}
      </svg>
    </figure>
  );
}

/** `student` is empty for the visitor's own. */
export function ProfilePage({ student }: { student: string }): VNode {
  const { data, error, reload } = useGet<Schemas["ShownProfile"]>(routeFor(student, "profile"), 1_500);
  const [additions, setAdditions] = useState(0);
  const { personal_code } = useSession();
  if (!data) return <Trouble error={error} />;
  const { profile, waiting_games } = data;
  const [low = 0, high = 0] = profile.plays_like_interval ?? [];
  return (
    <div class="stack">
      <div class="beside even">
        <Card>
          <h1>{profile.name}</h1>
          {profile.plays_like && (
            <p class="figure">
              <small>{t("movesLookLike", { count: profile.games })}</small>
              <b>{profile.plays_like}</b>
              <small>{t("ratingInterval", { low, high })}</small>
            </p>
          )}
          {!profile.has_enough_games && (
            <p>{t("tooFewGames", { count: profile.games, needed: data.min_games })}</p>
          )}
          {waiting_games > 0 && (
            <div class="row" role="status">
              {t("gamesLeft", { count: waiting_games })}
              <progress value={profile.games} max={profile.games + waiting_games} />
            </div>
          )}
          {data.games_with_no_side > 0 && <p>{t("sidesMissing", { count: data.games_with_no_side })}</p>}
          {profile.trend.length > 1 && <Trend periods={profile.trend} />}
          <Trouble
            error={error ?? (data.error_sentence && `${t("gamesFailed")} ${said(data.error_sentence)}`)}
          />
          {!student && personal_code && (
            <details>
              <summary>{t("personalCode")}</summary>
              <p>{t("personalCodeText", { code: personal_code })}</p>
            </details>
          )}
        </Card>
        <AddGames
          student={student}
          account={data.account ?? null}
          allowsAccounts={data.allows_accounts}
          isFetching={data.is_fetching}
          onAdd={() => {
            reload();
            setAdditions(additions + 1);
          }}
        />
      </div>
      <WorkOn weaknesses={profile.work_on} student={student} />
      {profile.has_enough_games && <Losses losses={profile} />}
      <SentGames student={student} version={[additions, profile.games + waiting_games]} />
    </div>
  );
}
