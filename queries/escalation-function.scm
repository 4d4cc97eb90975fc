; The declaration of approveEscalation.
; anchor: approveEscalation
((function_declaration name: (identifier) @name) @site
 (#eq? @name "approveEscalation"))
