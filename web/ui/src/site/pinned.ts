// A site's files, each checked against the SHA-256 sum that its page holds.

interface Facts {
  /** The rating that a rating-aware network assumes. */
  rating: number | null;
  languages: string[];
  files: Record<string, { address: string; integrity: string; bytes: number } | undefined>;
}

export const site = JSON.parse(document.getElementById("site")?.textContent ?? "") as Facts;

/** `onBytes` hears of each piece that arrives. */
export async function pinned(name: string, onBytes?: (bytes: number) => void): Promise<Blob> {
  const { address = name, integrity } = site.files[name] ?? {};
  const failed = (problem: string): never => {
    throw new Error(`${name}: ${problem}`);
  };
  if (!integrity) return failed("the page has no sum for it");
  const response = await fetch(address).catch(() => failed("no connection"));
  if (!response.ok || !response.body) return failed(`the server answers ${response.status}`);
  const [reader, pieces] = [response.body.getReader(), [] as BlobPart[]];
  for (;;) {
    const { value } = await reader.read().catch(() => failed("the download broke off"));
    if (!value) break;
    pieces.push(value);
    onBytes?.(value.length);
  }
  // A fetch that checks shows no progress, and crypto.subtle needs HTTPS; so the copy is fetched to check it.
  const copy = URL.createObjectURL(new Blob(pieces));
  const checked = await fetch(copy, { integrity }).catch(() => failed("it does not match its SHA-256 sum"));
  return checked.blob().finally(() => URL.revokeObjectURL(copy));
}
