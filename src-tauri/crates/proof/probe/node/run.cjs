// Writes down what a test runner finds. Tests may mock any of Node's functions, so they are kept here.

const { openSync, realpathSync, writeSync } = require("node:fs");
const Module = require("node:module");
const { delimiter, isAbsolute, join, relative, sep } = require("node:path");

const { stringify } = JSON;
const folder = process.env.CONVENE_TESTS ?? "";
const root = process.env.CONVENE_TESTS_ROOT ?? "";

/** @typedef {"passed" | "failed" | "skipped"} Outcome */

/** One run of one runner. It counts as cut short unless it is ended as complete. */
class Run {
  static count = 0;
  failures = 0;
  isComplete = true;

  constructor() {
    Run.count += 1;
    const name = `${String(process.pid).padStart(10, "0")}-${process.hrtime.bigint()}.jsonl`;
    this.file = openSync(join(folder, "records", name), "a");
  }

  /**
   * @param {string | undefined} path
   * @param {string[]} titles From the outermost suite to the test.
   * @param {Outcome} outcome
   * @param {string} [own] The title of the test that it is a part of, or its own.
   */
  test(path, titles, outcome, own = titles.at(-1) ?? "") {
    const file = path && inProject(path);
    const name = wellFormed([...(file ? [file] : []), ...titles].join(" > "));
    this.failures += Number(outcome === "failed");
    this.write({ test: { name, function: wellFormed(own), file, outcome } });
  }

  end() {
    if (this.isComplete) this.write("complete");
  }

  /** @param {unknown} line */
  write(line) {
    writeSync(this.file, `${stringify(line)}\n`);
  }
}

/** @param {string} text */
function wellFormed(text) {
  return text.replace(/\p{Surrogate}/gu, "\uFFFD");
}

/** @param {string} path */
function inProject(path) {
  const inside = relative(root, path);
  return inside.startsWith(`..${sep}`) || isAbsolute(inside)
    ? undefined
    : inside.replaceAll(sep, "/");
}

/** From now on, the runners that this process starts are its tests' own, and are not watched. */
function hideFromChildren() {
  const { env } = process;
  delete env.CONVENE_TESTS;
  for (const name of ["GOFLAGS", "NODE_OPTIONS", "PATH", "PYTEST_ADDOPTS", "PYTHONPATH"]) {
    const ours = env[`CONVENE_TESTS_${name}`];
    if (!ours) continue;
    const separator = name.endsWith("PATH") ? delimiter : " ";
    const value = env[name]?.replace(ours + separator, "").replace(ours, "");
    if (value) env[name] = value;
    else delete env[name];
  }
}

/** The program's own file, with links resolved, or "" if it has none. */
const main = (() => {
  try {
    return realpathSync(process.argv[1]).replaceAll(sep, "/");
  } catch {
    return "";
  }
})();

/** @type {{ request: RegExp, replace: (exports: any) => unknown }[]} */
const replacers = [];

/**
 * Lets `replace` stand between a CommonJS module and all who require it.
 * @param {RegExp} request
 * @param {(exports: any) => unknown} replace
 */
function onRequire(request, replace) {
  // One wrapper serves all, since each adds a line to the stack of an error.
  if (replacers.push({ request, replace }) > 1) return;
  const loader = /** @type {any} */ (Module);
  const load = loader._load;
  const replaced = new WeakMap();
  /** @param {[string, ...unknown[]]} parameters */
  loader._load = function (...parameters) {
    const exports = load.apply(this, parameters);
    const replacer = replacers.find(({ request }) => request.test(parameters[0]));
    if (!replacer || Object(exports) !== exports) return exports;
    if (!replaced.has(exports)) replaced.set(exports, replacer.replace(exports));
    return replaced.get(exports);
  };
}

module.exports = { Run, hideFromChildren, main, onRequire };
