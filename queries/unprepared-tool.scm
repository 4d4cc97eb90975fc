; The definition of a tool that has the two escalation fields and no `prepareArguments` member.
; anchor: execute
((object (method_definition name: (property_identifier) @key)) @site
 (#eq? @key "execute")
 (#mentions? @site "parameters")
 (#mentions? @site "sandbox_permissions" "schemaFields" "RUN_CODE_CONTROLS" "ESCALATION_TARGETS")
 (#not-match? @site "\\bprepareArguments\\s*:"))

((object (pair key: (property_identifier) @key)) @site
 (#eq? @key "execute")
 (#mentions? @site "parameters")
 (#mentions? @site "sandbox_permissions" "schemaFields" "RUN_CODE_CONTROLS" "ESCALATION_TARGETS")
 (#not-match? @site "\\bprepareArguments\\s*:"))
