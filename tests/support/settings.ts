import type { JsonObject } from "../../lib/base/json.ts";

/** Settings for which the client drops the file, by the words that name the fault. */
export const DROPPED: Record<string, JsonObject> = {
  "permissions.defaultMode": { permissions: { defaultMode: "yolo" } },
  "disableBypassPermissionsMode": { permissions: { disableBypassPermissionsMode: true } },
  "additionalDirectories": { permissions: { additionalDirectories: [1] } },
  "cleanupPeriodDays": { cleanupPeriodDays: 0 },
  "statusLine": { statusLine: { command: "true" } },
  "sandbox.enabled": { sandbox: { enabled: "yes" } },
  "attribution.commit": { attribution: { commit: false } },
  "enabledPlugins.x": { enabledPlugins: { x: "on" } },
  "PermissionRequest": {
    hooks: { PermissionRequest: [{ hooks: [{ type: "command", command: "true", timeout: 0 }] }] },
  },
};

/** Odd settings that the client forgives. */
export const KEPT: JsonObject = {
  permissions: { defaultMode: "manual", allow: [1] },
  effortLevel: "huge",
  theme: "none",
  env: { A: 1 },
  attribution: false,
  unknown: 1,
};
