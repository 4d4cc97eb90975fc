; The definition of a run_code that has no escalation fields.
; anchor: RUN_CODE_NAME
((call_expression function: (identifier) @callee) @site
 (#eq? @callee "defineTool")
 (#mentions? @site "RUN_CODE_NAME")
 (#not-mentions? @site "sandbox_permissions" "RUN_CODE_CONTROLS"))
