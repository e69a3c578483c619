import OpenAI from "openai";

const client = new OpenAI({
  baseURL: `${process.env.MEMFOLD_URL ?? "http://127.0.0.1:8420"}/v1`,
  apiKey: process.env.MEMFOLD_API_KEY ?? "unused",
  defaultHeaders: { "X-Memfold-User": "ana" },
});
const model = process.env.MODEL ?? "gpt-4o-mini";
const weather = {
  name: "weather",
  description: "Today's weather in a city.",
  parameters: { type: "object", properties: { city: { type: "string" } }, required: ["city"] },
  function: () => "Sunny, 24 degrees.",
};

async function newChat(content: string) {
  const tools = [{ type: "function" as const, function: weather }];
  const chat = client.chat.completions.runTools({ model, stream: true, tools, messages: [{ role: "user", content }] });
  await chat.on("content", (text) => process.stdout.write(text)).done();
  console.log();
}

await newChat("I moved to Lisbon last week. What is the weather there?");
await newChat("Which city do I live in?");
