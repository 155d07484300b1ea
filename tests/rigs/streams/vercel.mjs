// Serves the streams of Vercel's AI SDK 4 and 6 on a free port, which it prints. The model is a stand-in.
import { createServer } from "node:http";
import * as ai4 from "ai4";
import * as ai6 from "ai6";

const WORDS = ["The ferry ", "sails ", "at ten."];
const ERROR = { type: "error", error: new Error("overloaded") };

function model(specificationVersion, parts) {
  const doStream = async () => ({ stream: ReadableStream.from(parts), rawCall: {} });
  return { specificationVersion, provider: "stand-in", modelId: "m", supportedUrls: {}, doStream };
}

function version4(fails, response) {
  const parts = [
    { type: "reasoning", textDelta: "Let me think." },
    ...WORDS.map((textDelta) => ({ type: "text-delta", textDelta })),
    fails ? ERROR : { type: "finish", finishReason: "stop", usage: { promptTokens: 12, completionTokens: 3 } },
  ];
  ai4.streamText({ model: model("v1", parts), prompt: "Q" }).pipeDataStreamToResponse(response, { sendReasoning: true });
}

function version6(fails, response) {
  const usage = { inputTokens: { total: 12 }, outputTokens: { total: 3 } };
  const parts = [
    { type: "reasoning-start", id: "r" },
    { type: "reasoning-delta", id: "r", delta: "Let me think." },
    { type: "reasoning-end", id: "r" },
    { type: "text-start", id: "t" },
    ...WORDS.map((delta) => ({ type: "text-delta", id: "t", delta })),
    { type: "text-end", id: "t" },
    fails ? ERROR : { type: "finish", finishReason: { unified: "stop" }, usage },
  ];
  ai6.streamText({ model: model("v3", parts), prompt: "Q", onError() {} }).pipeUIMessageStreamToResponse(response);
}

const server = createServer((request, response) => {
  (request.url.startsWith("/4") ? version4 : version6)(request.url.endsWith("fail"), response);
});
server.listen(0, "127.0.0.1", () => console.log(server.address().port));
