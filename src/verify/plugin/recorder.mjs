// Writes down, for each call, what the model cannot see.
import { isDeepStrictEqual } from 'node:util'

/** @import { ToolDefinition, ToolExecutionResult } from '@deepseek-ai/dsh-tools' */
/** @import {} from '@deepseek-ai/dsh-user-approval' */
/** @import { Host } from './index.mjs' */

/**
 * @typedef {object} CallRecord
 * @property {string} [tool]
 * @property {unknown} [arguments]
 * @property {string | undefined} [code] The code of its error.
 * @property {boolean} [hasUsualCard]
 * @property {unknown[]} logged Its arguments, each time that the session log has them.
 * @property {string[]} prompts
 * @property {string[]} audit The approval events in the session log.
 */

/**
 * @param {Host} host
 * @returns {() => CallRecord[]} Takes the records made since it was last called.
 */
export function recorder({ ctx }) {
  /** @type {Map<unknown, CallRecord>} */
  const records = new Map()
  /** @type {Map<unknown, CallRecord>} */
  const byApproval = new Map()

  /** @param {unknown} callId */
  function recordOf(callId) {
    const record = records.get(callId) ?? { logged: [], prompts: [], audit: [] }
    records.set(callId, record)
    return record
  }

  ctx.on('approval/request', ({ callId, reason = '' }, next) => {
    recordOf(callId).prompts.push(reason)
    return next()
  }, { prepend: true })

  ctx.on('session/event', (_session, event) => {
    if (event.type === 'approval/asked') byApproval.set(event.data.id, recordOf(event.data.callId))
    if (event.type === 'approval/asked' || event.type === 'approval/decided') byApproval.get(event.data.id)?.audit.push(event.type)
    if (event.type === 'tool/call') recordOf(event.data.callId).logged.push(JSON.parse(event.data.arguments))
    // A call from a program is logged by events whose names change between releases.
    const { subCallId, arguments: logged } = /** @type {{ subCallId?: string, arguments?: unknown }} */ (event.data)
    if (subCallId !== undefined && logged !== undefined) recordOf(subCallId).logged.push(logged)
  })

  ctx.on('tools/result', (exec, result) => {
    const args = /** @type {Record<string, unknown>} */ (exec.arguments)
    const hasUsualCard = sameCards(ctx.tools.get(exec.name, exec.agent), args, result)
    Object.assign(recordOf(exec.callId), { tool: exec.name, arguments: args, code: result.error?.info?.code, hasUsualCard })
    return undefined
  })

  return () => {
    const taken = [...records.values()]
    records.clear()
    return taken
  }
}

/**
 * Whether the UI gets the cards that it would get without the two fields.
 * @param {ToolDefinition | undefined} tool
 * @param {Record<string, unknown>} args
 * @param {Readonly<ToolExecutionResult>} result
 */
function sameCards(tool, args, result) {
  const { sandbox_permissions: _mode, justification: _reason, ...plain } = args
  const [usual, given] = [plain, args].map(each => [tool?.presentCall?.(each), tool?.presentResult?.(each, result)])
  return usual?.[0] !== undefined && isDeepStrictEqual(usual, given)
}
