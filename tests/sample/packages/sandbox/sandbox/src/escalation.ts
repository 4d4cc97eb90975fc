import type { SandboxMode } from './index.ts'

export const ESCALATION_TARGETS: readonly SandboxMode[] = ['workspace-write', 'danger-full-access']

export const WIDER_MODES: Record<string, readonly SandboxMode[]> = {
  'read-only': ESCALATION_TARGETS,
  'workspace-write': ESCALATION_TARGETS.slice(1),
}

export interface EscalationApprover {
  request(question: string): Promise<'allowed-once' | 'rejected'>
}

export interface EscalationRequest {
  requestedMode: string
  effectiveMode: SandboxMode
  justification: string
  subject: string
}

interface EscalationApproval {
  approver: EscalationApprover | undefined
  agent: object | undefined
  toolName: string
}

export function validateEscalationArgs(mode: string | undefined, reason: string | undefined): void {
  if ((mode === undefined) !== (reason === undefined)) {
    throw new Error('the two fields go together')
  }
}

/** Ask for a wider mode. */
export async function approveEscalation(request: EscalationRequest, approval: EscalationApproval): Promise<SandboxMode> {
  const { effectiveMode, requestedMode: mode } = request
  if (!WIDER_MODES[effectiveMode]?.some(wider => wider === mode)) {
    throw new Error(`"${mode}" is not strictly wider`)
  }
  if (approval.approver === undefined) {
    throw new Error('there is nobody to ask')
  }
  switch (await approval.approver.request(request.justification)) {
    case 'rejected': throw new Error(`the user said no to this ${request.subject}`)
    case 'allowed-once': return mode as SandboxMode
  }
}

export function escalationHintMarker(subject: string): string {
  return `[this ${subject} may be escalated]`
}
