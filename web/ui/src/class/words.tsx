// The fields for what is said of a scenario or an exercise.

import type { Schemas } from "../schema";
import type { VNode } from "preact";
import { t } from "../text";
import { Field } from "../widgets";

export type Words = Schemas["Words"];

export function wordsOf({ title = "", themes = "", comment = "" }: Record<string, string>): Words {
  return { title, themes: [themes], comment };
}

export function WordFields({ words }: { words?: Words }): VNode {
  return (
    <>
      <Field label="title">
        <input name="title" maxLength={120} autocomplete="off" defaultValue={words?.title} />
      </Field>
      <Field label="themes">
        <input
          name="themes"
          autocomplete="off"
          placeholder={t("themesHint")}
          defaultValue={words?.themes.join(", ")}
        />
      </Field>
      <Field label="hint">
        <input name="comment" maxLength={500} autocomplete="off" defaultValue={words?.comment} />
      </Field>
    </>
  );
}
