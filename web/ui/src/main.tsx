// The frame around the pages: joining, the language, and which page shows.

import { render, type VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { ask, identify, Problem, type Session } from "./api";
import { SessionContext, useAction, useLoad } from "./hooks";
import { Languages } from "./languages";
import { CompetitionPage } from "./pages/competition";
import { EditorPage } from "./pages/editor";
import { InsidePage } from "./pages/inside";
import { ModelsPage } from "./pages/models";
import { PlayPage } from "./pages/play";
import { ReviewPage } from "./pages/review";
import { ScenarioPage } from "./pages/scenario";
import { ScenariosPage } from "./pages/scenarios";
import { chooseLanguage, t } from "./text";
import { Card, Field, Form, Trouble } from "./widgets";

const PAGES = ["scenarios", "play", "review", "inside", "models", "competition"] as const;
type Page = (typeof PAGES)[number];

/** A key comes after the #, which a browser sends to nobody, and leaves the address at once. */
function route(): string {
  const key = new URLSearchParams(location.hash.slice(1)).get("key");
  if (key) {
    identify({ key });
    history.replaceState(null, "", location.pathname);
  }
  return location.hash.slice(2);
}

function content(page: Page, detail: string): VNode {
  switch (page) {
    case "scenarios":
      return !detail ? (
        <ScenariosPage />
      ) : detail === "new" ? (
        <EditorPage />
      ) : (
        <ScenarioPage key={detail} id={detail} />
      );
    case "play":
      return <PlayPage />;
    case "review":
      return <ReviewPage />;
    case "inside":
      return <InsidePage key={detail} first={detail.replaceAll("_", " ")} />;
    case "models":
      return <ModelsPage />;
    case "competition":
      return <CompetitionPage />;
  }
}

function Join({ session, onJoin }: { session: Session; onJoin: () => void }): VNode {
  const { run, error } = useAction();
  const join = ({ nickname, key }: Record<string, string>): void =>
    run(async () => {
      identify(key ? { nickname, key } : { nickname });
      if ((await ask<Session>("GET", "session")).role === "stranger") throw new Problem("join", "");
      onJoin();
    });
  return (
    <div class="narrow">
      <Card title={t("welcome")}>
        <p>{t("welcomeText")}</p>
        <Form onSubmit={join}>
          <Field label="nickname">
            <input name="nickname" required maxLength={40} autocomplete="off" />
          </Field>
          {session.role === "stranger" && (
            <Field label="classCode">
              <input name="key" required autocomplete="off" autocapitalize="characters" />
            </Field>
          )}
          <button class="primary">{t("join")}</button>
          <Trouble error={error} />
        </Form>
      </Card>
    </div>
  );
}

function App(): VNode {
  const [path, setPath] = useState(route);
  const {
    data: session,
    error,
    reload,
  } = useLoad(async () => {
    const found = await ask<Session>("GET", "session");
    await chooseLanguage(found.languages);
    return found;
  }, []);
  useEffect(() => {
    addEventListener("hashchange", () => {
      if (location.hash.includes("key=")) reload();
      setPath(route());
      scrollTo(0, 0);
    });
  }, []);
  if (!session)
    return (
      <main>
        <Trouble error={error} />
      </main>
    );

  const pages = PAGES.filter((page) => session.classroom || ["play", "review", "inside"].includes(page));
  const [first, ...rest] = path.split("/");
  const page = pages.find((own) => own === first) ?? pages[0] ?? "play";
  const hasJoined = session.role !== "stranger" && (session.nickname !== "" || !session.classroom);
  const leave = (): void => {
    identify({ key: "", nickname: "" });
    reload();
  };
  return (
    <SessionContext.Provider value={session}>
      <header>
        <strong>♞ Chessmarro</strong>
        {hasJoined && (
          <nav>
            {pages.map((own) => (
              <a key={own} href={`#/${own}`} aria-current={own === page ? "page" : undefined}>
                {t(own)}
              </a>
            ))}
          </nav>
        )}
        <div class="row">
          {session.class_code && (
            <span class="tag" title={t("classCode")}>
              {t("code", { code: session.class_code })}
            </span>
          )}
          {hasJoined && session.nickname && (
            <button class="quiet" title={t("leave")} onClick={leave}>
              {session.nickname} ×
            </button>
          )}
          <Languages codes={session.languages} onChange={reload} />
        </div>
      </header>
      <main>{hasJoined ? content(page, rest.join("/")) : <Join session={session} onJoin={reload} />}</main>
    </SessionContext.Provider>
  );
}

render(<App />, document.body);
