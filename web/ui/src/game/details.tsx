// A game's names, and the comment on the move that is showing.

import { COLORS } from "chessops/types";
import type { VNode } from "preact";
import { t } from "../text";
import { Field } from "../widgets";
import { namedTree, tagFor } from "./saved";
import { nodeOf, tagOf, withNode, withTag } from "./tree";
import type { View } from "./view";

const TAGS = [
  ["White", "whitesName"],
  ["Black", "blacksName"],
  ["Event", "event"],
] as const;

export function Details({ view }: { view: View }): VNode {
  const { saved, tree, node, change } = view;
  const named = namedTree(saved);
  const rename = (tag: string, value: string): void =>
    change((now) => ({
      tree: withTag(now.tree, tag, value),
      typedNames: COLORS.filter((color) => tagFor(color) === tag || now.typedNames?.includes(color)),
    }));
  return (
    <details>
      <summary>{t("namesAndComments")}</summary>
      <div class="stack">
        {TAGS.map(([tag, label]) => (
          <Field label={label}>
            <input
              maxLength={255}
              value={tagOf(named, tag)}
              onInput={({ currentTarget }) => rename(tag, currentTarget.value)}
            />
          </Field>
        ))}
        <Field label={node > 0 ? "commentOnMove" : "commentOnGame"}>
          <textarea
            rows={2}
            value={nodeOf(tree, node).comment ?? ""}
            onInput={({ currentTarget: { value } }) =>
              change((now) => ({ tree: withNode(now.tree, node, { comment: value }) }))
            }
          />
        </Field>
      </div>
    </details>
  );
}
