// A whole `command` agent: it asks the chat-completions server at argv[2], and runs the tools that the model calls.
import { execSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';

const messages = [{ role: 'user', content: await text(process.stdin) }];
const report = { usage: { inputTokens: 0, outputTokens: 0 }, filesRead: [] };
const tools = {
  read({ filePath }) {
    report.filesRead.push(filePath);
    return readFileSync(filePath, 'utf8');
  },
  write: ({ filePath, content }) => writeFileSync(filePath, content),
  bash: ({ command }) => execSync(command, { encoding: 'utf8' }),
};

console.log(JSON.stringify({ ...(await converse()), ...report }));

async function converse() {
  const body = JSON.stringify({ messages });
  const response = await fetch(`${process.argv[2]}/v1/chat/completions`, { method: 'POST', body });
  if (!response.ok) return { error: { kind: response.status === 401 ? 'auth' : 'unavailable' } };
  const { choices, usage } = JSON.parse(/^data: (.*)/.exec(await response.text())[1]);
  report.usage.inputTokens += usage.prompt_tokens;
  report.usage.outputTokens += usage.completion_tokens;
  const { content, tool_calls: calls } = choices[0].delta;
  if (!calls) {
    console.log(content.split(/```|\{/)[0]);
    return JSON.parse(/\{.*\}/s.exec(content)[0]);
  }
  const { name, arguments: input } = calls[0].function;
  messages.push({ role: 'tool', content: tools[name](JSON.parse(input)) });
  return converse();
}
