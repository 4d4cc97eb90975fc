/**
 * The step that runs before an escalating tool validates its arguments.
 * Schema validation can only call a value invalid, which leaves a model
 * guessing; this step has {@link approveEscalation} judge the same value
 * against the session. It never grants a mode and never alters the logged
 * arguments.
 *
 * @module dsh-sandbox/escalating-tool
 */

import type { Context } from '@deepseek-ai/cordis'
import { WIDER_MODES, approveEscalation } from './escalation.ts'
import type { EscalationApprover } from './escalation.ts'
//# if narrow-schema
//# if offer-neutral-value
import { ESCALATING, grantableModes, offeredModes } from './escalation-offer.ts'
//# else
import { ESCALATING, grantableModes } from './escalation-offer.ts'
//# end
import type { SandboxMode } from './index.ts'
//# end
//# if accept-redundant
//# if offer-neutral-value
import { NEUTRAL_VALUE, RETRY_ADVICE, standingMode } from './standing-policy.ts'
//# else
import { NEUTRAL_VALUE, standingMode } from './standing-policy.ts'
//# end
//# else
import { standingMode } from './standing-policy.ts'
//# end
import type { PolicyAgent } from './standing-policy.ts'

/** The part of a tool execution that escalation reads. */
interface ToolCall {
  readonly name: string
  readonly callId: string
  readonly arguments: unknown
  readonly agent?: PolicyAgent
}

/** The part of a tool definition that {@link escalatingTool} wraps, structural because `dsh-tools` is not a dependency. */
interface WrappedTool {
  readonly parameters: Record<string, unknown>
  execute(args: unknown, exec: ToolCall): Promise<unknown>
  //# if accept-redundant
  presentCall?(args: unknown): unknown
  presentResult?(args: unknown, result: never): unknown
  //# end
}

type Arguments = Record<string, unknown>
//# if narrow-schema

/** Renderers receive a call's arguments but not its agent, so the arguments are the key. */
const grantableByCall = new WeakMap<object, () => readonly SandboxMode[]>()

/**
 * List the modes that a retry of one call could be granted, by its session's policy at this moment.
 * @param args - the call's `exec.arguments`, which is also what its renderer receives.
 * @returns the grantable modes; none for a call that {@link escalatingTool} did not run.
 */
export function grantableFor(args: unknown): readonly SandboxMode[] {
  return grantableByCall.get(args as object)?.() ?? []
}
//# end

/** Whether `args` are an object sent to a tool whose backend confines. Read per call: `parameters` may be a getter. */
function mayEscalate(tool: WrappedTool, args: unknown): args is Arguments {
  const advertised = 'sandbox_permissions' in (tool.parameters.properties as object)
  return advertised && typeof args === 'object' && args !== null && !Array.isArray(args)
}

function withoutEscalation(args: Arguments): Arguments {
  const { sandbox_permissions: _mode, justification: _reason, ...plain } = args
  return plain
}

//# if default-reason
/** Say so in the prompt when a wider request has no reason, rather than inventing one. */
function withTextReason(args: Arguments): Arguments {
  const given = typeof args.justification === 'string' && args.justification.trim() !== ''
  return given ? args : { ...args, justification: '(the model gave no reason)' }
}
//# else
/** Pass a reason that is not text on as a blank one, which the pairing check explains. */
function withTextReason(args: Arguments): Arguments {
  return args.justification === undefined || typeof args.justification === 'string' ? args : { ...args, justification: '' }
}
//# end

/** Whether the tool's own validation would let the pair through to its own escalation path. */
function isWellFormed({ sandbox_permissions: requested, justification }: Arguments): boolean {
  const isTarget = Object.values(WIDER_MODES).flat().some(mode => mode === requested)
  return isTarget && typeof justification === 'string' && justification.trim() !== ''
}

//# if accept-redundant
/** Whether `requested` is what a model sends for a field it has to fill but does not need. */
function asksForNothing(requested: unknown, standing: string): boolean {
  if (requested === undefined || requested === null || requested === NEUTRAL_VALUE) return true
  if (typeof requested === 'string' && requested.trim() === '') return true
  // Above full access there is nothing for an unknown word to mean.
  return standing === 'danger-full-access' && !Object.keys(WIDER_MODES).some(mode => mode === requested)
}

//# end
/** Return the arguments the tool should validate, or throw the refusal of a request that cannot widen the call. */
async function admit(ctx: Context, subject: string, args: Arguments, exec: ToolCall): Promise<Arguments> {
  if (isWellFormed(args)) return args
  const requested = args.sandbox_permissions
  //# if accept-redundant
  const effectiveMode = standingMode(ctx, exec.agent)
  if (asksForNothing(requested, effectiveMode)) return withoutEscalation(args)
  //# else
  if (requested === undefined) return withTextReason(args)
  const effectiveMode = standingMode(ctx, exec.agent)
  //# end
  const requestedMode = typeof requested === 'string' ? requested : JSON.stringify(requested)
  if (WIDER_MODES[effectiveMode]?.some(mode => mode === requestedMode)) return withTextReason(args)
  // The request is not wider, so this call settles without a prompt.
  const settledMode = await approveEscalation(
    { requestedMode, justification: '', effectiveMode, subject },
    { approver: ctx.get('approval') as EscalationApprover | undefined, agent: exec.agent, callId: exec.callId, toolName: exec.name },
  )
  /* v8 ignore next -- only the standing mode settles here; any other result keeps its fields so that dropping them cannot widen it. */
  return settledMode === effectiveMode ? withoutEscalation(args) : args
}

/**
 * Put the escalation step in front of a tool's argument validation. The
 * definition is changed in place, which keeps its getters live, and its
 * registered schema is untouched. A tool without the fields behaves as before.
 * @param ctx - the owning plugin's context.
 * @param subject - the family's noun for one call (`command`, `operation`).
 * @param tool - the definition, fresh from `defineTool`.
 * @returns the same definition.
 */
export function escalatingTool<T extends WrappedTool>(ctx: Context, subject: string, tool: T): T {
  //# if accept-redundant
  // Presenters validate the logged arguments too, and no card shows the two fields.
  const shown = (args: unknown): unknown => mayEscalate(tool, args) ? withoutEscalation(args) : args
  const presentCall = tool.presentCall?.bind(tool)
  const presentResult = tool.presentResult?.bind(tool)
  if (presentCall !== undefined) tool.presentCall = args => presentCall(shown(args))
  if (presentResult !== undefined) tool.presentResult = (args, result) => presentResult(shown(args), result)
  //# end
  const execute = tool.execute.bind(tool)
  const guarded: WrappedTool['execute'] = async (args, exec) => {
    if (!mayEscalate(tool, args)) return execute(args, exec)
    //# if narrow-schema
    grantableByCall.set(exec.arguments as object, () => grantableModes(ctx, exec.agent))
    //# end
    //# if offer-neutral-value
    try {
      return await execute(await admit(ctx, subject, args, exec), exec)
    } catch (error: unknown) {
      // Added here because only wrapped tools accept the value; in place, to keep the error's class and code.
      if (error instanceof Error && error.message.endsWith(RETRY_ADVICE) && offeredModes(ctx, exec.agent).length > 0) {
        error.message += `, or with sandbox_permissions set to "${NEUTRAL_VALUE}"`
      }
      throw error
    }
    //# else
    return execute(await admit(ctx, subject, args, exec), exec)
    //# end
  }
  //# if narrow-schema
  tool.execute = Object.assign(guarded, { [ESCALATING]: true })
  //# else
  tool.execute = guarded
  //# end
  return tool
}
