// The pages' texts. They are fetched, so that a translation needs no build of the scripts.

import english from "../../assets/locales/en.json";
import { Problem } from "./api";
import { host } from "./host";
import { store, stored } from "./storage";

export type Key = keyof typeof english;

let texts: Record<string, string> = english;
export let language = "en";

/** Kept, so that the language can be changed while the server is away. */
const fetched = new Map<string, Record<string, string>>();

export async function textsOf(code: string): Promise<Record<string, string>> {
  const own =
    fetched.get(code) ??
    (JSON.parse(await (await host.file(`locales/${code}.json`)).text()) as Record<string, string>);
  fetched.set(code, own);
  return own;
}

/** With no `choice`, the last one or else the browser's. */
export async function chooseLanguage(known: string[], choice?: string): Promise<void> {
  if (choice) store("language", { code: choice });
  const wanted = [choice ?? stored("language", { code: "" }).code, ...navigator.languages];
  const code = wanted.map((tag) => tag.split("-")[0] ?? "").find((own) => known.includes(own)) ?? "en";
  texts = { ...english, ...(await textsOf(code)) };
  document.documentElement.lang = language = code;
}

/** A text, with its `{names}` filled in. */
export function t(key: Key, values: Record<string, string | number> = {}): string {
  return (texts[key] ?? key).replace(/\{(\w+)\}/g, (_, name: string) => String(values[name] ?? ""));
}

/** One of the coach's: its English, and the template and the blanks that it was made from. */
export interface Sentence {
  text: string;
  key?: string;
  blanks?: Record<string, Sentence>;
}

/** English has no templates here, since the server has filled them in. */
export function said({ text, key = "", blanks = {} }: Sentence): string {
  if (key === "moves") return spoken(text);
  return texts[key]?.replace(/\{(\w+)\}/g, (_, name: string) => said(blanks[name] ?? { text: "" })) ?? text;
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

/**
 * The server's and the engine's own words are English. In another language they become the translations of the
 * `detail.` texts that they match, and the rest is left out.
 */
export function detail(message: string): string {
  if (language === "en") return message;
  const found = Object.entries(english).flatMap(([key, text]) => {
    if (!key.startsWith("detail.")) return [];
    const pattern = text.replace(/[.*+?^$()|[\]\\]/g, "\\$&").replace(/\{(\w+)\}/g, "(?<$1>[^\\s,;:]+)");
    const match = new RegExp(pattern).exec(message);
    return match ? [{ at: match.index, text: t(key as Key, { ...match.groups }) }] : [];
  });
  return found
    .sort((first, second) => first.at - second.at)
    .map(({ text }) => text)
    .join(": ");
}

export function explain(error: unknown): string {
  const message = error instanceof Error ? error.message : String(error);
  const code = error instanceof Problem ? error.code : "internal";
  // The pages' own refusals have no code, and are translated already.
  if (!code) return message;
  const known = texts[`problem.${code}`] ?? t("problem.internal");
  const more = SELF_EXPLAINING.includes(code) ? "" : detail(message);
  return more ? `${known} (${more})` : known;
}

/** A theme or a motif in the page's language, if it is one that the pages know. */
export function themeName(theme: string): string {
  return texts[`theme.${theme}`] ?? theme;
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
