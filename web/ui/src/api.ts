// The server's routes, and who we are to it.

import type { Schemas } from "./schema";
import { forgetInTab, stored, store } from "./storage";

export type Session = Required<Schemas["Session"]>;

export type Model = Schemas["Listed"];

export type Share = Pick<Schemas["Share"], "move" | "share">;

export type Evaluation = Required<Schemas["Evaluation"]>;

export type Tree = Schemas["Tree"];

export type Choice = Required<Schemas["Choice"]>;

export type Scenario = Required<Schemas["Shown"]>;

export interface Job {
  state: "running" | "done" | "stopped" | "failed";
  error?: string;
  error_sentence?: Sentence;
}

/** Its English, and the template and the blanks that it was made from. */
export type Sentence = Schemas["Sentence"];

export interface Identity {
  key: string;
  nickname: string;
}

/** A refusal. `code` picks its translation. */
export class Problem extends Error {
  readonly sentence: Sentence;

  constructor(
    readonly code: string,
    cause: Sentence | string,
  ) {
    const sentence = typeof cause === "string" ? { text: cause } : cause;
    super(sentence.text);
    this.sentence = sentence;
  }
}

let identity = stored<Identity>("identity", { key: "", nickname: "" });

export function identify(change: Partial<Identity>): void {
  identity = { ...identity, ...change };
  store("identity", identity);
}

/** The next user of the browser gets nothing of this one's: no key, and nothing that was typed. */
export function leave(): void {
  identify({ key: "", nickname: "" });
  store("review", undefined);
  store("browser", undefined);
  startAfresh();
}

function startAfresh(): void {
  forgetInTab("");
  history.replaceState(null, "", location.pathname);
  location.reload();
}

export function leaveWithOtherTabs(): void {
  addEventListener("storage", ({ key, newValue }) => {
    if (key === "chessmarro.browser" && newValue === null) startAfresh();
  });
}

/** What shows the server that a nickname is this browser's. */
function browserKey(): string {
  const { secret } = stored("browser", { secret: crypto.getRandomValues(new Uint32Array(4)).join("-") });
  store("browser", { secret });
  return secret;
}

export async function request(
  method: string,
  path: string,
  body?: object,
  signal?: AbortSignal,
  personalCode = "",
): Promise<Response> {
  const plain = (code: string): string => code.replace(/[^!-~]/g, "");
  const headers = {
    authorization: `Bearer ${plain(identity.key)}`,
    ...(personalCode && { "x-personal-code": plain(personalCode) }),
    "x-nickname": encodeURIComponent(identity.nickname),
    "x-browser-key": browserKey(),
  };
  const content = body instanceof Blob ? body : JSON.stringify(body);
  const response = await fetch(`api/v1/${path}`, { method, headers, body: content, signal }).catch(() => {
    throw new Problem("offline", "");
  });
  if (response.ok) return response;
  const refusal = (await response.json().catch(() => ({}))) as { code?: string; sentence?: Sentence };
  // The teacher has released or erased the nickname.
  if (refusal.code === "claimed" || refusal.code === "unclaimed") dispatchEvent(new Event("rejoin"));
  throw new Problem(refusal.code ?? "internal", refusal.sentence ?? response.statusText);
}

export async function ask<T>(method: string, path: string, body?: object, signal?: AbortSignal): Promise<T> {
  return (await (await request(method, path, body, signal)).json()) as T;
}
