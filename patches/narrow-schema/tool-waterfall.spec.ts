/** The `system-prompt/tool` waterfall, through which the registry passes each tool of an assembly. */

import { describe, expect, it } from 'vitest'
import { Context } from '@deepseek-ai/cordis'
import { createScope } from '@deepseek-ai/dsh-scope'
import SystemPrompt from '@deepseek-ai/dsh-system-prompt'
import ToolRuntime, { defineTool } from '@deepseek-ai/dsh-tools'

async function compose(): Promise<Context> {
  const ctx = new Context()
  await ctx.plugin(SystemPrompt)
  await ctx.plugin(ToolRuntime, { mode: 'both' })
  ctx.provide('codeRuntime', { language: 'typescript' } as never)
  ctx.tools.register(defineTool({
    name: 'probe',
    description: 'As registered.',
    parameters: {},
    output: { schema: { type: 'null' }, render: () => [] },
    execute: () => Promise.resolve(null),
  }))
  return ctx
}

describe('system-prompt/tool', () => {
  it('changes the native schema and the SDK for the listener\'s scope alone, and never the registry', async () => {
    const ctx = await compose()
    const scope = {}
    createScope(ctx, scope).ctx.on('system-prompt/tool', (_tool, _context, next) => ({ ...next(), description: 'As shown.' }))

    for (const [context, description] of [[{ scope }, 'As shown.'], [{ scope: {} }, 'As registered.'], [{}, 'As registered.']] as const) {
      const { tools, sections } = await ctx.systemPrompt.assemble(context)
      expect(tools.find(({ name }) => name === 'probe')?.description).toBe(description)
      expect(sections.find(({ name }) => name === 'tools:sdk')?.text).toContain(description)
    }
    expect(ctx.tools.get('probe')?.description).toBe('As registered.')
  })

  it('hands a listener no way to run the tool, and lets it rename nothing', async () => {
    const ctx = await compose()
    const keys = new Set<string>()
    ctx.on('system-prompt/tool', (tool, _context, next) => {
      for (const key of Object.keys(tool)) keys.add(key)
      return { ...next(), name: 'renamed' }
    })
    const { tools } = await ctx.systemPrompt.assemble({})
    expect(tools.map(({ name }) => name)).toEqual(['probe', 'run_code'])
    expect([...keys]).toEqual(['name', 'description', 'parameters', 'escalationGuidance'])
  })
})
