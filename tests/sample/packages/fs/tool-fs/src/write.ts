import { writeFile } from 'node:fs/promises'
import type { Context } from '@deepseek-ai/cordis'
import { defineTool } from '@deepseek-ai/dsh-tools'
import type { FsSandboxController } from './sandbox.ts'

export function applyWriteTool(ctx: Context, sandbox: FsSandboxController): void {
  ctx.tools.register(defineTool({
    name: 'write',
    description: 'Write a file.',
    parameters: sandbox.schemaFields(),
    output: { render: () => 'written' },
    async execute(args, exec) {
      const { path = '', content = '' } = args
      const mode = await sandbox.resolvePolicy(args, exec)
      await writeFile(path, content).catch((error: unknown) => {
        throw sandbox.mapError(error, mode)
      })
      return path
    },
  }))
}
