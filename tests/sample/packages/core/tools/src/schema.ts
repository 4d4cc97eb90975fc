import type { Agent } from '@deepseek-ai/dsh-session'
import type { ToolSchema } from '@deepseek-ai/dsh-system-prompt'

export type Arguments = Record<string, string | undefined>

export interface ToolExecution {
  name: string
  callId: string
  arguments: unknown
  agent?: Agent
}

export type ToolRunContext = ToolExecution

export interface ToolOutputDefinition {
  render(args: unknown, value: string): string
}

export interface ToolDefinition extends ToolSchema {
  output: ToolOutputDefinition
  execute(args: unknown, exec: ToolRunContext): Promise<string>
  presentCall(args: unknown): string
  presentResult(args: unknown): string
}

export interface DefineToolOptions {
  name: string
  description: string
  parameters: Record<string, object>
  output: { render(args: Arguments, value: string): string }
  execute(args: Arguments, exec: ToolRunContext): Promise<string>
}

class ToolArgsError extends Error {
  constructor(violations: string[]) {
    super(violations.join())
  }
}

function validateJsonSchemaValue(value: unknown): string[] {
  return Object.values(Object(value)).every(field => typeof field === 'string') ? [] : ['not all strings']
}

export function defineTool(options: DefineToolOptions): ToolDefinition {
  const userRender = options.output.render
  const validate = (args: unknown): string[] => validateJsonSchemaValue(args)
  return {
    name: options.name,
    description: options.description,
    parameters: { type: 'object', properties: options.parameters },
    output: {
      render(args: unknown, value: string): string {
        return userRender(args as Arguments, value)
      },
    },
    async execute(args: unknown, exec: ToolRunContext): Promise<string> {
      const violations = validate(args)
      if (violations.length > 0) throw new ToolArgsError(violations)
      return options.execute(args as Arguments, exec)
    },
    presentCall(args: unknown): string {
      return validate(args).length > 0 ? 'a call' : options.name
    },
    presentResult(args: unknown): string {
      return validate(args).length > 0 ? 'a result' : options.name
    },
  }
}
