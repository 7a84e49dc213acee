// What `init` did, so that it can be upgraded, checked and undone.

import { Failure } from "../base/errors.ts";
import {
  isObject,
  isString,
  type JsonObject,
  listOf,
  objectWith,
  recordOf,
  tryObject,
} from "../base/json.ts";
import { MIB, readText } from "../base/read.ts";
import { INSTALL_FOLDER } from "./data_folder.ts";

export const MANIFEST_FILE = `${INSTALL_FOLDER}/install.json`;
export const MANIFEST_VERSION = 1;

/** Paths are from the workspace where they are inside it, so that it can be moved. */
export interface Manifest {
  v: number;
  /** The installed version of vaultgate. Versions before 0.2.0 did not record it. */
  version?: string;
  /** The hash of the installed scripts. */
  scripts?: string;
  root: string;
  /** Which settings file holds the hooks, and what they are. */
  scope: "user" | "project" | "local";
  hooks: JsonObject;
  /** The allow rules that init added. */
  allow: string[];
  /** The folders that init let the client's sandbox write. */
  allowWrite?: string[];
  /** The link to the launcher that init made. */
  link?: string;
  /** Whether init switched the task tools on. */
  taskTools: boolean;
  /** The text of the settings file before init changed it, or null if there was none. */
  originals: Record<string, string | null>;
  /** The hash of each template as init wrote it. */
  templates: Record<string, string>;
  /** The templates that were there before the first init, which uninstall leaves. */
  inherited?: string[];
  /** The folders that init made. */
  folders: string[];
  /** The repo folders that init has seen, so that one the user removed is not added back. */
  repos: string[];
}

const isManifest = objectWith<Manifest>({
  root: isString,
  hooks: isObject,
  allow: listOf(isString),
  originals: isObject,
  templates: recordOf(isString),
  folders: listOf(isString),
  repos: listOf(isString),
});

/** The manifest. A damaged one counts as absent, so that `init` and `uninstall` still work. */
export function readManifest(root: string): Manifest | undefined {
  const found = tryObject(readText(`${root}/${MANIFEST_FILE}`, 32 * MIB) ?? "");
  if (typeof found?.v !== "number") return;
  if (found.v <= MANIFEST_VERSION) return isManifest(found) ? found : undefined;
  throw new Failure(`"${root}" was installed by a newer vaultgate. Use that one.`);
}
