import { Service } from '@deepseek-ai/cordis'
import type { Agent } from '@deepseek-ai/dsh-session'
import type { ToolSchema } from '@deepseek-ai/dsh-system-prompt'

declare module '@deepseek-ai/cordis' {
  interface Context {
    tools: ToolRuntime
  }
}

export type Arguments = Record<string, string | undefined>

export interface ToolExecution {
  name: string
  callId: string
  arguments: Arguments
  agent?: Agent
}

export interface ToolDefinition extends ToolSchema {
  output: { render(args: Arguments, value: string): string }
  execute(args: Arguments, exec: ToolExecution): Promise<string>
}

export interface ToolSdkSchema extends ToolSchema {
  returns: string
}

export function defineTool(options: ToolDefinition): ToolDefinition {
  return { ...options, parameters: { type: 'object', properties: options.parameters } }
}

export class ToolRuntime extends Service {
  private readonly registered = new Map<string, ToolDefinition>()

  register(tool: ToolDefinition): void {
    this.registered.set(tool.name, tool)
  }

  get(name: string, scope?: object): ToolDefinition | undefined {
    return scope === undefined ? undefined : this.registered.get(name)
  }

  async run(tool: ToolDefinition, exec: ToolExecution): Promise<string> {
    return tool.output.render(exec.arguments, await tool.execute(exec.arguments, exec))
  }

  describeSdk(print: (schemas: ToolSdkSchema[]) => string): void {
    this.ctx.systemPrompt.context({
      name: 'tools:sdk',
      text: context => print(this.sdkSchemas(context.scope)),
    })
  }

  private sdkSchemas(scope?: object): ToolSdkSchema[] {
    const visible = [...this.registered.values()].filter(tool => this.get(tool.name, scope))
    return visible.map(tool => ({ ...tool, returns: 'string' }))
  }
}
