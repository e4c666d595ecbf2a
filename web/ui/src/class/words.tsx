// The fields for what is said of a scenario or an exercise.

import type { Schemas } from "../schema";
import type { VNode } from "preact";
import { useDraft } from "../hooks";
import { t } from "../text";
import { Field } from "../widgets";

export type Words = Schemas["Words"];

export function wordsOf({ title = "", themes = "", comment = "" }: Record<string, string>): Words {
  return { title, themes: [themes], comment };
}

/** What is typed is kept as the `draft` of this name, and stands in the place of `words`. */
export function WordFields({ draft, words }: { draft: string; words?: Words }): VNode {
  const [typed, keep] = useDraft<Partial<Record<keyof Words, string>>>(`${draft}.words`, {});
  const field = (name: keyof Words, saved = "") => ({
    name,
    autocomplete: "off",
    value: typed[name] ?? saved,
    onInput: ({ currentTarget: { value } }: { currentTarget: HTMLInputElement }) =>
      keep(() => ({ [name]: value })),
  });
  return (
    <>
      <Field label="title">
        <input maxLength={120} {...field("title", words?.title)} />
      </Field>
      <Field label="themes">
        <input placeholder={t("themesHint")} {...field("themes", words?.themes.join(", "))} />
      </Field>
      <Field label="hint">
        <input maxLength={500} {...field("comment", words?.comment)} />
      </Field>
    </>
  );
}
