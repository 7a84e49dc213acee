// What the wiki's tests share.
import { extract } from "@std/front-matter/yaml";
import { copyFolder } from "../../lib/install/setup/copy.ts";
import { fixture, succeeded, workspace } from "../support/workspace.ts";

export const KNOWLEDGE = "vault/agent-notes/knowledge";
export const WIKI = `${KNOWLEDGE}/wiki`;

export async function wikiWorkspace(options = {}) {
  const w = await workspace({ repos: ["api"], ...options });
  return Object.assign(w, {
    ok: async (args, options) => succeeded(await w.cli([...args, "--json"], options)).json,
    page: (name) => w.read(`${WIKI}/${name}.md`),
    fields: (name) => extract(w.page(name)).attrs,
    related: (name) =>
      /## Related\s*((?:- .*\r?\n)*)/.exec(w.page(name))[1].match(/(?<=\[\[).*(?=\]\])/g) ?? [],
    lint: async () =>
      (await w.cli(["wiki:lint", "--json"])).json.findings
        .map(({ kind, path }) => `${kind} ${path.replace(/^.*?wiki\/|\.md$/g, "")}`).sort(),
    inherit: () => copyFolder(fixture("agent-notes-vault/knowledge"), w.path(KNOWLEDGE)),
  });
}
