// The steps of a plan that puts each in a `<task>` tag.
import { splitLines } from "../../base/text.ts";
import type { Line } from "../../markdown/lines.ts";
import { textOf } from "../../markdown/sections.ts";
import type { OutlineStep } from "./steps.ts";
import { titleIn } from "./words.ts";

export function readTaskTags(lines: Line[]): OutlineStep[] {
  const tasks: Line[][] = [];
  let isOpen = false;
  for (const line of lines) {
    if (!line.code && /^\s*<task[\s>]/.test(line.text)) isOpen = tasks.push([]) > 0;
    if (isOpen) tasks.at(-1)!.push(line);
    if (!line.code && line.text.includes("</task>")) isOpen = false;
  }
  return tasks.map((own) => {
    const name = /<(?:name|title)>([^<]*)/.exec(textOf(own))?.[1];
    // `<verify>` becomes the label `verify:`, which is read like any other.
    const untagged = own.map((line) => ({
      ...line,
      text: line.text.replace(/<\/\w+>|<(?:task|name|title)\b[^>]*>/g, "").replace(
        /^(\s*)<(\w+)>/,
        "$1$2: ",
      ),
    }));
    const title = titleIn(name ?? splitLines(textOf(untagged))[0], false);
    return { title, lines: untagged, under: [] };
  });
}
