; The call by which the filesystem tools reach approveEscalation.
; anchor: approveEscalation
((call_expression function: (identifier) @callee) @site
 (#eq? @callee "approveEscalation")
 (#in? @site "FsSandboxController"))
