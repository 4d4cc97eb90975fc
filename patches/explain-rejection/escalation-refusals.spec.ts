/** Every refusal of the two escalation fields names the call that would not be refused. */

import { describe, expect, it } from 'vitest'
import { ADVICE, agentAt, compose } from './escalation-harness.ts'

describe('a refused escalation', () => {
  it('calls a narrower mode unnecessary, and names a wider one only for a denial', async () => {
    const { write, modes, prompts } = await compose()
    expect(await write(agentAt('workspace-write'), { sandbox_permissions: 'read-only' })).toContain(
      'Error: sandbox escalation to "read-only" is unnecessary: this operation already runs under "workspace-write" mode and nothing was denied; '
      + `request "danger-full-access" only if the sandbox denied this exact operation; to run under the standing mode, ${ADVICE}`,
    )
    expect([...modes, ...prompts]).toEqual([])
  })

  it.each(['require_escalated', 'null', 'constructor', 7, ['workspace-write']])('never guesses what %j means', async (value) => {
    const { write, modes, prompts } = await compose()
    const text = await write(agentAt('read-only'), { sandbox_permissions: value, justification: 'why' })
    expect(text).toContain('is not a sandbox mode; request "workspace-write" or "danger-full-access" only if')
    expect(text).toContain(ADVICE)
    expect([...modes, ...prompts]).toEqual([])
  })

  it('names no mode that the session cannot be granted', async () => {
    const { write } = await compose()
    for (const agent of [agentAt('read-only', 'never'), undefined]) {
      expect(await write(agent, { sandbox_permissions: 'more', justification: 'why' }))
        .toBe(`Error: sandbox_permissions "more" is not a sandbox mode; to run under the standing mode, ${ADVICE}`)
    }
  })

  it.each([{}, { justification: ' ' }, { justification: null }])('invents no reason for a wider request with %j', async (reason) => {
    const { write, modes, prompts } = await compose()
    expect(await write(agentAt('read-only'), { sandbox_permissions: 'workspace-write', ...reason })).toContain(ADVICE)
    expect([...modes, ...prompts]).toEqual([])
  })

  it('audits a request under `never`, and does not blame the user', async () => {
    const { write, modes, prompts } = await compose()
    const agent = agentAt('read-only', 'never')
    expect(await write(agent, { sandbox_permissions: 'workspace-write', justification: 'why' })).toBe(
      `Error: sandbox escalation to "workspace-write" cannot be granted: approvals are off in this session, so nobody was asked; to run under the standing mode, ${ADVICE}`,
    )
    expect(agent.session.events.slice(-2).map(event => event.type)).toEqual(['approval/asked', 'approval/decided'])
    expect([...modes, ...prompts]).toEqual([])
  })

  it('adds the advice when nobody can be asked, but not to the user\'s own no', async () => {
    const request = { sandbox_permissions: 'workspace-write', justification: 'why' }
    expect(await (await compose({ approval: false })).write(agentAt(), request)).toContain(ADVICE)
    expect(await (await compose()).write(undefined, request)).toContain(ADVICE)
    expect(await (await compose({ answer: 'unavailable' })).write(agentAt(), request)).toContain(ADVICE)
    expect(await (await compose({ answer: 'rejected' })).write(agentAt(), request))
      .toBe('Error: the user rejected escalating this operation to "workspace-write"')
  })

  it('leaves every other argument to schema validation', async () => {
    const { call } = await compose()
    for (const args of ['text', null, [], { file_path: 'a.txt', old_string: 'a', new_string: 'b', replace_all: null }]) {
      expect(await call(agentAt('workspace-write'), 'edit', args)).toContain('invalid arguments')
    }
  })
})
