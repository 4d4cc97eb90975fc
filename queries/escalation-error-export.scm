; The export of SandboxEscalationError, which gives each refusal a code.
; anchor: SandboxEscalationError
((export_specifier name: (identifier) @site !alias)
 (#eq? @site "SandboxEscalationError"))

((export_statement declaration: (class_declaration name: (type_identifier) @site))
 (#eq? @site "SandboxEscalationError"))
