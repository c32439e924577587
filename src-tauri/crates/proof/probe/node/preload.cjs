// Node loads this before anything else that a check starts. It waits for a test runner to show.

const { isMainThread } = require("node:worker_threads");

const BROKEN_PIPE = 141;

if (process.env.CONVENE_TESTS && isMainThread) {
  const { Run } = require("./run.cjs");
  for (const runner of ["node-test", "jest", "vitest", "mocha"]) {
    require(`./${runner}.cjs`).watch();
  }
  process.on("uncaughtExceptionMonitor", (error) => {
    const isFatal = process.listenerCount("uncaughtException") === 0;
    const isBrokenPipe = /** @type {NodeJS.ErrnoException} */ (error)?.code === "EPIPE";
    if (isFatal && isBrokenPipe && Run.count === 0 && hasLostReader()) {
      // As SIGPIPE ends other programs, which the check's shell knows for what it is.
      process.exit(BROKEN_PIPE);
    }
  });
}

/** The error could have been of any other pipe or socket. The process is ending in either case. */
function hasLostReader() {
  try {
    require("node:fs").writeSync(1, "\n");
    return false;
  } catch (error) {
    return /** @type {NodeJS.ErrnoException} */ (error).code === "EPIPE";
  }
}
