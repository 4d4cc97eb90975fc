; The policy text shown under workspace-write: @text if it is one literal, else @expression.
; anchor: return
((return_statement (template_string) @site @text)
 (#in? @site "workspace-write")
 (#in? @site "renderPolicyContext"))

((return_statement (string) @site @text)
 (#in? @site "workspace-write")
 (#in? @site "renderPolicyContext"))

((return_statement (binary_expression operator: "+") @site @expression)
 (#in? @site "workspace-write")
 (#in? @site "renderPolicyContext"))
