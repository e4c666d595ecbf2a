// One worker with the module in it, and the requests that wait for it.

import { Problem } from "../api";
import { host } from "../host";
import type { Progress, Reply, Request } from "./worker";

/** A worker keeps so many networks, and drops the one that it has not needed for longest. */
const MAX_NETWORKS = 3;

export interface Question {
  route: string;
  body: object;
  /** The files of the models that it names. */
  networks?: Map<string, Blob>;
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
}

let parts: Promise<[string, WebAssembly.Module]> | undefined;

/** The worker's address and the compiled module, which all threads share. */
export function loadParts(): NonNullable<typeof parts> {
  parts ??= Promise.all([
    // It is run from these bytes: a site has checked them against their sum, and a server may be away later.
    host.file("worker.js").then((file) => URL.createObjectURL(new Blob([file], { type: "text/javascript" }))),
    host.file("engine.wasm").then(async (file) => WebAssembly.compile(await file.arrayBuffer())),
  ]);
  parts.catch(() => (parts = undefined));
  return parts;
}

export class Thread {
  private worker?: Worker;
  private loaded = new Map<string, Blob>();
  private queue: Promise<unknown> = Promise.resolve();

  /** A call cannot be interrupted. Where calls are long, an unwanted one is ended with its whole worker. */
  constructor(private readonly hasLongCalls = false) {}

  /** A question that is aborted while it waits is never worked on. */
  ask<T>(question: Question): Promise<T> {
    const answer = this.queue.then(() => this.answer(question));
    this.queue = answer.catch(() => undefined);
    return answer as Promise<T>;
  }

  private async answer(question: Question): Promise<unknown> {
    question.signal?.throwIfAborted();
    if (!this.worker) {
      const [address, module] = await loadParts();
      this.worker = new Worker(address);
      await this.send({ module });
    }
    for (const [name, file] of question.networks ?? []) await this.load(name, file);
    question.signal?.throwIfAborted();
    return this.send({ call: "ask", name: question.route, content: JSON.stringify(question.body) }, question);
  }

  private async load(name: string, file: Blob): Promise<void> {
    const isLoaded = this.loaded.get(name) === file;
    this.loaded.delete(name);
    const [oldest] = this.loaded.keys();
    if (oldest !== undefined && this.loaded.size >= MAX_NETWORKS) {
      this.loaded.delete(oldest);
      await this.send({ call: "load", name: oldest, content: "" });
    }
    if (!isLoaded) await this.send({ call: "load", name, content: file });
    this.loaded.set(name, file);
  }

  private send(request: Request, { signal, onProgress }: Partial<Question> = {}): Promise<unknown> {
    const worker = this.worker as Worker;
    const settled = new AbortController();
    const reply = new Promise((resolve, reject) => {
      const end = (error: Error): void => {
        worker.terminate();
        this.worker = undefined;
        this.loaded.clear();
        reject(error);
      };
      if (this.hasLongCalls) {
        signal?.addEventListener("abort", () => end(signal.reason as Error), { signal: settled.signal });
      }
      worker.onerror = ({ message }) => end(new Problem("engine", message || "the worker did not start"));
      worker.onmessage = ({ data }: MessageEvent<Reply>) => {
        if (data.progress) onProgress?.(data.progress);
        else if (data.crash) end(new Problem("engine", data.crash));
        else if (data.refusal) reject(new Problem(data.refusal.code, data.refusal.sentence));
        else resolve(data.answer);
      };
      worker.postMessage(request);
    });
    return reply.finally(() => settled.abort());
  }
}
