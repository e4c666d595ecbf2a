// A reviewed game's curves. A click goes to the position under it.

import type { ComponentChildren, VNode } from "preact";
import type { Decision, Standing } from "./coach";
import { MARKS } from "./moves";
import { t, type Key } from "./text";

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
  const graph = (title: Key, ...drawing: ComponentChildren[]): VNode => (
    <figure class="curve graph">
      <figcaption>{t(title)}</figcaption>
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
      MARKS[label] && <path class={`mark ${label}`} d={`M${ply} ${100 - 100 * after.chance}h0`} />,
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
      {graph("whitesChance", <polyline points={points(({ chance }) => chance).join(" ")} />, marks)}
      {low.length > 0 &&
        graph(
          "expectedScore",
          <polygon points={[...low, ...high.reverse()].join(" ")} />,
          <polyline points={points(({ rollouts }) => rollouts?.score).join(" ")} />,
        )}
      {low.length > 0 && graph("impacts", bars)}
    </>
  );
}
