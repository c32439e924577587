// Records what Jest runs. A reporter on the command line would replace the project's own.

const { Run, hideFromChildren, onRequire } = require("./run.cjs");

/**
 * @typedef {object} FileResult
 * @property {string} testFilePath
 * @property {{ message?: string }} [testExecError]
 * @property {{ ancestorTitles: string[], title: string, status: string, failing?: boolean }[]} testResults
 */

const NO_TESTS = "Your test suite must contain at least one test.";

/** @type {InstanceType<typeof Run> | undefined} */
let run;
/** @type {{ numTotalTestSuites: number } | undefined} */
let totals;
let files = 0;

function watch() {
  onRequire(/^@jest\/core$/, (core) => ({
    __esModule: true,
    ...core,
    /** @param {unknown[]} parameters */
    runCLI: async (...parameters) => {
      if (Run.count > 0) return core.runCLI(...parameters);
      const own = new Run();
      run = own;
      hideFromChildren();
      process.on("exit", () => {
        own.isComplete &&= files >= (totals?.numTotalTestSuites ?? 0);
        own.end();
      });
      try {
        return await core.runCLI(...parameters);
      } catch (error) {
        own.isComplete = false;
        throw error;
      }
    },
  }));
  onRequire(/^@jest\/test-result$/, (results) => ({
    __esModule: true,
    ...results,
    makeEmptyAggregatedTestResult: () => {
      const empty = results.makeEmptyAggregatedTestResult();
      totals ??= empty;
      return empty;
    },
    /** @type {(all: unknown, file: FileResult) => void} */
    addResult: (all, file) => {
      results.addResult(all, file);
      if (run) record(run, file);
    },
  }));
}

/**
 * @param {InstanceType<typeof Run>} run
 * @param {FileResult} file
 */
function record(run, file) {
  files += 1;
  run.isComplete &&= !file.testExecError || file.testExecError.message === NO_TESTS;
  for (const { ancestorTitles, title, status, failing } of file.testResults) {
    const other = status === "passed" && !failing ? "passed" : "skipped";
    run.test(file.testFilePath, [...ancestorTitles, title], status === "failed" ? status : other);
  }
}

module.exports = { watch };
