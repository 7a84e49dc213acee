// Adapter: the part of `@std/path` that vaultgate uses, over node:path.
export { basename, dirname, extname, join, relative, resolve } from "node:path";

/** The path that a `file:` URL names. */
export function fromFileUrl(url: string | URL): string {
  return decodeURIComponent(new URL(url).pathname);
}
