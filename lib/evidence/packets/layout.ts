// Lays a packet out in `packet.budget` characters: the whole diff if it fits, else as many whole files as do.
import { basename } from "@std/path/posix/basename";
import { digest } from "../../base/digest.ts";
import { clip, fold } from "../../base/text.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { DiffFile } from "./diff_files.ts";
import { countNamedParts, listParts, writeDiffFiles } from "./reading.ts";
import { type Packet, packetFolder } from "./saved.ts";
import { rankFile } from "./warnings.ts";

/** The share of the budget that a list of files or of warnings may take. */
const LIST_SHARE = 0.2;
const MUST_READ =
  "The rest of the diff did not fit. Open each of these files with the Read tool, to its end. An approval counts only once you have:";

export interface PacketContent {
  /** The name under which its files are kept. */
  name: string;
  title: string;
  /** The lines between the title and the list of files. */
  notes: string[];
  files: DiffFile[];
  /** A smaller diff to look at first, if there is room. With `covered`, an approval covers it too. */
  first?: { title: string; files: DiffFile[]; covered?: boolean };
  /** The executors' own account, in which each file is looked for. */
  log?: string;
  /** Gives the contracts that cite a file. */
  contracts?(repo: string, path: string): string[];
}

function formatDiff(files: DiffFile[]): string {
  return files.flatMap(({ name, kind, hunks }) => [`=== ${name} (${kind})`, ...hunks]).join("\n");
}

/** Tells whether the log names a file. A bare file name will do, unless two changed files share it. */
function createLogTest(files: DiffFile[], log: string): (file: DiffFile) => boolean {
  const text = fold(log);
  const byName = Map.groupBy(files, ({ path }) => basename(path));
  const words = new Set(
    text.split(/[\s`"'(),;:*[\]]+/).map((word) => basename(word.replace(/\.$/, ""))),
  );
  return ({ path }) =>
    byName.get(basename(path))?.length === 1 && !/\s/.test(path)
      ? words.has(fold(basename(path)))
      : text.includes(fold(path));
}

/** As many of the lines as fit, and then how many are left. */
function fitLines(lines: string[], room: number): string[] {
  let length = 0;
  const kept = lines.filter((line) => (length += line.length + 1) <= room);
  return kept.length < lines.length ? [...kept, `- and ${lines.length - kept.length} more`] : kept;
}

function listChangedFiles(files: DiffFile[], log: string | undefined): string[] {
  const isLogged = log === undefined ? () => true : createLogTest(files, log);
  const lines = files.map((file) => {
    const countLines = (sign: RegExp): number => file.hunks.join("\n").match(sign)?.length ?? 0;
    const size = `+${countLines(/^\+/gm)} -${countLines(/^-/gm)}`;
    return `- ${file.name} (${file.kind}, ${size})${isLogged(file) ? "" : " NOT IN THE LOG"}`;
  });
  const legend =
    "The log is the executors' reports. Check that the step needs what they do not name.";
  return files.every(isLogged) ? lines : [...lines, legend];
}

function listWarnings(files: DiffFile[]): string[] {
  return files.flatMap(({ name, warnings }) =>
    warnings.map(({ what, line }) => `- ${name} ${what}${line ? `: ${clip(line, 120)}` : ""}`)
  );
}

/** The files that fit the room and those that do not, each with the most important first. */
function chooseFiles(
  files: DiffFile[],
  room: number,
  { contracts }: PacketContent,
): { shown: DiffFile[]; cut: DiffFile[] } {
  const ranked = files.map((file) => {
    return { file, rank: rankFile(file, Boolean(contracts?.(file.repo, file.path).length)) };
  });
  const shown: DiffFile[] = [];
  const cut: DiffFile[] = [];
  for (const { file } of ranked.sort((a, b) => b.rank - a.rank)) {
    const size = formatDiff([file]).length + 1;
    (size > room ? cut : shown).push(file);
    if (size <= room) room -= size;
  }
  return { shown, cut };
}

export async function layOutPacket(
  workspace: Workspace,
  plan: string,
  content: PacketContent,
): Promise<Packet> {
  const { budget } = workspace.config.packet;
  const { name, title, notes, first, log } = content;
  const names = new Set(content.files.map(({ name }) => name));
  const covered = first?.covered ? first.files : [];
  // A change that only undoes approved work is not in the branch's diff, and must be read all the same.
  const files = [...content.files, ...covered.filter(({ name }) => !names.has(name))];
  const required = files.filter(({ isBulk }) => !isBulk);
  const lines = [title, ...notes].map((line) => clip(line, budget * LIST_SHARE));
  const warnings = fitLines(listWarnings(files), budget * LIST_SHARE);
  if (warnings.length) {
    lines.push("Make sure that none of these hides a failure or unfinished work:", ...warnings);
  }
  lines.push(files.length ? `Changed files (${files.length}):` : "No file has changed.");
  const diff = formatDiff(required);
  const id = (await digest(formatDiff(files) + budget)).slice(0, 8);
  const stem = `${packetFolder(workspace, plan)}/${name}-${id}`;
  const pathRoom = stem.length + 20;
  const findRoom = (): number => budget - lines.join("\n").length - pathRoom - 50;
  const partsRoom = MUST_READ.length + countNamedParts(diff) * pathRoom;
  // The list of files gives way to the paths of the parts that must be read.
  const listRoom = Math.min(budget * LIST_SHARE, findRoom() - partsRoom);
  lines.push(...fitLines(listChangedFiles(files, log), listRoom));

  const room = findRoom();
  const { shown, cut } = diff.length > room
    ? chooseFiles(required, room - partsRoom, content)
    : { shown: required, cut: [] };
  const early = formatDiff(first?.files.filter(({ isBulk }) => !isBulk) ?? []) ||
    "No code has changed.";
  if (first && early !== diff && early.length + diff.length + 50 < room) {
    lines.push("", first.title, early);
  }
  const lead = cut.length ? "The start of the diff:" : "The whole diff:";
  if (shown.length) lines.push("", lead, formatDiff(shown));

  const listed = [...covered, ...files].flatMap((file) => file.listed);
  const distinct = new Map(
    listed.map((each) => [`${each.checkout} ${each.path} ${each.before}`, each]),
  );
  const packet = {
    files: [...new Set(files.map(({ name }) => name))],
    whole: !cut.length,
    listed: [...distinct.values()],
  };
  if (shown.length === files.length) return { text: lines.join("\n"), ...packet };
  const rest = formatDiff([...shown, ...files.filter(({ isBulk }) => isBulk)]);
  const { full, parts } = writeDiffFiles(stem, formatDiff(cut), rest);
  if (parts.length) lines.push("", MUST_READ, ...listParts(parts));
  return { text: [...lines, `The full diff is ${full}`].join("\n"), ...packet, full, parts };
}
