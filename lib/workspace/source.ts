import { resolve } from "@std/path/posix/resolve";

/** The folder that this vaultgate runs from: a checkout, or an installed copy. */
export const SOURCE: string = resolve(import.meta.dirname!, "../..");

/** The product's version. The plugin's manifest has the same, and updates only when that changes. */
export const VERSION = "0.3.0";
