// Runs Perfetto's trace processor, as built for its web page: node perfetto_engine.mjs DIRECTORY
// Takes all requests from stdin, and writes the replies to stdout, both in the processor's own protocol.
import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { runInNewContext } from "node:vm";

const STDIN = 0;
const bundled = (name) => readFileSync(join(process.argv[2], basename(name)));

// The engine believes that it is a web worker, and asks its server for its WebAssembly.
class LocalRequest {
  open(_method, url) {
    this.response = bundled(url);
  }
  send() {}
}
const worker = {
  WorkerGlobalScope: class {},
  XMLHttpRequest: LocalRequest,
  location: { href: "file:///engine_bundle.js" },
  console: new console.Console(process.stderr),
};
const borrowed = "crypto performance setTimeout clearTimeout TextDecoder TypeError Uint8Array WebAssembly";
for (const name of borrowed.split(" ")) worker[name] = globalThis[name];
worker.self = worker;
runInNewContext(bundled("engine_bundle.js").toString(), worker);

const port = { postMessage: (reply) => process.stdout.write(reply) };
worker.onmessage({ data: port });
// It finishes starting in a promise.
setImmediate(() => port.onmessage({ data: readFileSync(STDIN) }));
