/** Each assembly shows a session only the escalations that it can be granted. */

import { describe, expect, it } from 'vitest'
import type { Context } from '@deepseek-ai/cordis'
import type { Agent } from '@deepseek-ai/dsh-agent'
import { ESCALATION_TARGETS, escalatingTool, grantableFor, offeredModes } from '@deepseek-ai/dsh-sandbox'
import { setSandboxMode } from '@deepseek-ai/dsh-sandbox-policy'
import { Session, SessionId } from '@deepseek-ai/dsh-session'
import { defineTool } from '@deepseek-ai/dsh-tools'
import { agentAt, compose } from './escalation-harness.ts'

const UNDER_READ_ONLY = ['workspace-write', 'danger-full-access']
const UNDER_WORKSPACE_WRITE = ['danger-full-access']

async function shown(ctx: Context, agent: Agent | undefined, name = 'write') {
  const { tools } = await ctx.systemPrompt.assemble(agent === undefined ? {} : { agent })
  const { description, parameters } = tools.find(tool => tool.name === name)!
  const properties = parameters.properties as Record<string, { enum?: string[] } | undefined>
  return { description, fields: Object.keys(properties), modes: properties.sandbox_permissions?.enum }
}

function probeTool(name: string, description = 'Probe.') {
  return defineTool({
    name,
    description,
    parameters: { sandbox_permissions: { type: 'string', enum: [...ESCALATION_TARGETS] }, justification: { type: 'string' } },
    output: { schema: { type: 'string' }, render: (_args, text) => [{ type: 'text', text }] },
    execute: args => Promise.resolve(JSON.stringify(args)),
  })
}

/** Log a request, as the agent loop does before each model call. */
function request(agent: Agent): Agent {
  agent.session.append('request/header', { header: { config: { provider: 'mock', model: 'mock' } }, reason: 'initial' })
  return agent
}

function branchOf(parent: Agent | undefined, origin?: 'subagent'): Agent {
  const id = SessionId('branch')
  const session = Session.create(id, parent?.session.events, { version: 0, id, createdAt: 0, ...origin && { origin } })
  return { session } as unknown as Agent
}

function subagentOf(parent?: Agent): Agent {
  const child = branchOf(parent, 'subagent')
  child.session.append('approval/policy', { policy: 'never', source: 'delegation' })
  return child
}

