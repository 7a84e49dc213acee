import { assertEquals, assertStringIncludes } from "@std/assert";
import { settingsFault } from "../../lib/claude/settings_schema.ts";
import { DROPPED, KEPT } from "../support/settings.ts";

Deno.test("each setting for which the client drops its file is named", () => {
  for (const [words, settings] of Object.entries(DROPPED)) {
    assertStringIncludes(settingsFault(settings) ?? "", words);
  }
  assertEquals(settingsFault(KEPT), undefined);
});
