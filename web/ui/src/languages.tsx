// The choice of language.

import type { VNode } from "preact";
import { useAction, useLoad } from "./hooks";
import { chooseLanguage, language, t, textsOf } from "./text";
import { Trouble } from "./widgets";

export function Languages({ codes, onChange }: { codes: string[]; onChange: () => void }): VNode {
  const { data: all = [] } = useLoad(() => Promise.all(codes.map(textsOf)), codes);
  const { run, error } = useAction();
  const choose = (code: string): void => run(() => chooseLanguage(codes, code).then(onChange));
  return (
    <>
      <select
        aria-label={t("language")}
        value={language}
        onChange={({ currentTarget }) => choose(currentTarget.value)}
      >
        {codes.map((code, index) => (
          <option key={code} value={code}>
            {all[index]?.languageName ?? code}
          </option>
        ))}
      </select>
      {error && <Trouble error={error} />}
    </>
  );
}
