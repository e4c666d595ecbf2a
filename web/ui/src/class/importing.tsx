// The teacher's import of a file, which first shows what it would change.

import type { Schemas } from "../schema";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { ask } from "../api";
import { useAction } from "../hooks";
import { said, t, type Key } from "../text";
import { Card, Checkbox, FileButton, Trouble } from "../widgets";

type Imported = Schemas["Imported"];

function Changes({ imported }: { imported: Imported }): VNode {
  const { scenarios, answers, unchanged = 0, conflicts = 0, completed = 0, exercises = 0 } = imported;
  const counts: [Key, number][] = [
    ["import.scenarios", scenarios],
    ["import.exercises", exercises],
    ["import.answers", answers - unchanged],
    ["import.completed", completed],
    ["import.unchanged", unchanged],
    ["import.conflicts", conflicts],
    ["import.otherSolutions", imported.other_solutions ?? 0],
    ["import.otherWords", imported.other_words ?? 0],
  ];
  const lines = counts.filter(([, count]) => count > 0).map(([key, count]) => t(key, { count }));
  return (
    <>
      <p role="status">{lines.join(" ") || t("import.nothing")}</p>
      {imported.fault_sentences?.map((fault) => (
        <Trouble key={fault.text} error={`${t("import.leftOut")} ${said(fault)}`} />
      ))}
    </>
  );
}

export function Importing({
  label,
  route,
  onImport,
}: {
  label: Key;
  route: string;
  onImport: () => void;
}): VNode {
  const [state, setState] = useState<{ imported: Imported; waiting?: File }>();
  const [replaces, setReplaces] = useState(false);
  const [replacesWords, setReplacesWords] = useState(false);
  const { run, isBusy, error } = useAction();
  const preview = (file: File): void =>
    run(async () => {
      setState(undefined);
      setReplaces(false);
      setReplacesWords(false);
      setState({ imported: await ask<Imported>("POST", `${route}?dry_run=true`, file), waiting: file });
    });
  const confirm = (): void =>
    run(async () => {
      setState({
        imported: await ask<Imported>(
          "POST",
          `${route}?replace=${replaces}&replace_words=${replacesWords}`,
          state?.waiting,
        ),
      });
      onImport();
    });
  return (
    <>
      <FileButton label={label} onFile={preview} />
      {isBusy && <progress />}
      <Trouble error={error} />
      {state && (
        <div class="whole">
          <Card title={t(state.waiting ? "import.preview" : "import.done")}>
            <Changes imported={state.imported} />
            {state.waiting && state.imported.conflicts && (
              <Checkbox label="import.replace" checked={replaces} onChange={setReplaces} />
            )}
            {state.waiting && state.imported.other_solutions && (
              <Checkbox label="import.replaceSolutions" checked={replaces} onChange={setReplaces} />
            )}
            {state.waiting && state.imported.other_words && (
              <Checkbox label="import.replaceWords" checked={replacesWords} onChange={setReplacesWords} />
            )}
            <div class="row">
              {state.waiting && (
                <button class="primary" disabled={isBusy} onClick={confirm}>
                  {t("import.confirm")}
                </button>
              )}
              <button onClick={() => setState(undefined)}>{t(state.waiting ? "cancel" : "close")}</button>
            </div>
          </Card>
        </div>
      )}
    </>
  );
}
