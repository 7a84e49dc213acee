// What `doctor` reports, and what its checks look at.
import type { Manifest } from "../../workspace/manifest.ts";
import type { Workspace } from "../../workspace/workspace.ts";

export interface Finding {
  level: "ok" | "warning" | "error";
  message: string;
}

/** The workspace under examination. A check writes only in the temporary folder `scratch`. */
export type Subject = Workspace & {
  root: string;
  data: string;
  manifest: Manifest;
  scratch: string;
};

export const ok = (message: string): Finding => ({ level: "ok", message });
export const warning = (message: string): Finding => ({ level: "warning", message });
export const error = (message: string): Finding => ({ level: "error", message });

export const REINIT = "Run init again.";
