import type { Context } from '@deepseek-ai/cordis'
import { ESCALATION_TARGETS, escalationHintMarker, validateEscalationArgs } from '@deepseek-ai/dsh-sandbox'
import { defineTool } from '@deepseek-ai/dsh-tools'

function renderOutput(output: string, modes: readonly string[]): string {
  return output.includes('denied') && modes.length > 0 ? `${output}\n${escalationHintMarker('command')}` : output
}

export function apply(ctx: Context): void {
  const escalationModes = ESCALATION_TARGETS
  ctx.tools.register(defineTool({
    name: 'bash',
    description: 'Run a command. Escalate if it is denied.',
    parameters: { sandbox_permissions: { enum: [...escalationModes] }, justification: {} },
    output: {
      render: (_args, value) => renderOutput(value, escalationModes),
    },
    async execute(args, exec) {
      validateEscalationArgs(args.sandbox_permissions, args.justification)
      const readJob = (): string => renderOutput(`job ${exec.callId}`, escalationModes)
      return args.background === undefined ? 'finished' : readJob()
    },
  }))
}
