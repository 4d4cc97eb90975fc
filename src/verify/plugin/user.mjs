// Plays the user: opens DSH sessions, types into them and answers their prompts.
import { randomUUID } from 'node:crypto'
import { setTimeout } from 'node:timers/promises'

/** @import { Context } from '@deepseek-ai/cordis' */
/** @import { Agent } from '@deepseek-ai/dsh-agent' */
/** @import { Session, SessionId } from '@deepseek-ai/dsh-session' */
/** @import {} from '@deepseek-ai/dsh-agent-default-model' */
/** @import {} from '@deepseek-ai/dsh-commands' */
/** @import {} from '@deepseek-ai/dsh-sandbox-policy' */
/** @import {} from '@deepseek-ai/dsh-user-approval' */
/** @import { Host } from './index.mjs' */

/** @typedef {(scope: Context) => unknown} Setup */

/**
 * @param {Host} host
 * @param {Record<string, Setup>} neighbours
 */
export function user(host, neighbours) {
  const { ctx } = host
  const sessions = followChats(host)
  const inCodeMode = new Set()
  const agentOptions = ctx.agentDefaultModel.currentSelection()

  /** @param {number} chat */
  function agentOf(chat) {
    const id = sessions.get(chat)
    const agent = id && ctx.agents.get(id)
    if (!agent) throw new Error(`chat ${chat} has no agent`)
    return agent
  }

  /** @type {(chat: number, options: object) => Promise<Agent>} */
  async function create(chat, options) {
    const sessionId = /** @type {SessionId} */ (randomUUID())
    sessions.set(chat, sessionId)
    return (await ctx.agents.create({ sessionId, agentOptions, meta: { cwd: process.cwd() }, ...options })).agent
  }

  /** @type {(agent: Agent, preset: string) => Promise<unknown>} */
  const switchTo = (agent, preset) => ctx.commands.execute(agent, `/permission ${preset}`, [], new AbortController().signal)

  // A subagent is presented as its parent is, as it would be by a preset or a setting.
  ctx.on('agent/created', async ({ agent }) => {
    const { origin, parentSession } = agent.session.header
    if (origin === 'subagent' && inCodeMode.has(parentSession)) await presentAsCode(host, agent.ctx)
  })

  // The reason that a call gives says how the user is to answer it.
  ctx.on('approval/request', async ({ agent, reason = '' }, next) => {
    const preset = /switch to ([a-z-]+)/.exec(reason)?.[1]
    if (preset !== undefined) await switchTo(agent, preset)
    if (reason.includes('Say nothing')) return next()
    if (reason.includes('Say no')) return 'rejected'
    return reason.includes('Cancel') ? 'cancelled' : 'allowed-once'
  })

  return {
    agentOf,
    /** @param {{ chat: number, codeMode: boolean, neighbour: string | null }} request */
    async open({ chat, codeMode, neighbour }) {
      /** @param {Context} scope */
      const setup = async (scope) => {
        if (codeMode) await presentAsCode(host, scope)
        if (neighbour !== null) await neighbours[neighbour]?.(scope)
      }
      const agent = await create(chat, { setup })
      if (codeMode) inCodeMode.add(agent.session.id)
    },
    /** @param {{ chat: number, of: number }} request */
    async branch({ chat, of }) {
      await create(chat, branchOptions(agentOf(of).session))
    },
    /** @param {{ chat: number, of: number }} request */
    async resume({ chat, of }) {
      const resumeSessionId = /** @type {SessionId} */ (sessions.get(of))
      while (ctx.agents.get(resumeSessionId) !== undefined) await setTimeout(5)
      sessions.delete(of)
      sessions.set(chat, resumeSessionId)
      await ctx.agents.resume({ resumeSessionId, agentOptions })
    },
    /** @param {{ chat: number, type: 'approval/policy' | 'sandbox/mode', data: never }} request */
    append: ({ chat, type, data }) => void agentOf(chat).session.append(type, data),
    /** @param {{ chat: number, preset: string }} request */
    switch: async ({ chat, preset }) => void await switchTo(agentOf(chat), preset),
    /** @param {{ chat: number, text: string }} request */
    say({ chat, text }) {
      const message = { id: randomUUID(), role: 'user', content: [{ type: 'text', text }], source: { kind: 'user' } }
      const agent = agentOf(chat)
      // Queued in the middle of a turn, it would be inherited by that turn's forks.
      void agent.whenIdle().then(() => agent.followup(/** @type {never} */ (message)))
    },
  }
}

/**
 * Learns each subagent's session from the cue in its task, and reports any turn that breaks off.
 * @param {Host} host
 */
function followChats({ ctx, tell }) {
  /** @type {Map<number, SessionId>} */
  const sessions = new Map()
  ctx.on('session/event', (session, event) => {
    const cue = event.type === 'user/message' ? /\[chat (\d+)\]/.exec(JSON.stringify(event.data)) : null
    if (cue !== null && !sessions.has(Number(cue[1]))) sessions.set(Number(cue[1]), session.id)
    if (event.type !== 'turn/end' || event.data.reason.kind === 'completed') return
    for (const [chat, id] of sessions) {
      if (id === session.id) tell({ broken: { chat, reason: JSON.stringify(event.data.reason) } })
    }
  })
  return sessions
}

/**
 * Code Mode is first a setting named `code`, then one named `ptc`, then a package to mount.
 * @param {Host} host
 * @param {Context} scope
 */
async function presentAsCode({ load }, scope) {
  if (typeof scope.tools.presentAs === 'function') {
    const { Config } = /** @type {any} */ (scope.tools.constructor)
    return scope.tools.presentAs(/** @type {never} */ (JSON.stringify(Config).includes('"ptc"') ? 'ptc' : 'code'))
  }
  const plugin = await Promise.any(['tool-registry-ptc', 'tool-executor-ptc'].map(load))
  return scope.plugin(plugin.default ?? plugin, {})
}

/**
 * What the web app's "fork" gives the new session: every completed turn.
 * @param {Session & { snapshotEvents?: () => Session['events'] }} session
 */
function branchOptions(session) {
  const events = session.snapshotEvents?.() ?? session.events
  const seed = events.slice(0, events.findLastIndex(event => event.type === 'turn/end') + 1)
  const meta = { cwd: process.cwd(), parentSession: session.id }
  return 'isSeeded' in session.header
    ? { seed, inheritedEventCount: seed.length, meta: { ...meta, isSeeded: true } }
    : { seed, meta: { ...meta, seedLength: seed.length } }
}
