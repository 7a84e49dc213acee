// `wiki:add`: writes a page, or extends the one that has its name.
import { Refusal } from "../../base/errors.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { anchorFor } from "../anchors/stamp.ts";
import { cleanLine, cleanLines } from "../records/clean.ts";
import { type ContentRequest, liftFrontmatter, prepareContent } from "../records/content.ts";
import { editWiki } from "./editor.ts";
import { type Kind, requireKind } from "./page.ts";

interface PageRequest extends ContentRequest {
  type?: string;
  source?: string[];
}

interface Written {
  /** Absolute. */
  path: string;
  type: Kind;
  action: "created" | "updated";
}

export async function addPage(workspace: Workspace, request: PageRequest): Promise<Written> {
  const { env, vault } = workspace;
  const given = await prepareContent(workspace, request);
  const { title, body } = given;
  if (!title) throw new Refusal("Cannot write a page without a title.");
  const kinds: Kind[] = request.type === undefined
    ? ["concepts", "entities", "synthesis", "sources"]
    : [requireKind(request.type)];
  const anchor = body.includes("`") ? await anchorFor(workspace, body, request.project) : undefined;
  return await editWiki(workspace, (wiki) => {
    const known = wiki.find(title, kinds);
    // A page keeps the values that it has, so an update's own fields stay in its text.
    const content = known ? given : liftFrontmatter(env, given);
    const sources = cleanLines(env, [request.source ?? [], content.fields?.sources ?? []].flat());
    const fields = { project: cleanLine(env, request.project), anchor, ...content.fields, sources };
    const { path, kind } = wiki.write(
      { ...content, kind: known?.kind ?? kinds[0], fields },
      known?.path,
    );
    wiki.finish("add", title);
    return { path: `${vault}/${path}`, type: kind, action: known ? "updated" : "created" };
  });
}
