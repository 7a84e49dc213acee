// Adapter: the part of `@std/path` that vaultgate uses, over path-browserify. Loading `node:path`
// would add half again to a hook's start.
// deno-lint-ignore no-import-prefix
import path from "npm:path-browserify@1.0.1";

export const basename: (path: string, suffix?: string) => string = path.basename;
export const dirname: (path: string) => string = path.dirname;
export const join: (...paths: string[]) => string = path.join;
export const relative: (from: string, to: string) => string = path.relative;
export const resolve: (...paths: string[]) => string = path.resolve;
