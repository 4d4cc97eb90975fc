/** The part of a tool definition that narrowing reads, structural because `dsh-tools` is not a dependency. */
type ShownTool = PromptAssembly['tools'][number] & { escalationGuidance?: (offered: boolean) => string }

/** Copy a tool that declares escalation, leaving only what the agent is offered. Any other tool is returned as it is. */
function narrowTool(ctx: Context, tool: ShownTool, agent: AssembleContext['agent']): ShownTool {
  const { escalationGuidance: guidance } = tool
  if (agent === undefined || guidance === undefined) return tool
  const properties = tool.parameters.properties as Record<string, { enum?: string[]; description: string }>
  const { sandbox_permissions: field, justification: reason, ...plain } = properties
  if (field?.enum === undefined || reason === undefined) return tool
  const modes = offeredModes(ctx, agent).filter(mode => field.enum?.includes(mode))
  const showing = (fields: object) => ({ ...tool, parameters: { ...tool.parameters, properties: { ...plain, ...fields } } })
  if (modes.length === 0) return { ...showing({}), description: tool.description.replace(guidance(true), () => guidance(false)) }
  //# if offer-neutral-value
  // The neutral value comes first, because a model that has to fill the field tends to take the first value.
  return showing({
    sandbox_permissions: { ...field, enum: [NEUTRAL_VALUE, ...modes], description: `${NEUTRAL_VALUE} keeps the standing sandbox mode, like omitting this field, and needs no justification. Any other value: ${field.description}` },
    justification: { ...reason, description: `${reason.description} Not needed with ${NEUTRAL_VALUE}.` },
  })
  //# else
  return showing({ sandbox_permissions: { ...field, enum: modes }, justification: reason })
  //# end
}

/** Whether an agent's model is shown the escalation fields: it is offered a mode, and one of its tools has them. */
function showsEscalation(ctx: Context, { agent, scope }: AssembleContext): boolean {
  if (offeredModes(ctx, agent).length === 0) return false
  //# if root-registry
  const entries = (ctx.get('tools') as { getAll(of: typeof scope): readonly ShownTool[] } | undefined)?.getAll(scope) ?? []
  return entries.some(tool => 'sandbox_permissions' in Object(tool.parameters.properties))
  //# else
  const schemas = (ctx.get('tools') as { schemas(of: typeof scope): ShownTool[] } | undefined)?.schemas(scope) ?? []
  return schemas.some(tool => 'sandbox_permissions' in Object(tool.parameters.properties))
  //# end
}
