/**
 * What a call runs under when it asks for no escalation: its standing mode,
 * whether a prompt could reach the user, and the advice that sends a refused
 * call back to that mode. The services are read through structural types, so
 * this package depends on neither the policy nor the approval package.
 *
 * @module dsh-sandbox/standing-policy
 */

import type { Context } from '@deepseek-ai/cordis'
import type { Session } from '@deepseek-ai/dsh-session'
import type { SandboxMode } from './index.ts'

/** The part of an agent that selects its policy. */
export interface PolicyAgent {
  /** The session whose log holds the policy overrides. */
  readonly session: Session
}

/** The part of `ctx.sandboxPolicy` that resolves a mode. */
interface ModeResolver {
  resolve(request: { session?: Session }): { mode: SandboxMode }
}

/** The part of `ctx.approval` that states a policy; a bare `EscalationApprover` has neither member. */
export interface ApprovalPolicySource {
  /** The deployment default beneath a session override. */
  readonly config?: { readonly policy?: string }
  /** Read a session's own policy, if it has logged one. */
  readonly overrideOf?: (session: Session) => string | undefined
}

//# if accept-redundant
/** The `sandbox_permissions` value that asks for the standing mode, whichever it is. */
export const NEUTRAL_VALUE = 'use_default'

//# end
/** The words that end every refusal the model can correct. */
export const RETRY_ADVICE = 'retry without sandbox_permissions and justification'

/**
 * Complete a refusal with the call that would not be refused.
 * @param problem - what is wrong with the request, without final punctuation.
 * @returns the model-facing message.
 */
export function withRetryAdvice(problem: string): string {
  return `${problem}; to run under the standing mode, ${RETRY_ADVICE}`
}

/**
 * Resolve the mode a call runs under unless an escalation is approved.
 * @param ctx - a context in which `sandboxPolicy` is composed.
 * @param agent - the calling agent; without one the deployment default applies.
 * @returns the standing mode.
 */
export function standingMode(ctx: Context, agent?: PolicyAgent): SandboxMode {
  const resolver = ctx.get('sandboxPolicy') as ModeResolver
  return resolver.resolve(agent === undefined ? {} : { session: agent.session }).mode
}

/**
 * Decide whether an approval request would be put to the user.
 * @param route - the approval service and the calling agent, either of which may be missing.
 * @returns false when one is missing or the session's approval policy is `never`.
 */
export function canPrompt(route: { approver: unknown; agent: unknown }): boolean {
  const approver = route.approver as ApprovalPolicySource | undefined
  const agent = route.agent as PolicyAgent | undefined
  if (approver === undefined || agent === undefined) return false
  return (approver.overrideOf?.(agent.session) ?? approver.config?.policy) !== 'never'
}
