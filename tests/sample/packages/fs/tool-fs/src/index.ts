import type { Context } from '@deepseek-ai/cordis'
import { editTool } from './edit.ts'
import { FsSandboxController } from './sandbox.ts'
import { applyWriteTool } from './write.ts'

export function apply(ctx: Context): void {
  for (const register of [applyWriteTool, editTool]) register(ctx, new FsSandboxController(ctx))
}
