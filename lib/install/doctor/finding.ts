// What `doctor` reports, and the shape of one of its checks.
import type { Manifest } from "../../workspace/manifest.ts";
import type { Workspace } from "../../workspace/workspace.ts";

export interface Finding {
  level: "ok" | "warning" | "error";
  message: string;
}

export type Examined = Workspace & { root: string };

/** `scratch` is a temporary folder: a check writes nowhere else. */
export type Check = (
  workspace: Examined,
  manifest: Manifest,
  scratch: string,
) => Finding[] | Promise<Finding[]>;

export const ok = (message: string): Finding => ({ level: "ok", message });
export const warning = (message: string): Finding => ({ level: "warning", message });
export const error = (message: string): Finding => ({ level: "error", message });

export const REINIT = "Run init again.";
