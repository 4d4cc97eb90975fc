import { ESCALATION_TARGETS, approveEscalation, escalationHintMarker, validateEscalationArgs } from '@deepseek-ai/dsh-sandbox'
import type { SandboxMode } from '@deepseek-ai/dsh-sandbox'
import type { ToolExecution } from '@deepseek-ai/dsh-tools'

export class FsSandboxController {
  schemaFields(): Record<string, object> {
    return { sandbox_permissions: { enum: [...ESCALATION_TARGETS] }, justification: {} }
  }

  async resolvePolicy({ agent, arguments: args }: ToolExecution): Promise<SandboxMode> {
    validateEscalationArgs(args.sandbox_permissions, args.justification)
    const { sandbox_permissions: requestedMode, justification = '' } = args
    if (requestedMode === undefined) return 'read-only'
    return approveEscalation({ requestedMode, justification, effectiveMode: 'read-only', subject: 'operation' }, { approver: undefined, agent })
  }

  mapError(cause: unknown, mode: SandboxMode): Error {
    return new Error(`denied under ${mode}\n${escalationHintMarker('operation')}`, { cause })
  }
}
