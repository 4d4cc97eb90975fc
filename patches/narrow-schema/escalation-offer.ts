/**
 * Which escalations a session can be granted, which its model is shown, and
 * which tools the answer applies to.
 *
 * @module dsh-sandbox/escalation-offer
 */

import type { Context } from '@deepseek-ai/cordis'
import type { Session } from '@deepseek-ai/dsh-session'
import { WIDER_MODES } from './escalation.ts'
import type { SandboxMode } from './index.ts'
import { canPrompt, standingMode } from './standing-policy.ts'
import type { ApprovalPolicySource, PolicyAgent } from './standing-policy.ts'

/**
 * Set on the `execute` of a wrapped tool rather than on its definition, so a
 * copy with another `execute` does not inherit it. Registered globally because
 * a profile can load a second instance of this package.
 */
export const ESCALATING = Symbol.for('dsh.sandbox.escalating')

/** The overrides in force at one point of a log, as `sandbox/mode` and `approval/policy` events carry them. */
interface LoggedPolicy {
  readonly mode?: string
  readonly policy?: string
  readonly source?: string
}

/**
 * Find the overrides under which a forked subagent's seed made its last
 * request. Every subagent's own history starts with a delegation override, so
 * the first one ends the root session's part, even in a fork of a fork.
 */
function seedPolicy(session: Session): LoggedPolicy | undefined {
  if (session.header.origin !== 'subagent') return undefined
  //# if has-events
  const events: readonly { type: string; data: unknown }[] = session.events
  //# else
  const events: readonly { type: string; data: unknown }[] = session.snapshotEvents()
  //# end
  let current: LoggedPolicy = {}
  let requested: LoggedPolicy | undefined
  for (const { type, data } of events) {
    if (type === 'request/header') requested = current
    if (type !== 'sandbox/mode' && type !== 'approval/policy') continue
    current = { ...current, ...data as LoggedPolicy }
    if (current.source === 'delegation') return requested
  }
  return undefined
}

/**
 * List the modes an approval could grant to an agent's call right now.
 * @param ctx - a context in which `sandboxPolicy` is composed.
 * @param agent - the calling agent, if any.
 * @returns the modes wider than the standing one, or none when no prompt could reach the user.
 */
export function grantableModes(ctx: Context, agent: PolicyAgent | undefined): readonly SandboxMode[] {
  if (!canPrompt({ approver: ctx.get('approval'), agent })) return []
  return WIDER_MODES[standingMode(ctx, agent)] ?? []
}

/**
 * List the modes an agent's model is shown. These are its grantable modes,
 * except that a forked subagent keeps what its seed was shown: other schemas
 * would cost it the whole inherited prompt cache.
 * @param ctx - a context in which `sandboxPolicy` is composed.
 * @param agent - the agent a request is assembled for, if any.
 * @returns the modes to advertise, narrowest first.
 */
export function offeredModes(ctx: Context, agent: PolicyAgent | undefined): readonly SandboxMode[] {
  const seed = agent === undefined ? undefined : seedPolicy(agent.session)
  if (seed === undefined) return grantableModes(ctx, agent)
  const approver = ctx.get('approval') as ApprovalPolicySource | undefined
  if (approver === undefined || (seed.policy ?? approver.config?.policy) === 'never') return []
  return WIDER_MODES[seed.mode ?? standingMode(ctx)] ?? []
}

/**
 * Tell a tool wrapped by `escalatingTool` from one that only reuses its field names.
 * @param tool - a registered definition, or `undefined` for a name the registry does not know.
 * @returns whether the tool's calls pass through the wrapper.
 */
export function isEscalatingTool(tool: { execute: object } | undefined): boolean {
  return tool !== undefined && ESCALATING in tool.execute
}
