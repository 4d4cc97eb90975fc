// Loaded into the DSH under test. It plays the user, and writes down what the model cannot see.
import { randomUUID } from 'node:crypto'
import { appendFileSync } from 'node:fs'

/** @typedef {import('@deepseek-ai/cordis').Context} Context */
/** @typedef {import('@deepseek-ai/dsh-tools').ToolDefinition} ToolDefinition */
/** @typedef {{ log: string, foreignTools: boolean, python: boolean }} Config */
/** @import {} from '@deepseek-ai/dsh-commands' */
/** @import {} from '@deepseek-ai/dsh-user-approval' */

export const name = 'verify'
export const inject = ['tools', 'commands']

/**
 * @param {string} name
 * @param {object} properties
 * @param {ToolDefinition['execute']} execute
 * @returns {ToolDefinition}
 */
function tool(name, properties, execute) {
  return {
    name,
    description: 'A test tool.',
    parameters: { type: 'object', properties },
    output: { schema: { type: 'string' }, render: (_args, text) => [{ type: 'text', text: String(text) }] },
    execute,
  }
}

/**
 * @param {Context} ctx
 * @param {Config} config
 */
export function apply(ctx, config) {
  /** @param {object} entry */
  const log = entry => appendFileSync(config.log, `${JSON.stringify(entry)}\n`)

  ctx.on('approval/request', async ({ callId, reason }) => {
    log({ call: callId, prompt: reason })
    return reason?.includes('expect a no') ? 'rejected' : 'allowed-once'
  })

  ctx.on('session/event', (_session, event) => {
    if (event.type === 'approval/asked') log({ call: event.data.callId, audited: true })
    if (event.type === 'tool/call') log({ call: event.data.callId, logged: JSON.parse(event.data.arguments) })
  })

  ctx.on('tools/result', (exec, result) => {
    const definition = ctx.tools.get(exec.name, exec.agent)
    log({ call: exec.callId, arguments: exec.arguments, has_card: definition?.presentCall?.(exec.arguments) !== undefined })
    if (!result.isError) log({ call: exec.callId, has_result_card: definition?.presentResult?.(exec.arguments, result) !== undefined })
    return undefined
  })

  // A neighbour that edits the SDK and returns only the documented keys.
  ctx.on('system-prompt/assemble', async (_assembly, _context, next) => {
    const { sections, contexts, tools, variables } = await next()
    const edited = sections.map(section => section.name === 'tools:sdk' ? { ...section, text: `${section.text}\nEdited by a plugin.` } : section)
    return { sections: edited, contexts, tools, variables }
  })

  ctx.tools.register(tool('user', { command: { type: 'string' }, say: { type: 'string' } }, async (args, { agent, signal }) => {
    const { command, say } = /** @type {{ command?: string, say?: string }} */ (args)
    if (agent === undefined) throw new Error('the user needs a session')
    if (command !== undefined) await ctx.commands.execute(agent, command, [], signal)
    const message = { id: randomUUID(), role: 'user', content: [{ type: 'text', text: say }], source: { kind: 'user' } }
    if (say !== undefined) agent.followup(/** @type {never} */ (message))
    return 'done'
  }))

  if (config.foreignTools) {
    for (const [name, values] of Object.entries({ foreign: ['mine', 'theirs'], lookalike: ['workspace-write', 'danger-full-access'] })) {
      const fields = { sandbox_permissions: { type: 'string', enum: values }, justification: { type: 'string' } }
      ctx.tools.register(tool(name, fields, async args => JSON.stringify(args)))
    }
  }

  // Enough of a runtime for its SDK to be rendered. No program is run on it.
  if (config.python) ctx.provide('codeRuntime', /** @type {never} */ ({ language: 'python' }))
}
