import { statusCommand } from "../../lib/install/wiring.ts";
import {
  close,
  execute,
  launch,
  play,
  review,
  run,
  succeeded,
  underway,
} from "../support/workspace.ts";
import { table } from "./measure.ts";

export async function statusline() {
  using w = await underway({ a: "api" });
  await play(w.s, execute(w.p.steps[0]), review(w.p.steps[0]));
  succeeded(await close(w));
  const copies = Array.from({ length: 199 }, (_, at) => `cp -R ${w.p.folder} ${w.p.folder}-${at}`);
  succeeded(await run("sh", ["-e"], { input: copies.join("\n") }));
  const plan = w.plan({ a: "api", b: "worker", c: "web" }, "shop/open");
  const session = await w.session();
  await play(session, review(plan.master));
  await launch(session, "executor", plan.steps[0]);
  const of = (session_id) => ({
    command: statusCommand(w.root),
    input: JSON.stringify({ session_id, workspace: { project_dir: w.root } }),
    expect: /^shop\/open.*running/,
    target: 3,
    cpu: true,
  });
  await table(w, "The status line, with 200 closed plans in the vault", {
    "A session with a plan": of(session.session),
    "A session with none": of("other"),
  });
}
