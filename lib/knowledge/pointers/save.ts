// Moves a native memory's body to a note and leaves a pointer. The note is on disk and read back
// before the memory changes, so a kill at any moment leaves the full text or a working pointer.
import { basename } from "@std/path/posix/basename";
import { dirname } from "@std/path/posix/dirname";
import { type Environment, setWrittenVault } from "../../base/environment.ts";
import { Failure, Refusal, unlessFailed, warnOnFailure } from "../../base/errors.ts";
import { withLock } from "../../base/lock.ts";
import { maskSecrets } from "../../base/secrets.ts";
import { lineEnding, oneLine, splitLines, timestamp } from "../../base/text.ts";
import { createNote, updateText, writeFile } from "../../base/write.ts";
import { formatFields, withField } from "../../markdown/field_lines.ts";
import { protectFromFormatters, withoutMarks } from "../../markdown/layout.ts";
import { appendSection } from "../../markdown/sections.ts";
import { findWorkspace } from "../../workspace/workspace.ts";
import { folderName, REINDEX_HINT, usesVault } from "../records/layout.ts";
import { stemOf } from "../records/record.ts";
import { writeVaultIndex } from "../records/vault_index.ts";
import {
  checkNotePath,
  headField,
  parsePointer,
  type Pointer,
  readSplit,
  type SplitText,
} from "./pointer.ts";
import { resolvePointer } from "./resolve.ts";
import { findNote, savingVault, vaultFolder } from "./vaults.ts";

interface SaveOptions {
  tag: string[];
  title?: string;
  note?: string;
  type?: string;
  project?: string;
  apply?: boolean;
}

type Action = "create" | "append" | "unchanged";

interface Saved extends Partial<Pointer> {
  file: string;
  state: "preview" | "pointer-written" | "already-pointer" | "kept-full-text";
  action?: Action;
  pointer?: string;
  reason?: string;
}

export function requireTags(tags: string[]): void {
  if (!tags.length) throw new Refusal('Give at least one "--tag".');
}

/** The text as formatters would leave it, unless `pointer:restore` could not give its bytes back. */
function restorable(text: string): string {
  const kept = protectFromFormatters(text);
  return withoutMarks(kept) === text ? kept : text;
}

