// Sets up a new scenario.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { request, type Scenario } from "../api";
import { PositionEditor } from "../class/position-editor";
import { WordFields, wordsOf, type Words } from "../class/words";
import { forgetDrafts, useAction, useSession } from "../hooks";
import { t } from "../text";
import { Trouble } from "../widgets";
import { mayEdit } from "./scenario";

const DRAFT = "scenario.new";

function openSaved({ id }: Scenario): void {
  forgetDrafts(DRAFT);
  location.hash = `#/scenarios/${id}`;
}

function AlreadyThere({ known, words }: { known: Scenario; words: Words }): VNode {
  const { run, error } = useAction();
  const address = `#/scenarios/${known.id}`;
  const replace = (): void =>
    run(() => request("PUT", `scenarios/${known.id}`, words).then(() => openSaved(known)));
  return (
    <div class="stack">
      <Trouble error={error ?? t("alreadyThere", { title: known.title || t("scenario") })} />
      <div class="row">
        <a class="button" href={address}>
          {t("openIt")}
        </a>
        {mayEdit(known, useSession()) && (
          <button type="button" onClick={replace}>
            {t("useMyWords")}
          </button>
        )}
      </div>
    </div>
  );
}

export function EditorPage(): VNode {
  const [twin, setTwin] = useState<{ known: Scenario; words: Words }>();
  const save = async (position: string, fields: Record<string, string>): Promise<void> => {
    const words = wordsOf(fields);
    const response = await request("POST", "scenarios", { position, ...words });
    const known = (await response.json()) as Scenario;
    if (response.status === 201) openSaved(known);
    else setTwin({ known, words });
  };
  return (
    <PositionEditor draft={DRAFT} title="newScenario" submit="saveScenario" onSubmit={save}>
      <WordFields draft={DRAFT} />
      {twin && <AlreadyThere {...twin} />}
    </PositionEditor>
  );
}
