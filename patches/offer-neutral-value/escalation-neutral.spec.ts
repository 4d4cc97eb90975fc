/** A model that has to fill `sandbox_permissions` always has a harmless value to fill it with. */

import { describe, expect, it } from 'vitest'
import { ADVICE, agentAt, compose } from './escalation-harness.ts'

describe('use_default', () => {
  it('lets a model that takes the first value work without a prompt', async () => {
    const { ctx, write, modes, prompts } = await compose()
    const agent = agentAt('workspace-write')
    const { parameters } = (await ctx.systemPrompt.assemble({ agent })).tools.find(tool => tool.name === 'write')!
    const fields = parameters.properties as Record<'sandbox_permissions' | 'justification', { enum: string[]; description: string }>
    expect(fields.sandbox_permissions.description).toContain('use_default keeps the standing sandbox mode')
    expect(fields.justification.description).toContain('Not needed with use_default.')
    await write(agent, { sandbox_permissions: fields.sandbox_permissions.enum[0], justification: '' })
    expect([...modes, ...prompts]).toEqual(['workspace-write'])
  })

  it('is named in a refusal only where it is shown', async () => {
    const { write } = await compose({ answer: 'rejected' })
    const unknown = { sandbox_permissions: 'more', justification: 'why' }
    expect(await write(agentAt('read-only'), unknown)).toContain(`${ADVICE}, or with sandbox_permissions set to "use_default"`)
    expect(await write(agentAt('read-only', 'never'), unknown)).not.toContain('use_default')
    expect(await write(agentAt('read-only'), { ...unknown, sandbox_permissions: 'workspace-write' })).not.toContain('use_default')
  })
})
