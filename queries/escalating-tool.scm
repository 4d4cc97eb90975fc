; A defineTool call whose tool has the two escalation fields.
; anchor: defineTool
((call_expression function: (identifier) @callee) @site
 (#eq? @callee "defineTool")
 (#mentions? @site "sandbox_permissions" "schemaFields" "RUN_CODE_CONTROLS")
 (#sees? @site "ctx"))
