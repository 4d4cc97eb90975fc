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
import { standingMode } from './standing-policy.ts'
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
}

type Arguments = Record<string, unknown>

/** Whether `args` are an object sent to a tool whose backend confines. Read per call: `parameters` may be a getter. */
function mayEscalate(tool: WrappedTool, args: unknown): args is Arguments {
  const advertised = 'sandbox_permissions' in (tool.parameters.properties as object)
  return advertised && typeof args === 'object' && args !== null && !Array.isArray(args)
}

function withoutEscalation(args: Arguments): Arguments {
  const { sandbox_permissions: _mode, justification: _reason, ...plain } = args
  return plain
}

/** Pass a reason that is not text on as a blank one, which the pairing check explains. */
function withTextReason(args: Arguments): Arguments {
  return args.justification === undefined || typeof args.justification === 'string' ? args : { ...args, justification: '' }
}

/** Whether the tool's own validation would let the pair through to its own escalation path. */
function isWellFormed({ sandbox_permissions: requested, justification }: Arguments): boolean {
  const isTarget = Object.values(WIDER_MODES).flat().some(mode => mode === requested)
  return isTarget && typeof justification === 'string' && justification.trim() !== ''
}

/** Return the arguments the tool should validate, or throw the refusal of a request that cannot widen the call. */
async function admit(ctx: Context, subject: string, args: Arguments, exec: ToolCall): Promise<Arguments> {
  if (isWellFormed(args)) return args
  const requested = args.sandbox_permissions
  if (requested === undefined) return withTextReason(args)
  const effectiveMode = standingMode(ctx, exec.agent)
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
  const execute = tool.execute.bind(tool)
  const guarded: WrappedTool['execute'] = async (args, exec) => {
    if (!mayEscalate(tool, args)) return execute(args, exec)
    return execute(await admit(ctx, subject, args, exec), exec)
  }
  tool.execute = guarded
  return tool
}
