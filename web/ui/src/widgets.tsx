// Small parts that several pages use.

import type { ComponentChildren, VNode } from "preact";
import type { Model, Share } from "./api";
import { nameOf } from "./chess";
import { percent, t, type Key } from "./text";

interface Parent {
  children: ComponentChildren;
}

type Submit = (fields: Record<string, string>, form: HTMLFormElement) => void;

export function Form({ onSubmit, children, ...rest }: Parent & { onSubmit: Submit; class?: string }): VNode {
  const submit = (event: Event): void => {
    const form = event.currentTarget as HTMLFormElement;
    event.preventDefault();
    onSubmit(Object.fromEntries(new FormData(form)) as Record<string, string>, form);
  };
  return (
    <form class={rest.class ?? "stack"} onSubmit={submit}>
      {children}
    </form>
  );
}

export function Field({ label, children }: Parent & { label: Key }): VNode {
  return (
    <label class="field">
      <span>{t(label)}</span>
      {children}
    </label>
  );
}

export function Card({ title, children }: Parent & { title?: string }): VNode {
  return (
    <section class="card stack">
      {title && <h2>{title}</h2>}
      {children}
    </section>
  );
}

export function Trouble({ error, onRetry }: { error?: string | null; onRetry?: () => void }): VNode | null {
  if (!error) return null;
  return (
    <p class="trouble" role="alert">
      {error}{" "}
      {onRetry && (
        <button type="button" class="quiet link" onClick={onRetry}>
          {t("retry")}
        </button>
      )}
    </p>
  );
}

interface CheckboxProps {
  label: Key;
  checked: boolean;
  onChange: (checked: boolean) => void;
}

export function Checkbox({ label, checked, onChange }: CheckboxProps): VNode {
  return (
    <label>
      <input type="checkbox" checked={checked} onChange={() => onChange(!checked)} /> {t(label)}
    </label>
  );
}

export function FileButton({ label, onFile }: { label: Key; onFile: (file: File) => void }): VNode {
  const choose = ({ currentTarget: input }: { currentTarget: HTMLInputElement }): void => {
    if (input.files?.[0]) onFile(input.files[0]);
    input.value = "";
  };
  return (
    <label class="button">
      {t(label)}
      <input class="unseen" type="file" onChange={choose} />
    </label>
  );
}

interface ModelChoice {
  models?: Model[];
  kinds: Model["kind"][];
  value: string;
  onChange: (name: string) => void;
  /** What the empty name stands for, if it may be chosen. */
  none?: string;
}

/** A model that is gone stays chosen, and shows its error: it is never swapped for another. */
export function ModelSelect({ models = [], kinds, value, onChange, none }: ModelChoice): VNode {
  const names = models.filter(({ kind }) => kinds.includes(kind)).map(({ name }) => name);
  return (
    <select value={value} onChange={({ currentTarget }) => onChange(currentTarget.value)}>
      {none && <option value="">{none}</option>}
      {[...new Set([...names, value])].filter(Boolean).map((name) => (
        <option key={name} value={name}>
          {name}
        </option>
      ))}
    </select>
  );
}

export function Bars({
  fen,
  shares,
  tone,
  own,
}: {
  fen: string;
  shares: Share[];
  tone: string;
  own?: string | null;
}): VNode {
  return (
    <ol class={`bars ${tone}`}>
      {shares.slice(0, 6).map(({ move, share }) => (
        <li key={move} class={move === own ? "own" : ""}>
          <b>{nameOf(fen, move)}</b>
          <span>
            <i style={{ width: `${100 * share}%` }} />
          </span>
          {percent(share)}
        </li>
      ))}
    </ol>
  );
}
