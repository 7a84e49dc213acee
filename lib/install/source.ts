import { fromFileUrl, resolve } from "@std/path";

/** The folder that this vaultgate runs from: a checkout, or a workspace's installed copy. */
export const SOURCE: string = resolve(fromFileUrl(new URL("../..", import.meta.url)));
