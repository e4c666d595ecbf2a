// Runs the network off the page's thread. It fetches nothing: the page hands it bytes that were checked.

import { env, InferenceSession, Tensor } from "onnxruntime-web/wasm";

export type Request = { runtime: Blob; model: Blob } | { planes: Float32Array; elo: number | null };
export interface Reply {
  logits?: Float32Array;
  value?: number;
  error?: string;
}

let session: InferenceSession | undefined;

async function answer(request: Request): Promise<Reply> {
  if ("model" in request) {
    // More threads need headers that static hosts do not send.
    Object.assign(env.wasm, { numThreads: 1, wasmBinary: await request.runtime.arrayBuffer() });
    session = await InferenceSession.create(await request.model.arrayBuffer());
    return {};
  }
  // A network that was built elsewhere has names of its own, and may have a fixed batch size and no value.
  const input = session?.inputMetadata[0];
  if (!session || !input?.isTensor) throw new Error("the network takes no planes");
  const batch = Number(input.shape[0]) || 1;
  const cells = new Float32Array(batch * request.planes.length);
  for (let start = 0; start < cells.length; start += request.planes.length) cells.set(request.planes, start);
  const planes = new Tensor("float32", cells, [batch, 77, 8, 8]);
  const rating = request.elo === null ? undefined : { elo: new Tensor("float32", [request.elo], [1, 1]) };
  const outputs = Object.values(await session.run({ [input.name]: planes, ...rating }));
  const logits = outputs.find(({ size }) => size > batch)?.data as Float32Array;
  return { logits, value: Number(outputs.find(({ size }) => size === batch)?.data[0] ?? 0) };
}

// A session runs one request at a time.
let queue = Promise.resolve();
addEventListener("message", ({ data, ports: [port] }: MessageEvent<Request>) => {
  const reply = (own: Reply): void => port?.postMessage(own);
  queue = queue.then(() => answer(data)).then(reply, (error: unknown) => reply({ error: String(error) }));
});
