; The call by which SandboxPolicyService registers its prompt context.
; anchor: sandbox:policy
((call_expression
   function: (member_expression object: (member_expression object: (identifier) @scope property: (property_identifier) @service))
   arguments: (arguments) @arguments) @site
 (#eq? @service "systemPrompt")
 (#mentions? @arguments "sandbox:policy")
 (#in? @site "SandboxPolicyService"))
