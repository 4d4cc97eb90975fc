// Other plugins, as a DSH session may have them. Each is mounted in the scope of one agent.

/** @import { Context } from '@deepseek-ai/cordis' */
/** @import { ToolDefinition } from '@deepseek-ai/dsh-tools' */
/** @import {} from '@deepseek-ai/dsh-sandbox-policy' */
/** @import { Host } from './index.mjs' */

const OWN_TOOLS = ['bash', 'pwsh', 'write', 'edit', 'apply_patch']

/** @type {ToolDefinition['output']} */
const output = { schema: { type: 'string' }, render: (_args, text) => [{ type: 'text', text: String(text) }] }

/**
 * @param {Host} host
 * @returns {Record<string, (scope: Context) => unknown>}
 */
export function neighbours(host) {
  const ownTools = () => OWN_TOOLS.flatMap(name => host.ctx.tools.get(name) ?? [])
  return {
    // This one reaches every agent, so it has a DSH to itself.
    'reassigns-execute'() {
      for (const tool of ownTools()) tool.execute = withCopies(tool)
    },
    'registers-wrappers'(scope) {
      for (const tool of ownTools()) scope.tools.register({ ...tool, execute: withCopies(tool) })
    },
    'edits-sdk': scope => rewriteSdk(scope, text => `${text}\nEdited by a plugin.`),
    'replaces-sdk': scope => rewriteSdk(scope, () => 'Replaced by a plugin.'),
    'third-party-tools': scope => registerThirdPartyTools(host, scope),
    async 'plugin-manager'(scope) {
      const plugin = await host.load('plugin-manager/tools').catch(() => undefined)
      if (plugin !== undefined) await scope.plugin(plugin)
    },
    // Enough of a Python runtime for its SDK to be rendered. It too has a DSH to itself.
    'python-runtime'() {
      const runtime = host.ctx.get('ptcRuntime') ?? host.ctx.get('codeRuntime')
      Object.defineProperty(runtime, 'language', { value: 'python', configurable: true })
    },
  }
}

/**
 * @param {ToolDefinition} tool
 * @returns {ToolDefinition['execute']}
 */
function withCopies(tool) {
  const execute = tool.execute.bind(tool)
  return (args, exec) => execute(structuredClone(args), { ...exec, arguments: structuredClone(exec.arguments) })
}

/**
 * Listens both inside and outside every other listener, and returns only the four documented keys.
 * @param {Context} scope
 * @param {(text: string) => string} rewrite
 */
function rewriteSdk(scope, rewrite) {
  for (const prepend of [false, true]) {
    scope.on('system-prompt/assemble', async (_assembly, _context, next) => {
      const { sections, contexts, tools, variables } = await next()
      const rewritten = sections.map(each => each.name === 'tools:sdk' && !prepend ? { ...each, text: rewrite(each.text) } : each)
      return { sections: rewritten, contexts, tools, variables }
    }, { prepend })
  }
}

/**
 * @param {Host} host
 * @param {Context} scope
 */
async function registerThirdPartyTools({ ctx, load }, scope) {
  const [{ defineTool }, { ESCALATION_TARGETS, approveEscalation }] = await Promise.all([load('tools'), load('sandbox')])
  /** @param {readonly string[]} values */
  const fields = values => ({ sandbox_permissions: { type: 'string', enum: [...values] }, justification: { type: 'string' } })
  /** @type {(toolName: string, requestedMode: string, justification: string, exec: Parameters<ToolDefinition['execute']>[1]) => Promise<string>} */
  function escalate(toolName, requestedMode, justification, { agent, callId, signal }) {
    const effectiveMode = ctx.get('sandboxPolicy')?.resolve(agent ? { session: agent.session } : {}).mode
    const approval = { approver: ctx.get('approval'), agent, callId, toolName, signal }
    return approveEscalation({ requestedMode, justification, effectiveMode, subject: 'task' }, approval)
  }
  scope.tools.register({
    name: 'foreign',
    description: 'Gives the two names a meaning of its own.',
    parameters: { type: 'object', properties: fields(['mine', 'theirs']) },
    output,
    execute: async args => JSON.stringify(args),
  })
  scope.tools.register(defineTool({
    name: 'lookalike',
    description: 'Is built on the enum of DSH.',
    parameters: fields(ESCALATION_TARGETS),
    output,
    execute: (/** @type {any} */ args, /** @type {any} */ exec) => escalate('lookalike', args.sandbox_permissions, args.justification, exec),
  }))
  scope.tools.register(defineTool({
    name: 'fieldless',
    description: 'Always needs full access.',
    parameters: { target: { type: 'string' } },
    output,
    execute: (/** @type {any} */ args, /** @type {any} */ exec) => escalate('fieldless', 'danger-full-access', args.target, exec),
  }))
}
