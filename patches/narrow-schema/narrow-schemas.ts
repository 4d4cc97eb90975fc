/**
 * Per-request projection of the escalation fields. The registry keeps the
 * whole target vocabulary; each assembly gets a copy that offers only what its
 * session can be granted.
 *
 * @module @deepseek-ai/dsh-sandbox-policy/narrow-schemas
 */

import type { Context } from '@deepseek-ai/cordis'
//# if offer-neutral-value
import { NEUTRAL_VALUE, isEscalatingTool, offeredModes } from '@deepseek-ai/dsh-sandbox'
//# else
import { isEscalatingTool, offeredModes } from '@deepseek-ai/dsh-sandbox'
//# end
import type { AssembleContext, PromptAssembly } from '@deepseek-ai/dsh-system-prompt'

type ToolSchema = PromptAssembly['tools'][number]

/** The part of `ctx.tools` that finds a definition, structural because `dsh-tools` is not a dependency. */
interface ToolLookup {
  get(name: string, scope: AssembleContext['scope']): { execute: object } | undefined
}

/** The JSON Schema members that narrowing reads. */
interface ObjectSchema {
  properties?: Record<string, { enum?: string[]; description?: string } | undefined>
  required?: string[]
}

/** The one clause that teaches escalation inside a sentence of fact: pwsh's limit on named pipes. */
const ESCALATION_CLAUSE = 'escalate the exact command once or '
/** Any other sentence that uses one of these words exists to teach escalation. */
const ESCALATION_WORDS = /escalat|approval prompt|wider access|sandbox_permissions/i
const SENTENCE_START = /(?<=\.)(?=\s+[A-Z])/

function withoutGuidance(description: string): string {
  return description.replace(ESCALATION_CLAUSE, '').split(SENTENCE_START).filter(sentence => !ESCALATION_WORDS.test(sentence)).join('')
}

function withoutFields(schema: ToolSchema): ToolSchema {
  const { properties, required } = schema.parameters as ObjectSchema
  const { sandbox_permissions: _mode, justification: _reason, ...kept } = { ...properties }
  const parameters = { ...schema.parameters, properties: kept, ...required && { required: required.filter(name => name in kept) } }
  return { ...schema, description: withoutGuidance(schema.description), parameters }
}

function narrow(schema: ToolSchema, offered: readonly string[]): ToolSchema {
  const { properties } = schema.parameters as ObjectSchema
  const field = properties?.sandbox_permissions
  // Filtering keeps another listener's narrower choice.
  const modes = field?.enum?.filter(mode => offered.includes(mode))
  if (modes === undefined) return schema
  if (modes.length === 0) return withoutFields(schema)
  //# if offer-neutral-value
  const reason = properties?.justification
  // First, because a model that has to fill the field tends to take the first value.
  const fields = {
    sandbox_permissions: {
      ...field,
      enum: [NEUTRAL_VALUE, ...modes],
      description: `${NEUTRAL_VALUE} keeps the standing sandbox mode, like omitting this field, and needs no justification. Any other value: ${field?.description}`,
    },
    justification: { ...reason, description: `${reason?.description} Not needed with ${NEUTRAL_VALUE}.` },
  }
  //# else
  const fields = { sandbox_permissions: { ...field, enum: modes } }
  //# end
  return { ...schema, parameters: { ...schema.parameters, properties: { ...properties, ...fields } } }
}

/**
 * Narrow the escalation fields of the harness's own tools to what one agent is
 * offered. Other tools, other keys and the input itself are left unchanged.
 * @param ctx - a context in which `sandboxPolicy` is composed.
 * @param schemas - the schemas about to be shown to the model.
 * @param context - the assembly they belong to; without an agent nothing is narrowed.
 * @returns the schemas to show, in the same order.
 */
export function narrowSchemas(ctx: Context, schemas: ToolSchema[], context: AssembleContext): ToolSchema[] {
  const registry = ctx.get('tools') as ToolLookup | undefined
  if (context.agent === undefined || registry === undefined) return schemas
  const offered = offeredModes(ctx, context.agent)
  return schemas.map(schema => isEscalatingTool(registry.get(schema.name, context.scope)) ? narrow(schema, offered) : schema)
}
