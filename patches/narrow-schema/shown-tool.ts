/** Give a definition as one assembly shows it to the model. The registered definition never changes. */
function shownTool(ctx: Context, definition: ToolDefinition, context: AssembleContext = {}): ToolDefinition {
  const shown = ctx.waterfall(scopeTarget(ctx.systemPrompt, context.scope), 'system-prompt/tool', definition, context, () => definition)
  return shown === definition ? definition : { ...definition, ...shown }
}
