// `wiki:add`: writes a page, or extends the one that has its name.
import { Refusal } from "../../base/errors.ts";
import { personOf } from "../../workspace/person.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { anchorFor } from "../anchors/stamp.ts";
import { cleanBody, cleanLine, cleanLines, cleanTags } from "../records/clean.ts";
import { splitOpeningFields } from "../records/opening_fields.ts";
import { editWiki } from "./editor.ts";
import { type Kind, requireKind } from "./page.ts";

interface PageRequest {
  title: string;
  body: string;
  type?: string;
  tag?: string[];
  alias?: string[];
  source?: string[];
  agent?: string;
  project?: string;
}

interface Written {
  /** Absolute. */
  path: string;
  type: Kind;
  action: "created" | "updated";
}

export async function addPage(workspace: Workspace, request: PageRequest): Promise<Written> {
  const { env, vault } = workspace;
  const title = cleanLine(env, request.title);
  if (!title) throw new Refusal("Cannot write a page without a title.");
  const kind = request.type === undefined ? undefined : requireKind(request.type);
  const kinds: Kind[] = kind ? [kind] : ["concepts", "entities", "synthesis", "sources"];
  const body = cleanBody(env, request.body);
  const anchor = body.includes("`") ? await anchorFor(workspace, body, request.project) : undefined;
  const author = await personOf(workspace);
  return await editWiki(workspace, (wiki) => {
    const known = wiki.find(title, kinds);
    // A page keeps the values that it has, so an update's own fields stay in its text.
    const opened = known ? undefined : splitOpeningFields(body);
    const { sources = [], ...fields } = opened?.fields ?? {};
    const page = wiki.write({
      kind: known?.kind ?? kind ?? "concepts",
      title,
      body: opened?.body ?? body,
      tags: cleanTags(env, [...request.tag ?? [], ...opened?.tags ?? []]),
      aliases: cleanLines(env, [...request.alias ?? [], ...opened?.aliases ?? []]),
      sources: cleanLines(env, [request.source ?? [], sources].flat()),
      fields: {
        description: cleanLine(env, opened?.description),
        agent: cleanLine(env, request.agent),
        author,
        project: cleanLine(env, request.project),
        anchor,
        ...fields,
      },
    }, known?.path);
    wiki.finish("add", title);
    const action = known ? "updated" : "created";
    return { path: `${vault}/${page.path}`, type: page.kind, action };
  });
}
