// Node loads this before anything else that a check starts. It waits for a test runner to show.

const { accessSync, constants, writeSync } = require("node:fs");
const { isMainThread } = require("node:worker_threads");

const BROKEN_PIPE = 141;

if (isMainThread && canRecord()) {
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

function canRecord() {
  if (!process.env.CONVENE_TESTS) return false;
  try {
    accessSync(`${process.env.CONVENE_TESTS}/records`, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

/** The error could have been of any other pipe or socket. The process is ending in either case. */
function hasLostReader() {
  try {
    writeSync(1, "\n");
    return false;
  } catch (error) {
    return /** @type {NodeJS.ErrnoException} */ (error).code === "EPIPE";
  }
}
