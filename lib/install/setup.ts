// Makes the `@std` packages available: from JSR, else from the adapters. This runs before any
// package can be imported, so it uses none.
import { listFolder, readText, statOf } from "../vault/read.ts";
import { withLock } from "../vault/lock.ts";
import { readObject } from "../vault/json.ts";
import { remove, writeFile } from "../vault/write.ts";

/** Marks a folder in `.std/` as setup's own. */
const MARK = ".adapter";
const JSR_SECONDS = 20;

/** Imports the specifiers so that Deno caches them. Gives whether that worked in time. */
async function cache(specifiers: string[], seconds: number): Promise<boolean> {
  const deadline = Promise.withResolvers<boolean>();
  const timer = setTimeout(() => deadline.resolve(false), seconds * 1000);
  const imported = Promise.allSettled(specifiers.map((specifier) => import(specifier)))
    .then((results) => results.every(({ status }) => status === "fulfilled"));
  return await Promise.race([imported, deadline.promise]).finally(() => clearTimeout(timer));
}

/** Brings one adapter up to date, unless someone else's package is in its place. */
function copyAdapter(from: string, to: string): boolean {
  if (statOf(to) && !statOf(`${to}/${MARK}`)) return false;
  const files = listFolder(from).map(({ name }) => ({ name, text: readText(`${from}/${name}`)! }));
  if (files.every(({ name, text }) => readText(`${to}/${name}`) === text)) return false;
  writeFile(`${to}/${MARK}`, "");
  // Deno links a folder once it has a `deno.json`, so that goes in last.
  files.sort((a, b) => Number(a.name === "deno.json") - Number(b.name === "deno.json"));
  for (const { name, text } of files) writeFile(`${to}/${name}`, text);
  return true;
}

/** Gives a line to show, or `undefined` when there was nothing to do. */
export function setup(root: string, offline: boolean): Promise<string | undefined> {
  const adapters = `${root}/lib/offline_std`;
  const cached = `${root}/.cache/jsr`;
  return withLock(root, async () => {
    const wanted = Object.values(
      readObject(`${root}/deno.json`)!.imports as Record<string, string>,
    );
    if (!offline && !listFolder(`${root}/.std`).length) {
      if (readText(cached) === wanted.join()) return;
      if (await cache(wanted, JSR_SECONDS)) {
        writeFile(cached, wanted.join());
        return "Cached the @std packages from JSR.";
      }
    }
    const copied = listFolder(adapters).filter(({ name }) =>
      copyAdapter(`${adapters}/${name}`, `${root}/.std/${name}`)
    );
    if (!copied.length) return;
    remove(cached);
    const why = offline ? "VAULTGATE_OFFLINE_STD is set" : "JSR is out of reach";
    return `${why}, so @std comes from the adapters in .std/. Delete that folder to try JSR again.`;
  }, 4 * JSR_SECONDS);
}
