; The `toolName` member of EscalationApproval.
; anchor: toolName
((property_signature name: (property_identifier) @name) @site
 (#eq? @name "toolName")
 (#in? @site "EscalationApproval"))
