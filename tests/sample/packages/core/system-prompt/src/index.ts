import { Service } from '@deepseek-ai/cordis'
import { scopeTarget } from '@deepseek-ai/dsh-scope'
import type { Scoped } from '@deepseek-ai/dsh-scope'
import type { Agent } from '@deepseek-ai/dsh-session'

declare module '@deepseek-ai/cordis' {
  interface Context {
    systemPrompt: SystemPrompt
  }

  interface Events {
    'system-prompt/assemble'(this: Scoped<SystemPrompt>, assembly: PromptAssembly): void
    'system-prompt/change'(): void
  }
}

export interface ToolSchema {
  name: string
  description: string
  parameters: Record<string, unknown>
}

export interface AssembleContext {
  agent?: Agent
  scope?: object
}

export interface PromptAssembly {
  texts: string[]
  tools: ToolSchema[]
}

interface Part {
  name: string
  text: (context: AssembleContext) => string
}

export class SystemPrompt extends Service {
  private readonly parts: Part[] = []
  private readonly providers: ((context: AssembleContext) => ToolSchema[])[] = []

  context(part: Part): void {
    this.parts.push(part)
  }

  tools(provider: (context: AssembleContext) => ToolSchema[]): void {
    this.providers.push(provider)
  }

  assemble(context: AssembleContext): PromptAssembly {
    const assembly = { texts: this.parts.map(part => part.text(context)), tools: this.providers.flatMap(provide => provide(context)) }
    this.ctx.emit(scopeTarget(this, context.scope), 'system-prompt/assemble', assembly)
    return assembly
  }
}
