import { Context, Service } from '@deepseek-ai/cordis'
import type { ToolSchema } from '@deepseek-ai/dsh-system-prompt'
import { defineTool } from './schema.ts'
import type { ToolDefinition, ToolExecution } from './schema.ts'

export * from './schema.ts'

declare module '@deepseek-ai/cordis' {
  interface Context {
    tools: ToolRuntime
  }
}

const RUN_CODE_NAME = 'run_code'

export class ToolRuntime extends Service {
  private readonly registered = [
    defineTool({ name: RUN_CODE_NAME, description: 'Run a program.', parameters: {}, output: { render: () => 'ran' }, execute: async () => '' }),
  ]

  constructor(ctx: Context) {
    super(ctx, 'tools')
    ctx.systemPrompt.tools(context => this.wireSchemas(context.scope))
    ctx.systemPrompt.context({ name: 'tools:sdk', text: context => JSON.stringify(this.sdkSchemas(context.scope)) })
  }

  register(tool: ToolDefinition): void {
    this.registered.push(tool)
  }

  schemas(scope?: object): ToolSchema[] {
    return scope === undefined ? [] : this.registered
  }

  async run(tool: ToolDefinition, exec: ToolExecution): Promise<string> {
    return tool.output.render(exec.arguments, await tool.execute(exec.arguments, exec))
  }

  private wireSchemas(scope?: object): ToolSchema[] {
    return scope === undefined ? [] : this.registered.map(tool => this.schemaOf(tool))
  }

  private sdkSchemas(scope?: object): ToolSchema[] {
    return this.registered.filter(tool => scope && tool.name !== RUN_CODE_NAME).map(tool => this.schemaOf(tool))
  }

  private schemaOf({ name, description, parameters }: ToolDefinition): ToolSchema {
    return { name, description, parameters }
  }
}
