/**
 * Imports a module, named from `lib/`, when it is first needed. Each module adds to a hook's
 * start-up, and Deno reads all that is behind a literal `import()` even if it never runs.
 */
export function load<Module>(name: string): Promise<Module> {
  return import(import.meta.resolve(`../${name}.ts`));
}
