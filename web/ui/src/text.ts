// The pages' texts. They are fetched, so that a translation needs no build of the scripts.

import english from "../../assets/locales/en.json";
import { Problem, type Sentence } from "./api";
import { host } from "./host";
import { store, stored } from "./storage";

export type Key = keyof typeof english;

let texts: Record<string, string> = english;
export let language = "en";

/** Kept, so that the language can be changed while the server is away. */
const fetched = new Map<string, Record<string, string>>();

export async function textsOf(code: string): Promise<Record<string, string>> {
  const loaded =
    fetched.get(code) ??
    (JSON.parse(await (await host.file(`locales/${code}.json`)).text()) as Record<string, string>);
  fetched.set(code, loaded);
  return loaded;
}

/** With no `choice`, the last one or else the browser's. */
export async function chooseLanguage(known: string[], choice?: string): Promise<void> {
  if (choice) store("language", { code: choice });
  const wanted = [choice ?? stored("language", { code: "" }).code, ...navigator.languages];
  const code = wanted.map((tag) => tag.split("-")[0] ?? "").find((tag) => known.includes(tag)) ?? "en";
  texts = { ...english, ...(await textsOf(code)) };
  document.documentElement.lang = language = code;
}

/** A text, with its `{names}` filled in. */
export function t(key: Key, values: Record<string, string | number> = {}): string {
  return (texts[key] ?? key).replace(/\{(\w+)\}/g, (_, name: string) => String(values[name] ?? ""));
}

export type { Sentence };

/** English has no templates here, since the server has filled them in. What has no template stays in English. */
export function said(sentence: Sentence | string): string {
  if (typeof sentence === "string") return sentence;
  const { text, key = "", blanks = {} } = sentence;
  if (key === "moves") return spoken(text);
  return texts[key]?.replace(/\{(\w+)\}/g, (_, name: string) => said(blanks[name] ?? "")) ?? text;
}

/** Refusals whose translation says all that the server's own words would. */
const SELF_EXPLAINING = [
  "accounts_off",
  "busy",
  "claimed",
  "game_over",
  "join",
  "no_answers",
  "offline",
  "teacher_only",
  "unclaimed",
  "which_player",
];

export function explain(error: unknown): string {
  const message = error instanceof Error ? error.message : String(error);
  const sentence = error instanceof Problem ? error.sentence : { text: message };
  const code = error instanceof Problem ? error.code : "internal";
  // The pages' own refusals have no code, and are translated already.
  if (!code) return message;
  const known = texts[`problem.${code}`] ?? t("problem.internal");
  const more = SELF_EXPLAINING.includes(code) ? "" : said(sentence);
  return more ? `${known} (${more})` : known;
}

/** A theme or a motif in the page's language. One that the pages do not know is only split into words. */
export function themeName(theme: string): string {
  return (
    texts[`theme.${theme}`] ??
    theme.replace(/(?<=^[a-z]\w*)[A-Z](?=[a-z])/g, (capital) => ` ${capital.toLowerCase()}`)
  );
}

/** SAN with this language's piece letters. */
export function spoken(san: string): string {
  return san.replace(/[KQRBN]/g, (letter) => t("pieceLetters")["KQRBN".indexOf(letter)] ?? letter);
}

export function percent(share: number): string {
  return share.toLocaleString(language, { style: "percent", maximumFractionDigits: 0 });
}

export function decimal(value: number): string {
  return value.toLocaleString(language, { minimumFractionDigits: 1, maximumFractionDigits: 1 });
}

export function signed(value: number, digits = 2): string {
  const places = { minimumFractionDigits: digits, maximumFractionDigits: digits };
  return value.toLocaleString(language, { signDisplay: "exceptZero", ...places });
}
