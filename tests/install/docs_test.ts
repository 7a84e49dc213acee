import { assertEquals } from "@std/assert";
import { walkSync } from "@std/fs/walk";
import { dirname, join, relative } from "@std/path";
import { statOf } from "../../lib/base/read.ts";
import { SOURCE } from "../../lib/workspace/source.ts";

const proseOf = (path) => Deno.readTextFileSync(path).replace(/^```[^]*?^```/gm, "");
const anchorsOf = (path) =>
  [...proseOf(path).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading.toLowerCase().replace(/[^\w -]/g, "").replaceAll(" ", "-")
  );

Deno.test("each link in the manual leads to a page and a heading that exist", () => {
  const pages = [...walkSync(`${SOURCE}/docs`, { includeDirs: false })].map(({ path }) => path);
  const broken = [`${SOURCE}/README.md`, ...pages].flatMap((page) =>
    [...proseOf(page).replace(/`[^`\n]*`/g, "").matchAll(/\]\((?!http)([^)#]*)#?([^)]*)\)/g)]
      .filter(([, file, anchor]) => {
        const target = file ? join(dirname(page), file) : page;
        return !statOf(target) || (anchor && !anchorsOf(target).includes(anchor));
      }).map(([link]) => `${relative(SOURCE, page)}: ${link}`)
  );
  assertEquals(broken, []);
});
