// A repo's template for its pull requests, where GitHub and GitLab look for it.
import { listFolder, readStart } from "../../base/read.ts";
import type { WorkTree } from "../../git/work_tree.ts";

const LENGTH = 8000;
const GITHUB = /^pull_request_template(\.md|\.txt)?$/i;
const PLACES: [folder: string, name: RegExp][] = [
  [".github", GITHUB],
  [".", GITHUB],
  ["docs", GITHUB],
  [".gitlab/merge_request_templates", /^default\.md$/i],
];

export function readRequestTemplate({ root }: WorkTree): string | undefined {
  for (const [folder, pattern] of PLACES) {
    // A symlink does not count, since it could lead to a private file.
    const file = listFolder(`${root}/${folder}`).find(({ name, isFile }) =>
      isFile && pattern.test(name)
    );
    if (file) return readStart(`${root}/${folder}/${file.name}`, LENGTH)?.trim() || undefined;
  }
}
