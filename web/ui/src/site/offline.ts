// The service worker that keeps a site's files, so that it opens with no connection.

/** `publish` writes this in front of the script. `files` has the sum for each address. */
declare const SITE: { version: string; files: Record<string, string> };

// TypeScript's types for service workers cannot be loaded beside those for pages.
interface WorkerEvent {
  request: Request;
  waitUntil: (work: Promise<unknown>) => void;
  respondWith: (response: Promise<Response>) => void;
}
const scope = self as unknown as {
  addEventListener: (name: string, listener: (event: WorkerEvent) => void) => void;
  skipWaiting: () => Promise<void>;
};

const HOME = new URL(".", location.href).href;
// Sites on one host share their caches.
const PREFIX = `chessmarro ${HOME} `;
const CACHE = PREFIX + SITE.version;

async function keepAll(): Promise<void> {
  const files = Object.entries(SITE.files).map(([address, integrity]) => new Request(address, { integrity }));
  await (await caches.open(CACHE)).addAll([new Request(HOME, { cache: "no-cache" }), ...files]);
  await scope.skipWaiting();
}

async function dropOlder(): Promise<void> {
  const older = (await caches.keys()).filter((name) => name.startsWith(PREFIX) && name !== CACHE);
  await Promise.all(older.map((name) => caches.delete(name)));
}

/** A file's address has its sum in it, so a kept copy is never stale. The page itself is asked for first. */
async function respond(request: Request): Promise<Response> {
  const cache = await caches.open(CACHE);
  if (request.mode !== "navigate") return (await cache.match(request)) ?? fetch(request);
  return fetch(request).catch(async () => {
    const kept = await cache.match(HOME);
    // A copy, since a browser shows no page that came by a redirect, as a Space's does.
    return kept ? new Response(kept.body, kept) : Response.error();
  });
}

scope.addEventListener("install", (event) => event.waitUntil(keepAll()));
scope.addEventListener("activate", (event) => event.waitUntil(dropOlder()));
scope.addEventListener("fetch", (event) => {
  const { origin, pathname, search } = new URL(event.request.url);
  const name = (origin + pathname).slice(HOME.length);
  // Another site may live in a folder under this one.
  const isOurs =
    event.request.mode === "navigate" ? ["", "index.html"].includes(name) : name + search in SITE.files;
  if (isOurs) event.respondWith(respond(event.request));
});
