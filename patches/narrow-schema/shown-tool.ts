/** Give a definition as one assembly shows it. Listeners never receive `execute`, and the registered definition never changes. */
function shownTool(ctx: Context, definition: ToolDefinition, context: AssembleContext = {}): ToolDefinition {
  const { name, description, parameters, escalationGuidance } = definition
  const tool = { name, description, parameters, escalationGuidance }
  const shown = ctx.waterfall(scopeTarget(ctx.systemPrompt, context.scope), 'system-prompt/tool', tool, context, () => tool)
  return shown === tool ? definition : { ...definition, description: shown.description, parameters: shown.parameters }
}
