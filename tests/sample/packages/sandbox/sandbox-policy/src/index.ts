import { Context, Service } from '@deepseek-ai/cordis'
import type { SandboxMode } from '@deepseek-ai/dsh-sandbox'
import type { Session } from '@deepseek-ai/dsh-session'
import type {} from '@deepseek-ai/dsh-system-prompt'

function renderPolicyContext(mode: SandboxMode): string {
  switch (mode) {
    case 'workspace-write':
      return `You may write in ${process.cwd()}.`
    default:
      return `The mode is ${mode}.`
  }
}

export class SandboxPolicyService extends Service {
  constructor(ctx: Context) {
    super(ctx, 'sandboxPolicy')
    ctx.inject(['systemPrompt'], (scope: Context) => {
      scope.systemPrompt.context({
        name: 'sandbox:policy',
        text: context => renderPolicyContext(this.resolve({ session: context.agent?.session }).mode),
      })
    })
  }

  resolve({ session }: { session?: Session | undefined }): { mode: SandboxMode } {
    return { mode: (session?.latest('sandbox/mode')?.data.mode ?? 'read-only') as SandboxMode }
  }
}
