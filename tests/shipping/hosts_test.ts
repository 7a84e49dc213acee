// GitLab and other hosts. Each remote's address leads to a local bare repo.
import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { parseRemoteUrl } from "../../lib/shipping/forge.ts";
import { bareOf, BRANCH, finished, hosted, pushed } from "../support/shipping.ts";
import { failed, PATH, play, review, succeeded } from "../support/workspace.ts";

const REQUEST = "https://gitlab.localhost/acme/api/-/merge_requests/7";

/** Gives the repo a remote at `url`, whose hook records the push options and answers as GitLab does. */
async function addRemote(w, name, url, { takesOptions = true } = {}) {
  const bare = bareOf(w, name === "origin" ? "api" : name);
  await w.git(".", "clone", "-q", "--bare", "api", bare);
  await w.git(bare, "config", "receive.advertisePushOptions", `${takesOptions}`);
  const script = `#!/bin/sh
: > ${w.base}/options; at=0
while [ $at -lt "\${GIT_PUSH_OPTION_COUNT:-0}" ]; do
  printenv GIT_PUSH_OPTION_$at >> ${w.base}/options; at=$((at + 1))
done
[ $at = 0 ] && [ ! -e opened ] || { touch opened; echo "View merge request:"; echo "  ${REQUEST}"; }
`;
  Deno.chmodSync(w.write(`${bare}/hooks/post-receive`, script), 0o755);
  await w.git("api", "config", `url.${bare}.insteadOf`, url);
  await w.git("api", "remote", "add", "-f", name, url);
}

/** Ships with a `gh` that was never logged in. */
function ship(w, ...args) {
  Deno.chmodSync(w.write("../bin/gh", "#!/bin/sh\nexit 4\n"), 0o755);
  return w.cli(["plan:ship", ...args], { env: { PATH: `${w.base}/bin:${PATH}` } });
}

const optionsSeen = (w) => w.read("../options").split("\n").filter(Boolean);

Deno.test("on GitLab the push opens one merge request, and later pushes leave its text alone", async () => {
  using w = await hosted(["api"], null);
  await addRemote(w, "origin", "https://gitlab.localhost/acme/api.git");
  w.configure({ ship: { draft: true } });
  await finished(w, ["api"]);
  assertStringIncludes(succeeded(await ship(w)).stdout, `into main: ${REQUEST}`);
  const options = optionsSeen(w);
  assertMatch(
    options.splice(3, 1)[0],
    /^merge_request\.description=<details>\\n<summary>.*## Steps\\n/,
  );
  assertEquals(
    options,
    ["create", "target=main", "title=limits", "draft"].map((each) => `merge_request.${each}`),
  );

  w.write("api/limits.js", "more\n");
  await play(w.s, review(w.p.master, "APPROVED"));
  assertEquals([succeeded(await ship(w, "--json")).json.repos[0].url, optionsSeen(w)], [
    REQUEST,
    [],
  ]);
  await w.git(bareOf(w, "api"), "branch", "-qD", BRANCH);
  assertStringIncludes(succeeded(await ship(w)).stdout, "is merged or closed");
  w.write("api/limits.js", "later\n");
  await play(w.s, review(w.p.master, "APPROVED"));
  failed(await ship(w), 1, "Cherry-pick the newer commits");
  assertEquals(await pushed(w, "api"), []);
});

Deno.test("a GitLab of any name is known by its pipeline, and a fork names the project", async () => {
  using w = await hosted(["api"], null);
  w.write("api/.gitlab-ci.yml", "test:\n  script: make\n");
  await w.commit("api");
  await addRemote(w, "origin", "https://code.localhost/me/api.git");
  await addRemote(w, "upstream", "https://code.localhost/acme/shop/api.git");
  await finished(w, ["api"]);
  succeeded(await ship(w));
  assert(optionsSeen(w).includes("merge_request.target_project=acme/shop/api"));
});

for (const host of ["bitbucket", "gitlab"]) {
  Deno.test(`a ${host} remote that takes no push options gets the push, and the person the description`, async () => {
    using w = await hosted(["api"], null);
    await addRemote(w, "origin", `https://${host}.localhost/acme/api.git`, { takesOptions: false });
    await finished(w, ["api"]);
    const { stdout } = succeeded(await ship(w));
    assertStringIncludes(w.read(/Its description is in (.*)/.exec(stdout)[1]), "## Steps");
    assertEquals([await pushed(w, "api"), /\bgh\b/.test(stdout)], [["limits"], false]);
  });
}

Deno.test("a remote's address gives its host and project, without credentials", () => {
  const cases = {
    "git@github.com:acme/api.git": ["github.com", "acme/api", true],
    "work:acme/api": ["work", "acme/api", true],
    "ssh://git@gitlab.example.com:2222/acme/shop/api.git/": [
      "gitlab.example.com",
      "acme/shop/api",
      true,
    ],
    "https://me:word@github.com/acme/api": ["github.com", "acme/api", false],
    "/srv/git/api.git": undefined,
    "../a:b/api.git": undefined,
    "file:///srv/git/api.git": undefined,
  };
  for (const [url, wanted] of Object.entries(cases)) {
    const found = parseRemoteUrl(url);
    assertEquals(found && [found.host, found.path, found.isSsh], wanted, url);
  }
});
