// Recall on a labelled set: `[{notes: {name: text}, questions: [{query, relevant: [name]}]}]`.
import { search } from "../../lib/knowledge/search/search.ts";
import { Scratch } from "../support/workspace.ts";

export async function recall(path) {
  const ranks = [];
  for (const { notes, questions } of JSON.parse(Deno.readTextFileSync(path))) {
    using w = new Scratch();
    w.write(".claude/vaultgate.json", {});
    for (const [name, text] of Object.entries(notes)) w.write(`vault/${name}`, text);
    for (const { query, relevant } of questions) {
      const results = await search(w.open(), w.vault, { query, limit: 5 });
      ranks.push(results.findIndex((result) => relevant.includes(result.path)));
    }
  }
  const at = (k) =>
    (ranks.filter((rank) => rank >= 0 && rank < k).length / ranks.length).toFixed(3);
  console.log(
    `\n${ranks.length} questions: recall@1 ${at(1)}, recall@3 ${at(3)}, recall@5 ${at(5)}`,
  );
}
