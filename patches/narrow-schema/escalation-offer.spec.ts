/** Each assembly shows a session only the escalations that it can be granted. */

import { describe, expect, it } from 'vitest'
import type { Context } from '@deepseek-ai/cordis'
import type { Agent } from '@deepseek-ai/dsh-agent'
import { ESCALATION_TARGETS } from '@deepseek-ai/dsh-sandbox'
import { setSandboxMode } from '@deepseek-ai/dsh-sandbox-policy'
import { Session, SessionId } from '@deepseek-ai/dsh-session'
import { defineTool } from '@deepseek-ai/dsh-tools'
import { agentAt, compose } from './escalation-harness.ts'

const UNDER_READ_ONLY = [
  //# if offer-neutral-value
  'use_default',
  //# end
  'workspace-write',
  'danger-full-access',
]
const UNDER_WORKSPACE_WRITE = UNDER_READ_ONLY.filter(mode => mode !== 'workspace-write')

async function shown(ctx: Context, agent: Agent | undefined, name = 'write') {
  const { tools, contexts } = await ctx.systemPrompt.assemble(agent === undefined ? {} : { agent })
  const { description, parameters } = tools.find(tool => tool.name === name)!
  const fields = parameters.properties as Record<string, { enum?: string[]; description?: string } | undefined>
  return { description, fields, modes: fields.sandbox_permissions?.enum, policy: contexts.map(({ text }) => text).join('\n') }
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
  ] as const)('under %s and %s are %j', async (mode, approval, expected) => {
    const { ctx } = await compose()
    for (const name of ['write', 'edit']) {
      const { modes, fields, policy } = await shown(ctx, agentAt(mode, approval), name)
      expect(modes).toEqual(expected)
      expect('justification' in fields).toBe(expected !== undefined)
      expect(policy.includes('Work inside the workspace needs no sandbox_permissions.')).toBe(expected === UNDER_WORKSPACE_WRITE)
    }
  })

  it('are absent without an approval service', async () => {
    const { ctx } = await compose({ approval: false })
    expect((await shown(ctx, agentAt())).modes).toBeUndefined()
  })

  it.each(['toolsFiber', 'registryFiber'] as const)('are not named in the policy text once %s is disposed', async (key) => {
    const { ctx, [key]: fiber } = await compose()
    await fiber.dispose()
    const { contexts } = await ctx.systemPrompt.assemble({ agent: agentAt('workspace-write') })
    expect(contexts.find(({ name }) => name === 'sandbox:policy')?.text).toMatch(/also be writable\.$/)
  })

  it('follow a switch, and leave the registry and an agentless assembly unchanged', async () => {
    const { ctx } = await compose()
    const registered = structuredClone(ctx.tools.schemas())
    const agent = agentAt('danger-full-access')
    expect((await shown(ctx, agent)).modes).toBeUndefined()
    setSandboxMode(agent.session, 'workspace-write')
    expect((await shown(ctx, agent)).modes).toEqual(UNDER_WORKSPACE_WRITE)
    expect((await shown(ctx, undefined)).modes).toEqual(ESCALATION_TARGETS)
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

  it('are narrowed on a tool that another plugin wraps', async () => {
    const { ctx } = await compose()
    const write = ctx.tools.get('write')!
    ctx.tools.register({ ...write, name: 'wrapped', execute: (args, exec) => write.execute(args, { ...exec }) })
    expect((await shown(ctx, agentAt('workspace-write'), 'wrapped')).modes).toEqual(UNDER_WORKSPACE_WRITE)
  })

  it('are left alone on a tool that only reuses their names', async () => {
    const { ctx } = await compose()
    ctx.tools.register(defineTool({
      name: 'foreign',
      description: 'Probe.',
      parameters: { sandbox_permissions: { type: 'string', enum: [...ESCALATION_TARGETS] }, justification: { type: 'string' } },
      output: { schema: { type: 'null' }, render: () => [] },
      execute: () => Promise.resolve(null),
    }))
    expect((await shown(ctx, agentAt('danger-full-access'), 'foreign')).modes).toEqual(ESCALATION_TARGETS)
  })

  it('stay away when another listener has removed them', async () => {
    const { ctx } = await compose()
    ctx.on('system-prompt/tool', (_tool, _context, next) => ({ ...next(), parameters: { type: 'object', properties: {} } }))
    expect((await shown(ctx, agentAt('read-only'))).fields).toEqual({})
  })

  it('are the registered ones once the policy is disposed', async () => {
    const { ctx, policyFiber } = await compose()
    await policyFiber.dispose()
    expect((await shown(ctx, agentAt('danger-full-access'))).modes).toEqual(ESCALATION_TARGETS)
  })
  //# if offer-neutral-value

  it('let a model that must fill them, and takes the first value, work without a prompt', async () => {
    const { ctx, write, modes, prompts } = await compose()
    const agent = agentAt('workspace-write')
    const { fields } = await shown(ctx, agent)
    expect(fields.sandbox_permissions?.description).toContain('use_default keeps the standing sandbox mode')
    expect(fields.justification?.description).toContain('Not needed with use_default.')
    await write(agent, { sandbox_permissions: fields.sandbox_permissions?.enum?.[0], justification: '' })
    expect([...modes, ...prompts]).toEqual(['workspace-write'])
  })
  //# end
})

describe('the escalation fields of a subagent', () => {
  it('are absent for a fresh one, and for its forks', async () => {
    const { ctx } = await compose()
    const fresh = request(subagentOf())
    expect((await shown(ctx, fresh)).modes).toBeUndefined()
    expect((await shown(ctx, subagentOf(fresh))).modes).toBeUndefined()
  })

  it('follow its own policy when it was not delegated to', async () => {
    const { ctx } = await compose()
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
  })
})
