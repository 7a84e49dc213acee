// ConfigChange: no settings change switches the gates off mid-plan. Only reads.
import { hook } from "../lib/claude/hook.ts";
import { configChange } from "../lib/gates/config_change.ts";

await hook("ConfigChange", configChange);
