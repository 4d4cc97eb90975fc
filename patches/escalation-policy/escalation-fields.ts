//# if accept-redundant
/** The `sandbox_permissions` value that asks for the standing mode, whichever it is. */
export const NEUTRAL_VALUE = 'use_default'

//# end
/** The part of an agent that selects its policy. */
type PolicyAgent = { readonly session: Session }

/** The part of a tool execution that escalation reads. */
type ToolCall = { readonly arguments: unknown; readonly agent?: PolicyAgent }

/** An approver that may state a session's policy, as `ctx.approval` does. */
type PolicyApprover = { request: unknown; config?: { policy?: string }; overrideOf?(session: Session): string | undefined }

/** The services that hold a session's policy, structural because neither package is a dependency. */
interface PolicyServices {
  get(name: 'sandboxPolicy'): { resolve(request: { session?: Session }): { mode: SandboxMode } }
  get(name: 'approval'): PolicyApprover | undefined
}

/** The mode that a call runs under unless an escalation is approved; without an agent, the deployment default. */
function standingMode(ctx: PolicyServices, agent?: PolicyAgent): SandboxMode {
  return ctx.get('sandboxPolicy').resolve(agent === undefined ? {} : { session: agent.session }).mode
}

/** Whether an approval request would be put to the user. */
function canPrompt(approver: PolicyApprover | undefined, agent: PolicyAgent | undefined): boolean {
  return approver !== undefined && agent !== undefined && (approver.overrideOf?.(agent.session) ?? approver.config?.policy) !== 'never'
}

/** The modes that an approval could grant to the agent's next call. */
function grantableModes(ctx: PolicyServices, agent: PolicyAgent | undefined): readonly SandboxMode[] {
  return canPrompt(ctx.get('approval'), agent) ? WIDER_MODES[standingMode(ctx, agent)] ?? [] : []
}

//# if narrow-schema readable-log
/** The modes shown by the last request before a log's first delegation, which ends the root session's part even in a fork of a fork. */
function seededModes(ctx: PolicyServices, events: readonly { type: string; data: object }[]): readonly SandboxMode[] | undefined {
  let current = { mode: standingMode(ctx), policy: ctx.get('approval')?.config?.policy, source: 'deployment' }
  let shown: readonly SandboxMode[] | undefined
  for (const { type, data } of events) {
    if (type === 'request/header') shown = current.policy === 'never' ? [] : WIDER_MODES[current.mode] ?? []
    if (type === 'sandbox/mode' || type === 'approval/policy') current = { ...current, ...data }
    if (type === 'approval/policy' && current.source === 'delegation') return shown
  }
  return undefined
}

//# end
//# if narrow-schema !readable-log
/** The modes shown by a fork's last request, which is its seed's or repeats it. Other plugins' tools may reuse the field's name. */
function inheritedModes(session: Session): readonly SandboxMode[] | undefined {
  const request = session.header.isSeeded ? session.requestHeader() : undefined
  const shown = request?.tools?.filter(({ name }) => ['run_code', 'bash', 'pwsh', 'write', 'edit', 'apply_patch'].includes(name))
    .flatMap(({ parameters }) => (parameters.properties as Record<string, { enum?: string[] }> | undefined)?.sandbox_permissions?.enum)
  return shown && ESCALATION_TARGETS.filter(mode => shown.includes(mode))
}

//# end
/**
 * List the modes that an agent's model is offered: those that an approval could grant it now.
//# if narrow-schema
 * A subagent seeded with its parent's history keeps what that history was shown, or it would lose the inherited prompt cache.
//# end
 * @param ctx - a context in which `sandboxPolicy` is composed.
 * @param agent - the agent; a call without one is offered nothing.
 * @returns the modes, narrowest first.
 */
export function offeredModes(ctx: PolicyServices, agent: PolicyAgent | undefined): readonly SandboxMode[] {
  //# if narrow-schema readable-log events-getter
  if (agent?.session.header.origin === 'subagent') return seededModes(ctx, agent.session.events) ?? grantableModes(ctx, agent)
  //# end
  //# if narrow-schema readable-log !events-getter
  if (agent?.session.header.origin === 'subagent') return seededModes(ctx, agent.session.snapshotEvents()) ?? grantableModes(ctx, agent)
  //# end
  //# if narrow-schema !readable-log
  if (agent?.session.header.origin === 'subagent') return inheritedModes(agent.session) ?? grantableModes(ctx, agent)
  //# end
  return grantableModes(ctx, agent)
}
//# if prepare-arguments

const fieldsOf = (args: unknown): Record<string, unknown> => Object(args) as Record<string, unknown>
const isBlank = (value: unknown): boolean => value === undefined || value === null || (typeof value === 'string' && value.trim() === '')

/** Whether `requested` names a mode below `standing`, in any letter case and with any separators. */
function isNarrower(requested: unknown, standing: SandboxMode): boolean {
  const letters = (name: unknown): unknown => typeof name === 'string' && name.toLowerCase().replace(/[\s_-]/g, '')
  return Object.entries(WIDER_MODES).some(([mode, wider]) => letters(mode) === letters(requested) && wider.includes(standing))
}

//# if explain-rejection
/** State what keeps the two fields from being a request that {@link approveEscalation} can put to the user. */
function escalationProblem(requested: unknown, reason: unknown, standing: SandboxMode, subject: string): string | undefined {
  //# if !accept-redundant
  if (requested === undefined) return 'justification is only valid together with sandbox_permissions'
  //# end
  const unnecessary = `sandbox escalation to ${JSON.stringify(requested)} is unnecessary: this ${subject} already runs under "${standing}" mode and nothing was denied`
  //# if !accept-redundant
  if (requested === standing) return unnecessary
  //# end
  if (isNarrower(requested, standing)) return unnecessary
  if (!ESCALATION_TARGETS.some(mode => mode === requested)) return 'the value of sandbox_permissions is not a sandbox mode'
  return typeof reason === 'string' && !isBlank(reason) ? undefined : 'sandbox_permissions requires a justification: expected a non-empty sentence'
}

