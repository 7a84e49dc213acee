import { dirname } from "@std/path/posix/dirname";
import type { Environment } from "../../base/environment.ts";
import { Failure } from "../../base/errors.ts";
import { withLock } from "../../base/lock.ts";
import { withoutMarks } from "../../markdown/layout.ts";
import { readSplit } from "./pointer.ts";
import { detailOf, resolvePointer } from "./resolve.ts";
import { replaceBody } from "./save.ts";

interface Restored {
  file: string;
  state: "preview" | "restored" | "already-full-text";
  path?: string;
}

/** Puts the note's text back in the memory. The note stays. */
export async function restoreMemory(
  file: string,
  apply: boolean,
  env: Environment,
): Promise<Restored> {
  const memory = readSplit(file);
  const resolution = resolvePointer(file, env);
  if (resolution.state === "full-text") return { file, state: "already-full-text" };
  if (resolution.state !== "resolved") {
    const detail = detailOf(resolution);
    throw new Failure(`Cannot restore "${file}". state: ${resolution.state}, ${detail}`);
  }
  const { path } = resolution;
  const body = withoutMarks(readSplit(path).body);
  if (!body.trim()) throw new Failure(`Cannot restore "${file}": its note "${path}" has no text.`);
  if (apply) await withLock(dirname(file), () => replaceBody(file, memory, body));
  return { file, state: apply ? "restored" : "preview", path };
}
