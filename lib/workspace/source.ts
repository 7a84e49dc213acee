import { resolve } from "@std/path/posix/resolve";

/** The folder that this vaultgate runs from: a checkout, or a workspace's installed copy. */
export const SOURCE: string = resolve(import.meta.dirname!, "../..");