describe('the escalation fields in an assembly', () => {
  it.each([
    ['read-only', 'ask', UNDER_READ_ONLY],
    ['workspace-write', 'ask', UNDER_WORKSPACE_WRITE],
    ['danger-full-access', 'ask', undefined],
    ['read-only', 'never', undefined],
    ['workspace-write', 'never', undefined],
    ['danger-full-access', 'never', undefined],
  ] as const)('under %s and %s are %j', async (mode, policy, expected) => {
    const { ctx } = await compose()
    for (const name of ['write', 'edit']) {
      const { modes, fields } = await shown(ctx, agentAt(mode, policy), name)
      expect(modes).toEqual(expected)
      expect(fields.includes('justification')).toBe(expected !== undefined)
    }
  })

  it('are absent without an approval service', async () => {
    const { ctx } = await compose({ approval: false })
    expect((await shown(ctx, agentAt())).modes).toBeUndefined()
    expect((await shown(ctx, subagentOf(request(agentAt())))).modes).toBeUndefined()
  })

  it('follow a switch, and leave the registry and an agentless assembly unchanged', async () => {
    const { ctx } = await compose()
    const registered = ctx.tools.schemas()
    const agent = agentAt('danger-full-access')
    expect((await shown(ctx, agent)).modes).toBeUndefined()
    setSandboxMode(agent.session, 'workspace-write')
    expect((await shown(ctx, agent)).modes).toEqual(UNDER_WORKSPACE_WRITE)
    expect((await shown(ctx, undefined)).modes).toEqual(ESCALATION_TARGETS)
    expect(offeredModes(ctx, undefined)).toEqual([])
    expect(ctx.tools.schemas()).toEqual(registered)
  })

  it.each(['typescript', 'python'])('are the same in the %s SDK', async (language) => {
    const { ctx } = await compose({ tools: 'both' })
    ctx.provide('codeRuntime', { language } as never)
    const sdk = async (agent: Agent) => (await ctx.systemPrompt.assemble({ agent })).sections.find(({ name }) => name === 'tools:sdk')!.text
    expect(await sdk(agentAt('read-only'))).toContain('"workspace-write"')
    expect(await sdk(agentAt('workspace-write'))).toContain('"danger-full-access"')
    expect(await sdk(agentAt('workspace-write'))).not.toContain('"workspace-write"')
    expect(await sdk(agentAt('danger-full-access'))).not.toContain('sandbox_permissions')
  })

  it('take their guidance with them, and leave the facts', async () => {
    const { ctx } = await compose()
    const description = 'Run it. Pipes fail: escalate the exact command once or use a file. Escalate after a denial. Done.'
    ctx.tools.register(escalatingTool(ctx, 'probe', probeTool('own', description)))
    expect((await shown(ctx, agentAt('read-only'), 'own')).description).toBe(description)
    expect((await shown(ctx, agentAt('danger-full-access'), 'own')).description).toBe('Run it. Pipes fail: use a file. Done.')
  })

  it('are left alone on a tool that only reuses them', async () => {
    const { ctx } = await compose()
    ctx.tools.register(probeTool('foreign'))
    expect((await shown(ctx, agentAt('danger-full-access'), 'foreign')).modes).toEqual(ESCALATION_TARGETS)
  })

  it('stay away when another listener has removed them', async () => {
    const { ctx } = await compose()
    ctx.on('system-prompt/assemble', async (_assembly, _context, next) => {
      const assembly = await next()
      return { ...assembly, tools: assembly.tools.map(tool => ({ ...tool, parameters: { type: 'object', properties: {} } })) }
    })
    expect((await shown(ctx, agentAt('read-only'))).fields).toEqual([])
  })
})

describe('the escalation fields of a subagent', () => {
  it('are absent for a fresh one, and for its forks', async () => {
    const { ctx } = await compose()
    const fresh = request(subagentOf())
    expect((await shown(ctx, fresh)).modes).toBeUndefined()
    expect((await shown(ctx, subagentOf(fresh))).modes).toBeUndefined()
    expect((await shown(ctx, branchOf(undefined, 'subagent'))).modes).toEqual(UNDER_READ_ONLY)
  })

  it('are those of its seed\'s last request, in a fork of a fork too', async () => {
    const { ctx } = await compose()
    const parent = request(agentAt('workspace-write'))
    setSandboxMode(parent.session, 'danger-full-access')
    const fork = request(subagentOf(parent))
    expect((await shown(ctx, fork)).modes).toEqual(UNDER_WORKSPACE_WRITE)
    expect((await shown(ctx, subagentOf(fork))).modes).toEqual(UNDER_WORKSPACE_WRITE)
    expect((await shown(ctx, subagentOf(request(agentAt())))).modes).toEqual(UNDER_READ_ONLY)
    expect((await shown(ctx, subagentOf(request(parent)))).modes).toBeUndefined()
    expect((await shown(ctx, subagentOf(request(agentAt('read-only', 'never'))))).modes).toBeUndefined()
    expect((await shown(ctx, branchOf(fork))).modes).toBeUndefined()
  })
})

describe('the hint after a denial', () => {
  it('appears only when an escalation can be granted', async () => {
    const { write } = await compose()
    expect(await write(agentAt('read-only'))).toContain('[sandbox: escalation available')
    for (const agent of [agentAt('read-only', 'never'), subagentOf(request(agentAt())), undefined]) {
      expect(await write(agent)).toBe('Error: [sandbox: file access denied under read-only mode]')
    }
    expect(grantableFor({})).toEqual([])
  })
})
