import type { Context } from '@deepseek-ai/cordis'
import {
  ESCALATION_TARGETS,
  approveEscalation,
  escalationHintMarker,
  validateEscalationArgs,
} from '@deepseek-ai/dsh-sandbox'
import { defineTool } from '@deepseek-ai/dsh-tools'

function pwshDescription(confined: boolean): string {
  const base = 'Run a PowerShell command.'
  if (!confined) return base
  return base + ' Under the Windows sandbox a pipe fails: escalate the exact command once or do without. '
    + 'Attempting a command is how to learn whether it needs `sandbox_permissions`.'
}

function renderDenial(escalationModes: readonly string[]): string {
  const lines = ['denied']
  if (escalationModes.length > 0) lines.push(escalationHintMarker('command'))
  return lines.join('\n')
}

export function apply(ctx: Context): void {
  const escalationModes = ESCALATION_TARGETS
  const tool = defineTool({
    name: 'pwsh',
    description: pwshDescription(escalationModes.length > 0),
    parameters: { justification: {}, sandbox_permissions: { enum: [...escalationModes] } },
    output: {
      render(_args, value) {
        return value + renderDenial(escalationModes)
      },
    },
    execute: async (args, exec) => {
      validateEscalationArgs(args.sandbox_permissions, args.justification)
      const mode = await approveEscalation({ requestedMode: 'workspace-write', justification: '', effectiveMode: 'read-only', subject: 'command' }, {
        approver: ctx.get('approval'),
        agent: exec.agent,
        toolName: 'pwsh',
      })
      return mode + renderDenial(escalationModes)
    },
  })
  ctx.tools.register(tool)
}
