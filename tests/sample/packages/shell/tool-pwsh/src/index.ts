import type { Context } from '@deepseek-ai/cordis'
import {
  ESCALATION_TARGETS,
  escalationHintMarker,
  validateEscalationArgs,
} from '@deepseek-ai/dsh-sandbox'
import { defineTool } from '@deepseek-ai/dsh-tools'

const renderHint = (modes: readonly string[]): string => modes.length > 0 ? escalationHintMarker('command') : ''

export function apply(ctx: Context, escalationModes = ESCALATION_TARGETS): void {
  const tool = defineTool({
    name: 'pwsh',
    description: 'Run a PowerShell command.',
    parameters: { justification: {}, sandbox_permissions: { enum: [...escalationModes] } },
    output: {
      render(_args, value) {
        return value + renderHint(escalationModes)
      },
    },
    execute: async (args, exec) => {
      validateEscalationArgs(args.sandbox_permissions, args.justification)
      return exec.name + renderHint(escalationModes)
    },
  })
  ctx.tools.register(tool)
}
