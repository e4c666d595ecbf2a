// A static site's page: Play, Review and Inside, with its one network.

import { render, type VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Model, Session } from "../api";
import { INITIAL_FEN } from "../chess";
import { choose, evaluate, review } from "../engine";
import { SessionContext, useLoad } from "../hooks";
import { setHost } from "../host";
import { Languages } from "../languages";
import { ENGINE_PAGES, enginePage, Navigation } from "../routes";
import { chooseLanguage, t } from "../text";
import { Card, Trouble } from "../widgets";
import { pinned, site } from "./pinned";

const NETWORK = "network";
const LARGE_FILES = ["worker.js", "engine.wasm", "network.bin"];
const BYTES = LARGE_FILES.reduce((sum, name) => sum + (site.files[name]?.bytes ?? 0), 0);

const SESSION: Session = {
  role: "student",
  nickname: "",
  has_claimed: false,
  personal_code: null,
  student_ids: [],
  damaged_files: [],
  classroom: false,
  model: NETWORK,
  has_engine: false,
  class_code: null,
  languages: site.languages,
};
const UNREAD = { parameters: null, parent: null, rating_aware: false, error: null };
const MODELS: Model[] = [
  { ...UNREAD, name: NETWORK, kind: "served", rating_aware: site.rating !== null },
  { ...UNREAD, name: "classic", kind: "classic" },
];

/** For a script of the site's owner; docs/publishing.md describes it. */
const SCRIPTING = {
  async move(fen: string, { temperature, topP, elo }: Record<string, number | undefined> = {}) {
    const rating = site.rating === null ? undefined : elo;
    return (await choose({ fen, model: NETWORK, nodes: 1, temperature, top_p: topP, elo: rating })).move;
  },
  evaluate: (fen: string, moves: string[] = []) => evaluate({ fen, moves }, NETWORK),
  review: (pgn: string) => review({ pgn, model: null, rollouts: 0 }, SESSION),
};

/** The network has answered once before this resolves. */
async function start(onBytes: (bytes: number) => void): Promise<true> {
  const files = new Map<string, Promise<Blob>>();
  const file = (name: string): Promise<Blob> => files.get(name) ?? pinned(name);
  setHost({
    file,
    models: async () => MODELS,
    network: () => file("network.bin"),
    playerName: (model) => (model === NETWORK ? document.title : model),
    hasServer: false,
  });
  await chooseLanguage(site.languages);
  for (const name of LARGE_FILES) files.set(name, pinned(name, onBytes));
  await Promise.all(files.values());
  await SCRIPTING.evaluate(INITIAL_FEN);
  Object.assign(window, { chessmarro: SCRIPTING });
  return true;
}

/** Browsers allow a service worker only over HTTPS, or from this machine. */
async function keepForOffline(): Promise<boolean> {
  await navigator.serviceWorker.register("offline.js");
  await navigator.serviceWorker.ready;
  return true;
}

function Pages({ onLanguage }: { onLanguage: () => void }): VNode {
  const [, setVisit] = useState({});
  useEffect(() => {
    addEventListener("hashchange", () => {
      setVisit({});
      scrollTo(0, 0);
    });
  }, []);
  const isKept = useLoad(keepForOffline, []).data;
  const [first, ...rest] = location.hash.slice(2).split("/");
  const page = ENGINE_PAGES.find((name) => name === first) ?? "play";
  return (
    <SessionContext.Provider value={SESSION}>
      <header>
        <strong>♞ {document.title}</strong>
        <Navigation pages={ENGINE_PAGES} page={page} />
        <Languages codes={site.languages} onChange={onLanguage} />
      </header>
      <main>{enginePage(page, rest.join("/"))}</main>
      {isKept && <footer>{t("worksOffline")}</footer>}
    </SessionContext.Provider>
  );
}

function Site(): VNode {
  const [arrived, setArrived] = useState(0);
  const [, setSpoken] = useState({});
  const { data, error } = useLoad(() => start((bytes) => setArrived((sum) => sum + bytes)), []);
  if (data) return <Pages onLanguage={() => setSpoken({})} />;
  return (
    <main class="narrow">
      <Card title={t(error ? "loadFailed" : "loading")}>
        <Trouble error={error} onRetry={() => location.reload()} />
        {!error && (
          <div class="row">
            <progress value={arrived} max={BYTES} />
            {(arrived / 1e6).toFixed(1)} / {(BYTES / 1e6).toFixed(1)} MB
          </div>
        )}
      </Card>
    </main>
  );
}

document.getElementById("unstarted")?.remove();
render(<Site />, document.body);
