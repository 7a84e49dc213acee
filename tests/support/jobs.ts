// Prints how many test files to run at once. A test spends much of its time waiting for the disk, a
// timer or a chain of short processes, so one file for each core would leave the cores idle.
console.log(Deno.env.get("DENO_JOBS") || String(navigator.hardwareConcurrency * 2));
