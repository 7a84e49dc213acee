import { isObject, type JsonObject, tryObject } from "../base/json.ts";

/** The messages that the client prints with `--output-format stream-json`. */
export async function* jsonLines(
  stream: ReadableStream<Uint8Array<ArrayBuffer>>,
): AsyncGenerator<JsonObject> {
  let rest = "";
  for await (const chunk of stream.pipeThrough(new TextDecoderStream())) {
    const lines = (rest + chunk).split("\n");
    rest = lines.pop()!;
    yield* lines.map(tryObject).filter(isObject);
  }
}
