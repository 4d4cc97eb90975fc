import type { Context } from '@deepseek-ai/cordis'
import { ESCALATION_TARGETS, approveEscalation, escalationHintMarker, validateEscalationArgs } from '@deepseek-ai/dsh-sandbox'
import type { SandboxMode } from '@deepseek-ai/dsh-sandbox'
import type { Arguments, ToolExecution } from '@deepseek-ai/dsh-tools'

export class FsSandboxController {
  readonly escalationModes = ESCALATION_TARGETS

  constructor(private readonly ctx: Context) {}

  schemaFields(): Record<string, object> {
    return { sandbox_permissions: { enum: [...this.escalationModes] }, justification: {} }
  }

  async resolvePolicy(args: Arguments, exec: ToolExecution): Promise<SandboxMode> {
    validateEscalationArgs(args.sandbox_permissions, args.justification)
    const { sandbox_permissions: requestedMode, justification = '' } = args
    if (requestedMode === undefined) return 'read-only'
    return approveEscalation(
      { requestedMode, justification, effectiveMode: 'read-only', subject: 'operation' },
      { approver: this.ctx.get('approval'), agent: exec.agent, toolName: exec.name },
    )
  }

  mapError(cause: unknown, mode: SandboxMode): Error {
    return new Error(`denied under ${mode}\n${escalationHintMarker('operation')}`, { cause })
  }
}
