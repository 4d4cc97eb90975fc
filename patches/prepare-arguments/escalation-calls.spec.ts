/** What a call gets for each way to fill `sandbox_permissions` and `justification`. */

import { describe, expect, it } from 'vitest'
//# if explain-rejection
import { approveEscalation } from '@deepseek-ai/dsh-sandbox'
import { setApprovalPolicy } from '@deepseek-ai/dsh-user-approval'
//# end
import { agentAt, compose } from './escalation-harness.ts'

const WIDER = { sandbox_permissions: 'workspace-write', justification: 'why' }

describe('the escalation fields of a call', () => {
  it('prompt once for a wider mode with a reason, and widen that call alone', async () => {
    const { write, modes, prompts } = await compose()
    const agent = agentAt('read-only')
    await write(agent, WIDER)
    await write(agent)
    expect(modes).toEqual(['workspace-write', 'read-only'])
    expect(prompts).toEqual(['escalate sandbox to workspace-write: why'])
  })

  it.each(['require_escalated', 'null', 'constructor', 'Workspace-Write', 7, ['workspace-write']])('are never guessed from %j', async (value) => {
    const { call, modes, prompts } = await compose()
    const result = await call(agentAt('read-only'), 'write', { file_path: 'a.txt', content: 'a', ...WIDER, sandbox_permissions: value })
    expect(result.error?.info?.code).toBe('INVALID_ARGS')
    expect([...modes, ...prompts]).toEqual([])
  })

  it('leave every other argument to schema validation', async () => {
    const { call } = await compose()
    for (const args of ['text', null, [], { file_path: 'a.txt', old_string: 'a', new_string: 'b', replace_all: null, ...WIDER }]) {
      expect((await call(agentAt('read-only'), 'edit', args)).error?.info?.code).toBe('INVALID_ARGS')
    }
  })

  it.each([WIDER, { sandbox_permissions: null, justification: null }])('do not change its card: %j', async (fields) => {
    const tool = (await compose()).ctx.tools.get('write')!
    const args = { file_path: 'a.txt', content: 'a', ...fields }
    expect(tool.presentCall?.(args)?.card).toBe('diff')
    expect(tool.presentResult?.(args, { content: [], isError: false })?.card).toBe('diff')
  })
})
//# if explain-rejection

describe('a refused escalation', () => {
  const STOP = 'stop and explain instead of working around it'
  const RETRY = 'retry without sandbox_permissions and justification'
  const retryWhereOffered = [
    RETRY,
    //# if offer-neutral-value
    'with sandbox_permissions set to "use_default"',
    //# end
  ].join(', or ')
  const ending = (ifDenied: string, otherwise: string) => `; if the sandbox denied this exact operation, ${ifDenied}; otherwise ${otherwise}`
  //# if !accept-narrower

  it.each(['read-only', 'Read_Only'])('calls the narrower %j unnecessary, and names a wider mode only for a denial', async (mode) => {
    const { write, modes, prompts } = await compose()
    expect(await write(agentAt('workspace-write'), { sandbox_permissions: mode })).toBe(
      `Error: invalid arguments: sandbox escalation to "${mode}" is unnecessary: this operation already runs under "workspace-write" mode and nothing was denied`
      + ending('request "danger-full-access" with a justification', retryWhereOffered),
    )
    expect([...modes, ...prompts]).toEqual([])
  })

  it('speaks of no denial under full access', async () => {
    const { write } = await compose()
    expect(await write(agentAt('danger-full-access'), WIDER)).toMatch(new RegExp(`nothing was denied; ${RETRY}$`))
  })
  //# end

  it('names only the modes that the session can be granted', async () => {
    const { write } = await compose()
    const unknown = { ...WIDER, sandbox_permissions: 'more' }
    const problem = 'Error: invalid arguments: the value of sandbox_permissions is not a sandbox mode'
    expect(await write(agentAt('read-only'), unknown))
      .toBe(problem + ending('request "workspace-write" or "danger-full-access" with a justification', retryWhereOffered))
    for (const agent of [agentAt('read-only', 'never'), undefined]) expect(await write(agent, unknown)).toBe(problem + ending(STOP, RETRY))
  })
  //# if !default-reason

  it.each([{}, { justification: ' ' }, { justification: null }])('invents no reason for a wider request with %j', async (reason) => {
    const { write, modes, prompts } = await compose()
    expect(await write(agentAt('read-only'), { sandbox_permissions: 'workspace-write', ...reason }))
      .toContain('sandbox_permissions requires a justification: expected a non-empty sentence; if the sandbox denied')
    expect([...modes, ...prompts]).toEqual([])
  })
  //# end
  //# if !accept-redundant

  it('says what to send instead of a reason alone', async () => {
    const { write } = await compose()
    expect(await write(agentAt('read-only'), { justification: 'why' })).toContain('only valid together with sandbox_permissions; if the sandbox denied')
  })
  //# end

  it('is audited under `never`, and does not blame the user', async () => {
    const { write, modes, prompts } = await compose()
    const agent = agentAt('read-only', 'never')
    expect(await write(agent, WIDER))
      .toBe(`Error: sandbox escalation to "workspace-write" cannot be granted: approvals are off in this session${ending(STOP, RETRY)}`)
    expect(agent.session.events.slice(-2).map(event => event.type)).toEqual(['approval/asked', 'approval/decided'])
    expect([...modes, ...prompts]).toEqual([])
  })

  it('tells a denied call to stop when nobody can be asked', async () => {
    expect(await (await compose({ approval: false })).write(agentAt(), WIDER)).toContain(`is composed${ending(STOP, RETRY)}`)
    expect(await (await compose()).write(undefined, WIDER)).toContain(`route it through${ending(STOP, RETRY)}`)
    expect(await (await compose({ answer: () => 'unavailable' })).write(agentAt(), WIDER))
      .toContain(`is available${ending(STOP, retryWhereOffered)}`)
  })

  it('adds nothing to the user\'s own no, even if approvals were switched off while the prompt was open', async () => {
    const agent = agentAt()
    const answer = () => {
      setApprovalPolicy(agent.session, 'never')
      return 'rejected' as const
    }
    expect(await (await compose({ answer })).write(agent, WIDER)).toBe('Error: the user rejected escalating this operation to "workspace-write"')
  })

  it('does not name the fields to a tool that lacks them', async () => {
    const { ctx } = await compose()
    const request = { requestedMode: 'workspace-write', justification: 'why', effectiveMode: 'read-only', subject: 'install' } as const
    const approval = { approver: ctx.approval, agent: agentAt('read-only', 'never'), callId: 'call' as never, toolName: 'other' }
    await expect(approveEscalation(request, approval)).rejects.toThrow(new RegExp(`approvals are off in this session; ${STOP}$`))
  })
})
//# end
//# if accept-redundant

