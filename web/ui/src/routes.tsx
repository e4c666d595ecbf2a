// The pages that the classroom and a static site both have, and the links between pages.

import type { VNode } from "preact";
import { useEffect, useLayoutEffect } from "preact/hooks";
import { importReleasedGames } from "./game/released";
import { gameToOpen } from "./game/view";
import { useChanges, useSession } from "./hooks";
import { InsidePage } from "./pages/inside";
import { PlayPage } from "./pages/play";
import { ReviewPage } from "./pages/review";
import { resumeReviews } from "./review/jobs";
import { t, type Key } from "./text";

export const ENGINE_PAGES = ["play", "review", "inside"] as const;
type EnginePage = (typeof ENGINE_PAGES)[number];

export function Navigation({ pages, page }: { pages: readonly Key[]; page: Key }): VNode {
  return (
    <nav>
      {pages.map((name) => (
        <a key={name} href={`#/${name}`} aria-current={name === page ? "page" : undefined}>
          {t(name)}
        </a>
      ))}
    </nav>
  );
}

function GamePage({ page }: { page: "play" | "review" }): VNode {
  const session = useSession();
  useChanges();
  importReleasedGames();
  const [addressed, named = ""] = location.hash.slice(2).split("/");
  const id = gameToOpen(named, session);
  // The address names the game, so that a reload and the Back button find it.
  useLayoutEffect(() => {
    const isLeaving = Boolean(addressed) && addressed !== page;
    if (named !== id && !isLeaving) history.replaceState(null, "", `#/${page}/${id}`);
  });
  useEffect(() => void resumeReviews(session), []);
  return page === "play" ? <PlayPage key={id} id={id} /> : <ReviewPage key={id} id={id} />;
}

/** `detail` is what follows the page's name in the address. */
export function enginePage(page: EnginePage, detail: string): VNode {
  if (page === "inside") return <InsidePage key={detail} first={detail.replaceAll("_", " ")} />;
  return <GamePage page={page} />;
}
