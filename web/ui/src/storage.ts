// What the browser keeps between visits, and what it saves for the user.

export function stored<T extends object>(name: string, usual: T): T {
  try {
    return { ...usual, ...(JSON.parse(localStorage.getItem(`chessmarro.${name}`) ?? "{}") as Partial<T>) };
  } catch {
    return usual;
  }
}

export function store(name: string, value: object): void {
  try {
    localStorage.setItem(`chessmarro.${name}`, JSON.stringify(value));
  } catch {
    // A private window may refuse. The page then works until it is reloaded.
  }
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