describe('a call that asks for nothing new', () => {
  it.each([
    { justification: 'Fix the typo.' },
    { sandbox_permissions: null, justification: null },
    { sandbox_permissions: ' ', justification: '' },
    { sandbox_permissions: 'use_default' },
    { sandbox_permissions: 'workspace-write' },
    { sandbox_permissions: 'workspace-write', justification: 'Save the note.' },
    //# if accept-narrower
    { sandbox_permissions: 'read-only' },
    { sandbox_permissions: 'Read_Only' },
    //# end
  ])('runs at its standing mode without a prompt: %j', async (fields) => {
    const { write, modes, prompts } = await compose()
    await write(agentAt('workspace-write', 'ask'), fields)
    await write(agentAt('workspace-write', 'never'), fields)
    expect(modes).toEqual(['workspace-write', 'workspace-write'])
    expect(prompts).toEqual([])
  })

  it('may use any word under full access, but not under an unknown mode', async () => {
    const { write, modes } = await compose()
    const unknown = { session: { header: {}, events: [{ type: 'sandbox/mode', data: { mode: 'other' } }] } }
    await write(agentAt('danger-full-access'), { sandbox_permissions: 'require_escalated' })
    expect(await write(unknown as never, { sandbox_permissions: 'require_escalated' })).toContain('invalid arguments')
    expect(modes).toEqual(['danger-full-access'])
  })

  it('is still denied what the standing mode denies, and hears when its reason came without a mode', async () => {
    const { write, prompts } = await compose()
    const note = '[sandbox: no sandbox_permissions arrived with the justification, so no escalation was requested]'
    const denial = await write(agentAt('read-only'))
    expect(denial).toContain('denied under read-only mode')
    expect(await write(agentAt('read-only'), { sandbox_permissions: 'use_default', justification: 'why' })).toBe(denial)
    expect(await write(agentAt('read-only'), { justification: 'why' })).toBe(`${denial}\n${note}`)
    expect(await write(agentAt('read-only', 'never'), { justification: 'why' })).not.toContain(note)
    expect(prompts).toEqual([])
  })
})
//# end
//# if default-reason

describe('a wider request with no reason', () => {
  it.each([{}, { justification: ' ' }, { justification: null }])('prompts, and says that the model gave none: %j', async (reason) => {
    const { write, modes, prompts } = await compose()
    await write(agentAt('read-only'), { sandbox_permissions: 'workspace-write', ...reason })
    expect([...modes, ...prompts]).toEqual(['workspace-write', 'escalate sandbox to workspace-write: (the model gave no reason)'])
  })
})
//# end
