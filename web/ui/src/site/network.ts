// The site's network, and how a level picks among its moves.

import type { Evaluation, Share } from "../api";
import { positionOf } from "../chess";
import { encode } from "./encoding";
import { pinned, site } from "./pinned";
import type { Reply, Request } from "./worker";

const FILES = ["worker.js", "onnxruntime.wasm", "model.onnx"];

export interface Sampling {
  temperature: number;
  topP: number;
}

export type Network = (fen: string, elo?: number) => Promise<Evaluation>;

export const BYTES = FILES.reduce((sum, name) => sum + (site.files[name]?.bytes ?? 0), 0);

/** It has answered once before this resolves. */
export async function loadNetwork(onBytes: (bytes: number) => void): Promise<Network> {
  const [script, runtime, model] = (await Promise.all(FILES.map((name) => pinned(name, onBytes)))) as [
    Blob,
    Blob,
    Blob,
  ];
  const worker = new Worker(URL.createObjectURL(new Blob([script], { type: "text/javascript" })));
  const broken = new Promise<Reply>((settle) => {
    worker.onerror = ({ message }) => settle({ error: message || "the worker did not start" });
  });
  const send = async (request: Request): Promise<Reply> => {
    const { port1, port2 } = new MessageChannel();
    const replied = new Promise<Reply>((settle) => (port1.onmessage = ({ data }) => settle(data as Reply)));
    worker.postMessage(request, [port2]);
    const reply = await Promise.race([replied, broken]).finally(() => port1.close());
    if (reply.error) throw new Error(reply.error);
    return reply;
  };
  const network: Network = async (fen, elo) => {
    const position = positionOf(fen);
    const { planes, legal } = encode(position);
    if (legal.length === 0) return { policy: [], value: position.isCheck() ? -1 : 0 };
    const { logits, value = NaN } = await send({ planes, elo: site.rating && (elo ?? site.rating) });
    const own = legal.map(({ index }) => logits?.[index] ?? NaN);
    if (![value, ...own].every(Number.isFinite)) throw new Error("the network's answer is not a number");
    const odds = own.map((logit) => Math.exp(logit - Math.max(...own)));
    const total = odds.reduce((sum, next) => sum + next);
    const policy = legal.map(({ move }, place) => ({ move, share: (odds[place] ?? 0) / total }));
    return { policy: policy.sort((first, second) => second.share - first.share), value };
  };
  await send({ runtime, model });
  await network("8/8/8/8/8/k7/8/K7 w - - 0 1");
  return network;
}

/** As the program's own `--temperature` and `--top-p`. The policy comes likeliest first. */
export function pick(policy: Share[], { temperature, topP }: Sampling): string | null {
  const [best] = policy;
  if (!best || temperature === 0) return best?.move ?? null;
  let sum = 0;
  const sums = policy.map(({ share }) => (sum += (share / best.share) ** (1 / temperature)));
  const drawn = Math.random() * (sums.find((own) => own >= topP * sum) ?? sum);
  return (policy[sums.findIndex((own) => own > drawn)] ?? best).move;
}
