// Recall on a labelled set: `[{notes: {name: text}, questions: [{query, relevant: [name]}]}]`.
// A question with no relevant note is not scored for search. It counts against a note that is pushed.
import { search } from "../../lib/knowledge/search/search.ts";
import { strongMatch } from "../../lib/knowledge/search/strong_match.ts";
import { Scratch } from "../support/workspace.ts";

const share = (part, whole) => whole ? (part / whole).toFixed(3) : "n/a";

export async function recall(path) {
  const ranks = [];
  const pushes = [];
  for (const { notes, questions } of JSON.parse(Deno.readTextFileSync(path))) {
    using w = new Scratch();
    w.write(".claude/vaultgate.json", {});
    for (const [name, text] of Object.entries(notes)) w.write(`vault/${name}`, text);
    for (const { query, relevant } of questions) {
      const results = await search(w.open(), w.vault, { query, limit: 5 });
      if (relevant.length) ranks.push(results.findIndex(({ path }) => relevant.includes(path)));
      const pushed = await strongMatch(w.open(), w.vault, query);
      if (pushed) pushes.push(relevant.includes(pushed));
    }
  }
  const at = (k) => share(ranks.filter((rank) => rank >= 0 && rank < k).length, ranks.length);
  const right = pushes.filter(Boolean).length;
  console.log(
    `\n${ranks.length} questions: recall@1 ${at(1)}, recall@3 ${at(3)}, recall@5 ${at(5)}`,
  );
  const [precision, found] = [share(right, pushes.length), share(right, ranks.length)];
  console.log(`${pushes.length} notes pushed: precision ${precision}, recall ${found}`);
}
