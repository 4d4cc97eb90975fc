/** A call whose escalation fields ask for nothing new runs at its standing mode. */

import { describe, expect, it } from 'vitest'
import { escalatingTool } from '@deepseek-ai/dsh-sandbox'
import type { SandboxMode } from '@deepseek-ai/dsh-sandbox'
import { ADVICE, agentAt, compose } from './escalation-harness.ts'

const NOTHING_NEW = [
  { justification: 'Fix the typo.' },
  { sandbox_permissions: null, justification: null },
  { sandbox_permissions: ' ', justification: '' },
  { sandbox_permissions: 'use_default' },
  { sandbox_permissions: 'workspace-write' },
  { sandbox_permissions: 'workspace-write', justification: 'Save the note.' },
]

describe('a call that asks for nothing new', () => {
  it.each(NOTHING_NEW)('runs without a prompt: %j', async (fields) => {
    const { write, modes, prompts } = await compose()
    await write(agentAt('workspace-write', 'ask'), fields)
    await write(agentAt('workspace-write', 'never'), fields)
    expect(modes).toEqual(['workspace-write', 'workspace-write'])
    expect(prompts).toEqual([])
  })

  it.each(NOTHING_NEW)('keeps its diff card: %j', async (fields) => {
    const tool = (await compose()).ctx.tools.get('write')!
    const args = { file_path: 'a.txt', content: 'a', ...fields }
    expect(tool.presentCall?.(args)?.card).toBe('diff')
    expect(tool.presentResult?.(args, { content: [], isError: false })?.card).toBe('diff')
    expect(tool.presentCall?.('not an object')).toBeUndefined()
  })

  it('is still denied what the standing mode denies', async () => {
    const { write, prompts } = await compose()
    expect(await write(agentAt('read-only'), { sandbox_permissions: 'use_default' })).toContain('denied under read-only mode')
    expect(prompts).toEqual([])
  })

  it('may use any word under full access, but not under an unknown mode', async () => {
    const { write, modes } = await compose()
    const unknown = { session: { header: {}, events: [{ type: 'sandbox/mode', data: { mode: 'other' as SandboxMode } }] } }
    await write(agentAt('danger-full-access'), { sandbox_permissions: 'require_escalated' })
    expect(await write(unknown as never, { sandbox_permissions: 'require_escalated' })).toContain(ADVICE)
    expect(modes).toEqual(['danger-full-access'])
  })

  it('gains no presenter that its tool lacks', async () => {
    const tool = { parameters: { properties: {} }, execute: () => Promise.resolve() }
    expect(Object.keys(escalatingTool((await compose()).ctx, 'probe', tool))).toEqual(['parameters', 'execute'])
  })
})
