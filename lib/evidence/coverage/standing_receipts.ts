// Which receipts still vouch for code, once final reviews have rejected some of it.
import { addedSteps, standsRejected } from "../../plans/state/final_review.ts";
import type { Entry, ListedFile } from "../../ledger/events.ts";
import { approvedFiles } from "./baseline.ts";

type Content = Pick<ListedFile, "path" | "after">;

export interface StandingReceipts {
  receipts: ListedFile[];
  /** Whether a final review rejected the content, and it was mended. A chain may pass through it, and not end there. */
  wasMended(content: Content): boolean;
}

const keyOf = ({ path, after }: Content): string => `${after} ${path}`;

/** The plan's own contents that a step added by a final review replaced. Another plan answers for what it wrote. */
function mendedContents(ledger: Entry[], filesOf: (ledger: Entry[]) => ListedFile[]): string[] {
  const added = addedSteps(ledger).map(({ name }) => name);
  const own = filesOf(ledger);
  const [written, last] = [new Set(own.map(keyOf)), new Map(own.map((file) => [file.path, file]))];
  return filesOf(ledger.filter((entry) => "note" in entry && added.includes(entry.note!)))
    .filter(({ path, before }) => last.get(path)!.after !== before)
    .map(({ path, before }) => keyOf({ path, after: before }))
    .filter((key) => written.has(key));
}

export function standingReceipts(ledgers: Entry[][], repos: string[]): StandingReceipts {
  const filesOf = (ledger: Entry[]): ListedFile[] =>
    approvedFiles(ledger).filter(({ repo }) => repos.includes(repo));
  // A later plan may have gone back to such content on purpose.
  const mended = new Set(
    ledgers.flatMap((ledger) =>
      mendedContents(ledger, filesOf).filter((key) =>
        !ledgers.some((other) =>
          other[0]?.at > ledger[0].at && filesOf(other).some((file) => keyOf(file) === key)
        )
      )
    ),
  );
  return {
    receipts: ledgers.filter((ledger) => !standsRejected(ledger)).flatMap(filesOf),
    wasMended: (content) => mended.has(keyOf(content)),
  };
}