/** End a refusal with what to send next. Only the model knows whether it was denied, and a bare "retry" would loop with a denial. */
function nextStep(subject: string, standing: SandboxMode, modes: Record<'offered' | 'grantable', readonly SandboxMode[]>): string {
  const retries = ['without sandbox_permissions and justification']
  //# if offer-neutral-value
  if (modes.offered.length > 0) retries.push(`with sandbox_permissions set to "${NEUTRAL_VALUE}"`)
  //# end
  const ifDenied = modes.grantable.length > 0 ? `request "${modes.grantable.join('" or "')}" with a justification` : 'stop and explain instead of working around it'
  return `; ${standing === 'danger-full-access' ? '' : `if the sandbox denied this exact ${subject}, ${ifDenied}; otherwise `}retry ${retries.join(', or ')}`
}

//# end
/**
 * Judge the two escalation fields before schema validation, which could only call a value invalid. It never grants a mode.
 * @param ctx - a context in which `sandboxPolicy` is composed.
 * @param call - the raw arguments, the family's noun for one call, and the execution; presenters have none and never show the fields.
 * @returns the arguments to validate, with the refusal of a call that must not run.
 */
export function prepareEscalation(
  ctx: PolicyServices, call: { args: unknown; subject: string; exec: ToolCall | undefined },
): { args: unknown; violation?: string } {
  const { sandbox_permissions: requested, justification: reason, ...plain } = fieldsOf(call.args)
  if (requested === undefined && reason === undefined) return { args: call.args }
  if (call.exec === undefined) return { args: plain }
  const standing = standingMode(ctx, call.exec.agent)
  //# if accept-redundant
  if (isBlank(requested) || requested === NEUTRAL_VALUE || requested === standing) return { args: plain }
  // Above full access there is nothing for an unknown word to mean.
  if (standing === 'danger-full-access' && !isNarrower(requested, standing)) return { args: plain }
  //# if narrower-accepted !accept-narrower
  if (isNarrower(requested, standing)) return { args: plain }
  //# end
  //# end
  //# if !accept-redundant standing-accepted
  // What the tools accepted before this step existed still runs.
  if (requested === standing || (requested === undefined && isBlank(reason))) return { args: plain }
  //# if narrower-accepted
  if (ESCALATION_TARGETS.some(mode => mode === requested) && isNarrower(requested, standing)) return { args: plain }
  //# end
  //# end
  //# if accept-narrower
  if (isNarrower(requested, standing)) return { args: plain }
  //# end
  //# if default-reason
  if (WIDER_MODES[standing]?.some(mode => mode === requested) && (typeof reason !== 'string' || isBlank(reason))) {
    return { args: { ...plain, sandbox_permissions: requested, justification: '(the model gave no reason)' } }
  }
  //# end
  //# if explain-rejection
  const problem = escalationProblem(requested, reason, standing, call.subject)
  if (problem !== undefined) {
    const modes = { offered: offeredModes(ctx, call.exec.agent), grantable: grantableModes(ctx, call.exec.agent) }
    //# if escalation-codes
    // A pair that passes the schema fails with the code that `validateEscalationArgs` gives it.
    if ([undefined, ...ESCALATION_TARGETS].some(mode => mode === requested) && (reason === undefined || typeof reason === 'string')) {
      throw new SandboxEscalationError(problem + nextStep(call.subject, standing, modes), 'SANDBOX_ESCALATION_INVALID_ARGUMENT')
    }
    //# end
    return { args: call.args, violation: problem + nextStep(call.subject, standing, modes) }
  }
  //# end
  return { args: call.args }
}
//# end
//# if denial-hints

/**
 * Give the lines that follow the denial marker of one call.
 * @param ctx - a context in which `sandboxPolicy` is composed.
 * @param subject - the family's noun for the denied action.
 * @param exec - the denied call; when it is unknown, the hint is given.
//# if narrow-schema
 * @returns the escalation hint and any note on the call, or nothing when no mode can be granted.
//# else
 * @returns the escalation hint and any note on the call.
//# end
 */
export function denialHints(ctx: PolicyServices, subject: string, exec: ToolCall | undefined): string[] {
  const hints = [escalationHintMarker(subject)]
  //# if narrow-schema
  if (exec !== undefined && grantableModes(ctx, exec.agent).length === 0) return []
  //# end
  //# if accept-redundant
  //# if !narrow-schema
  if (grantableModes(ctx, exec?.agent).length === 0) return hints
  //# end
  // Some gateways lose the mode and keep the reason.
  const { sandbox_permissions: requested, justification: reason } = fieldsOf(exec?.arguments)
  if (isBlank(requested) && !isBlank(reason)) hints.push('[sandbox: no sandbox_permissions arrived with the justification, so no escalation was requested]')
  //# end
  return hints
}
//# if !plain-programs

/**
 * Give the text that follows the denial of a program.
 * @param ctx - a context in which `sandboxPolicy` is composed, if the runtime confines.
 * @param exec - the denied call, when it is known.
 * @param guidance - the tool's own text, with or without its part on escalation; empty when the runtime does not confine.
 * @returns that text and any note on the call.
 */
export function programHints(ctx: PolicyServices, exec: ToolCall | undefined, guidance: (offered: boolean) => string): string {
  if (guidance(true) === '') return ''
  const [hint, ...notes] = denialHints(ctx, 'program', exec)
  return [guidance(hint !== undefined), ...notes].join('\n')
}
//# end
//# end
