// Loading, acting and remembering, for components.

import { createContext } from "preact";
import { useContext, useEffect, useLayoutEffect, useState } from "preact/hooks";
import { ask, type Model, type Session } from "./api";
import { forgetNetworksExcept } from "./engine";
import { host } from "./host";
import { forgetInTab, listen, store, stored, type Scope } from "./storage";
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
 * not shown, unless `keepsLast` lets it stand until the next one comes, and its request is aborted.
 */
export function useLoad<T>(
  load: (signal: AbortSignal) => Promise<T>,
  question: unknown[],
  { everyMs, keepsLast }: { everyMs?: number; keepsLast?: boolean } = {},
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
  return answer.asked === asked || keepsLast ? { ...answer, reload } : { reload };
}

export function useGet<T>(path: string, everyMs?: number): Loaded<T> {
  return useLoad((signal) => ask<T>("GET", path, undefined, signal), [path], { everyMs });
}

export function useModels(): Loaded<Model[]> {
  const load = async (signal: AbortSignal): Promise<Model[]> => {
    const models = await host.models(signal);
    forgetNetworksExcept(models.map(({ name }) => name));
    return models;
  };
  return useLoad(load, [], { everyMs: host.hasServer ? 5_000 : undefined });
}

/** Draws the component again whenever a game, a review or this tab's place in them changes. */
export function useChanges(): void {
  const [, setSeen] = useState({});
  useLayoutEffect(() => listen(() => setSeen({})), []);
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
  scope: Scope = "browser",
): [T, (change: (last: T) => Partial<T>) => void] {
  const [value, setValue] = useState(() => stored(name, usual, scope));
  const update = (change: (last: T) => Partial<T>): void =>
    setValue((last) => {
      const next = { ...last, ...change(last) };
      store(name, next, scope);
      return next;
    });
  return [value, update];
}

/** What is typed and not yet saved. It survives a reload, and a look at another page. */
export function useDraft<T extends object>(name: string, usual: T): ReturnType<typeof useStored<T>> {
  return useStored(`draft.${name}`, usual, "tab");
}

/** Those whose names begin so. */
export function forgetDrafts(start: string): void {
  forgetInTab(`draft.${start}`);
}
