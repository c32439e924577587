// Records what Vitest has run, as it exits. A reporter on the command line would replace the
// project's own, so its state is reached through the first of its own parts that is handed it.

const { existsSync } = require("node:fs");
const Module = require("node:module");
const { dirname, join } = require("node:path");
const { pathToFileURL } = require("node:url");
const { Run, hideFromChildren, main } = require("./run.cjs");

/**
 * @typedef {object} Task
 * @property {string} name
 * @property {string} mode
 * @property {boolean} [fails]
 * @property {Task[]} [tasks]
 * @property {{ state: string, errors?: { message?: string }[] }} [result]
 *
 * @typedef {object} Vitest
 * @property {{ bail?: number }} config
 * @property {{ getFiles(): (Task & { filepath: string, projectName?: string })[], getPaths(): string[] }} state
 */

const NO_TESTS = /^No test (suite )?found in /;

/** @type {Vitest | undefined} */
let vitest;

function watch() {
  if (!/\/vitest\/(vitest\.mjs|dist\/cli\.js)$/.test(main)) return;
  const loader = /** @type {any} */ (Module);
  const { runMain } = loader;
  /** @param {unknown[]} parameters */
  loader.runMain = (...parameters) => {
    // A version that cannot be watched is judged by its exit status.
    const begin = () => runMain(...parameters);
    listen().then(begin, begin);
  };
}

async function listen() {
  const dist = main.endsWith(".mjs") ? join(dirname(main), "dist") : dirname(main);
  /** @param {string} name */
  const load = (name) =>
    existsSync(join(dist, name)) ? import(pathToFileURL(join(dist, name)).href) : {};
  const node = /** @type {any} */ (await load("node.js"));
  const { ReportersMap } = node.ReportersMap ? node : await load("reporters.js");
  for (const { prototype } of Object.values(ReportersMap)) {
    const { onInit } = prototype;
    /** @param {Vitest} context */
    prototype.onInit = function (context) {
      vitest ??= context;
      return onInit?.call(this, context);
    };
  }
  const { sort } = node.BaseSequencer.prototype;
  /** @param {unknown} files */
  node.BaseSequencer.prototype.sort = function (files) {
    vitest ??= this.ctx;
    return sort.call(this, files);
  };
  hideFromChildren();
  process.on("exit", (status) => {
    if (vitest) record(vitest);
    else if (status !== 0) new Run();
  });
}

/** @param {Vitest} vitest */
function record({ config, state }) {
  const run = new Run();
  const files = state.getFiles();
  /** @type {(task: Task) => number} */
  const failures = ({ tasks, result }) =>
    tasks?.reduce((sum, task) => sum + failures(task), 0) ?? Number(result?.state === "fail");
  const failed = files.reduce((sum, file) => sum + failures(file), 0);
  const hasBailed = Boolean(config.bail && failed >= config.bail);

  /** @type {(path: string, task: Task, titles: string[], isBroken: boolean) => void} */
  const visit = (path, { tasks, result, mode, fails }, titles, isBroken) => {
    if (tasks) {
      const hasError =
        result?.errors?.some((error) => !NO_TESTS.test(error.message ?? "")) ?? false;
      run.isComplete &&= !hasError && (result !== undefined || mode !== "run");
      for (const task of tasks) visit(path, task, [...titles, task.name], isBroken || hasError);
    } else if (result?.state === "fail") {
      run.test(path, titles, "failed");
    } else if (result?.state === "pass") {
      run.test(path, titles, fails ? "skipped" : "passed");
    } else if (isBroken || hasBailed || (mode === "run" && result?.state !== "skip")) {
      // Vitest also calls a test skipped if it never came to it.
      run.isComplete = false;
    } else {
      run.test(path, titles, "skipped");
    }
  };
  files.sort((a, b) => (a.projectName ?? "").localeCompare(b.projectName ?? ""));
  for (const file of files) visit(file.filepath, file, [], false);
  const seen = new Set(files.map((file) => file.filepath));
  run.isComplete &&= state.getPaths().every((path) => seen.has(path));
  run.end();
}

module.exports = { watch };
