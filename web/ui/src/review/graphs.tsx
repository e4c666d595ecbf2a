// A reviewed game's curves. A click goes to the position under it.

import type { ComponentChildren, VNode } from "preact";
import { percent, signed, t, type Key } from "../text";
import { GLYPHS, type Decision, type Standing } from "./types";

/** The values at the top, the middle and the bottom of a graph. */
interface Scale {
  marks: number[];
  format: (value: number) => string;
}

const SHARES: Scale = { marks: [1, 0.5, 0], format: percent };
const CHANGES: Scale = { marks: [1, 0, -1], format: signed };

interface Props {
  start: Standing;
  decisions: Decision[];
  ply: number;
  onGo: (ply: number) => void;
}

export function Graphs({ start, decisions, ply, onGo }: Props): VNode {
  const standings = [start, ...decisions.map(({ after }) => after)];
  const points = (share: (standing: Standing) => number | null | undefined): string[] =>
    standings.flatMap((standing, x) => [share(standing) ?? []].flat().map((y) => `${x},${100 - 100 * y}`));
  const click = ({ clientX, currentTarget }: MouseEvent): void => {
    const { left, width } = (currentTarget as Element).getBoundingClientRect();
    onGo(Math.floor(((clientX - left) / width) * standings.length));
  };
  const graph = (
    title: Key,
    scale: Scale,
    now: number | null | undefined,
    ...drawing: ComponentChildren[]
  ): VNode => (
    <figure class="curve graph">
      <figcaption>
        {t(title)} <b>{typeof now === "number" && scale.format(now)}</b>
      </figcaption>
      <div class="scale">
        {scale.marks.map((value) => (
          <small>{scale.format(value)}</small>
        ))}
      </div>
      <svg
        viewBox={`-.5 -6 ${standings.length} 112`}
        preserveAspectRatio="none"
        role="img"
        aria-label={t(title)}
        onClick={click}
      >
        <line x1="-1" x2={standings.length} y1="50" y2="50" />
        {drawing}
        <path class="cursor" d={`M${ply} 0v100`} />
      </svg>
    </figure>
  );
  const [low = [], high = []] = [0, 1].map((end) => points(({ rollouts }) => rollouts?.band?.[end]));
  const marks = decisions.map(
    ({ ply, label, after }) =>
      GLYPHS[label] && <path class={`mark ${label}`} d={`M${ply} ${100 - 100 * after.chance}h0`} />,
  );
  const bars = decisions.map(
    ({ ply, impact }) =>
      impact && (
        <path
          class={impact.within_noise ? "bar faint" : "bar"}
          d={`M${ply - 0.4} 50v${-50 * impact.change}h.8V50z`}
        />
      ),
  );
  return (
    <>
      {graph(
        "whitesChance",
        SHARES,
        standings[ply]?.chance,
        <polyline points={points(({ chance }) => chance).join(" ")} />,
        marks,
      )}
      {low.length > 0 &&
        graph(
          "expectedScore",
          SHARES,
          standings[ply]?.rollouts?.score,
          <polygon points={[...low, ...high.reverse()].join(" ")} />,
          <polyline points={points(({ rollouts }) => rollouts?.score).join(" ")} />,
        )}
      {low.length > 0 && graph("impacts", CHANGES, decisions[ply - 1]?.impact?.change, bars)}
    </>
  );
}
