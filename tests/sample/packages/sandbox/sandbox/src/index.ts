export { ESCALATION_TARGETS, WIDER_MODES, approveEscalation, escalationHintMarker, validateEscalationArgs } from './escalation.ts'

export type SandboxMode = 'read-only' | 'workspace-write' | 'danger-full-access'
