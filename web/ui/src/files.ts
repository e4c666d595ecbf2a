// Where texts and tables come from: the server, or a static site's pinned files.

let read = async (name: string): Promise<string> => (await fetch(name)).text();

export function textFile(name: string): Promise<string> {
  return read(name);
}

export function readFilesWith(reader: typeof read): void {
  read = reader;
}
