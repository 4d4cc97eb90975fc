import { Service } from '@deepseek-ai/cordis'
import type { Agent } from '@deepseek-ai/dsh-session'

declare module '@deepseek-ai/cordis' {
  interface Context {
    systemPrompt: SystemPrompt
  }

  interface Events {
    'system-prompt/assemble'(assembly: PromptAssembly, context: AssembleContext, next: () => Promise<PromptAssembly>): Promise<PromptAssembly>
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

  context(part: Part): void {
    this.parts.push(part)
  }

  assemble(tools: ToolSchema[], context: AssembleContext): Promise<PromptAssembly> {
    const assembly = { texts: this.parts.map(part => part.text(context)), tools }
    return this.ctx.waterfall('system-prompt/assemble', assembly, context, () => Promise.resolve(assembly))
  }
}
