// The server's routes, and who we are to it.

import { stored, store } from "./storage";

export interface Session {
  role: "stranger" | "student" | "teacher";
  nickname: string;
  /** Whether this browser has claimed the nickname. */
  has_claimed: boolean;
  classroom: boolean;
  model: string;
  /** Whether an outside engine is the usual judge. */
  has_engine: boolean;
  class_code: string | null;
  languages: string[];
}

export interface Model {
  name: string;
  kind: "served" | "classic" | "class" | "checkpoint";
  parameters: number | null;
  parent: string | null;
  rating_aware: boolean;
  error: string | null;
  error_sentence?: Sentence;
}

export interface Share {
  move: string;
  share: number;
}

export interface Evaluation {
  value: number | null;
  policy: Share[];
}

export interface Tree {
  move: string | null;
  prior: number;
  visits: number;
  value: number;
  mate: number | null;
  children: Tree[];
}

export interface Choice {
  move: string | null;
  value: number;
  lines: { moves: string[]; value: number; mate: number | null }[];
  tree: Tree | null;
}

export interface Scenario {
  id: string;
  fen: string;
  title: string;
  themes: string[];
  author: string;
  comment: string;
  answered: number;
  own: string | null;
  proposals: { move: string; votes: { author: string; comment: string }[] }[] | null;
}

export interface Job {
  state: "running" | "done" | "stopped" | "failed";
  error?: string;
  error_sentence?: Sentence;
}

/** Its English, and the template and the blanks that it was made from. */
export interface Sentence {
  text: string;
  key?: string;
  blanks?: Record<string, Sentence>;
}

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

/** What shows the server that a nickname is this browser's. It stays when its user leaves. */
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
): Promise<Response> {
  const headers = {
    authorization: `Bearer ${identity.key.replace(/[^!-~]/g, "")}`,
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
