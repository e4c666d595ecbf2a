// The class's scenarios, to browse.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { request, type Scenario } from "../api";
import { Board, sideToMove } from "../board";
import { Importing } from "../class/importing";
import { useAction, useGet, useSession } from "../hooks";
import { download } from "../storage";
import { t, themeName } from "../text";
import { Card, Field, Trouble } from "../widgets";

const PAGE_SIZE = 24;

function Filter({
  label,
  values,
  onChange,
}: {
  label: "theme" | "author";
  values: string[];
  onChange: (value: string) => void;
}): VNode {
  return (
    <Field label={label}>
      <select onChange={({ currentTarget }) => onChange(currentTarget.value)}>
        <option value="">{t("all")}</option>
        {[...new Set(values)]
          .filter(Boolean)
          .sort()
          .map((value) => (
            <option key={value} value={value}>
              {label === "theme" ? themeName(value) : value}
            </option>
          ))}
      </select>
    </Field>
  );
}

function Files({ onImport }: { onImport: () => void }): VNode {
  const { run, error } = useAction();
  const give = (format: string): void =>
    run(async () => download(`scenarios.${format}`, await (await request("GET", `export/${format}`)).blob()));
  return (
    <>
      {["csv", "pgn"].map((format) => (
        <button key={format} onClick={() => give(format)}>
          {t("exportAs", { format: format.toUpperCase() })}
        </button>
      ))}
      <Importing label="importFile" route="import" onImport={onImport} />
      <Trouble error={error} />
    </>
  );
}

export function ScenariosPage(): VNode {
  const { data, error, reload } = useGet<Scenario[]>("scenarios", 5_000);
  const [[theme, author], setFilter] = useState(["", ""]);
  const [count, setCount] = useState(PAGE_SIZE);
  const all = data ?? [];
  const chosen = all.filter(
    (scenario) => (!theme || scenario.themes.includes(theme)) && (!author || scenario.author === author),
  );
  return (
    <div class="stack">
      <div class="row spread">
        <h1>{t("scenarios")}</h1>
        <a class="button primary" href="#/scenarios/new">
          {t("newScenario")}
        </a>
      </div>
      <div class="row bottom">
        <div class="row filters">
          <Filter
            label="theme"
            values={all.flatMap((scenario) => scenario.themes)}
            onChange={(value) => setFilter([value, author ?? ""])}
          />
          <Filter
            label="author"
            values={all.map((scenario) => scenario.author)}
            onChange={(value) => setFilter([theme ?? "", value])}
          />
        </div>
        {useSession().role === "teacher" && <Files onImport={reload} />}
      </div>
      <Trouble error={error} />
      {data?.length === 0 && (
        <Card>
          <p>{t("noScenarios")}</p>
        </Card>
      )}
      <div class="gallery">
        {chosen.slice(0, count).map((scenario) => (
          <a key={scenario.id} class="card tile" href={`#/scenarios/${scenario.id}`}>
            <Board fen={scenario.fen} isSmall />
            <b>{scenario.title || t(`${sideToMove(scenario.fen)}ToMove`)}</b>
            <small>
              {[scenario.author, t("answers", { count: scenario.answered })].filter(Boolean).join(" · ")}
            </small>
            <span class="row tight">
              {scenario.own && <span class="tag done">✓ {t("answered")}</span>}
              {scenario.themes.map((word) => (
                <span key={word} class="tag">
                  {themeName(word)}
                </span>
              ))}
            </span>
          </a>
        ))}
      </div>
      {chosen.length > count && <button onClick={() => setCount(count + PAGE_SIZE)}>{t("more")}</button>}
    </div>
  );
}
