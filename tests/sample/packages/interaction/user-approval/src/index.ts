import type { Session } from '@deepseek-ai/dsh-session'

export class ApprovalService {
  config: { policy?: string } = {}

  overrideOf(session: Session): string | undefined {
    return session.latest('approval/policy')?.data.policy
  }

  mayAsk(session: Session): boolean {
    return (this.overrideOf(session) ?? this.config.policy) !== 'never'
  }
}
