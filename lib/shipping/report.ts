// What `plan:ship` prints.
import { count, listFiles, oneLine, someOf, splitLines } from "../base/text.ts";
import { commandFor } from "../plans/state/advice.ts";
import type { Shipment } from "./delivery.ts";
import type { ShipReport } from "./ship.ts";

function shipmentLines(each: Shipment, { dryRun, namesRepos }: ShipReport): string[] {
  const { repos, branch, base, files, notes, url, merged, pushed, rest, error, unconfirmed } = each;
  const content = count(files.length, "file") + (notes ? " and the plan's notes" : "");
  const what = `${content} on ${branch}${base ? `, into ${base}` : ""}`;
  const name = namesRepos ? `${repos.join(", ")}: ` : "";
  if (dryRun) {
    const summary = `${name}would ship ${what}: ${oneLine(someOf(files, 12))}`;
    return [summary, "", `# ${each.title}`, "", each.body, ""];
  }
  const done = merged ? "merged already" : pushed ? "pushed" : "committed";
  return [
    `${name}${done}, ${what}${url ? `: ${url}` : "."}`,
    ...unconfirmed ? [`  Not confirmed on a clean checkout: ${unconfirmed}`] : [],
    ...splitLines(error ?? rest ?? "").filter(Boolean).map((line) => `  ${line}`),
  ];
}

export function shipText(report: ShipReport): string {
  const { plan, repos, leftOut } = report;
  return [
    ...repos.length
      ? repos.flatMap((each) => shipmentLines(each, report))
      : [`${plan} changes nothing that its base does not have.`],
    ...listFiles("Seen by no review, and left uncommitted", leftOut),
    ...repos.some(({ error }) => error)
      ? [`Nothing is lost. Mend that, and run \`${commandFor({ id: plan }, "plan:ship")}\` again.`]
      : [],
  ].join("\n").trim();
}
