// Shows the scenarios that a game's mistakes would make, and adds those that the user keeps.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { request } from "../api";
import { Board } from "../board";
import { replay } from "../chess";
import { markedName } from "../coach";
import { useAction } from "../hooks";
import { t } from "../text";
import { Card, Form, Trouble } from "../widgets";
import type { Decision, Reviewed } from "./types";

function themesOf({ remarks, label }: Decision): string[] {
  const missed = remarks.filter((remark) => remark.bearing === "missed" && remark.is_tactic);
  return [...missed.map(({ motif }) => motif), label].sort();
}

export function MistakeScenarios({ reviewed }: { reviewed: Reviewed }): VNode | null {
  const [stage, setStage] = useState<"closed" | "preview" | { added: number; known: number }>("closed");
  const { run, isBusy, error } = useAction();
  const mistakes = reviewed.moves.filter(({ label }) => label === "mistake" || label === "blunder");
  const moves = reviewed.moves.map(({ move }) => move);
  const fenBefore = ({ ply }: Decision): string => replay(reviewed.fen, moves.slice(0, ply - 1)).fen;
  const add = (fields: Record<string, string>): void =>
    run(async () => {
      const kept = mistakes.filter(({ ply }) => fields[`keep${ply}`]);
      let added = 0;
      for (const decision of kept) {
        const scenario = {
          position: fenBefore(decision),
          title: fields[`title${decision.ply}`],
          themes: themesOf(decision),
        };
        added += Number((await request("POST", "scenarios", scenario)).status === 201);
      }
      setStage({ added, known: kept.length - added });
    });
  if (mistakes.length === 0) return null;
  return (
    <Card>
      {typeof stage === "object" && (
        <p role="status">
          {t("scenariosAdded", { count: stage.added })}{" "}
          {stage.known > 0 && t("scenariosKnown", { count: stage.known })}
        </p>
      )}
      {stage === "preview" ? (
        <Form onSubmit={add}>
          <div class="gallery small">
            {mistakes.map((decision) => (
              <div key={decision.ply} class="tile">
                <Board fen={fenBefore(decision)} isSmall />
                <input
                  name={`title${decision.ply}`}
                  aria-label={t("title")}
                  maxLength={120}
                  defaultValue={t("betterThan", { move: markedName(decision) })}
                />
                <label>
                  <input type="checkbox" name={`keep${decision.ply}`} defaultChecked /> {t("keepScenario")}
                </label>
              </div>
            ))}
          </div>
          <div class="row">
            <button class="primary" disabled={isBusy}>
              {t("addScenarios")}
            </button>
            <button type="button" onClick={() => setStage("closed")}>
              {t("cancel")}
            </button>
          </div>
          <Trouble error={error} />
        </Form>
      ) : (
        <button onClick={() => setStage("preview")}>{t("toScenarios")}</button>
      )}
    </Card>
  );
}
