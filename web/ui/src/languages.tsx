// The choice of language.

import type { VNode } from "preact";
import { useLoad } from "./hooks";
import { chooseLanguage, language, t, textsOf } from "./text";

export function Languages({ codes, onChange }: { codes: string[]; onChange: () => void }): VNode {
  const { data: all = [] } = useLoad(() => Promise.all(codes.map(textsOf)), codes);
  return (
    <select
      aria-label={t("language")}
      value={language}
      onChange={({ currentTarget }) => void chooseLanguage(codes, currentTarget.value).then(onChange)}
    >
      {codes.map((code, index) => (
        <option key={code} value={code}>
          {all[index]?.languageName ?? code}
        </option>
      ))}
    </select>
  );
}
