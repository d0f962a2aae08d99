// Uses `@openai/codex-sdk` as its README does, and prints the results as JSON.
// Arguments: the SDK's module, the `codex` executable, and a file that appears when it is time to abort.

import { existsSync } from "node:fs";
import { setTimeout } from "node:timers/promises";

const [modulePath, codexPathOverride, abortFile] = process.argv.slice(2);
const { Codex } = await import(modulePath);
const codex = new Codex({ codexPathOverride });
const options = { sandboxMode: "workspace-write", modelReasoningEffort: "low" };

const thread = codex.startThread(options);
const run = await thread.run("remember apricot");

const stream = await Array.fromAsync((await thread.runStreamed("make the marker")).events);

const resumedThread = codex.resumeThread(thread.id, options);
const resumed = await resumedThread.run("which fruit");

const outputSchema = {
  type: "object",
  properties: { count: { type: "integer" } },
  required: ["count"],
  additionalProperties: false,
};
const structured = await resumedThread.run("count files", { outputSchema });

const controller = new AbortController();
const abortedRun = thread.run("please wait", { signal: controller.signal });
while (!existsSync(abortFile)) await setTimeout(20);
controller.abort();
const abortError = await abortedRun.then(() => null, (error) => error.name);

console.log(JSON.stringify({ threadId: thread.id, run, stream, resumed, structured, abortError }));
