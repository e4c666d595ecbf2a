// The frame around the pages: joining, the language, and which page shows.

import { render, type VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { ask, identify, leave, leaveWithOtherTabs, Problem, request, type Model, type Session } from "./api";
import { prepareEngine } from "./engine";
import { setOwner } from "./game/saved";
import { SessionContext, useAction, useLoad } from "./hooks";
import { setHost } from "./host";
import { Languages } from "./languages";
import { ClassPage } from "./pages/class";
import { CompetitionPage } from "./pages/competition";
import { EditorPage } from "./pages/editor";
import { ExercisePage } from "./pages/exercise";
import { EditExercisePage, NewExercisePage } from "./pages/exercise-editor";
import { ExercisesPage } from "./pages/exercises";
import { ModelsPage } from "./pages/models";
import { ProfilePage } from "./pages/profile";
import { ScenarioPage } from "./pages/scenario";
import { ScenariosPage } from "./pages/scenarios";
import { ENGINE_PAGES, enginePage, Navigation } from "./routes";
import { chooseLanguage, t } from "./text";
import { Card, Field, Form, Trouble } from "./widgets";

const PAGES = [
  "scenarios",
  "exercises",
  "profile",
  ...ENGINE_PAGES,
  "models",
  "competition",
  "class",
] as const;
type Page = (typeof PAGES)[number];

/** A key comes after the #, which a browser sends to nobody, and leaves the address at once. */
function takeKey(): void {
  const key = new URLSearchParams(location.hash.slice(1)).get("key");
  if (key) {
    identify({ key });
    history.replaceState(null, "", location.pathname);
  }
}

function exercisePage(detail: string, isTeacher: boolean): VNode {
  const [id, action] = detail.split("/");
  if (!id) return <ExercisesPage />;
  if (!isTeacher && (id === "new" || action)) return <Trouble error={t("problem.teacher_only")} />;
  if (id === "new") return <NewExercisePage />;
  return action ? <EditExercisePage key={id} id={id} /> : <ExercisePage key={id} id={id} />;
}

function content(page: Page, detail: string, isTeacher: boolean): VNode {
  switch (page) {
    case "scenarios":
      return !detail ? (
        <ScenariosPage />
      ) : detail === "new" ? (
        <EditorPage />
      ) : (
        <ScenarioPage key={detail} id={detail} />
      );
    case "exercises":
      return exercisePage(detail, isTeacher);
    case "profile":
      return <ProfilePage key={detail} student={decodeURIComponent(detail)} />;
    case "class":
      return <ClassPage />;
    case "models":
      return <ModelsPage />;
    case "competition":
      return <CompetitionPage />;
    default:
      return enginePage(page, detail);
  }
}

function Join({ session, onJoin }: { session: Session; onJoin: () => void }): VNode {
  const { run, error } = useAction();
  const [isClaimed, setClaimed] = useState(false);
  const claim = (code?: string): Promise<unknown> =>
    request("POST", "session/claim", undefined, undefined, code).catch((refusal: unknown) => {
      if (refusal instanceof Problem && refusal.code === "claimed") setClaimed(true);
      throw refusal;
    });
  const join = ({ nickname, key, code }: Record<string, string>): void =>
    run(async () => {
      identify(key ? { nickname, key } : { nickname });
      const { role, classroom } = await ask<Session>("GET", "session");
      if (role === "stranger") throw new Problem("join", "");
      if (classroom) await claim(code);
      onJoin();
    });
  return (
    <div class="narrow">
      <Card title={t("welcome")}>
        <p>{t("welcomeText")}</p>
        <Form onSubmit={join}>
          <Field label="nickname">
            <input
              name="nickname"
              required
              maxLength={40}
              autocomplete="off"
              defaultValue={session.nickname}
            />
          </Field>
          {session.role === "stranger" && (
            <Field label="classCode">
              <input name="key" required autocomplete="off" autocapitalize="characters" />
            </Field>
          )}
          {isClaimed && (
            <Field label="personalCode">
              <input name="code" autocomplete="off" autocapitalize="characters" />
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
  const [, setVisit] = useState({});
  const {
    data: session,
    error,
    reload,
  } = useLoad(async () => {
    const found = await ask<Session>("GET", "session");
    // The teacher may have changed it.
    if (found.has_claimed) identify({ nickname: found.nickname });
    setOwner(found.student_ids);
    if (found.has_claimed || !found.classroom) prepareEngine(found.model);
    await chooseLanguage(found.languages);
    return found;
  }, []);
  useEffect(() => {
    addEventListener("rejoin", reload);
    addEventListener("hashchange", () => {
      if (location.hash.includes("key=")) reload();
      takeKey();
      setVisit({});
      scrollTo(0, 0);
    });
  }, []);
  if (!session)
    return (
      <main>
        <Trouble error={error} />
      </main>
    );

  const isTeacher = session.role === "teacher";
  const pages = session.classroom ? PAGES.filter((name) => isTeacher || name !== "class") : ENGINE_PAGES;
  const [first, ...rest] = location.hash.slice(2).split("/");
  const page = pages.find((name) => name === first) ?? pages[0] ?? "play";
  const hasJoined = session.role !== "stranger" && (session.has_claimed || !session.classroom);
  const askToLeave = (): void => {
    const code = session.personal_code ?? "";
    if (confirm(isTeacher ? t("reallyLeaveTeacher") : t("reallyLeave", { code }))) leave();
  };
  return (
    <SessionContext.Provider value={session}>
      <header>
        <strong>♞ Chessmarro</strong>
        {hasJoined && <Navigation pages={pages} page={page} />}
        <div class="row">
          {session.class_code && (
            <span class="tag" title={t("classCode")}>
              {t("code", { code: session.class_code })}
            </span>
          )}
          {hasJoined && session.nickname && (
            <button class="quiet" title={t("leave")} onClick={askToLeave}>
              {session.nickname} ×
            </button>
          )}
          <Languages codes={session.languages} onChange={reload} />
        </div>
      </header>
      <main>
        {session.damaged_files.length > 0 && (
          <Trouble error={t("damagedFiles", { files: session.damaged_files.join(", ") })} />
        )}
        {hasJoined ? content(page, rest.join("/"), isTeacher) : <Join session={session} onJoin={reload} />}
      </main>
    </SessionContext.Provider>
  );
}

takeKey();
leaveWithOtherTabs();
setHost({
  file: async (name) => {
    const response = await fetch(name).catch(() => undefined);
    if (!response?.ok) throw new Problem("offline", "");
    return response.blob();
  },
  models: (signal) => ask<Model[]>("GET", "models", undefined, signal),
  network: async (model) => {
    try {
      return await (await request("GET", `models/${encodeURIComponent(model)}/network`)).blob();
    } catch (error) {
      if (error instanceof Problem && error.code === "server_only") return null;
      throw error;
    }
  },
  playerName: (model) => model,
  hasServer: true,
});
render(<App />, document.body);
