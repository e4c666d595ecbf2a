// What the browser keeps between visits, and what it saves for the user.

/** For all of a browser's tabs, or for one until it is closed. */
export type Scope = "browser" | "tab";

const PREFIX = "chessmarro.";
/** Sites on one host share their storage, so what belongs to one has this in its name. */
export const FOLDER = location.pathname.replace(/[^/]*$/, "");

/** What the browser has refused to keep, being full or set to keep nothing. It lasts until a reload. */
const refused = new Map<string, string>();
let hasRefusedReview = false;
const listeners = new Set<() => void>();

function storage(scope: Scope): Storage {
  return scope === "tab" ? sessionStorage : localStorage;
}

export function stored<T extends object>(name: string, usual: T, scope: Scope = "browser"): T {
  try {
    const text = refused.get(name) ?? storage(scope).getItem(PREFIX + name);
    return { ...usual, ...(JSON.parse(text ?? "{}") as Partial<T>) };
  } catch {
    return usual;
  }
}

export function storedNames(scope: Scope = "browser"): string[] {
  try {
    return Object.keys(storage(scope)).flatMap((key) =>
      key.startsWith(PREFIX) ? key.slice(PREFIX.length) : [],
    );
  } catch {
    return [];
  }
}

/** No value removes it. */
export function store(name: string, value: object | undefined, scope: Scope = "browser"): void {
  refused.delete(name);
  try {
    if (value) storage(scope).setItem(PREFIX + name, JSON.stringify(value));
    else storage(scope).removeItem(PREFIX + name);
  } catch {
    if (value) refused.set(name, JSON.stringify(value));
  }
}

/** Removes what this tab keeps under names that begin so. */
export function forgetInTab(start: string): void {
  for (const name of storedNames("tab")) if (name.startsWith(start)) store(name, undefined, "tab");
}

export function noteStorageFull(): void {
  hasRefusedReview = true;
}

export function isStorageFull(): boolean {
  return refused.size > 0 || hasRefusedReview;
}

/** Tells the pages that a game, a review or a tab's place in them has changed. */
export function announce(): void {
  for (const listener of listeners) listener();
}

/** Returns what ends the listening. */
export function listen(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function download(name: string, content: Blob): void {
  const href = URL.createObjectURL(content);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** As Notepad and ChessBase may have saved it. */
export async function textOf(file: Blob): Promise<string> {
  const bytes = new Uint8Array(await file.arrayBuffer());
  const encoding = bytes[0] === 0xff ? "utf-16le" : bytes[0] === 0xfe ? "utf-16be" : "utf-8";
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    return new TextDecoder("windows-1252").decode(bytes);
  }
}
