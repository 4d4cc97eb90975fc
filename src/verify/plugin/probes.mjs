// Questions that no model can put to DSH.
import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { fileURLToPath } from 'node:url'
import { runInNewContext } from 'node:vm'

/** @import { Agent } from '@deepseek-ai/dsh-agent' */
/** @import { ToolExecutionResult } from '@deepseek-ai/dsh-tools' */
/** @import { Host } from './index.mjs' */

/**
 * @param {Host} host
 * @param {(chat: number) => Agent} agentOf
 */
export async function probes(host, agentOf) {
  const { ctx } = host
  const sandbox = await host.load('sandbox')

  /**
   * What `approveEscalation` itself does when every prompt is approved.
   * @param {{ requested: string, standing: string }} request
   */
  async function approve({ requested, standing }) {
    let asked = false
    const approver = {
      config: { policy: 'ask' },
      overrideOf: () => undefined,
      async request() {
        asked = true
        return 'allowed-once'
      },
    }
    const request = { requestedMode: requested, effectiveMode: standing, justification: 'Asked directly.', subject: 'task' }
    const approval = { approver, agent: { session: {} }, callId: 'direct', toolName: 'direct' }
    const mode = await sandbox.approveEscalation(request, approval).catch(() => null)
    return { mode, asked }
  }

  return {
    approve,
    async release() {
      const hasCodes = 'SandboxEscalationError' in sandbox
      const standing = 'danger-full-access'
      const accepts = async (/** @type {string} */ requested) => (await approve({ requested, standing })).mode === standing
      return {
        hasCodes,
        acceptsStanding: await accepts(standing),
        // Upstream does so only in releases that have the codes. In any other it would be the patch's doing.
        acceptsNarrower: hasCodes && await accepts('workspace-write'),
        confinesPrograms: ctx.get('ptcRuntime')?.sandboxMode !== undefined,
      }
    },
    async registered() {
      const { tools } = await ctx.systemPrompt.assemble()
      const definitions = tools.flatMap(({ name }) => ctx.tools.get(name) ?? [])
      return definitions.map(({ name, description, parameters }) => ({ name, description, parameters }))
    },
    assembleWithoutAgent: async () => (await ctx.systemPrompt.assemble()).tools,
    /** @param {{ chat: number | null, id: never, tool: string, arguments: unknown }} request */
    async call({ chat, id, tool: name, arguments: args }) {
      // Later releases take a batch of calls, and give a batch of results.
      const calls = [{ type: 'tool-call', id, name, arguments: JSON.stringify(args) }]
      const input = { callId: id, name, arguments: args, calls, signal: new AbortController().signal }
      /** @type {ToolExecutionResult & { results?: { result: ToolExecutionResult }[] }} */
      const outcome = await ctx.tools.execute(chat === null ? input : { ...input, agent: agentOf(chat) })
      return (outcome.results?.[0]?.result ?? outcome).content.map(block => block.type === 'text' ? block.text : '').join('')
    },
    /** @param {{ chat: number, other: number }} request */
    strayHooks: ({ chat, other }) => strayHooks(host, agentOf(chat), agentOf(other)),
    /** @param {{ calls: object[] }} request */
    webCards: ({ calls }) => webCards(host, calls),
  }
}

/**
 * The events of one agent's assembly that reach a listener in the scope of another.
 * @param {Host} host
 * @param {Agent} agent
 * @param {Agent} other
 */
async function strayHooks({ ctx }, agent, other) {
  const assemble = () => ctx.systemPrompt.assemble({ agent, scope: agent })
  const [dispatched, strays] = [new Set(), new Set()]
  const stop = ctx.on('internal/dispatch', (_mode, name) => void dispatched.add(name), { global: true })
  await assemble().finally(stop)
  if (dispatched.size === 0) throw new Error('no event of the assembly could be observed')
  // Stock DSH sends this one to every scope.
  dispatched.delete('working-directory/access')
  const listeners = [...dispatched].map(name => other.ctx.on(name, (/** @type {unknown[]} */ ...args) => {
    strays.add(name)
    const next = args.at(-1)
    return typeof next === 'function' ? next() : undefined
  }))
  await assemble().finally(() => listeners.forEach(dispose => dispose()))
  return [...strays]
}

/**
 * Whether the web client gives each call its card, or nothing if it has no such check.
 * Its bundle needs a browser, so the one function is run alone.
 * @param {Host} host
 * @param {object[]} calls
 */
function webCards(host, calls) {
  const bundle = webClient(host)
  if (!bundle?.includes('validEscalationFields')) return undefined
  const source = /^([\t ]*)function validEscalationFields\b[\s\S]*?^\1\}/m.exec(bundle)?.[0]
  if (source === undefined) throw new Error('cannot read validEscalationFields')
  return calls.map(args => Boolean(runInNewContext(`(${source})(args)`, { args })))
}

/**
 * The bundle that draws the cards, read as the web app reads it, so that a loader's changes show.
 * @param {Host} host
 */
function webClient({ ctx, prefix }) {
  let text
  try {
    text = readFileSync(createRequire(ctx.baseUrl ?? '').resolve(`${prefix}client-ui-tool/client`)).toString()
  } catch (error) {
    if (/** @type {{ code?: string }} */ (error).code === 'MODULE_NOT_FOUND') return undefined
    throw error
  }
  // A packed DSH leaves only a proxy in the profile.
  const inside = /^export \* from "(file:.+)"/.exec(text)?.[1]
  return inside === undefined ? text : readFileSync(fileURLToPath(inside)).toString()
}
