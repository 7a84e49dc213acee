// Makes the `@std` packages available: from JSR, else from the adapters. This runs before any
// package can be imported, so it imports only modules that use none.
import { explain, Failure, unlessMissing } from "../base/errors.ts";
import { withLock } from "../base/lock.ts";

/** Marks a folder in `.std/` as setup's own. */
const MARK = ".adapter";
const JSR_SECONDS = 20;
const NPM_SECONDS = 120;

const read = (path: string): string | undefined => unlessMissing(() => Deno.readTextFileSync(path));
const names = (path: string): string[] =>
  unlessMissing(() => [...Deno.readDirSync(path)].map(({ name }) => name)) ?? [];

/** Imports the specifiers so that Deno caches them, unless `record` says that they were. It returns any error. */
async function cache(
  specifiers: string[],
  record: string,
  seconds: number,
): Promise<string | undefined> {
  if (read(record) === specifiers.join()) return;
  const late = new Promise<string>((resolve) =>
    setTimeout(resolve, seconds * 1000, "it timed out")
  );
  const imported = Promise.all(specifiers.map((specifier) => import(specifier)));
  const error = await Promise.race([imported.then(() => undefined, explain), late]);
  if (!error) Deno.writeTextFileSync(record, specifiers.join());
  return error;
}

/** Brings one adapter up to date. It returns whether that changed anything. */
function copyAdapter(from: string, to: string): boolean {
  // Deno links a folder once it has a `deno.json`, so that goes in last.
  const stale = names(from).filter((name) => read(`${to}/${name}`) !== read(`${from}/${name}`))
    .sort((a, b) => Number(a === "deno.json") - Number(b === "deno.json"));
  if (!stale.length) return false;
  Deno.mkdirSync(to, { recursive: true });
  Deno.writeTextFileSync(`${to}/${MARK}`, "");
  for (const name of stale) Deno.writeTextFileSync(`${to}/${name}`, read(`${from}/${name}`)!);
  return true;
}

/** Sets the packages up, and returns a line to show, or `undefined` when there was nothing to do. */
export function setup(root: string, offline: boolean): Promise<string | undefined> {
  const adapters = `${root}/lib/offline_std`;
  const linked = `${root}/.std`;
  const records = `${root}/.cache`;
  return withLock(root, async () => {
    Deno.mkdirSync(records, { recursive: true });
    if (!offline && !names(linked).length) {
      const wanted = Object.values<string>(JSON.parse(read(`${root}/deno.json`)!).imports);
      const known = read(`${records}/jsr`) === wanted.join();
      if (!await cache(wanted, `${records}/jsr`, JSR_SECONDS)) {
        return known ? undefined : "Cached the @std packages from JSR.";
      }
    }
    // Another package in an adapter's place is left alone.
    const used = names(adapters).filter((name) =>
      !names(`${linked}/${name}`).length || read(`${linked}/${name}/${MARK}`) === ""
    );
    const sources = used.flatMap((name) =>
      names(`${adapters}/${name}`).map((file) => read(`${adapters}/${name}/${file}`))
    );
    const packages = sources.join().match(/(?<=from ")npm:[^"]+/g)?.sort() ?? [];
    const error = packages.length && await cache(packages, `${records}/npm`, NPM_SECONDS);
    if (error) {
      throw new Failure(
        `Cannot fetch the packages for the @std adapters from npm: ${
          error.replace(/\s+/g, " ")
        }\n` +
          "Behind a proxy, set HTTPS_PROXY. With a private certificate authority, set DENO_CERT to its PEM file.",
      );
    }
    const changed = used.filter((name) => copyAdapter(`${adapters}/${name}`, `${linked}/${name}`));
    if (!changed.length) return;
    const why = offline ? "VAULTGATE_OFFLINE_STD is set" : "JSR is out of reach";
    return `${why}, so @std comes from the adapters in .std/. Delete that folder to try JSR again.`;
  }, JSR_SECONDS + NPM_SECONDS);
}
