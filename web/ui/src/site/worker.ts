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
  const planes = new Tensor("float32", request.planes, [1, 77, 8, 8]);
  const rating = request.elo === null ? undefined : { elo: new Tensor("float32", [request.elo], [1, 1]) };
  const outputs = await session?.run({ planes, ...rating });
  return { logits: outputs?.policy?.data as Float32Array, value: Number(outputs?.value?.data[0]) };
}

// A session runs one request at a time.
let queue = Promise.resolve();
addEventListener("message", ({ data, ports: [port] }: MessageEvent<Request>) => {
  const reply = (own: Reply): void => port?.postMessage(own);
  queue = queue.then(() => answer(data)).then(reply, (error: unknown) => reply({ error: String(error) }));
});
