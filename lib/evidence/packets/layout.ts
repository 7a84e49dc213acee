// Lays a packet out in a bounded number of characters.
import { clip, count } from "../../base/text.ts";
import { writeFile } from "../../base/write.ts";
import type { ListedFile } from "../../ledger/events.ts";
import { excerpt, rankedPieces, wholeDiff } from "./excerpt.ts";
import type { DiffFile } from "./risk.ts";

/** The shares of the budget for the list of files, and of what is then left for the part that comes first. */
const LIST_SHARE = 0.3;
const FIRST_SHARE = 0.6;

export interface Packet {
  text: string;
  files: string[];
  /** Whether it holds the whole diff. */
  whole: boolean;
  /** The path of the full diff, when it does not. */
  full?: string;
  /** The changes that an approval of it covers. */
  listed: ListedFile[];
}

export interface PacketParts {
  /** The lines above the list of files. */
  head: string[];
  files: DiffFile[];
  /** What the reviewer should look at before the whole diff. `covered` if an approval covers it too. */
  first?: { title: string; files: DiffFile[]; covered?: boolean };
  /** Where the full diff goes, if it does not fit. */
  full: string;
}

/** A line for each file. When they do not all fit, the riskiest are kept. */
function fileList(files: DiffFile[], room: number): string[] {
  const lineOf = ({ name, kind, hunks, mentioned }: DiffFile): string => {
    const [added, removed] = [/^\+/gm, /^-/gm].map((sign) =>
      hunks.reduce((sum, hunk) => sum + (hunk.match(sign)?.length ?? 0), 0)
    );
    return `- ${name} (${kind}, +${added} -${removed})${mentioned ? "" : " NOT IN THE LOG"}`;
  };
  if (files.map(lineOf).join("\n").length <= room) return files.map(lineOf);
  const ranked = [...new Set([...rankedPieces(files).map(({ file }) => file), ...files])];
  let left = room - 80;
  const lines = ranked.map(lineOf).filter((line) => (left -= line.length + 1) >= 0);
  const unlogged = ranked.slice(lines.length).filter(({ mentioned }) => !mentioned).length;
  return [
    ...lines,
    `- ${
      count(files.length - lines.length, "more file")
    }, ${unlogged} of them not in the log. The full diff has them.`,
  ];
}

function listedOf(files: DiffFile[], cut: DiffFile[] = []): ListedFile[] {
  const omitted = new Set(cut.filter(({ hunks }) => hunks.length));
  return files.flatMap((file) =>
    file.listed.map((each) => omitted.has(file) ? { ...each, omitted: true } : each)
  );
}

export function layOut({ head, files, first, full }: PacketParts, budget: number): Packet {
  const lines = [
    ...head.map((line) => clip(line, budget * LIST_SHARE)),
    files.length ? `Changed files (${files.length}):` : "No file has changed.",
    ...fileList(files, budget * LIST_SHARE),
  ];
  const pointer = `The full diff is ${full}`;
  const room = (): number => budget - [...lines, pointer].join("\n").length - 60;
  const early = first &&
    excerpt(first.files, Math.max(room() * FIRST_SHARE, room() - wholeDiff(files).length));
  if (first) lines.push("", first.title, first.files.length ? early!.text : "No code has changed.");
  const { text, cut } = excerpt(files, room());
  if (files.length) {
    lines.push("", cut ? "The riskiest hunks of the whole diff:" : "The whole diff:", text);
  }
  const extra = first?.covered ? first.files : [];
  const whole = !cut && !(extra.length && early!.cut);
  const listed = new Map([...listedOf(extra, early?.cut), ...listedOf(files, cut)]
    .map((each) => [`${each.repo}:${each.path} ${each.before}`, each]));
  const packet = {
    files: [...new Set([...extra, ...files].map(({ name }) => name))],
    whole,
    listed: [...listed.values()],
  };
  if (whole) return { text: lines.join("\n"), ...packet };
  writeFile(full, `${wholeDiff([...files, ...extra])}\n`);
  return { text: [...lines, pointer].join("\n"), ...packet, full };
}
