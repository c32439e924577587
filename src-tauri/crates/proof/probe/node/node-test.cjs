// Records what node:test runs, in the process of each test file. A reporter would not do: Node
// refuses one from NODE_OPTIONS beside one that the command names without a destination.

const { readFileSync, statSync } = require("node:fs");
const { resolve } = require("node:path");
const { Readable } = require("node:stream");
const { fileURLToPath } = require("node:url");
const { Run, hideFromChildren, main } = require("./run.cjs");

/**
 * @typedef {object} Data
 * @property {string} name
 * @property {number} nesting
 * @property {string} [file]
 * @property {number} [line]
 * @property {number} [column]
 * @property {unknown} [skip]
 * @property {unknown} [todo]
 * @property {unknown} [expectFailure]
 * @property {{ type?: string, error?: { failureType?: string } }} [details]
 */

const MAX_SOURCE_BYTES = 1 << 20;
const options = `${process.execArgv.join(" ")} ${process.env.NODE_OPTIONS}`;
const isOneProcess = /test-isolation[= ]none/.test(options);
const isParent = process.execArgv.includes("--test") && !process.env.NODE_TEST_CONTEXT;
const folder = process.cwd();

/** @type {InstanceType<typeof Run> | undefined} */
let run;
let state = /** @type {"waiting" | "running" | "ended" | "parent"} */ ("waiting");
/** The suites and tests that are being reported, from the outermost. @type {string[]} */
const open = [];
/** A test is only known to be a part of another when that one ends. */
const held =
  /** @type {{ file?: string, titles: string[], outcome: import("./run.cjs").Outcome, own: string }[]} */ ([]);

function watch() {
  if (process.env.NODE_TEST_CONTEXT) hideFromChildren();
  if (process.env.NODE_TEST_CONTEXT || isParent) run = new Run();
  const { push } = Readable.prototype;
  Readable.prototype.push = function (chunk, encoding) {
    if (this.constructor?.name === "TestsStream" && chunk?.data) take(chunk.type, chunk.data);
    return push.call(this, chunk, encoding);
  };
  process.on("exit", (status) => {
    if (!run && Run.count === 0 && importsRunner()) run = new Run();
    if (!run) return;
    flush();
    const isOthers = state === "parent" || (isParent && state === "waiting");
    const isExplained = status === 0 || run.failures > 0 || isOthers;
    run.isComplete &&= state !== "running" && isExplained;
    run.end();
  });
}

function importsRunner() {
  if (!main || main.includes("/node_modules/")) return false;
  const found = statSync(main, { throwIfNoEntry: false });
  if (!found?.isFile() || found.size > MAX_SOURCE_BYTES) return false;
  return /(from|require\()\s*["']node:test["']/.test(readFileSync(main, "utf8"));
}

/**
 * @param {string} type
 * @param {Data} data
 */
function take(type, data) {
  if (state === "parent") return;
  // Another runner's test may well use node:test's mocks, or run its tests.
  if (!run && Run.count > 0) return;
  if (type === "test:plan" && data.nesting === 0 && state === "running") state = "ended";
  if (!["test:enqueue", "test:start", "test:pass", "test:fail"].includes(type)) return;
  run ??= new Run();
  const file = data.file?.startsWith("file:") ? fileURLToPath(data.file) : data.file;
  if (data.line === 1 && data.column === 1 && resolve(folder, data.name) === file) {
    // It stands for a whole file.
    if (state === "waiting" && !isOneProcess) state = "parent";
    run.isComplete &&= type !== "test:fail";
    return;
  }
  if (state === "waiting") {
    state = "running";
    hideFromChildren();
  }
  if (type === "test:start") open.splice(data.nesting, open.length, data.name);
  if (type !== "test:pass" && type !== "test:fail") return;

  const isSkipped = [data.skip, data.todo].some((mark) => mark !== undefined && mark !== false);
  const hasFailed = type === "test:fail" && !isSkipped;
  if (data.details?.type === "suite") {
    run.isComplete &&= !hasFailed || data.details.error?.failureType === "subtestsFailed";
  } else {
    const titles = [...open.slice(0, data.nesting), data.name];
    for (let index = held.length - 1; held[index]?.titles.length > titles.length; index -= 1) {
      if (titles.every((title, at) => held[index].titles[at] === title))
        held[index].own = data.name;
    }
    const outcome = hasFailed ? "failed" : isSkipped || data.expectFailure ? "skipped" : "passed";
    // A helper in another file may have declared it.
    held.push({ file: isOneProcess ? file : main || file, titles, outcome, own: data.name });
  }
  if (data.nesting === 0) flush();
}

function flush() {
  for (const test of held.splice(0)) run?.test(test.file, test.titles, test.outcome, test.own);
}

module.exports = { watch };
