// Tells what a tool can make again from what a person may have made, among the files that git ignores.

const REBUILT =
  /(^|\/)(node_modules|vendor|dist|build|_build|_site|out|obj|target|deps|coverage|htmlcov|test-results|playwright-report|venv|__pycache__|[^/]*\.egg-info|\.(venv|tox|nox|next|nuxt|turbo|yarn|gradle|terraform|svelte-kit|nyc_output|husky\/_)|\.[\w-]*cache)\/|(\.(py[co]|o|so|dylib|class|log|tsbuildinfo|DS_Store|coverage)|cache|coverage\.(out|xml))$/;

/** Whether an ignored path has the usual name of installed packages, a build's output or a cache. A folder's ends in a slash. */
export function isRebuilt(path: string): boolean {
  return REBUILT.test(path);
}
