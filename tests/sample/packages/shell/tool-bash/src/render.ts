import type { SandboxMode } from '@deepseek-ai/dsh-sandbox'
import { escalationHintMarker } from '@deepseek-ai/dsh-sandbox'
import type { Arguments } from '@deepseek-ai/dsh-tools'

export function renderOutput(output: Arguments[string], escalationModes: readonly SandboxMode[] = []): string {
  const lines = [output]
  if (output === 'denied') {
    if (escalationModes.length > 0) {
      lines.push(escalationHintMarker('command'))
    }
  }
  return lines.join('\n')
}
