// What the pages stand on: the classroom's server, or a static site's files.

import type { Model } from "./api";

export interface Host {
  file: (name: string) => Promise<Blob>;
  models: (signal: AbortSignal) => Promise<Model[]>;
  /** Null for a model that only the server can run. */
  network: (model: string) => Promise<Blob | null>;
  /** What a game's tags call a model. */
  playerName: (model: string) => string;
  hasServer: boolean;
}

export let host: Host;

export function setHost(chosen: Host): void {
  host = chosen;
}
