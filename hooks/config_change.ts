// ConfigChange: no settings change switches the gates off mid-plan. Only reads.
import { hook } from "../lib/claude/hook.ts";
import { gateSettings } from "../lib/gates/settings_change.ts";

await hook("ConfigChange", (payload, open) => gateSettings(open(), payload));
