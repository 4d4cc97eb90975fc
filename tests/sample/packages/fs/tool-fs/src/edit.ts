import { appendFile } from 'node:fs/promises'
import type { Context } from '@deepseek-ai/cordis'
import { defineTool } from '@deepseek-ai/dsh-tools'
import type { FsSandboxController } from './sandbox.ts'

export const editTool = (ctx: Context, sandbox: FsSandboxController) => ctx.tools.register(defineTool({
  name: 'edit',
  description: 'Add to a file.',
  parameters: { path: {}, ...sandbox.schemaFields() },
  output: { render: (args, value) => `${args.path}: ${value}` },
  execute: async (args, exec) => {
    const policy = await sandbox.resolvePolicy(args, exec)
    try {
      await appendFile(String(args.path), String(args.text))
      return 'edited'
    } catch (cause: unknown) {
      throw sandbox.mapError(cause, policy)
    }
  },
}))
