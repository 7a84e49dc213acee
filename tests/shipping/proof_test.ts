// The statement that is pushed with a branch, and `plan:verify` in a clone with no vault.
import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { write } from "../../lib/install/simulation/script.ts";
import {
  bareOf,
  BRANCH,
  finished,
  hook,
  hosted,
  ship,
  verifyIn,
  whole,
} from "../support/shipping.ts";
import { failed, run, succeeded } from "../support/workspace.ts";

const REF = `refs/vaultgate/${BRANCH}`;
const SIGNERS = ".github/vaultgate_signers";

/** Makes a key, and gives its path and its line for the list of signers. */
async function makeKey(w, name) {
  const path = `${w.home}/${name}`;
  succeeded(await run("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", path]));
  return { path, line: `${name} ${w.read(`${path}.pub`)}` };
}

/** Clones the remote as CI would, and gives ways to act there. */
async function cloneInCi(w) {
  await w.git(".", "clone", "-q", "-b", BRANCH, bareOf(w, "api"), "../ci");
  const git = (...args) => w.git("../ci", ...args);
  return {
    git,
    verify: (...args) =>
      w.task(["plan:verify", "--base", "origin/main", ...args], { cwd: "../ci" }),
    async changeTrunk(path, text) {
      await git("switch", "-q", "main");
      w.write(`../ci/${path}`, text);
      await w.commit("../ci");
      await git("push", "-q", "origin", "main");
      await git("switch", "-q", BRANCH);
    },
    /** Puts other files in the place of the statement. */
    async forge(files) {
      const cwd = bareOf(w, "api");
      let input = "";
      for (const [name, text] of Object.entries(files)) {
        const { stdout } = await run("git", ["hash-object", "-w", "--stdin"], { cwd, input: text });
        input += `100644 blob ${stdout.trim()}\t${name}\n`;
      }
      const tree = (await run("git", ["mktree"], { cwd, input })).stdout.trim();
      await w.git(cwd, "update-ref", REF, await w.git(cwd, "commit-tree", "-m", "Forged", tree));
    },
  };
}

const stored = async (w, name) =>
  (await run("git", ["show", `${REF}:${name}`], { cwd: bareOf(w, "api") })).stdout;

Deno.test("a statement verifies a branch with no vault, after a squash and a rebase too, and has no prose", async () => {
  using w = await hosted(["api"]);
  await whole(w, "private/acquisition", "api", write(w.path("api/first.js"), "first\n"));
  await w.git("api", "switch", "-qc", BRANCH);
  await w.commit("api");
  await finished(w, ["api"]);
  succeeded(await ship(w));
  const first = await w.git(bareOf(w, "api"), "rev-parse", REF);
  succeeded(await ship(w));
  assertEquals(await w.git(bareOf(w, "api"), "rev-parse", REF), first);
  assertEquals(await w.git("api", "for-each-ref", "refs/vaultgate"), "");
  const text = await stored(w, "statement.json");
  const { _type, subject, predicate } = JSON.parse(text);
  assertEquals([_type, subject[0].digest.gitCommit], [
    "https://in-toto.io/Statement/v1",
    await w.git("api", "rev-parse", "HEAD"),
  ]);
  assertEquals(predicate.approvals[0].verdict, "approved");
  assert(!/acquisition|it works|Did the work/.test(text), text);

  const { git, verify, changeTrunk } = await cloneInCi(w);
  const refs = await git("for-each-ref");
  const { repos: [{ by, covered }] } = succeeded(await verify("--json")).json;
  assertEquals([by, covered], ["statement", ["first.js", "limits.js", "shared.js"]]);
  assertEquals(await git("for-each-ref"), refs);
  await git("reset", "-q", "--soft", "origin/main");
  await w.commit("../ci");
  await changeTrunk("shared.js", `${await git("show", "origin/main:shared.js")}\nupstream\n`);
  await git("rebase", "-q", "origin/main");
  assertStringIncludes(succeeded(await verify()).stdout, "signature was not checked");
  await git("switch", "-q", "--detach");
  failed(await verify(), 2, "Give --branch");
  succeeded(await verify("--branch", BRANCH));
  w.write("../ci/limits.js", "limits\none more line\n");
  await w.commit("../ci");
  failed(await verify("--branch", BRANCH), 2, "no receipt covers 1 of the 3 files");
  const own = [".claude/agents/reviewer.md", ".claude/vaultgate.json", "vault/run.py"];
  for (const path of [...own, "vault/note.md"]) w.write(`../ci/${path}`, "{}");
  await w.commit("../ci");
  const { uncovered } = (await verify("--branch", BRANCH, "--json")).json;
  await git("switch", "-q", "main");
  failed(await verify("--branch", BRANCH), 2, "Check it out first");
  assertEquals(uncovered, [...own, "limits.js"].sort());
});

