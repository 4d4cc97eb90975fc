/**
 * The real `write` and `edit` tools over the real registry, policy and approval
 * services, shared by the escalation specs. Only the filesystem's fence is fake.
 */

import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { onTestFinished } from 'vitest'
import { Context } from '@deepseek-ai/cordis'
import type { Agent } from '@deepseek-ai/dsh-agent'
import { FsError } from '@deepseek-ai/dsh-fs'
import type { FsTarget, FsWriteIntent, FsWriteOutcome } from '@deepseek-ai/dsh-fs'
import { LocalFileSystem } from '@deepseek-ai/dsh-fs-local'
import type { SandboxExecutionPolicy, SandboxMode } from '@deepseek-ai/dsh-sandbox'
import SandboxPolicyService, { setSandboxMode } from '@deepseek-ai/dsh-sandbox-policy'
import { Session, SessionId } from '@deepseek-ai/dsh-session'
import SystemPrompt from '@deepseek-ai/dsh-system-prompt'
import * as ToolFs from '@deepseek-ai/dsh-tool-fs'
import ToolRuntime from '@deepseek-ai/dsh-tools'
import type { ToolExecution } from '@deepseek-ai/dsh-tools'
import ApprovalService, { setApprovalPolicy } from '@deepseek-ai/dsh-user-approval'
import type { ApprovalOutcome, ApprovalPolicy } from '@deepseek-ai/dsh-user-approval'

/** Records the mode of each write, and denies it under `read-only`. */
class FencedFileSystem extends LocalFileSystem {
  readonly modes: (SandboxMode | undefined)[] = []

  override get sandboxMode(): SandboxMode {
    return 'read-only'
  }

  override async writeText(
    target: FsTarget,
    content: string,
    expected?: FsWriteIntent,
    signal?: AbortSignal,
    policy?: SandboxExecutionPolicy,
  ): Promise<FsWriteOutcome> {
    this.modes.push(policy?.mode)
    if (policy?.mode === 'read-only') throw new FsError('denied', 'FS_SANDBOX_DENIED')
    return super.writeText(target, content, expected, signal)
  }
}

/** Put an agent in the middle of a turn, under the given overrides. */
export function agentAt(mode?: SandboxMode, policy?: ApprovalPolicy): Agent {
  const session = Session.create(SessionId('escalation'))
  if (mode !== undefined) setSandboxMode(session, mode)
  if (policy !== undefined) setApprovalPolicy(session, policy)
  session.append('turn/start', { turn: 1 })
  return { session } as unknown as Agent
}

/** Compose the services. `approval: false` leaves that service out; `answer` is what the user says. */
export async function compose(options: { approval?: false; answer?: () => ApprovalOutcome; tools?: 'both' } = {}) {
  const cwd = await mkdtemp(join(tmpdir(), 'dsh-escalation-'))
  onTestFinished(() => rm(cwd, { recursive: true }))
  const ctx = new Context()
  await ctx.plugin(SystemPrompt)
  const registryFiber = await ctx.plugin(ToolRuntime, { mode: options.tools ?? 'native' })
  const policyFiber = await ctx.plugin(SandboxPolicyService, { workspaceRoot: cwd })
  await ctx.plugin(FencedFileSystem, { cwd })
  if (options.approval !== false) await ctx.plugin(ApprovalService)
  const toolsFiber = await ctx.plugin(ToolFs)
  const prompts: (string | undefined)[] = []
  ctx.on('approval/request', (request) => {
    prompts.push(request.reason)
    return Promise.resolve(options.answer?.() ?? 'allowed-once')
  })
  const call = (agent: Agent | undefined, name: string, args: unknown) => {
    const callId = 'call' as ToolExecution['callId']
    return ctx.tools.execute({ callId, name, arguments: args, signal: new AbortController().signal, ...agent && { agent } })
  }
  const write = async (agent: Agent | undefined, fields: object = {}): Promise<string> => {
    const { content } = await call(agent, 'write', { file_path: 'a.txt', content: 'a', ...fields })
    return content.map(block => block.type === 'text' ? block.text : '').join('')
  }
  return { ctx, policyFiber, registryFiber, toolsFiber, prompts, modes: (ctx.fs as FencedFileSystem).modes, call, write }
}
