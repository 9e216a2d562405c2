export type Reply = { text: string } | { tool: string; input: object | string };

/** One model API, with the tools of the CLI that speaks it. */
export interface Dialect {
  route: string;
  turn(body): number;
  read(path: string): Reply;
  write(path: string, content: string): Reply;
  shell(command: string): Reply;
  events(reply: Reply, id: string, model: string): unknown[];
  errorFields?(status: number): object;
}

/** What every reply is billed. The input includes the cached tokens. */
export const TOKENS = { input: 1000, cached: 600, output: 50 };

const anthropic: Dialect = {
  route: '/v1/messages',
  turn: ({ messages }) => messages.flatMap(({ content }) => content).filter(({ type }) => type === 'tool_use').length,
  read: (file_path) => ({ tool: 'Read', input: { file_path } }),
  write: (file_path, content) => ({ tool: 'Write', input: { file_path, content } }),
  shell: (command) => ({ tool: 'Bash', input: { command } }),
  events(reply, id, model) {
    const usage = {
      input_tokens: TOKENS.input - TOKENS.cached,
      cache_read_input_tokens: TOKENS.cached,
      output_tokens: 0,
    };
    const [block, delta, stop_reason] =
      'text' in reply
        ? [{ type: 'text', text: '' }, { type: 'text_delta', text: reply.text }, 'end_turn']
        : [
            { type: 'tool_use', id: `toolu_${id}`, name: reply.tool, input: {} },
            { type: 'input_json_delta', partial_json: JSON.stringify(reply.input) },
            'tool_use',
          ];
    return [
      {
        type: 'message_start',
        message: { type: 'message', id: `msg_${id}`, model, role: 'assistant', content: [], usage },
      },
      { type: 'content_block_start', index: 0, content_block: block },
      { type: 'content_block_delta', index: 0, delta },
      { type: 'content_block_stop', index: 0 },
      { type: 'message_delta', delta: { stop_reason }, usage: { output_tokens: TOKENS.output } },
      { type: 'message_stop' },
    ];
  },
};

const responses: Dialect = {
  route: '/v1/responses',
  turn: ({ input }) => input.filter(({ type }) => type?.endsWith('_call')).length,
  read: (path) => responses.shell(`cat '${path}'`),
  write(path, content) {
    const added = content.replace(/\n$/, '').replace(/^/gm, '+');
    return { tool: 'apply_patch', input: `*** Begin Patch\n*** Add File: ${path}\n${added}\n*** End Patch\n` };
  },
  shell: (cmd) => ({ tool: 'exec_command', input: { cmd, login: false } }),
  events(reply, id) {
    const usage = {
      input_tokens: TOKENS.input,
      input_tokens_details: { cached_tokens: TOKENS.cached },
      output_tokens: TOKENS.output,
      total_tokens: TOKENS.input + TOKENS.output,
    };
    return [
      { type: 'response.created', response: { id } },
      { type: 'response.output_item.done', item: responseItem(reply, id) },
      { type: 'response.completed', response: { id, usage } },
    ];
  },
};

function responseItem(reply: Reply, id: string) {
  if ('text' in reply)
    return { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: reply.text }] };
  const { tool: name, input } = reply;
  if (typeof input === 'string') return { type: 'custom_tool_call', call_id: id, name, input };
  return { type: 'function_call', call_id: id, name, arguments: JSON.stringify(input) };
}

const gemini: Dialect = {
  route: ':streamGenerateContent',
  turn: ({ contents }) => contents.flatMap(({ parts }) => parts).filter((part) => part.functionCall).length,
  read: (file_path) => ({ tool: 'read_file', input: { file_path } }),
  write: (file_path, content) => ({ tool: 'write_file', input: { file_path, content } }),
  shell: (command) => ({ tool: 'run_shell_command', input: { command } }),
  errorFields: (code) => ({ code }),
  events(reply) {
    const part = 'text' in reply ? reply : { functionCall: { name: reply.tool, args: reply.input } };
    const usageMetadata = {
      promptTokenCount: TOKENS.input,
      cachedContentTokenCount: TOKENS.cached,
      candidatesTokenCount: TOKENS.output,
    };
    return [{ candidates: [{ content: { role: 'model', parts: [part] }, finishReason: 'STOP' }], usageMetadata }];
  },
};

const chat: Dialect = {
  route: '/v1/chat/completions',
  turn: ({ messages }) => messages.filter(({ role }) => role === 'tool').length,
  read: (filePath) => ({ tool: 'read', input: { filePath } }),
  write: (filePath, content) => ({ tool: 'write', input: { filePath, content } }),
  shell: (command) => ({ tool: 'bash', input: { command, description: 'Run a command' } }),
  events(reply, id) {
    const call = 'tool' in reply && { name: reply.tool, arguments: JSON.stringify(reply.input) };
    const delta = call ? { tool_calls: [{ index: 0, id, type: 'function', function: call }] } : { content: reply.text };
    const usage = {
      prompt_tokens: TOKENS.input,
      prompt_tokens_details: { cached_tokens: TOKENS.cached },
      completion_tokens: TOKENS.output,
    };
    return [{ id, choices: [{ index: 0, delta, finish_reason: call ? 'tool_calls' : 'stop' }], usage }, '[DONE]'];
  },
};

export const DIALECTS = { anthropic, responses, gemini, chat };
