// Runs the WebAssembly module off the page's thread. It fetches nothing: the page hands it all that it needs.

import type { Sentence } from "../api";

export type Request =
  { module: WebAssembly.Module } | { call: "load" | "ask"; name: string; content: Blob | string };

export interface Progress {
  stage: "judging" | "rollouts";
  share: number;
}

export interface Reply {
  answer?: unknown;
  refusal?: { code: string; sentence: Sentence };
  /** The module has failed, and this worker is of no further use. */
  crash?: string;
  /** The answer is still to come. */
  progress?: Progress;
}

/** See web/module/src/exports.rs. */
interface Exports {
  memory: WebAssembly.Memory;
  reserve: (length: number) => number;
  reply: () => number;
  load: (nameLength: number) => number;
  ask: (nameLength: number) => number;
}

let engine: Exports;

function progress(isRollouts: number, share: number): void {
  postMessage({ progress: { stage: isRollouts ? "rollouts" : "judging", share } } satisfies Reply);
}

async function answer(request: Request): Promise<Reply> {
  if ("module" in request) {
    const instance = await WebAssembly.instantiate(request.module, { page: { progress } });
    engine = instance.exports as unknown as Exports;
    return {};
  }
  const encoder = new TextEncoder();
  const name = encoder.encode(request.name);
  const content =
    typeof request.content === "string"
      ? encoder.encode(request.content)
      : new Uint8Array(await request.content.arrayBuffer());
  const start = engine.reserve(name.length + content.length);
  // Each call may grow the memory, which replaces its buffer.
  const memory = new Uint8Array(engine.memory.buffer);
  memory.set(name, start);
  memory.set(content, start + name.length);
  const length = engine[request.call](name.length);
  return JSON.parse(
    new TextDecoder().decode(new Uint8Array(engine.memory.buffer, engine.reply(), length)),
  ) as Reply;
}

addEventListener("message", ({ data }: MessageEvent<Request>) => {
  answer(data).then(
    (reply) => postMessage(reply),
    (error: unknown) => postMessage({ crash: String(error) } satisfies Reply),
  );
});