Deno.test("once the base lists signers, only their statement for this repo counts, and no ledger does", async () => {
  using w = await hosted(["api"]);
  const [listed, other] = [await makeKey(w, "ci"), await makeKey(w, "other")];
  await whole(
    w,
    BRANCH,
    "api",
    write(w.path(`api/${SIGNERS}`), other.line),
    write(w.path("api/package-lock.json"), "{}\n"),
  );
  succeeded(await ship(w));
  const { verify, changeTrunk, forge } = await cloneInCi(w);
  assertEquals(succeeded(await verify("--json")).json.unread, ["package-lock.json"]);

  await changeTrunk(SIGNERS, `\uFEFF# Keys\r\n${listed.line.trim()}\r\n`);
  failed(await verify(), 2, "it is not signed");
  failed(await verifyIn(w, "../ci", "--base", "origin/main"), 2, "it is not signed");
  await w.git("api", "config", "gpg.format", "ssh");
  await w.git("api", "config", "user.signingKey", other.path);
  succeeded(await ship(w));
  failed(await verify(), 2, "its signature is by no key that the base lists");

  w.configure({ ship: { signingKey: "~/missing" } });
  failed(await ship(w), 1, "Cannot sign the statement");
  w.configure({ ship: { signingKey: "~/ci" } });
  succeeded(await ship(w));
  assertStringIncludes(succeeded(await verify()).stdout, "signed by ci.");
  await changeTrunk(SIGNERS, `# Keys\nthe ${listed.line}`);
  failed(await verify(), 2, `line 2 of ${SIGNERS} is not a name`);
  await changeTrunk(SIGNERS, listed.line);

  const [text, signature] = [
    await stored(w, "statement.json"),
    await stored(w, "statement.json.sig"),
  ];
  const sign = async (input, namespace) =>
    (await run("ssh-keygen", ["-Y", "sign", "-n", namespace, "-f", listed.path], { input })).stdout;
  const foreign = text.replace(/"repository": ".*"/, '"repository": "acme/other"');
  for (
    const [statement, signed, words] of [
      [text.replace('"approved"', '"overridden"'), signature, "by no key"],
      [text, await sign(text, "git"), "by no key"],
      [text, "not a signature", "by no key"],
      [foreign, await sign(foreign, "vaultgate"), "for another repo, acme/other"],
      [text.slice(0, 200), signature, "it is damaged"],
      [text.replace(/"before": "\d+ /, '"before": "--upload-pack='), signature, "it is damaged"],
      [" ".repeat(17 << 20), signature, "at most 16 MiB"],
    ]
  ) {
    await forge({ "statement.json": statement, "statement.json.sig": signed });
    failed(await verify(), 2, words);
  }
  await w.git(bareOf(w, "api"), "update-ref", "-d", REF);
  failed(await verify(), 2, `the remote has no ${REF}`);
});

Deno.test("a host that refuses the statement still gets the branch", async () => {
  using w = await hosted(["api"]);
  await w.git(bareOf(w, "api"), "config", "receive.hideRefs", "refs/vaultgate");
  hook(w, "api", "pre-push", `echo once >>${w.base}/pushes`);
  await finished(w, ["api"]);
  assertMatch(succeeded(await ship(w)).stderr, /only the vault can verify/);
  assertEquals(w.read("../pushes"), "once\n");
});