/** Whether the note's latest text is `text`: its whole body, or what follows its last update. */
function endsIn(note: SplitText, text: string): boolean {
  const [body, wanted] = [note.body, text].map((each) =>
    splitLines(withoutMarks(protectFromFormatters(each)).trim()).join("\n")
  );
  return body === wanted ||
    (body.endsWith(wanted) &&
      /\n## Update \d{4}-\d\d-\d\d\s+$/.test(body.slice(0, -wanted.length).slice(-60)));
}

function actionFor(path: string | undefined, id: string, text: string): Action {
  if (!path) return "create";
  const note = readSplit(path);
  const owner = headField(note, "memory_id");
  if (owner === id) return endsIn(note, text) ? "unchanged" : "append";
  const problem = owner ? `belongs to the memory "${owner}"` : "is no saved memory";
  throw new Failure(`Collision: "${path}" ${problem}. Choose another with --note.`);
}

/** Replaces a memory's body, unless the client has changed the file since `before` was read. */
export function replaceBody(file: string, before: SplitText, body: string): void {
  const now = readSplit(file);
  if (now.head + now.body !== before.head + before.body) {
    throw new Failure(`"${file}" changed meanwhile. Try again.`);
  }
  writeFile(file, before.head + body);
}

/** Fills `saved` in as it goes, so that a failure can still report the note and the action. */
async function save(saved: Saved, options: SaveOptions, env: Environment): Promise<Saved> {
  const { file } = saved;
  if (basename(file) === "MEMORY.md") {
    throw new Failure("MEMORY.md is the client's index, and stays as it is.");
  }
  const memory = readSplit(file);
  if (parsePointer(memory.body)) {
    const resolution = resolvePointer(file, env);
    if (resolution.state !== "resolved") {
      throw new Failure(`It is a pointer that is ${resolution.state}. ${resolution.reason}`);
    }
    return { ...saved, state: "already-pointer", vault: resolution.vault!, note: resolution.note! };
  }
  if (!memory.body.trim()) throw new Failure("The memory has no text to move.");
  const line = (text: string): string => oneLine(maskSecrets(env, text));
  const id = stemOf(file);
  const name = line(headField(memory, "name") || id);
  const folder = dirname(file);
  const projectFolder = basename(folder) === "memory" ? dirname(folder) : folder;
  const project = line(options.project ?? basename(projectFolder));
  const pointer = {
    vault: savingVault(env),
    note: options.note ?? `memories/${folderName(project)}/${folderName(name)}.md`,
  };
  checkNotePath(pointer.note);
  Object.assign(saved, pointer);
  const vault = vaultFolder(pointer.vault, env);
  // This vault need not be the workspace's.
  setWrittenVault(vault);
  const text = maskSecrets(env, memory.body);

  const pointerLine = `vault: ${pointer.vault} | note: ${pointer.note}`;
  if (!options.apply) {
    const action = actionFor(findNote(vault, pointer.note), id, text);
    return { ...saved, state: "preview", action, pointer: pointerLine };
  }

  return await withLock(vault, () => {
    const day = timestamp(env.now()).slice(0, 10);
    const found = findNote(vault, pointer.note);
    saved.action = actionFor(found, id, text);
    const path = found ?? `${vault}/${pointer.note}`;
    if (saved.action === "create") {
      const type = line(options.type ?? "concept");
      const title = line(options.title ?? name);
      const tags = options.tag.map(line);
      const fields = { type, title, created: day, updated: day, status: "seed", tags, project };
      createNote(path, formatFields({ ...fields, memory_id: id }) + restorable(text));
    } else if (saved.action === "append") {
      updateText(path, (old = "") => {
        return appendSection(withField(old, "updated", day), `Update ${day}`, text.trim());
      });
    }
    if (actionFor(findNote(vault, pointer.note), id, text) !== "unchanged") {
      throw new Failure(`"${path}" did not read back as written.`);
    }
    if (text !== memory.body) {
      throw new Failure(
        "It holds a credential, which the note has only masked. Take it out and save again.",
      );
    }
    replaceBody(file, memory, pointerLine + lineEnding(memory.head + memory.body));
    return { ...saved, state: "pointer-written", pointer: pointerLine };
  });
}

/** Saves each memory. One that is refused keeps its text, and its row says why. */
export async function saveMemories(
  files: string[],
  options: SaveOptions,
  env: Environment,
): Promise<Saved[]> {
  const rows: Saved[] = [];
  for (const file of files) {
    const saved: Saved = { file, state: "kept-full-text" };
    const report = (reason: string): string => saved.reason = reason;
    rows.push(await unlessFailed(() => save(saved, options, env), report) ?? saved);
  }
  const vault = rows.find(({ state }) => state === "pointer-written")?.vault;
  if (!vault) return rows;
  // `INDEX.md` lists the notes that went to the workspace's own vault.
  await warnOnFailure(env, `Cannot update the index. ${REINDEX_HINT}`, async () => {
    const workspace = findWorkspace(env);
    if (!usesVault(workspace) || workspace.vault !== vaultFolder(vault, env)) return;
    await withLock(workspace.vault, () => writeVaultIndex(workspace));
  });
  return rows;
}

export function endState({ state, reason }: Saved): string {
  return reason ? `${state}: ${reason}` : state;
}

export function savedText(saved: Saved): string {
  const facts = (["vault", "note", "action", "pointer"] as const)
    .flatMap((key) => saved[key] ? `${key}: ${saved[key]}` : []);
  if (saved.state === "preview") return [...facts, "Nothing was written. Add --apply."].join("\n");
  return [...facts, `state: ${endState(saved)}`].join("\n");
}
