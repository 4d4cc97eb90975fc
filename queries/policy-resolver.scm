; SandboxPolicyService.resolve, which takes a session and answers at once.
; anchor: resolve
((method_definition name: (property_identifier) @name) @site
 (#eq? @name "resolve")
 (#mentions? @site "session")
 (#not-mentions? @site "async" "Promise")
 (#in? @site "SandboxPolicyService"))
