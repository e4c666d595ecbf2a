// Loading, acting and remembering, for components.

import { createContext } from "preact";
import { useContext, useEffect, useState } from "preact/hooks";
import { ask, type Model, type Session } from "./api";
import { store, stored } from "./storage";
import { explain } from "./text";

export const SessionContext = createContext<Session | null>(null);

export function useSession(): Session {
  return useContext(SessionContext) as Session;
}

export interface Loaded<T> {
  data?: T;
  error?: string;
  reload: () => void;
}

/**
 * Loads whenever `question` changes, and again after each `everyMs`. An answer to an earlier question is
 * never shown, and its request is aborted.
 */
export function useLoad<T>(
  load: (signal: AbortSignal) => Promise<T>,
  question: unknown[],
  everyMs?: number,
): Loaded<T> {
  const asked = JSON.stringify(question);
  const [answer, setAnswer] = useState<{ asked?: string; data?: T; error?: string }>({});
  const [round, setRound] = useState(0);
  const reload = (): void => setRound((last) => last + 1);
  useEffect(() => {
    const controller = new AbortController();
    let timer: number | undefined;
    const settle = (result: { data?: T; error?: string }): void => {
      if (controller.signal.aborted) return;
      setAnswer((last) => ({ data: last.asked === asked ? last.data : undefined, asked, ...result }));
      if (everyMs) timer = window.setTimeout(reload, everyMs);
    };
    load(controller.signal).then(
      (data) => settle({ data }),
      (error: unknown) => settle({ error: explain(error) }),
    );
    return () => {
      controller.abort();
      clearTimeout(timer);
    };
  }, [asked, round]);
  return answer.asked === asked ? { ...answer, reload } : { reload };
}

export function useGet<T>(path: string, everyMs?: number): Loaded<T> {
  return useLoad((signal) => ask<T>("GET", path, undefined, signal), [path], everyMs);
}

export function useModels(): Loaded<Model[]> {
  return useGet<Model[]>("models", 5_000);
}

export interface Action {
  run: (work: () => Promise<unknown>) => void;
  isBusy: boolean;
  error?: string;
}

export function useAction(): Action {
  const [state, setState] = useState<{ isBusy: boolean; error?: string }>({ isBusy: false });
  const run = (work: () => Promise<unknown>): void => {
    setState({ isBusy: true });
    work().then(
      () => setState({ isBusy: false }),
      (error: unknown) => setState({ isBusy: false, error: explain(error) }),
    );
  };
  return { ...state, run };
}

/** State that survives a reload. */
export function useStored<T extends object>(
  name: string,
  usual: T,
): [T, (change: (last: T) => Partial<T>) => void] {
  const [value, setValue] = useState(() => stored(name, usual));
  const update = (change: (last: T) => Partial<T>): void =>
    setValue((last) => {
      const next = { ...last, ...change(last) };
      store(name, next);
      return next;
    });
  return [value, update];
}
