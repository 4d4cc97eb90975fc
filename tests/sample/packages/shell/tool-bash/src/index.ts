import type { Context } from '@deepseek-ai/cordis'
import { ESCALATION_TARGETS, approveEscalation, validateEscalationArgs } from '@deepseek-ai/dsh-sandbox'
import { defineTool } from '@deepseek-ai/dsh-tools'
import { renderOutput } from './render.ts'

function bashDescription(escalationModes: readonly string[]): string {
  return escalationModes.length === 0 ? 'Run a command.' : 'Run a command. Escalate if it is denied.'
}

export function apply(ctx: Context): void {
  const escalationModes = ESCALATION_TARGETS
  ctx.tools.register(defineTool({
    name: 'bash',
    description: bashDescription(escalationModes),
    parameters: { sandbox_permissions: { enum: [...escalationModes] }, justification: {} },
    output: {
      render: (_args, value) => renderOutput(value, escalationModes),
    },
    async execute(args, exec) {
      validateEscalationArgs(args.sandbox_permissions, args.justification)
      const { sandbox_permissions: requestedMode, justification = '' } = args
      if (requestedMode !== undefined) {
        const request = { requestedMode, justification, effectiveMode: 'read-only', subject: 'command' } as const
        await approveEscalation(request, { approver: ctx.get('approval'), agent: exec.agent, toolName: 'bash' })
      }
      const readJob = (): string => renderOutput(`job ${exec.callId}`, escalationModes)
      return args.background === undefined ? 'finished' : readJob()
    },
  }))
}
