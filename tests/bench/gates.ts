import { launch, play, review, workspace } from "../support/workspace.ts";
import { hookCase, table } from "./measure.ts";

export async function gates() {
  using w = await workspace();
  const plans = Array.from(
    { length: 200 },
    (_, at) => w.plan({ a: "api", b: "worker", c: "web" }, `feature-${at}/task`),
  );
  const session = await w.session();
  await play(session, review(plans[0].master));
  const agent = await launch(session, "executor", plans[0].steps[0]);
  const attached = { session_id: session.session };
  const guard = (fields) => hookCase(w, "guard", { hook_event_name: "PreToolUse", ...fields });
  const write = (path) => ({
    tool_name: "Write",
    tool_input: { file_path: w.path(path), content: "" },
  });
  await table(w, "The gates, with 200 plans in the vault", {
    "Guard, no plan attached: an edit": { ...guard(write("api/a.js")), expect: /^$/, target: 1.5 },
    "Guard, no plan attached: a shell command": {
      ...guard({ tool_name: "Bash", tool_input: { command: "npm test" } }),
      expect: /^$/,
      target: 1.5,
    },
    "Guard, no plan attached: a vaultgate command": {
      ...guard({ tool_name: "Bash", tool_input: { command: "vaultgate plan:status" } }),
      expect: /^$/,
      target: 1.5,
    },
    "Guard, allowing the executor": {
      ...guard({ ...write("api/a.js"), ...attached, ...agent }),
      expect: /^$/,
      target: 2,
    },
    "Guard, refusing the orchestrator": {
      ...guard({ ...write("api/a.js"), ...attached }),
      expect: /only its running/,
      target: 2,
    },
    "Guard, refusing to rewrite a note": {
      ...guard({ ...write(plans[0].master), ...attached }),
      expect: /only hooks/,
      target: 2,
    },
    "Dispatch, refusing": {
      ...hookCase(w, "dispatch", {
        hook_event_name: "PreToolUse",
        tool_name: "Agent",
        tool_input: { subagent_type: "executor", prompt: plans[1].steps[0] },
      }),
      expect: /not approved/,
      target: 3,
    },
    "`plan:status` of one plan": {
      command: `${w.launcher} plan:status ${plans[0].id}`,
      expect: /active/,
    },
  });
}
