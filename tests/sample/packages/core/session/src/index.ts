export interface SessionEvent {
  type: string
  data: Record<string, string>
}

export class Session {
  readonly header: { origin?: 'subagent' } = {}
  private readonly log: SessionEvent[] = []

  get events(): readonly SessionEvent[] {
    return this.log
  }

  latest(type: string): SessionEvent | undefined {
    return this.log.findLast(event => event.type === type)
  }
}

export interface Agent {
  session: Session
}
