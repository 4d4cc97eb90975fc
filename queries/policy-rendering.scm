; The arguments with which SandboxPolicyService renders its policy for an assembly's `context`.
; anchor: renderPolicyContext
((call_expression function: (identifier) @callee arguments: (arguments) @site)
 (#eq? @callee "renderPolicyContext")
 (#sees? @site "context")
 (#in? @site "SandboxPolicyService"))
