// Records what Mocha runs. It takes only one reporter, and that is the project's.

const { Run, hideFromChildren, onRequire } = require("./run.cjs");

/** @typedef {{ type: string, file?: string, titlePath(): string[] }} Runnable */

const patched = new WeakSet();
let depth = 0;

function watch() {
  onRequire(/(^|[\\/])mocha(\.js)?$/, (Mocha) => {
    if (Mocha.Runner?.prototype?.run && !patched.has(Mocha)) patch(Mocha);
    return Mocha;
  });
}

/** @param {any} Mocha */
function patch(Mocha) {
  patched.add(Mocha);
  const { loadFilesAsync } = Mocha.prototype;
  /** @param {unknown[]} parameters */
  Mocha.prototype.loadFilesAsync = async function (...parameters) {
    const run = depth === 0 ? new Run() : undefined;
    await loadFilesAsync.apply(this, parameters);
    run?.end();
  };
  const { run: original } = Mocha.Runner.prototype;
  /** @param {unknown[]} parameters */
  Mocha.Runner.prototype.run = function (...parameters) {
    if (depth === 0) listen(this);
    depth += 1;
    this.once("end", () => {
      depth -= 1;
    });
    return original.apply(this, parameters);
  };
}

/** @param {NodeJS.EventEmitter & { total: number }} runner */
function listen(runner) {
  const run = new Run();
  const seen = new Set();
  hideFromChildren();
  /** @param {import("./run.cjs").Outcome} outcome */
  const note = (outcome) => (/** @type {Runnable} */ test) => {
    // A hook has failed, or a test that had already ended.
    if (test.type !== "test" || seen.has(test)) {
      run.isComplete = false;
    } else {
      seen.add(test);
      run.test(test.file, test.titlePath(), outcome);
    }
  };
  runner.on("pass", note("passed")).on("fail", note("failed")).on("pending", note("skipped"));
  runner.once("end", () => {
    run.isComplete &&= seen.size >= runner.total || run.failures === 0;
    run.end();
  });
}

module.exports = { watch };
